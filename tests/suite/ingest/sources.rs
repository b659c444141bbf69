//! Source text comes from snapshots or from under the source root, and from nowhere else.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Scratch;
use crate::support::kernels::example;

const FILES: &str = "select distinct file from source_lines order by file";

fn without_snapshots() -> Scratch {
    let scratch = Scratch::empty();
    scratch.copy(&example("trace/generated"), "in/generated");
    scratch
}

#[test]
fn snapshots_give_every_line() {
    let scratch = Scratch::with_example();
    let source = fs::read_to_string(example("kernels/gemm.hip")).unwrap();
    let stored = "select length(text) from source_lines where file = '/kernels/gemm.hip' order by line";
    assert_eq!(scratch.rows_in("in", stored), source.lines().map(|line| line.len().to_string()).collect::<Vec<_>>());
}

#[test]
fn a_moved_tree_is_found_by_the_longest_tail_of_each_path() {
    let scratch = without_snapshots();
    scratch.write("root/kernels/gemm.hip", "\u{feff}near\r\nsecond\r\n");
    scratch.write("root/gemm.hip", "far");
    scratch.write("root/tile.h", b"caf\xe9");
    let report = scratch.ingest().args(["--source-root", "root"]).succeeds().stderr;
    assert!(report.contains("is taken for /kernels/tile.h, with which it shares only its name"), "{report}");
    assert_eq!(
        scratch.rows("select file, line, text from source_lines order by 1, 2"),
        ["/kernels/gemm.hip,1,near", "/kernels/gemm.hip,2,second", "/kernels/tile.h,1,caf\u{fffd}"]
    );
}

#[test]
fn neither_a_snapshot_nor_a_link_leads_outside() {
    let scratch = without_snapshots();
    let folder = "in/ui_output_agent_4242_dispatch_1";
    scratch.write("private/source_0_a", "private");
    let absolute = scratch.path("private/source_0_a");
    let copies =
        serde_json::json!({"gemm.hip": "../../private/source_0_a", "tile.h": absolute, "device.h": "source_1_b"});
    scratch.write(&format!("{folder}/snapshots.json"), serde_json::json!({"/": {"kernels": copies}}).to_string());
    symlink(&absolute, scratch.path(&format!("{folder}/source_1_b"))).unwrap();
    scratch.write("root/elementwise.hip", "public");
    symlink(&absolute, scratch.path("root/gemm.hip")).unwrap();
    scratch.ingest().args(["--source-root", "root"]).succeeds();
    assert_eq!(scratch.rows(FILES), ["/kernels/elementwise.hip"]);
}
