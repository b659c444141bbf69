//! The canned queries in each of their forms: a subcommand, the SQL that it shows, and a call here and on DuckDB.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Map, Value};
use wavelake::query::{Invocation, Request, SqlFile, literal, queries, views};
use wavelake::tables;

use super::fixture::{Fixture, Recording, gemm, tiny};
use super::{launches, runs, samples};
use crate::support::{Scratch, available};

type Rows = Vec<Map<String, Value>>;

const ON_DUCKDB: &str = r#"
import duckdb, json, sys
duckdb.execute(sys.stdin.read())
for statement in sys.argv[1:]:
    result = duckdb.sql(statement)
    print(json.dumps([dict(zip(result.columns, row)) for row in result.fetchall()]))
"#;

/// The rows of each statement, after the exported script.
fn on_duckdb(fixture: &Fixture, statements: &[String]) -> Option<Vec<Rows>> {
    let has_duckdb = Command::new("python3").args(["-c", "import duckdb"]).output();
    available(has_duckdb.is_ok_and(|run| run.status.success()), "Python with duckdb").then_some(())?;
    let script = fixture.folder.path().join("init.sql");
    fixture.ask("export --to duckdb -o").arg(&script).succeeds();
    let mut python = Command::new("python3");
    let run = python.args(["-c", ON_DUCKDB]).args(statements).stdin(fs::File::open(script).unwrap()).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    Some(results(&String::from_utf8(run.stdout).unwrap()))
}

fn results(json: &str) -> Vec<Rows> {
    let mut results: Vec<Rows> = serde_json::Deserializer::from_str(json).into_iter().try_collect().unwrap();
    results.iter_mut().flatten().for_each(|row| drop(row.remove("note")));
    results
}

/// As it is, with filters, and with each of its examples that writes no file.
fn variations(query: &'static SqlFile, capture: i64) -> impl Iterator<Item = String> {
    let examples = query.header.examples.iter().filter(|example| !example.contains("-o ")).cloned();
    let filters = ["--limit 0", "--kernel ^gemm --label host=x --label commit=a --limit 3"].map(String::from);
    // All queries share the filters, so one is enough for the rarer kinds.
    let rarer = [format!("--capture {capture} --limit 0"), r"--kernel T\'s_*n$ --limit 0".to_owned()];
    filters.into_iter().chain(rarer.into_iter().filter(|_| query.name == "hotspots")).chain(examples)
}

/// The call that asks what the options ask.
fn call(query: &'static SqlFile, options: &str) -> String {
    let matches = Invocation::command(query, "").no_binary_name(true).get_matches_from(shlex::split(options).unwrap());
    let Request { arguments, filters, limit, .. } = Invocation::new(query, &matches).unwrap().request;
    let defaults = Request::new(query).unwrap().arguments;
    let given = arguments.iter().filter(|(name, value)| defaults[*name] != **value);
    let labels = filters.labels.iter().map(|(key, value)| format!("'{key}={value}'")).join(", ");
    let arguments = given
        .map(|(name, value)| format!("\"{name}\" => {}", literal(value)))
        .chain(filters.kernel.map(|pattern| format!("kernel => {}", literal(&pattern.into()))))
        .chain((!labels.is_empty()).then(|| format!("label => [{labels}]")))
        .chain(filters.captures.iter().map(|id| format!("capture => {id}")));
    let limit = limit.filter(|&limit| limit > 0).map(|limit| format!(" limit {limit}")).unwrap_or_default();
    format!("select * from {}({}){limit};", query.name, arguments.format(", "))
}

#[test]
fn every_form_of_every_query_gives_the_same_rows_on_both_engines() {
    let other = Recording { name: "other", kernel: "it's_attention", hash: Some(-5), dispatch_id: None, ..gemm() };
    let fixture = Fixture::new([gemm(), other, tiny("third", "gemm", None)]);
    samples::add_all(&fixture);
    launches::add_all(&fixture);
    runs::add_all(&fixture);
    for table in ["instruction_stats", "sample_stats", "counters"] {
        assert!(fixture.sql(&format!("from {table}")).arg("--format=json").succeeds().stdout.starts_with("[{"));
    }
    let capture = fixture.capture_id("first");
    let asked = queries().iter().flat_map(|query| variations(query, capture).map(move |it| (query, it))).collect_vec();
    let here = |script: String| results(&fixture.ask("shell --format=json").stdin(&script).succeeds().stdout);
    let commands = asked.iter().map(|(query, options)| format!(".{} {options}", query.name)).collect_vec();
    let calls = asked.iter().map(|(query, options)| call(query, options)).collect_vec();
    let expected: HashMap<_, _> = commands.iter().zip_eq(here(commands.join("\n"))).collect();
    let compare = |form: &str, commands: &[String], answers: Vec<Rows>| {
        for (command, answer) in commands.iter().zip_eq(answers) {
            assert!(!(answer.is_empty() && command.ends_with("--limit 0")), "nothing here answers {command}");
            assert_eq!(answer, expected[command], "{form}: {command}");
        }
    };
    on_duckdb(&fixture, &calls).into_iter().for_each(|answers| compare("DuckDB", &commands, answers));

    // Planning is slow without optimisation, so the other forms take only the variations with filters.
    let filtered = commands.iter().cloned().zip(calls).filter(|(command, _)| command.contains("--label host"));
    let (commands, calls): (Vec<_>, Vec<_>) = filtered.unzip();
    compare("call", &commands, here(calls.join("\n")));
    let show = commands.iter().map(|command| format!("{command} --show-sql\n")).join("");
    compare("shown", &commands, here(fixture.ask("shell").stdin(&show).succeeds().stdout));
}

#[test]
fn duckdb_has_every_table_and_view_and_only_committed_files() {
    let mut fixture = Fixture::new([gemm()]);
    // As a pattern, the dataset's name matches its neighbour's.
    let (odd, neighbour) = (fixture.folder.path().join("it's a=b*"), fixture.folder.path().join("it's a=bc"));
    fs::rename(&fixture.path, &odd).unwrap();
    fs::create_dir_all(neighbour.join("kernels")).unwrap();
    for file in fs::read_dir(odd.join("kernels")).unwrap().map(Result::unwrap).collect_vec() {
        fs::copy(file.path(), neighbour.join("kernels").join(file.file_name())).unwrap();
        fs::copy(file.path(), file.path().with_extension("orphan.parquet")).unwrap();
    }
    fixture.path = odd;
    let names = tables::ALL.iter().map(|table| table.name).chain(views().iter().map(|view| view.name));
    let counts = names.map(|name| format!("select count(*) as {name} from {name};"));
    let statements = counts.chain(["select * from kernels;".to_owned()]).collect_vec();
    let Some(answers) = on_duckdb(&fixture, &statements) else { return };
    assert_eq!(answers, results(&fixture.sql(&statements.concat()).arg("--format=json").succeeds().stdout));
}

#[test]
fn a_script_is_refused_for_a_dataset_that_would_vanish() {
    let outcome = Scratch::with_example().run(&["export", "in", "--to", "duckdb"]).exits_with(1);
    assert!(outcome.stderr.contains("`wavelake ingest` first"), "{}", outcome.stderr);
}
