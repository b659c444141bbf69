//! Bad files each get their own message, and the sound ones beside them still convert.

use super::{GEMM_CODE, GEMM_TRACES, PROBLEMS};
use crate::support::Scratch;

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

#[test]
fn each_kind_of_bad_code_object_is_named() {
    let scratch = Scratch::with_example();
    let code = scratch.read(GEMM_CODE);
    for (bytes, cause) in
        [(&[][..], "is empty"), (&[0; 999], "zeros"), (&code[..code.len() / 2], "cut"), (b"text", "not")]
    {
        scratch.write(GEMM_CODE, bytes);
        let report = scratch.run(&["hotspots", "in"]).succeeds().stderr;
        assert!(report.lines().any(|line| line.contains(GEMM_CODE) && line.contains(cause)), "{cause}\n{report}");
    }
}

#[test]
fn an_empty_dump_of_code_that_never_ran_is_harmless() {
    let scratch = Scratch::with_example();
    scratch.write("in/generated/1000_gfx942_code_object_id_9.out", "");
    scratch.ingest().arg("--strict").succeeds();
    assert_eq!(scratch.rows(PROBLEMS), [""; 0]);
}

#[test]
fn an_unreadable_capture_fails_the_run_but_not_the_other_captures() {
    let scratch = Scratch::with_example();
    scratch.write("in/other/7_300_shader_engine_0_1.att", [0; 64]);
    scratch.write("notes.txt", "hello");
    let report = scratch.ingest().args(["notes.txt", "absent"]).exits_with(1).stderr;
    assert!(
        ["other/7: not stored", "notes.txt: not a", "absent: cannot be read"].iter().all(|part| report.contains(part)),
        "{report}"
    );
    assert_eq!(scratch.rows("select name, health from captures"), ["generated/1000,ok"]);
    assert!(scratch.run(&["stalls", "in"]).exits_with(1).stdout.contains("wait_vector_memory"));
}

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

#[test]
fn a_lone_listing_that_cannot_be_read_fails() {
    let scratch = Scratch::empty();
    let header = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source";
    scratch.write("in/stats.csv", format!("{header}\n{}\n", "x".repeat(5 << 20)));
    assert!(scratch.ingest().exits_with(1).stderr.contains("in/stats.csv"));
}
