//! The same work through each way of calling wavelake.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::process::{self, fastest, python, wavelake};
use crate::table::Figures;

/// The command is timed as a whole process. The shell and Python are running already, and have the dataset open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Interface {
    Command,
    Shell,
    Python,
}

pub struct Ingest<'a> {
    pub input: &'a Path,
    pub threads: u32,
    /// A table, and the rows that it must get.
    pub stores: (&'a str, u64),
}

impl Interface {
    /// The time and the peak memory. The shell has no ingest.
    pub fn ingest(self, job: &Ingest, rounds: u32) -> Result<Option<Figures>> {
        let (threads, (table, expected)) = (job.threads.to_string(), job.stores);
        let (mut fastest, mut peak) = (Duration::MAX, None);
        for _ in 0..rounds {
            let scratch = crate::scratch()?;
            let dataset = scratch.path();
            let (time, bytes) = match self {
                Self::Command => {
                    let run = process::run(
                        wavelake("ingest", job.input).arg("-o").arg(dataset).args(["--threads", &threads]),
                    )?;
                    (run.time, run.peak_bytes)
                }
                Self::Shell => return Ok(None),
                Self::Python => {
                    let run = python("ingest", 1, [job.input, dataset, Path::new(&threads)])?;
                    (run.times[0], run.peak_bytes)
                }
            };
            let stored = rows(&dataset.join(table))?;
            ensure!(stored == expected, "{table} has {stored} rows, not {expected}");
            (fastest, peak) = (fastest.min(time), peak.max(bytes));
        }
        Ok(Some(Figures { bytes: peak, ..Figures::time(fastest) }))
    }

    pub fn canned(self, dataset: &Path, names: &[&str], rounds: u32) -> Result<Vec<Duration>> {
        match self {
            Self::Command => {
                names.iter().map(|name| fastest(rounds, || process::time(&mut wavelake(name, dataset)))).collect()
            }
            Self::Shell => in_shell(dataset, names.iter().map(|name| format!(".{name}")), rounds),
            Self::Python => Ok(python("canned", rounds, after(dataset, names))?.times),
        }
    }

    pub fn sql(self, dataset: &Path, statements: &[&str], rounds: u32) -> Result<Vec<Duration>> {
        let whole_process = |sql: &&str| fastest(rounds, || process::time(wavelake("sql", dataset).arg(sql)));
        match self {
            Self::Command => statements.iter().map(whole_process).collect(),
            Self::Shell => in_shell(dataset, statements.iter().map(|sql| format!("{sql};")), rounds),
            Self::Python => Ok(python("sql", rounds, after(dataset, statements))?.times),
        }
    }
}

/// Arguments for a function of `timed.py`.
pub fn after<'a>(dataset: &'a Path, rest: &'a [&str]) -> impl Iterator<Item = &'a Path> {
    [dataset].into_iter().chain(rest.iter().map(Path::new))
}

/// From sending each entry until `.timer` shows that it has ended.
fn in_shell(dataset: &Path, entries: impl Iterator<Item = String>, rounds: u32) -> Result<Vec<Duration>> {
    let mut shell =
        wavelake("shell", dataset).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let (mut input, said) = shell.stdin.take().zip(shell.stderr.take()).context("the shell has no pipes")?;
    let mut said = BufReader::new(said).lines().map_while(Result::ok);
    let mut send = move |entry: &str| {
        let start = Instant::now();
        writeln!(input, "{entry}")?;
        let end = said.find(|line| line.starts_with("time:") || line.starts_with("error:")).unwrap_or_default();
        ensure!(end.starts_with("time:"), "the shell failed on `{entry}`: {end}");
        Ok(start.elapsed())
    };
    send(".timer on\nselect 1;")?;
    let times = entries.map(|entry| fastest(rounds, || send(&entry))).collect();
    drop(send);
    shell.wait()?;
    times
}

/// In a folder of Parquet files.
pub fn rows(folder: &Path) -> Result<u64> {
    let rows = |file| Ok(SerializedFileReader::new(File::open(file)?)?.metadata().file_metadata().num_rows() as u64);
    fs::read_dir(folder)?.map(|entry| rows(entry?.path())).sum()
}
