//! What all commands share: help and exit statuses.

#[cfg(unix)]
mod interrupt;
mod memory;

use std::io::Read;
use std::process::Stdio;

use wavelake::query::queries;

use crate::query::fixture::Fixture;
use crate::support::wavelake;

#[test]
fn help_has_worked_examples() {
    for command in queries().iter().map(|query| query.name).chain(["sql", "shell"]) {
        let help = wavelake([command, "--help"]).succeeds().stdout;
        assert!(help.contains(&format!("Examples:\n  wavelake {command} ds")), "{help}");
    }
}

#[test]
fn wrong_usage_gives_2_and_a_failure_gives_1() {
    for words in ["nonsense", "hotspots", "hotspots ds --by luck", "stalls ds --label bare", "sql ds --fromat=csv"] {
        assert_eq!(wavelake(words.split(' ')).exits_with(2).stdout, "");
    }
    assert!(wavelake(["summary", "no/such/folder"]).exits_with(1).stderr.contains("no/such/folder"));
}

#[test]
fn results_stream_and_a_closed_pipe_is_a_clean_exit() {
    let fixture = Fixture::new([]);
    for format in ["table", "csv", "json", "markdown", "parquet", "arrow"] {
        let mut command = fixture.sql("select * from range(1000000000000)").args(["--format", format]).0;
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8(output.stderr).unwrap()),
            (Some(0), String::new()),
            "{format}"
        );
    }
}

#[test]
fn completions_and_man_pages_have_every_query_and_its_options() {
    let folder = tempfile::tempdir().unwrap();
    wavelake(["man", "-o"]).arg(folder.path()).succeeds();
    let scripts = ["bash", "zsh", "fish"].map(|shell| wavelake(["completions", shell]).succeeds().stdout);
    for query in queries() {
        let page = std::fs::read_to_string(folder.path().join(format!("wavelake-{}.1", query.name))).unwrap();
        assert!(page.contains(r"\-\-memory\-limit") && page.contains(&format!("wavelake {} ds", query.name)), "{page}");
        assert!(scripts.iter().all(|script| script.contains(query.name) && script.contains("rollup")));
    }
    assert!(wavelake(["man", "lines"]).succeeds().stdout.contains(".TH wavelake-lines 1"));
    assert!(wavelake(["man"]).succeeds().stdout.contains(r"wavelake\-ingest(1)"));
}
