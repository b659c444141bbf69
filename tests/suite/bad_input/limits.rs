//! Input past a limit of `docs/limits.md` is refused by name. Code objects and databases have modules of their own.

use std::fs::File;
use std::io::Write;

use super::{CODE, KERNEL_TRACE, TRACE, assert_ingest_says, capped, of_example};
use crate::ingest::packed::{gzip, tar, zip};
use crate::support::Scratch;

const MIB: usize = 1 << 20;
const SNAPSHOTS: &str = "in/ui_output_agent_4242_dispatch_2/snapshots.json";

fn holding(name: &str, bytes: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::empty();
    scratch.write(&format!("in/{name}"), bytes);
    scratch
}

fn traced() -> Scratch {
    let scratch = holding(&format!("1_{TRACE}"), of_example(TRACE));
    scratch.write(&format!("in/1_{CODE}"), of_example(CODE));
    scratch
}

/// Adds zeros that take no room.
fn extend(scratch: &Scratch, relative: &str, bytes: u64) {
    File::options().append(true).open(scratch.path(relative)).unwrap().set_len(bytes).unwrap();
}

fn launches_at(path: String) -> [(String, Vec<u8>); 1] {
    [(path + "1_kernel_trace.csv", KERNEL_TRACE.into())]
}

#[test]
fn files_in_folders_and_in_archives_count_towards_one_limit() {
    let scratch = holding("1_kernel_trace.csv", KERNEL_TRACE);
    let others = || (0..10).map(|number| (number.to_string(), Vec::new()));
    scratch.write("in/a.tar", tar(others()));
    scratch.write("in/b.zip", zip(others()));
    let ingest = |most| scratch.ingest().env("WAVELAKE_MAX_FILES", most);
    for (most, place) in [("3", "in"), ("13", "in/a.tar"), ("23", "in/b.zip")] {
        let said = ingest(most).exits_with(1).stderr;
        assert!(said.contains(&format!("{place}: the inputs hold more files than the limit of {most};")), "{said}");
    }
    assert!(ingest("many").exits_with(1).stderr.contains("WAVELAKE_MAX_FILES: `many` is not a number"));
    assert!(!scratch.path("ds").exists());
    ingest("24").succeeds();
}

#[test]
fn depth_of_folders() {
    for (depth, status, said) in
        [(100, 0, "Stored 1 capture"), (101, 1, "folders are nested deeper than the limit of 100")]
    {
        let [(path, launches)] = launches_at("d/".repeat(depth));
        let place = |path| if status == 0 { "" } else { path };
        assert_ingest_says(&holding(&path, &launches), status, place("in/d/d/"), said);
        assert_ingest_says(&holding("a.zip", zip([(path, launches)])), status, place("a.zip"), said);
    }
}

#[test]
fn length_of_a_path_in_an_archive() {
    let scratch = holding("a.zip", zip(launches_at("n".repeat(4096))));
    assert_ingest_says(&scratch, 1, "a.zip", "a path longer than the limit of 4096 bytes");
}

#[test]
fn nesting_of_archives() {
    let nested = |depth| {
        holding("1_kernel_trace.csv.gz", (0..depth).fold(KERNEL_TRACE.into(), |bytes: Vec<u8>, _| gzip(&bytes)))
    };
    assert_eq!(capped(&nested(4), "ingest in -o ds").0, 0);
    assert_ingest_says(&nested(5), 1, "trace.csv.gz", "archives are nested deeper than the limit of 4");
}

/// A compressed tar file whose one entry is a terabyte long, as far as any reader gets.
fn bomb(kind: tar::EntryType) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.set_path("no input").unwrap();
    header.set_entry_type(kind);
    header.set_size(1 << 40);
    header.set_cksum();
    let compress = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    [compress(header.as_bytes()), compress(&vec![b'a'; MIB]).repeat(2048)].concat()
}

#[test]
fn expansion_counts_what_is_only_passed_over() {
    let scratch = holding("a.tar.zst", bomb(tar::EntryType::Regular));
    assert_ingest_says(&scratch, 1, "a.tar.zst", "unpacks to more than the limit of 1 GiB or 1000 times its size");
}

#[test]
fn expansion_counts_the_holes_of_a_sparse_entry() {
    let mut header = tar::Header::new_gnu();
    header.set_path("holes").unwrap();
    header.set_entry_type(tar::EntryType::GNUSparse);
    header.set_size(0);
    let gnu = header.as_gnu_mut().unwrap();
    gnu.set_real_size(1 << 50);
    gnu.sparse[0].set_offset(1 << 50);
    gnu.sparse[0].set_length(0);
    header.set_cksum();
    let scratch = holding("a.tar", [header.as_bytes(), &[0; 1024][..]].concat());
    assert_ingest_says(&scratch, 1, "a.tar", "unpacks to more than the limit of 1 GiB");
}

