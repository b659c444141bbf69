//! Input that is cut, empty or corrupt.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ingest::{GEMM_CODE, GEMM_TRACES};
use crate::support::Scratch;

/// 7969: a tenth of the records of a large run went missing, and nothing said so.
#[test]
fn a_cut_trace_keeps_its_whole_waves_and_answers_say_so() {
    let scratch = Scratch::with_example();
    let waves = "select wave_id, begin_time, end_time, total_latency from waves where trace_id = 0 and complete";
    let whole = scratch.rows_in("in", waves);
    let trace = scratch.read(GEMM_TRACES[0]);
    scratch.write(GEMM_TRACES[0], &trace[..trace.len() * 3 / 4 + 1]);
    scratch.ingest().arg("--strict").exits_with(3);
    let kept = scratch.rows(waves);
    assert!(!kept.is_empty() && kept.len() < whole.len() && kept.iter().all(|wave| whole.contains(wave)));
    assert_eq!(scratch.number("select count(*) from waves where trace_id = 0"), whole.len() as i64);
    assert!(scratch.run(&["hotspots", "ds"]).succeeds().stderr.contains("warning"));
}

/// 6218: a trace that held only zeros became JSON of nulls and a CSV file without rows.
#[test]
fn each_kind_of_bad_trace_is_named_and_the_rest_converts() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", "select count(*) from instructions");
    let header = scratch.read(GEMM_TRACES[0])[..8].to_vec();
    let cases = [
        (Vec::new(), "is empty"),
        (vec![0; 4096], "only zeros"),
        (header[..5].to_vec(), "cut short"),
        (b"<html>Not found</html>".to_vec(), "not a thread trace"),
        ([header, vec![0xF3; 4096]].concat(), "followed by something else"),
    ];
    for (engine, (bytes, _)) in (2..).zip(&cases) {
        scratch.write(&format!("in/generated/1000_4242_shader_engine_{engine}_1.att"), bytes);
    }
    let report = scratch.ingest().succeeds().stderr;
    for (engine, (_, cause)) in (2..).zip(cases) {
        let names_it = |line: &str| line.contains(&format!("engine_{engine}_1.att")) && line.contains(cause);
        assert!(report.lines().any(names_it), "{cause}\n{report}");
    }
    assert_eq!(scratch.rows("select count(*) from instructions"), expected);
    assert_eq!(scratch.rows("select health from captures"), ["partial"]);
}

/// 6218, for a run that left only its code objects.
#[test]
fn input_with_no_measurements_is_explained_and_makes_no_dataset() {
    let scratch = Scratch::with_example();
    scratch.write("code/1000_gfx942_code_object_id_1.out", scratch.read(GEMM_CODE));
    scratch.write("nothing/readme.md", "hello");
    for (folder, cause) in [("code", "holds code objects but no"), ("nothing", "Record a trace with")] {
        let report = scratch.run(&["ingest", folder, "-o", "ds"]).exits_with(1).stderr;
        assert!(report.contains(cause) && !scratch.path("ds").exists(), "{report}");
    }
}

/// 6218, for the JSON that it left.
#[test]
fn a_listing_with_no_code_is_explained() {
    let scratch = Scratch::with_example();
    scratch.take(GEMM_CODE);
    scratch.write("in/ui_output_agent_4242_dispatch_1/code.json", r#"{"code": null}"#);
    assert!(scratch.ingest().succeeds().stderr.contains("code.json: lists no code"));
}

/// tinygrad 14190: the trace of one shader engine had nothing in it, for no reason that was given.
#[test]
fn an_engine_whose_traced_cu_ran_no_wave_names_the_cus_that_did() {
    let start_and_end =
        |cu: u32| [&(3 | cu << 6 | 64 << 22).to_le_bytes()[..], &(6 | cu << 6).to_le_bytes()[..2]].concat();
    let trace_of_cu_0 = [0xf_8011_u64.to_le_bytes().to_vec(), start_and_end(5), start_and_end(2)].concat();
    let said = "engine_2_1.att: no wave ran on the traced CU 0; choose one that ran some with --att-target-cu: 2, 5";
    let scratch = Scratch::with_example();
    scratch.write("in/generated/1000_4242_shader_engine_2_1.att", &trace_of_cu_0);
    scratch.write("alone/1_7_shader_engine_2_1.att", &trace_of_cu_0);
    for words in ["ingest in -o ds", "hotspots alone"] {
        let report = scratch.command(words).succeeds().stderr;
        assert!(report.contains(said), "{report}");
    }
}

/// 6848: corrupt data kept a decoder in a loop for good.
#[test]
fn corrupt_traces_end_and_give_no_negative_occupancy() {
    let scratch = Scratch::with_example();
    let sound = scratch.read("in/generated/1000_4242_shader_engine_0_2.att");
    let mut random = ChaCha8Rng::seed_from_u64(6848);
    for engine in 2..42 {
        let mut offset = || random.random_range(8..sound.len());
        let mut bytes = [&sound[..offset() & !1], &sound[offset() & !1..]].concat();
        for bit in 0..engine % 8 {
            let at = offset() % bytes.len();
            bytes[at] ^= 1 << bit;
        }
        scratch.write(&format!("in/generated/1000_4242_shader_engine_{engine}_2.att"), bytes);
    }
    scratch.ingest().arg("--strict").limited("-t 60").exits_with(3);
    assert!(scratch.number("select count(distinct trace_id) from occupancy") > 20);
    let negative = "select (select count(*) from occupancy where end_time < begin_time) \
                    + (select count(*) from occupancy_slices where least(wave_cycles, finished_cycles, peak_waves) < 0)";
    assert_eq!(scratch.number(negative), 0);
    let tracks = scratch.command("export ds --to perfetto -o -").limited("-t 60").succeeds().stdout;
    assert!(tracks.contains(r#"{"waves":1}"#) && !tracks.contains(r#"{"waves":-"#));
}
