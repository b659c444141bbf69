//! `wavelake sql`, and the session behind it.

use std::fs;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use wavelake::dataset::Dataset;
use wavelake::query::{Session, script};

use super::fixture::{Fixture, gemm, tiny};

#[test]
fn a_script_stops_at_its_first_failure() {
    let fixture = Fixture::new([gemm()]);
    let script =
        "create view mine as select name from kernels; -- ;\nselect ';' as a, * from mine;\n\nselec 2;\nselect 3";
    let file = fixture.folder.path().join("script.sql");
    fs::write(&file, format!("\u{feff}{}", script.replace('\n', "\r\n"))).unwrap();
    for command in [fixture.sql(script), fixture.ask("sql").stdin(script), fixture.ask("sql -f").arg(&file)] {
        let outcome = command.arg("--format=csv").exits_with(1);
        assert_eq!(outcome.stdout, "a,name\n;,gemm\n");
        assert!(outcome.stderr.starts_with("error: at line 4"), "{}", outcome.stderr);
    }
}

#[test]
fn sql_cannot_change_the_dataset() {
    let fixture = Fixture::new([gemm()]);
    let plain = fixture.folder.path().join("plain");
    fs::rename(&fixture.path, &plain).unwrap();
    let fixture = Fixture { path: plain, ..fixture };
    let files =
        || walkdir::WalkDir::new(&fixture.path).sort_by_file_name().into_iter().map(|it| it.unwrap().into_path());
    let before: Vec<_> = files().collect();
    let folder = fixture.path.join("labels").display().to_string();
    for sql in [
        "insert into labels select * from labels".to_owned(),
        "delete from labels".to_owned(),
        format!("copy labels to '{folder}/new.parquet'"),
        format!("explain analyze copy labels to '{folder}/new.parquet'"),
        format!("create external table t stored as parquet location '{folder}/'; insert into t select * from t"),
    ] {
        let error = fixture.sql(&sql).exits_with(1).stderr;
        assert!(error.contains("SQL only reads"), "{sql}: {error}");
    }
    assert_eq!(files().collect::<Vec<_>>(), before);
}

#[test]
fn each_statement_sees_the_captures_of_its_moment() {
    let fixture = Fixture::new([gemm()]);
    let mut session = Session::new(Dataset::open(&fixture.path).unwrap()).unwrap();
    let mut rows = |sql| session.sql(sql).unwrap().map(|batch| batch.unwrap().num_rows()).sum::<usize>();
    rows("create view mine as select * from instruction_costs");
    assert_eq!(rows("select * from mine"), 6);
    fixture.add(&tiny("later", "copy", None));
    assert_eq!(rows("select * from mine"), 7);
}

#[test]
fn tables_and_views_can_be_listed_and_described() {
    let fixture = Fixture::new([]);
    let answer = fixture.sql("show tables; describe waves; explain select * from waves").succeeds().stdout;
    assert!(
        ["wave_states", "reason_costs", "begin_time", "physical_plan"].iter().all(|it| answer.contains(it)),
        "{answer}"
    );
    assert_eq!(
        fixture.sql("select * from wave").exits_with(1).stderr,
        "error: table 'wave' not found; did you mean `waves`?\n"
    );
}

#[test]
fn scripts_split_only_at_real_semicolons() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let pieces = [" 'a;''é'", " \";漢\"", " /* ; */ x", " -- ; '\r\n y", "\n1", "\t$$;$$"];
    for _ in 0..300 {
        let mut statement = || {
            (0..random.random_range(0..5)).fold("select".to_owned(), |it, _| it + pieces.choose(&mut random).unwrap())
        };
        let statements = [statement(), statement(), statement()];
        let text = statements.join(";; -- between\n");
        assert_eq!(script::split(&text).iter().map(|it| it.sql).collect::<Vec<_>>(), statements);
    }
    assert_eq!(script::split("a;\n'b;").last(), Some(&script::Statement { sql: "'b;", line: 2, is_closed: false }));
}
