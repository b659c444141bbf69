//! The examples of the manual run, and print what it shows. `tests/python/test_docs.py` does so for those in Python.

#![cfg(unix)]

use std::cell::LazyCell;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use itertools::Itertools;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::kernels::example;
use crate::support::{Scratch, Wavelake, available};

/// A block with one of these needs a bucket or a cluster, and is not run.
const EXEMPT: [&str; 3] = ["s3://", "--cluster", "ballista"];

/// What examples call, besides wavelake. Building, installing and profiling are left to `.ci/run` and to a GPU.
const STAND_INS: &str = r#"
cargo() { if [ "$1 ${2-} ${3-}" = 'run --release --' ]; then wavelake "${@:4}"; fi; }
pip() { :; }
maturin() { :; }
pytest() { :; }
rocprofv3() { while [ "$1" != -d ]; do shift; done; mkdir -p "$2"; cp -r profiled/. "$2"; }
flamegraph.pl() { cat; }
duckdb() { python3 -c 'import duckdb, sys; duckdb.sql(open(sys.argv[2]).read()); duckdb.sql(sys.argv[4]).show()' "$@"; }
"#;

/// The Python modules that a block needs if it has this text.
const MODULES: [(&str, &str); 2] = [("duckdb -init", "duckdb"), ("import pandas", "pandas, pyarrow")];

struct Block {
    /// Empty if it is indented.
    language: String,
    text: String,
    place: Range<usize>,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut events) = (Vec::new(), Parser::new(page).into_offset_iter());
    while let Some((event, place)) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        let language = match kind {
            CodeBlockKind::Fenced(language) if language.is_empty() => "text".to_owned(),
            CodeBlockKind::Fenced(language) => language.to_string(),
            CodeBlockKind::Indented => String::new(),
        };
        let lines =
            events.by_ref().map_while(|(event, _)| if let Event::Text(text) = event { Some(text) } else { None });
        blocks.push(Block { language, text: lines.format("").to_string(), place });
    }
    blocks
}

/// What the examples take for granted: runs of the bundled example's kernels, and a dataset of two of them.
fn workspace() -> Scratch {
    let scratch = Scratch::empty();
    scratch.copy(&example(""), "examples");
    fs::copy(example("nightly/job.sh"), scratch.path("examples/nightly/job.sh")).unwrap();
    for (process, folder) in ["old-trace", "new-trace", "nightly", "profiled"].into_iter().enumerate() {
        for file in example("trace/generated").read_dir().unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap().replace("1000", &process.to_string());
            scratch.copy(&file.path(), &format!("{folder}/{name}"));
        }
    }
    scratch.copy(&scratch.path("old-trace"), "before");
    scratch.copy(&scratch.path("new-trace"), "after");
    scratch.write("questions.sql", "select count(*) from waves;");
    fs::create_dir_all(scratch.path("home/.local/share/bash-completion/completions")).unwrap();
    scratch
        .command("ingest old-trace -o ds --label commit=4f2a9c1 --label run=2026-02-28 --label gate=passed")
        .succeeds();
    scratch.command("ingest new-trace -o ds --label commit=b07d3e5 --label run=2026-03-01").succeeds();
    scratch
}

fn bash(scratch: &Scratch, script: &str) -> Wavelake {
    let binaries = Path::new(env!("CARGO_BIN_EXE_wavelake")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-euo", "pipefail", "-c", &format!("{STAND_INS}{script}")]).current_dir(scratch.path(""));
    bash.envs([("PATH", &*path), ("COLUMNS", "116"), ("WAVELAKE_QUERIES", "")]).env("HOME", scratch.path("home"));
    Wavelake(bash).stdin("")
}

fn has_modules(script: &str) -> bool {
    let imports = |modules| Command::new("python3").args(["-c", &format!("import {modules}")]).output();
    let has = |modules| available(imports(modules).is_ok_and(|output| output.status.success()), modules);
    MODULES.iter().all(|&(text, modules)| !script.contains(text) || has(modules))
}

/// Gives a `console` block as it should be.
fn run(scratch: &Scratch, Block { language, text, .. }: &Block) -> Option<String> {
    match language.as_str() {
        "console" => {
            let commands = text.lines().filter_map(|line| line.strip_prefix("$ "));
            let shown = commands.map(|line| format!("$ {line}\n{}", bash(scratch, line).succeeds().stdout));
            return Some(format!("```console\n{}```", shown.format("")));
        }
        "" | "sh" => drop(has_modules(text).then(|| bash(scratch, text).succeeds())),
        "sql" if text.contains("-- param:") => {
            scratch.write("queries/own.sql", text);
            assert_eq!(scratch.command("own ds --format=csv").env("WAVELAKE_QUERIES", "queries").succeeds().stderr, "");
        }
        "sql" => drop(scratch.run(&["sql", "ds", text]).succeeds()),
        other => panic!("nothing checks an example in {other}"),
    }
    None
}

fn check(path: &Path) {
    let (stored, scratch) = (fs::read_to_string(path).unwrap(), LazyCell::new(workspace));
    let runnable =
        blocks(&stored).into_iter().filter(|block| !["python", "text", "json", "yaml"].contains(&&*block.language));
    let runnable = runnable.filter(|block| EXEMPT.iter().all(|word| !block.text.contains(word)));
    let shown = runnable.filter_map(|block| run(&scratch, &block).map(|text| (block.place, text))).collect_vec();
    let mut current = stored.clone();
    shown.into_iter().rev().for_each(|(place, text)| current.replace_range(place, &text));
    if current != stored {
        let advice = "run `UPDATE_DOCS=1 cargo test`, and check that the text still fits the figures";
        assert!(env::var_os("UPDATE_DOCS").is_some(), "{}: {advice}", path.display());
        fs::write(path, current).unwrap();
    }
}

#[test]
fn examples_run_and_print_what_the_manual_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    thread::scope(|scope| {
        for page in docs.chain(["README.md", "examples/README.md"].map(|name| root.join(name))) {
            scope.spawn(move || check(&page));
        }
    });
}
