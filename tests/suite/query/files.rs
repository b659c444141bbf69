//! What holds for every file in `sql/`.

use itertools::Itertools;
use wavelake::analysis::Reason;
use wavelake::model::{Enumeration, StallReason};
use wavelake::query::{manual, queries, views};

use super::fixture::{Fixture, gemm};
use crate::support::wavelake;

#[test]
fn the_manual_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/queries.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, manual()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == manual(), "run `UPDATE_DOCS=1 cargo test`");
}

#[test]
fn headers_declare_the_real_columns() {
    let fixture = Fixture::new([gemm()]);
    let canned = queries().iter().map(|query| (query, fixture.ask(query.name)));
    let selected = views().iter().map(|view| (view, fixture.sql(&format!("select * from {}", view.name))));
    for (file, command) in canned.chain(selected) {
        // The rules of `advise` share one declaration.
        let shared = views().iter().find(|view| view.name == "findings" && file.name.starts_with("rule_"));
        let declared = shared.unwrap_or(file).header.columns.iter().map(|column| &column.name).join(",");
        assert_eq!(command.arg("--format=csv").succeeds().stdout.lines().next(), Some(declared.as_str()));
    }
}

#[test]
fn every_reason_has_a_meaning() {
    let listed = Fixture::new([]).sql("select reason from reasons").arg("--format=csv").succeeds().stdout;
    assert_eq!(listed.lines().skip(1).collect_vec(), Reason::NAMES);
    let listed = Fixture::new([]).sql("select reason from sample_reasons").arg("--format=csv").succeeds().stdout;
    assert_eq!(listed.lines().skip(1).collect_vec(), [&["issued"], StallReason::NAMES].concat());
}

#[test]
fn no_canned_query_reads_a_row_for_each_execution() {
    for query in queries() {
        let sql = wavelake([query.name, "--show-sql"]).succeeds().stdout;
        for (keyword, table) in sql.split_whitespace().tuple_windows() {
            let is_long = ["instructions", "wave_states", "pc_samples"].contains(&table)
                || (["waves", "occupancy"].contains(&table) && query.name != "summary");
            assert!(!(is_long && ["from", "join"].contains(&keyword)), "{} reads {table}", query.name);
        }
    }
}