#[test]
fn size_of_a_tar_header() {
    for kind in [tar::EntryType::GNULongName, tar::EntryType::XHeader] {
        assert_ingest_says(
            &holding("a.tar.zst", bomb(kind)),
            1,
            "a.tar.zst",
            "a header longer than the limit of 4 MiB",
        );
    }
}

#[test]
fn length_of_a_csv_line() {
    let scratch = holding("1_kernel_trace.csv", KERNEL_TRACE);
    extend(&scratch, "in/1_kernel_trace.csv", 1 << 30);
    assert_ingest_says(&scratch, 1, "1_kernel_trace.csv", "line longer than the limit of 4 MiB");
}

#[test]
fn size_of_a_json_value() {
    for (before, after) in
        [(r#""agents":[{"name":""#, r#""}]"#), (r#""buffer_records":{"kernel_dispatch":[{"a":""#, r#""}]}"#)]
    {
        let scratch = holding("1_kernel_trace.csv", KERNEL_TRACE);
        scratch.write("in/1_results.json", format!(r#"{{"rocprofiler-sdk-tool":[{{{before}"#));
        extend(&scratch, "in/1_results.json", 65 << 20);
        write!(File::options().append(true).open(scratch.path("in/1_results.json")).unwrap(), "{after}}}]}}").unwrap();
        assert_ingest_says(&scratch, 0, "1_results.json", "a value is longer than the limit of 64 MiB");
    }
}

#[test]
fn nesting_of_json() {
    let scratch = traced();
    scratch.write(SNAPSHOTS, r#"{"a":"#.repeat(100_000));
    assert_ingest_says(&scratch, 0, "snapshots.json", "nested deeper than the limit of 127");

    // What is only passed over may nest to any depth.
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    let launch = format!(r#"{{"new":{deep},"start_timestamp":5,"dispatch_info":{{"dispatch_id":1}}}}"#);
    let results =
        format!(r#"{{"rocprofiler-sdk-tool":[{{"new":{deep},"buffer_records":{{"kernel_dispatch":[{launch}]}}}}]}}"#);
    let scratch = holding("1_results.json", results);
    assert_eq!(capped(&scratch, "ingest in -o ds --strict").0, 0);
    assert_eq!(scratch.rows("select dispatch_id, start_ns from dispatches"), ["1,5"]);
}

#[test]
fn processes_in_one_file() {
    let results = format!(r#"{{"rocprofiler-sdk-tool":[{}{{}}]}}"#, "{},".repeat(3 * MIB));
    let rows: String = (0..10_001).map(|process| format!("{process},1,k,0,5,9\n")).collect();
    for (name, text) in
        [("1_results.json", results), ("a.csv", format!("pid,Index,KernelName,gpu-id,BeginNs,EndNs\n{rows}"))]
    {
        assert_ingest_says(&holding(name, text), 1, name, "more processes than the limit of 10000");
    }
}

#[test]
fn size_of_the_files_that_are_read_whole() {
    let copies = r#"{"/": {"kernels": {"elementwise.hip": "source_0_a"}}}"#;
    for (name, start, mib) in [
        ("in/rocminfo.txt", "Agent 1\n Device Type: GPU\n", 16),
        ("in/1_kernel.txt", "k dispatch[2] GPU[0]: k.kd\n", 16),
        (SNAPSHOTS, copies, 16),
        ("in/ui_output_agent_4242_dispatch_2/source_0_a", "", 64),
    ] {
        let scratch = traced();
        scratch.write(SNAPSHOTS, copies);
        scratch.write(name, start);
        extend(&scratch, name, (mib << 20) + 1);
        assert_ingest_says(&scratch, 0, name, &format!("larger than the limit of {mib} MiB"));
    }
}

#[test]
fn paths_of_snapshots() {
    let scratch = traced();
    let files: String = (0..10_000).map(|number| format!(r#""{number}":"a","#)).collect();
    scratch.write(SNAPSHOTS, format!(r#"{{"{}":{{{files}"last":"a"}}}}"#, "d".repeat(MIB)));
    assert_ingest_says(&scratch, 0, "snapshots.json", "its paths come to more than the limit of 16 MiB");
}
