//! The canned queries on launches, counters and GPUs.

use wavelake::tables::*;

use super::fixture::{Fixture, Recording, gemm, write};

/// A run with no code. Each counter has a launch, a name and a value.
pub fn add_pass(fixture: &Fixture, recording: &Recording, target: &str, counters: &[(i64, &str, f64)]) {
    fixture.add_with(recording, |attempt| {
        let resources = KernelRow { vgprs: Some(96), static_lds_bytes: Some(512), ..recording.kernel_row() };
        write::<Kernels>(attempt, [resources, KernelRow { kernel_id: 2, name: "copy".into(), ..Default::default() }]);
        let agent = |agent_id, target: &str, l2_bytes| AgentRow {
            agent_id,
            target: Some(target.into()),
            l2_bytes: Some(l2_bytes),
            ..Default::default()
        };
        write::<Agents>(attempt, [agent(1, "gfx906", 1), agent(2, target, 4096)]);
        let launches = [(1, 1, 100), (2, 1, 200), (3, 1, 600), (4, 2, 100)];
        let launches = launches.map(|(dispatch_id, kernel_id, ns)| DispatchRow {
            dispatch_id: Some(dispatch_id),
            kernel_id: Some(kernel_id),
            agent_id: Some(2),
            start_ns: Some(1000),
            end_ns: Some(1000 + ns),
            serialized: !counters.is_empty(),
            ..Default::default()
        });
        write::<Dispatches>(attempt, launches);
        let row =
            |&(id, name, value): &(i64, &str, f64)| CounterRow { dispatch_id: Some(id), name: name.into(), value };
        write::<Counters>(attempt, counters.iter().map(row));
    });
}

fn pass(name: &'static str) -> Recording {
    Recording { name, hash: None, ..gemm() }
}

const FIRST_PASS: &[(i64, &str, f64)] = &[
    (1, "TCC_HIT_sum", 10.0),
    (1, "TCC_HIT_sum", 10.0),
    (1, "TCC_HIT", 4.0),
    (2, "TCC_HIT_sum", 50.0),
    (3, "TCC_HIT_sum", f64::NAN),
    (3, "SQ_INSTS_LDS", f64::INFINITY),
    (1, "TCP_TOTAL_CACHE_ACCESSES_sum", 64.0),
    (1, "SQ_LDS_BANK_CONFLICT", 6.0),
    (1, "SQ_INSTS_LDS", 3.0),
];

const SECOND_PASS: &[(i64, &str, f64)] = &[
    (1, "TCC_MISS", 10.0),
    (1, "TCP_TCC_READ_REQ_sum", 16.0),
    (1, "TCP_TCC_WRITE_REQ_sum", 8.0),
    (1, "TCP_TCC_ATOMIC_WITH_RET_REQ_sum", 6.0),
    (1, "TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum", 2.0),
    (1, "SQ_LDS_IDX_ACTIVE", 24.0),
];

const ON_RADEON: &[(i64, &str, f64)] =
    &[(1, "TCP_REQ", 8.0), (1, "TCP_REQ_MISS", 1.0), (1, "L2CacheHit", 25.0), (1, "SQC_LDS_IDX_ACTIVE", 8.0)];

pub fn add_all(fixture: &Fixture) {
    add_pass(fixture, &pass("plain"), "gfx942", &[]);
    add_pass(fixture, &pass("pass_1"), "gfx942", FIRST_PASS);
    add_pass(fixture, &pass("pass_2"), "gfx942", SECOND_PASS);
    add_pass(fixture, &pass("radeon"), "gfx1201", ON_RADEON);
}

const RATES: &str = "gpu l2_bytes l1_hit_share l2_hit_share lds_conflict_share conflicts_per_op missing";

#[test]
fn cache_joins_passes_of_one_chip_and_sums_no_repeat() {
    let fixture = Fixture::new([]);
    add_all(&fixture);
    let expected = ["gfx942|4096|0.5|0.75|0.25|2.0|", "gfx1201|4096|0.875|0.25|||SQC_LDS_BANK_CONFLICT"];
    assert_eq!(fixture.columns("cache", RATES), expected);
}

