//! No command changes what it reads, or a folder that it does not know.

use std::os::unix::fs::symlink;

use itertools::Itertools;

use super::writers;
use crate::ingest::{GEMM_CODE, GEMM_TRACES};
use crate::support::Scratch;

/// Runs commands that must fail with this in their message, and change nothing.
#[track_caller]
fn assert_refused(scratch: &Scratch, commands: impl IntoIterator<Item = impl AsRef<str>>, cause: &str) {
    let before = scratch.tree("");
    for words in commands {
        let error = scratch.command(words.as_ref()).exits_with(1).stderr;
        assert!(error.contains(cause), "{}: {error}", words.as_ref());
        assert!(scratch.tree("") == before, "{}", words.as_ref());
    }
}

#[test]
fn no_result_replaces_an_input() {
    let scratch = Scratch::with_example();
    scratch.write("given.hsaco", scratch.take(GEMM_CODE));
    scratch.write("root/kernels/gemm.hip", "source");
    scratch.take("in/ui_output_agent_4242_dispatch_1/snapshots.json");
    scratch.write("q.sql", "select 1");
    scratch.write("one.att.zst", zstd::encode_all(&*scratch.read(GEMM_TRACES[0]), 1).unwrap());
    symlink(GEMM_TRACES[0], scratch.path("link")).unwrap();
    scratch.command("export in --to stats-csv -o in/").succeeds();
    let commands = [
        &format!("report in -o {}", GEMM_TRACES[1]),
        "summary in -o link",
        "summary one.att.zst -o ./one.att.zst",
        "summary in --code-object 1=given.hsaco -o given.hsaco",
        "summary in --code-object 1=given.hsaco --source-root root -o root/kernels/gemm.hip",
        "sql in -f q.sql -o q.sql",
        "export in --to stats-csv -o in/ --force",
    ];
    assert_refused(&scratch, commands, "it is an input of this command");

    // What merely lies among the inputs is not one.
    scratch.write("in/summary.csv", "old");
    let before = scratch.tree("in");
    scratch.command("summary in -o in/summary.csv").succeeds();
    let changed = scratch.tree("in").into_iter().filter(|(path, bytes)| before.get(path) != Some(bytes));
    assert_eq!(changed.map(|(path, _)| path).collect_vec(), [scratch.path("in/summary.csv")]);
}

#[test]
fn no_result_lands_in_a_dataset() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    symlink("ds/waves", scratch.path("folder")).unwrap();
    symlink("ds/waves/new.parquet", scratch.path("file")).unwrap();
    let others = [
        "captures ds -o folder/new.parquet",
        "summary in -o file",
        "export ds --to duckdb -o ds",
        "export ds --to att-csv -o ds/waves/new/",
        "man -o ds/man",
    ];
    assert_refused(&scratch, writers("ds", "ds/wavelake.json").chain(others.map(String::from)), "inside the dataset");
    let shell = scratch.command("shell ds").stdin(".output ds/waves/new.csv").exits_with(1);
    assert!(shell.stderr.contains("inside the dataset"), "{shell:?}");
}

#[test]
fn a_url_is_no_name_for_a_result() {
    let commands = ["summary in -o s3://bucket/summary.csv", "export in --to att-csv -o s3://bucket/"];
    assert_refused(&Scratch::with_example(), commands, "only a dataset can be in a bucket");
}

const KEEPERS: [&str; 6] =
    ["ingest in -o ds", "captures ds", "label ds a=b --all", "prune ds --all --whole --yes", "verify ds", "reindex ds"];

#[test]
fn a_folder_that_is_no_dataset_is_left_alone() {
    let scratch = Scratch::with_example();
    scratch.write("ds/waves/mine.parquet", "mine");
    assert_refused(&scratch, KEEPERS, "ds is not a dataset");
}

#[test]
fn every_command_refuses_a_newer_format_by_name() {
    let scratch = Scratch::with_example();
    scratch.write("ds/wavelake.json", r#"{"format_version": 99, "more": 1}"#);
    let others = ["shell ds", "diff in ds --fail-above 5%", "report in --against ds -o out", "export ds --to duckdb"];
    let commands = writers("ds", "out").chain(KEEPERS.iter().chain(&others).map(ToString::to_string));
    assert_refused(&scratch, commands, "ds has format version 99");
}
