//! Which files make a capture, and that none is counted twice.

use super::{GEMM_CODE, GEMM_TRACES};
use crate::support::Scratch;

pub const FINGERPRINT: &str = "select capture_id, count(*), sum(wave_id + seq + time + code_id + duration + idle) \
                           from instructions group by capture_id";

#[test]
fn copies_and_repeated_arguments_count_once() {
    let scratch = Scratch::with_example();
    let once = scratch.rows_in("in", FINGERPRINT);
    scratch.copy(&scratch.path("in"), "copy");
    scratch.run(&["ingest", "in", GEMM_TRACES[0], "./in/generated", "copy", "-o", "ds"]).succeeds();
    assert!(scratch.ingest().arg("--label=run=2").succeeds().stderr.contains("already stored"));
    assert_eq!(scratch.rows(FINGERPRINT), once);
    assert_eq!(scratch.rows("select key, value from labels"), ["run,2"]);
}

#[test]
fn runs_that_reused_a_prefix_stay_apart_and_gpus_of_one_process_do_not() {
    let scratch = Scratch::with_example();
    scratch.write("in/generated/1000_4243_shader_engine_0_4.att", scratch.read(GEMM_TRACES[0]));
    scratch.write("in/generated/1000_9000_shader_engine_0_1.att", scratch.read(GEMM_TRACES[1]));
    scratch.ingest().arg("--strict").succeeds();
    assert_eq!(scratch.rows("select count(*) as n from traces group by capture_id order by n"), ["1", "7"]);
}

#[test]
fn a_dataset_among_its_inputs_is_not_read() {
    let scratch = Scratch::with_example();
    let ingest = || scratch.run(&["ingest", "in", "-o", "in/ds"]).succeeds().stderr;
    let passed_over = |report: String| report.lines().find(|line| line.starts_with("Passed over")).map(str::to_owned);
    assert_eq!(passed_over(ingest()), passed_over(ingest()));
}

#[test]
fn a_link_is_followed_only_inside_the_inputs() {
    let scratch = Scratch::with_example();
    scratch.write("elsewhere/other.att", scratch.read(GEMM_TRACES[0]));
    std::os::unix::fs::symlink(scratch.path("elsewhere"), scratch.path("in/outside")).unwrap();
    std::os::unix::fs::symlink(scratch.path("in"), scratch.path("in/loop")).unwrap();
    std::os::unix::fs::symlink(scratch.path("in"), scratch.path("latest")).unwrap();
    let report = scratch.run(&["ingest", "latest", "-o", "ds"]).succeeds().stderr;
    assert!(report.contains("latest/outside: leads outside the inputs"), "{report}");
    assert_eq!(scratch.number("select count(*) from traces"), 6);
}

#[test]
fn rocprofv2_notes_give_the_dispatch_the_kernel_and_the_dump() {
    let scratch = Scratch::with_example();
    let dump = "memory7#offset=0x10&size=20.out";
    scratch.write("v2/gemm_v0_se3.att", scratch.read(GEMM_TRACES[0]));
    scratch.write(
        "v2/gemm_v0_kernel.txt",
        format!("gemm dispatch[17] GPU[5]: _Z4gemmv.kd\r\n0x7f0000100000 0x4000 1 {dump}\r\n"),
    );
    let waves = "select distinct dispatch_id, shader_engine, split_part(name, '(', 1), function_hash is null \
                 from waves w join kernels k on k.kernel_id = w.kernel_id";
    assert!(scratch.run(&["ingest", "v2", "-o", "ds"]).succeeds().stderr.contains(dump));
    assert_eq!(scratch.rows(waves), ["17,3,gemm,true"]);
    scratch.write(&format!("v2/{dump}"), scratch.read(GEMM_CODE));
    assert_eq!(scratch.rows_in("v2", waves), ["17,3,gemm,false"]);
}

#[test]
fn a_backup_beside_a_trace_is_not_counted_again() {
    let scratch = Scratch::with_example();
    let once = scratch.rows_in("in", FINGERPRINT);
    scratch.write(&format!("{}.bak", GEMM_TRACES[0]), scratch.read(GEMM_TRACES[0]));
    assert_eq!(scratch.rows_in("in", FINGERPRINT), once);
}

#[test]
fn runs_that_share_only_a_trace_without_waves_are_both_stored() {
    let scratch = Scratch::with_example();
    let mut waveless = scratch.read(GEMM_TRACES[0])[..8].to_vec();
    waveless.extend([0x10, 0x00].repeat(64));
    for (run, trace) in ["a", "b"].into_iter().zip(GEMM_TRACES) {
        scratch.write(&format!("{run}/source_1_se0.att"), scratch.read(trace));
        scratch.write(&format!("{run}/source_1_se1.att"), &waveless);
        scratch.run(&["ingest", run, "-o", "ds"]).succeeds();
    }
    assert_eq!(scratch.rows("select count(*) from traces group by capture_id"), ["2", "2"]);
}
