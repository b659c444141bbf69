//! Bad files each get their own message, and the sound ones beside them still convert.

use super::{GEMM_CODE, PROBLEMS};
use crate::support::Scratch;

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
fn a_lone_listing_that_cannot_be_read_fails() {
    let scratch = Scratch::empty();
    let header = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source";
    scratch.write("in/stats.csv", format!("{header}\n{}\n", "x".repeat(5 << 20)));
    assert!(scratch.ingest().exits_with(1).stderr.contains("in/stats.csv"));
}
