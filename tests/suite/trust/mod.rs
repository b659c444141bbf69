//! What `docs/faults.md` promises of every command. `dataset/processes.rs` has what it promises of datasets.

#![cfg(unix)]

mod hostile_text;
mod inputs;
mod outputs;
mod variety;

/// Each way to write a file from `SOURCE`. The file's name comes next.
const WRITERS: [&str; 10] = [
    "hotspots SOURCE -o",
    "sql SOURCE from/**/instructions --format=parquet -o",
    "annotate SOURCE -o",
    "report SOURCE -o",
    "diff SOURCE SOURCE -o",
    "export SOURCE --to stats-csv --dispatch 2 -o",
    "export SOURCE --to att-csv --dispatch 2 -o",
    "export SOURCE --to perfetto -o",
    "export SOURCE --to folded -o",
    "lines SOURCE --format=arrow -o",
];

fn writers(source: &str, file: &str) -> impl Iterator<Item = String> {
    WRITERS.map(|words| format!("{} {file}", words.replace("SOURCE", source))).into_iter()
}
