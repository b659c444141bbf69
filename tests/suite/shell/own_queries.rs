//! A user's folder of queries.

use std::fs;

use crate::query::fixture::{Fixture, gemm, tiny};
use crate::support::Wavelake;

/// As an editor on Windows saves it, and in no house style.
const HEAVY: &str = "\u{feff}-- Instructions that ran often.\r
-- param: least (integer = 20) The fewest hits.\r
-- param: scale (number = 0.5) A factor.\r
-- param: tag (text) A word for each row.\r
\r
/* why; don't */ WITH often AS (SELECT i.* FROM (SELECT 1) one, Instruction_Costs i WHERE hits >= $least)\r
SELECT hits * $scale AS scaled, $tag AS tag, '$tag' AS plain FROM often ORDER BY hits LIMIT 3;\r
";

fn with_files(fixture: &Fixture, files: &[(&str, &str)], command: Wavelake) -> Wavelake {
    let folder = fixture.folder.path().join("queries");
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    command.env("WAVELAKE_QUERIES", folder).arg("--format=csv")
}

#[test]
fn a_file_is_a_subcommand_a_dot_command_and_a_table_function() {
    let fixture = Fixture::new([gemm(), tiny("other", "tiny", None)]);
    let run = |command| with_files(&fixture, &[("Heavy.SQL", HEAVY)], command).succeeds().stdout;
    assert_eq!(run(fixture.ask("heavy --limit 1")), "scaled,tag,plain\n12.5,,$tag\n");
    let options = "heavy --kernel tiny --least -1 --scale 3 --tag it's";
    let expected = "scaled,tag,plain\n3.0,it's,$tag\n";
    assert_eq!(run(fixture.ask(options)), expected);
    assert_eq!(run(fixture.sql(&run(fixture.ask(options).arg("--show-sql")))), expected);
    assert_eq!(run(fixture.ask("shell").stdin(&format!(".{}", options.replace('\'', "\\'")))), expected);
    assert_eq!(run(fixture.sql("from heavy(kernel => 'tiny', least => -1, scale => 3, tag => 'it''s')")), expected);
    with_files(&fixture, &[], fixture.ask("heavy --least 1.5")).exits_with(2);
}

#[test]
fn a_filter_that_a_query_cannot_apply_is_refused() {
    let fixture = Fixture::new([gemm(), tiny("other", "tiny", None)]);
    let with_count = |command| with_files(&fixture, &[("count.sql", "select count(*) as n from kernels")], command);
    assert_eq!(with_count(fixture.ask("count --label commit=a")).succeeds().stdout, "n\n1\n");
    for command in [fixture.sql("from count(label => 'commit=a')"), fixture.ask("count --capture 1 --show-sql")] {
        assert!(with_count(command).exits_with(1).stderr.contains("`count` cannot choose captures"));
    }
}

#[test]
fn a_broken_file_names_itself_and_stops_nothing() {
    let fixture = Fixture::new([]);
    let broken = [
        ("syntax.sql", "select from where ("),
        ("two.sql", "select 1; select 2"),
        ("empty.sql", ""),
        ("drops.sql", "drop table waves"),
        ("header.sql", "-- param: n (colour) No such kind.\nselect 1"),
        ("option.sql", "-- param: limit (integer) Taken.\nselect 1"),
        ("a b.sql", "select 1"),
        ("hotspots.sql", "select 1"),
        ("ingest.sql", "select 1"),
    ];
    let others = [("good.sql", "select 7 as n"), ("late.sql", "select * from late()")];
    let outcome = with_files(&fixture, &[&broken[..], &others].concat(), fixture.ask("good")).succeeds();
    assert_eq!(outcome.stdout, "n\n7\n");
    assert_eq!(outcome.stderr.lines().count(), broken.len(), "{}", outcome.stderr);
    broken.iter().for_each(|(name, _)| assert!(outcome.stderr.contains(name), "{name}: {}", outcome.stderr));
    let error = |words| with_files(&fixture, &[], fixture.ask(words)).exits_with(1).stderr;
    assert!(error("late").contains("late.sql: queries call each other"));
    assert!(error("good --kernel gemm").contains("`good` cannot choose kernels"));
}
