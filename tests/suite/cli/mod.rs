//! What all commands share: help and exit statuses.

#[cfg(unix)]
mod interrupt;
mod memory;

use wavelake::query::queries;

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
