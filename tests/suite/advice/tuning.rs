//! The commands of `docs/tuning.md` print what it shows.

use std::fs;

use crate::support::wavelake;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A block holds one command and its output. Only its last argument can be quoted.
fn run_block(block: &str) -> String {
    let line = block.lines().next().unwrap();
    let mut parts = line.strip_prefix("$ wavelake ").unwrap().split('"');
    let mut command = wavelake(parts.next().unwrap().split_whitespace().chain(parts.next())).env("COLUMNS", "116");
    command.0.current_dir(ROOT);
    format!("{line}\n{}", command.succeeds().stdout)
}

#[test]
fn the_manual_shows_what_its_commands_print() {
    let path = format!("{ROOT}/docs/tuning.md");
    let stored = fs::read_to_string(&path).unwrap();
    let mut parts = stored.split("```console\n");
    let mut current = parts.next().unwrap().to_owned();
    for (block, prose) in parts.map(|part| part.split_once("```").unwrap()) {
        current += &format!("```console\n{}```{prose}", run_block(block));
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, current).unwrap();
    }
    assert!(stored == current, "run `UPDATE_DOCS=1 cargo test`, and check that the text still fits the figures");
}
