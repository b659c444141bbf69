//! `--memory-limit`.

use wavelake::query::queries;

use crate::query::fixture::{Fixture, gemm};

/// 100 MB, in an order of their own.
const ROWS: &str = "select value * 7919 % 100003 as key, repeat('x', 1000) || value as text from range(100003)";

/// The last line of the answer under a limit of 32 MiB. With nowhere to spill to, there must be none.
fn spilled(sql: &str) -> String {
    let fixture = Fixture::new([]);
    let spill = fixture.folder.path().join("spill");
    let ask = || fixture.sql(sql).args(["--memory-limit=32M", "--format=csv"]).env("TMPDIR", &spill);
    assert!(ask().exits_with(1).stderr.contains(spill.to_str().unwrap()));
    std::fs::create_dir(&spill).unwrap();
    let answer = ask().succeeds().stdout;
    assert_eq!(spill.read_dir().unwrap().count(), 0);
    answer.lines().last().unwrap().to_owned()
}

#[test]
fn a_large_sort_spills() {
    let numbered = format!("select key, text, row_number() over (order by key, text) as place from ({ROWS})");
    assert_eq!(spilled(&format!("select count(*) from ({numbered}) where place = key + 1")), "100003");
}

#[test]
fn a_large_join_spills() {
    let joined = format!("from ({ROWS}) a join ({ROWS}) b on a.key = b.key + 1");
    assert_eq!(spilled(&format!("select count(*) {joined} where a.text <> b.text")), "100002");
}

#[test]
fn canned_queries_answer_the_same_under_the_least_limit() {
    let fixture = Fixture::new([gemm()]);
    let script: String = queries().iter().map(|query| format!(".{}\n", query.name)).collect();
    let answers = |words| fixture.ask(words).stdin(&script).succeeds().stdout;
    assert_eq!(answers("shell --memory-limit 32MB"), answers("shell"));
    assert_eq!(answers("hotspots --memory-limit 0.5GiB"), answers("hotspots"));
    assert!(fixture.ask("hotspots --memory-limit 512").exits_with(2).stderr.contains("the least is 32M"));
}
