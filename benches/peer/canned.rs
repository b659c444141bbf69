//! The canned queries: on a large dataset, and straight from a small raw capture.

use std::fs::{self, File};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::Bench;
use crate::interface::{Interface, after};
use crate::process::{self, fastest, python, wavelake};
use crate::table::{Figures, Row, duration, megabytes, millions};

const AT_ONCE: Figures = Figures::time(Duration::from_millis(100));

/// What `hotspots` would have to do if ingest had not.
const SUM: &str = "select capture_id, code_id, count(*), sum(duration) as latency, sum(stall), sum(idle) \
                   from instructions group by all order by latency desc limit 20";

/// These runs are short, so more of them are needed to meet one that nothing disturbed.
const MORE_ROUNDS: u32 = 3;

/// The most bytes of traces in a small capture.
const SMALL: u64 = 1_000_000;

pub fn on_dataset(bench: &Bench, size: u64) -> Result<()> {
    let repeated = bench.corpus.repeated(size)?;
    let dataset = repeated.dataset()?;
    let names = wavelake::query::queries().iter().map(|query| query.name).collect_vec();
    let duckdb = python("duckdb_sql", bench.rounds, after(dataset, &[SUM]))?.times[0];
    let row = Row {
        path: &format!("The slowest of the {} canned queries", names.len()),
        input: &millions(repeated.instructions, "instructions"),
        peer: &format!("DuckDB summing `instructions`, {}", duration(duckdb)),
        goal: Figures { ratio: Some(10.0), ..AT_ONCE },
    };
    row.print_each(bench, |interface| {
        let times = interface.canned(dataset, &names, bench.rounds * MORE_ROUNDS)?;
        eprintln!(
            "{interface:?}: {}",
            names.iter().zip(&times).map(|(name, &time)| format!("{name} {}", duration(time))).join(", ")
        );
        Ok(times.into_iter().max().map(|slowest| Figures::time(slowest).against(duckdb)))
    })
}

/// Every interface starts by opening the capture.
pub fn on_raw_capture(bench: &Bench) -> Result<()> {
    let traces = bench.corpus.traces()?;
    let sizes = bench.corpus.folders().map(|folder| {
        let own = traces.iter().filter(|trace| trace.path.starts_with(folder));
        (own.filter_map(|trace| Some(trace.path.metadata().ok()?.len())).sum::<u64>(), folder)
    });
    let (bytes, capture) =
        sizes.filter(|(bytes, _)| (1..=SMALL).contains(bytes)).max().context("no capture is small")?;
    let (scratch, rounds) = (crate::scratch()?, bench.rounds * MORE_ROUNDS);
    let script = scratch.path().join("script");
    fs::write(&script, ".hotspots")?;

    let input = &format!("{} of real traces", megabytes(bytes));
    Row { path: "`hotspots` straight from a raw capture", input, peer: "", goal: AT_ONCE }.print_each(
        bench,
        |interface| {
            Ok(Some(Figures::time(match interface {
                Interface::Command => interface.canned(capture, &["hotspots"], rounds)?[0],
                Interface::Shell => {
                    fastest(rounds, || process::time(wavelake("shell", capture).stdin(File::open(&script)?)))?
                }
                Interface::Python => python("raw_hotspots", rounds, [capture])?.times[0],
            })))
        },
    )
}
