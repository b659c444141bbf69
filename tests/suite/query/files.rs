//! What holds for every file in `sql/`.

use std::process::Command;

use itertools::Itertools;
use wavelake::analysis::Reason;
use wavelake::model::{Enumeration, StallReason};
use wavelake::query::{manual, queries, views};

use super::fixture::{Fixture, Recording, gemm, tiny};
use super::{launches, samples};
use crate::support::{available, wavelake};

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

/// Each query as it is, with filters, and with each of its examples that writes no file.
fn variations() -> Vec<String> {
    let options = |query: &'static wavelake::query::SqlFile| {
        let examples = query.header.examples.iter().map(String::as_str).filter(|example| !example.contains(" -o "));
        ["--limit 0", "--kernel t's_ --label host=x --limit 3"].into_iter().chain(examples)
    };
    queries().iter().flat_map(|query| options(query).map(|options| format!("{} {options}", query.name))).collect()
}

const ON_DUCKDB: &str = r#"
import duckdb, json, os, sys
os.chdir(sys.argv[1])
for table in os.listdir():
    if os.path.isdir(table) and not table.startswith("_"):
        duckdb.sql(f"create view {table} as select * from '{table}/*.parquet'")
for script in sys.argv[2:]:
    result = duckdb.sql(script)
    print(json.dumps([dict(zip(result.columns, row)) for row in result.fetchall()]))
"#;

#[test]
fn the_shown_sql_gives_the_same_rows_here_and_on_duckdb() {
    let other = Recording { name: "other", kernel: "it's_attention", hash: Some(-5), dispatch_id: None, ..gemm() };
    let fixture = Fixture::new([gemm(), other, tiny("third", "gemm", None)]);
    samples::add_all(&fixture);
    launches::add_all(&fixture);
    let rows = |json: &str| {
        let mut rows: Vec<serde_json::Map<_, _>> = serde_json::from_str(json).unwrap();
        rows.iter_mut().for_each(|row| drop(row.remove("note")));
        rows
    };
    let (mut scripts, mut answers) = (Vec::new(), Vec::new());
    for words in variations() {
        let script = fixture.ask(&words).arg("--show-sql").succeeds().stdout;
        let answer = rows(&fixture.ask(&words).arg("--format=json").succeeds().stdout);
        assert_eq!(rows(&fixture.sql(&script).arg("--format=json").succeeds().stdout), answer, "{words}");
        assert!(!(answer.is_empty() && words.ends_with("--limit 0")), "nothing here answers {words}");
        scripts.push(script);
        answers.push(answer);
    }
    let has_duckdb =
        Command::new("python3").args(["-c", "import duckdb"]).output().is_ok_and(|run| run.status.success());
    if !available(has_duckdb, "Python with duckdb") {
        return;
    }
    let run = Command::new("python3").args(["-c", ON_DUCKDB]).arg(&fixture.path).args(scripts).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert_eq!(String::from_utf8(run.stdout).unwrap().lines().map(rows).collect_vec(), answers);
}