#[test]
fn cache_keeps_labels_apart_and_names_what_is_missing() {
    let fixture = Fixture::new([]);
    add_pass(&fixture, &pass("before"), "gfx942", FIRST_PASS);
    add_pass(&fixture, &Recording { labels: &[("commit", "b")], ..pass("after") }, "gfx942", SECOND_PASS);
    assert_eq!(fixture.columns("cache", "labels l1_hit_share l2_hit_share"), ["commit=a host=x||", "commit=b||"]);
    let notes = fixture.ask("cache").succeeds().stderr;
    assert!(
        notes.contains("`rocprofv3 --pmc TCP_TOTAL_CACHE_ACCESSES_sum TCC_HIT_sum SQ_LDS_BANK_CONFLICT`"),
        "{notes}"
    );
}

#[test]
fn kernels_keep_serialized_times_apart_and_leave_the_table_its_name() {
    let fixture = Fixture::new([]);
    add_pass(&fixture, &Recording { name: "plain", ..gemm() }, "gfx942", &[]);
    add_pass(&fixture, &Recording { name: "counted", ..gemm() }, "gfx942", FIRST_PASS);
    let names = "serialized share total_ns calls mean_ns stddev_ns min_ns max_ns vgprs lds_bytes";
    let expected = ["false|0.9|900|3|300|265|100|600|96|512", "true|0.9|900|3|300|265|100|600|96|512"];
    assert_eq!(fixture.columns("kernels --kernel gemm", names), expected);
    let table = fixture.sql("select max(kernel_id) as id from kernels").arg("--format=csv").succeeds();
    assert_eq!(table.stdout, "id\n2\n");
}

#[test]
fn summary_covers_captures_without_a_trace() {
    let fixture = Fixture::new([]);
    add_pass(&fixture, &pass("counted"), "gfx942", FIRST_PASS);
    fixture.add_with(&pass("described"), |attempt| {
        write::<Agents>(attempt, [AgentRow { name: Some("MI355X".into()), ..Default::default() }]);
    });
    let listed = pass("listed");
    fixture.add_with(&listed, |attempt| {
        write::<Kernels>(attempt, [listed.kernel_row()]);
        listed.write_code(attempt);
        let row = InstructionStatsRow { code_id: Some(0), hits: Some(2), latency: Some(9), ..Default::default() };
        write::<InstructionStats>(attempt, [row]);
    });
    let expected = ["counted||gemm|3||||5", "counted||copy|1||||", "described|MI355X||||||", "listed||gemm|||2|9|"];
    let names = "capture product kernel dispatches waves instructions total_cycles counters";
    assert_eq!(fixture.columns("summary", names), expected);
}

#[test]
fn summary_credits_each_wave_to_the_kernel_that_it_entered() {
    let (fixture, recording) = (Fixture::new([]), gemm());
    fixture.add_with(&recording, |attempt| {
        let copy = KernelRow { kernel_id: 2, name: "copy".into(), ..Default::default() };
        write::<Kernels>(attempt, [recording.kernel_row(), copy]);
        write::<Traces>(attempt, [TraceRow::default()]);
        // The last is of an engine that traced no instructions.
        let wave = |(id, instruction_count)| WaveRow { kernel_id: Some(id), instruction_count, ..Default::default() };
        write::<Waves>(attempt, [(1, 1), (2, 1), (2, 1), (2, 0)].map(wave));
    });
    assert_eq!(fixture.columns("summary", "kernel waves"), ["copy|2", "gemm|1"]);
}

#[test]
fn a_query_with_no_rows_says_what_to_record() {
    let fixture = Fixture::new([]);
    add_pass(&fixture, &pass("plain"), "gfx942", &[]);
    let options = [("hotspots", "--att"), ("divergence", "--pc-sampling"), ("pipes", "stochastic"), ("cache", "--pmc")];
    for (query, option) in options {
        let note = fixture.ask(query).succeeds().stderr;
        assert!(note.starts_with(&format!("note: `{query}` needs ")) && note.contains(option), "{note}");
    }
}
