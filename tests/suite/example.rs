//! The bundled example, on which the README's first command runs.

use std::fs;

use crate::support::kernels::example;
use crate::support::wavelake;

#[test]
fn the_example_has_its_kernels_with_source_and_no_warning() {
    let outcome = wavelake(["hotspots", "--format", "csv"]).arg(example("trace")).succeeds();
    for expected in ["gemm(", "saxpy(", "bias_gelu(", "s_waitcnt vmcnt(0)", "elementwise.hip"] {
        assert!(outcome.stdout.contains(expected), "{expected} is not in {}", outcome.stdout);
    }
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
}

#[test]
fn the_example_was_made_from_todays_kernels() {
    let mut copies = 0;
    for entry in walkdir::WalkDir::new(example("trace")) {
        let entry = entry.unwrap();
        let name = entry.file_name().to_string_lossy();
        let Some((_, source)) = name.strip_prefix("source_").and_then(|rest| rest.split_once('_')) else { continue };
        let same = fs::read(entry.path()).unwrap() == fs::read(example("kernels").join(source)).unwrap();
        assert!(same, "{source} has changed: run `cargo run --example make_trace`");
        copies += 1;
    }
    assert_eq!(copies, 7);
}

#[test]
fn a_narrow_terminal_keeps_the_instruction_and_drops_numbers() {
    let trace = crate::support::kernels::example("trace");
    let table = crate::support::wavelake(["hotspots"]).arg(trace).env("COLUMNS", "80").succeeds().stdout;
    let header = table.lines().next().unwrap();
    assert!(
        header.len() <= 80 && ["kernel", "share", "instruction"].iter().all(|name| header.contains(name)),
        "{table}"
    );
}
