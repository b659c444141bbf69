//! The canned queries on PC samples, alone and beside a trace.

use wavelake::model::{Pipe, SampleMethod, StallReason};
use wavelake::tables::*;

use super::fixture::{Executed, Fixture, Recording, gemm, write};

fn add(fixture: &Fixture, name: &'static str, hash: Option<i64>, method: SampleMethod) {
    add_samples(fixture, &Recording { name, hash, ..gemm() }, method);
}

/// 100 samples of the code of [`gemm`], in waves of 32.
pub fn add_samples(fixture: &Fixture, recording: &Recording, method: SampleMethod) {
    // The instruction, whether it issued, the reason in the file, the samples, and the lanes of each.
    let groups = [
        (Some(0), false, StallReason::Waitcnt, 20, 32),
        (Some(1), true, StallReason::OtherWait, 30, 8),
        (Some(1), false, StallReason::AluDependency, 30, 16),
        (Some(2), true, StallReason::OtherWait, 15, 32),
        (None, false, StallReason::Waitcnt, 5, 1),
    ];
    let is_stochastic = method == SampleMethod::Stochastic;
    fixture.add_with(recording, |attempt| {
        write::<Kernels>(attempt, [recording.kernel_row()]);
        let (dispatch_id, kernel_id) = (Some(7), Some(1));
        write::<Dispatches>(attempt, [DispatchRow { dispatch_id, kernel_id, agent_id: Some(2), ..Default::default() }]);
        write::<Agents>(attempt, [AgentRow { agent_id: 2, wave_size: Some(32), ..Default::default() }]);
        recording.write_code(attempt);
        let reasons = groups.map(|(code_id, issued, reason, samples, lanes)| SampleStatsRow {
            kernel_id,
            code_id,
            method,
            issued: is_stochastic.then_some(issued),
            stall_reason: is_stochastic.then_some(reason),
            samples,
            total_active_lanes: Some(samples * lanes),
            max_active_lanes: Some(lanes),
        });
        write::<SampleStats>(attempt, reasons);
        let totals = groups.map(|(code_id, _, _, samples, _)| InstructionStatsRow {
            dispatch_id,
            code_id,
            samples: Some(samples),
            ..Default::default()
        });
        write::<InstructionStats>(attempt, totals);
        let pipes = [(Pipe::Valu, 45, 30), (Pipe::Lds, 0, 0)].into_iter().filter(|_| is_stochastic);
        let pipe = |(pipe, accepted, refused)| PipeStatsRow { kernel_id, pipe, samples: 100, accepted, refused };
        write::<PipeStats>(attempt, pipes.map(pipe));
    });
}

pub fn add_all(fixture: &Fixture) {
    add(fixture, "stochastic", gemm().hash, SampleMethod::Stochastic);
    add(fixture, "trapped", gemm().hash, SampleMethod::HostTrap);
    add(fixture, "strings", None, SampleMethod::Stochastic);
}

fn sampled(method: SampleMethod) -> Fixture {
    let fixture = Fixture::new([]);
    add(&fixture, "sampled", None, method);
    fixture
}

#[test]
fn hotspots_and_lines_count_every_sample() {
    let fixture = sampled(SampleMethod::Stochastic);
    let expected = [
        "||0.6|60|v_add_f32 v0, v1, v2",
        "||0.2|20|s_waitcnt vmcnt(0)",
        "||0.15|15|v_add_f32 v3, v4, v5",
        "||0.05|5|(unknown instruction)",
    ];
    assert_eq!(fixture.columns("hotspots", "share total_cycles sample_share samples instruction"), expected);
    let expected = [
        "|0.6|60|60|7|",
        "|0.2|20|20|2|float x = a[i];",
        "|0.15|15|75|3|sum += f(x);",
        "|0.05|5|5||(unknown instruction)",
    ];
    assert_eq!(fixture.columns("lines", "self_cycles sample_share samples inclusive_samples line text"), expected);
    for query in ["hotspots", "lines", "stalls"] {
        let table = fixture.ask(query).succeeds();
        assert!(!(table.stdout + &table.stderr).to_lowercase().contains("cycles"), "{query}");
        assert!(table.stderr.contains("sample_share is of all the kernel's samples"), "{query}");
    }
}

#[test]
fn a_reason_counts_only_if_the_wave_did_not_issue() {
    let rows = sampled(SampleMethod::Stochastic).columns("stalls", "sample_share reason meaning");
    let expected = [
        "0.45|issued|Issuing an instruction: not a stall",
        "0.3|alu_dependency|Held back by a hazard, or for the result of an earlier instruction",
        "0.25|waitcnt|Waiting for earlier memory or LDS accesses to complete",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn host_trap_stalls_are_grouped_by_instruction_and_say_so() {
    let fixture = sampled(SampleMethod::HostTrap);
    let expected =
        ["60||v_add_f32 v0, v1, v2", "20||s_waitcnt vmcnt(0)", "15||v_add_f32 v3, v4, v5", "5||(unknown instruction)"];
    assert_eq!(fixture.columns("stalls", "samples reason instruction"), expected);
    assert_eq!(fixture.ask("stalls").succeeds().stderr.matches("grouped by the sampled instruction").count(), 1);
}

#[test]
fn a_long_section_of_a_table_does_not_hide_the_next() {
    let fixture = Fixture::new([]);
    for name in ["one", "two"] {
        let text = |n| &*format!("s_nop {n}").leak();
        let instructions = (0..25).map(|n| Executed { text: Some(text(n)), ..gemm().instructions.remove(0) }).collect();
        let recording = Recording { name, instructions, ..gemm() };
        fixture.add_with(&recording, |attempt| {
            recording.write_code(attempt);
            write::<Kernels>(attempt, [KernelRow { function_hash: None, ..recording.kernel_row() }]);
            let row = |code_id| SampleStatsRow { code_id: Some(code_id), samples: 1, ..Default::default() };
            write::<SampleStats>(attempt, (0..25).map(row));
        });
    }
    let table = fixture.ask("stalls").succeeds();
    assert_eq!(table.stdout.matches("method   host_trap").count(), 2);
    assert!(table.stderr.contains("these are 40 of 50 rows"), "{}", table.stderr);
}

#[test]
fn a_trace_and_samples_share_a_row_only_for_the_same_code() {
    let fixture = Fixture::new([gemm()]);
    add(&fixture, "same", gemm().hash, SampleMethod::Stochastic);
    let has_hint = || fixture.ask("hotspots --limit 1").succeeds().stderr.contains("--code-object");
    assert!(!has_hint());
    add(&fixture, "strings", None, SampleMethod::Stochastic);
    assert!(has_hint());
    let expected = ["2000|60", "|60", "5000|20", "|20"];
    assert_eq!(fixture.columns("hotspots --by samples --limit 4", "total_cycles samples"), expected);
    assert_eq!(fixture.columns("lines --by samples --limit 4", "self_cycles samples"), expected);
    let stalls = fixture.columns("stalls", "method total_cycles samples reason");
    assert_eq!(stalls[6..9], ["|260||nop", "stochastic||45|issued", "stochastic||30|alu_dependency"]);
}

#[test]
fn summary_counts_samples() {
    let rows = sampled(SampleMethod::HostTrap).columns("summary", "kernel dispatches waves samples placed_share");
    assert_eq!(rows, ["gemm|1||100|0.95"]);
}

#[test]
fn divergence_ranks_lines_by_idle_lanes() {
    let rows =
        sampled(SampleMethod::HostTrap).columns("divergence", "wave_size lost_share active_share mean_lanes line");
    assert_eq!(rows, ["32|0.375|0.375|12.0|7", "32|0.0484375|0.03125|1.0|", "32|0.0|1.0|32.0|2", "32|0.0|1.0|32.0|3"]);
}

#[test]
fn divergence_takes_the_kernels_wave_size_and_guesses_none() {
    for (wave_size, lanes, expected) in [(Some(64), 16, "64|0.25"), (None, 48, "64|0.75"), (None, 16, "|")] {
        let (fixture, recording) = (Fixture::new([]), gemm());
        fixture.add_with(&recording, |attempt| {
            write::<Kernels>(attempt, [KernelRow { wave_size, ..recording.kernel_row() }]);
            let agent_size = (expected != "|").then_some(32);
            write::<Agents>(attempt, [AgentRow { wave_size: agent_size, ..Default::default() }]);
            let (kernel_id, total_active_lanes, max_active_lanes) = (Some(1), Some(lanes), Some(lanes));
            let row =
                SampleStatsRow { kernel_id, samples: 1, total_active_lanes, max_active_lanes, ..Default::default() };
            write::<SampleStats>(attempt, [row]);
        });
        assert_eq!(fixture.columns("divergence", "wave_size active_share"), [expected]);
    }
}

#[test]
fn a_pipe_accepts_refuses_or_is_unused() {
    let rows = sampled(SampleMethod::Stochastic).columns("pipes", "pipe accepted_share refused_share unused_share");
    assert_eq!(rows, ["valu|0.45|0.3|0.25", "lds|0.0|0.0|1.0"]);
}
