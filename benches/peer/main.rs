//! Measures wavelake side by side with AMD's decoder library on real captures, and with DuckDB on generated samples.
//!
//!     cargo bench -- --amd-decoder librocprof-trace-decoder.so CAPTURE...
//!     cargo bench -- --sample-csv 20000000
//!     cargo bench -- --sample-json 1250000
//!     cargo bench -- --wave-json CAPTURE...
//!     cargo bench -- --many-captures 1000 10000
//!     cargo bench -- --nightly 1000 10000

mod amd;
mod decode;
mod ingest;
mod many_captures;
mod nightly;
mod sample_csv;
mod sample_json;
mod wave_json;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;

use amd::AmdDecoder;

/// The binary's allocator, so that decoding runs here as it does there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    /// AMD's librocprof-trace-decoder.so
    #[arg(long, value_name = "LIB", requires = "captures", required_unless_present_any = ["sample_csv", "sample_json", "wave_json", "many_captures", "nightly"])]
    amd_decoder: Option<PathBuf>,
    /// Folders of rocprofv3 output, with their code objects
    #[arg(requires = "amd_decoder")]
    captures: Vec<PathBuf>,
    /// Import a generated CSV of this many samples, of 280 bytes each. It needs python3 with duckdb
    #[arg(long, value_name = "ROWS")]
    sample_csv: Option<u64>,
    /// Import a generated results.json of this many samples, of 1,150 bytes each
    #[arg(long, value_name = "SAMPLES")]
    sample_json: Option<u64>,
    /// Import the decoded traces in these folders. It needs python3 with pandas
    #[arg(long, value_name = "CAPTURE", num_args = 1..)]
    wave_json: Vec<PathBuf>,
    /// Ingest and query this many small generated captures, for each number
    #[arg(long, value_name = "COUNT", num_args = 1.., value_parser = clap::value_parser!(u32).range(1..))]
    many_captures: Vec<u32>,
    /// Time `trend` and `regressions` over this many captures, for each number. It needs python3 with duckdb
    #[arg(long, value_name = "COUNT", num_args = 1..)]
    nightly: Vec<u32>,
    /// How often each side is timed. The fastest time counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy)]
struct Timing {
    instructions: u64,
    time: Duration,
}

impl Timing {
    fn millions_a_second(self) -> f64 {
        self.instructions as f64 / self.time.as_secs_f64() / 1e6
    }
}

fn print_row(name: &str, ours: Timing, amd: Timing, remark: &str) {
    let (rate, amd_rate) = (ours.millions_a_second(), amd.millions_a_second());
    println!("{name:32}{:>14}{rate:>14.1}{amd_rate:>10.1}{:>7.2}x  {remark}", ours.instructions, rate / amd_rate);
}

fn main() -> Result<()> {
    let Arguments { amd_decoder, captures, sample_csv, sample_json, wave_json, many_captures, nightly, rounds, .. } =
        Arguments::parse();
    if let Some(amd_decoder) = amd_decoder {
        thread_traces(&amd_decoder, &captures, rounds)?;
    }
    if let Some(rows) = sample_csv {
        sample_csv::compare(rows, rounds)?;
    }
    if let Some(samples) = sample_json {
        sample_json::measure(samples, rounds)?;
    }
    if !wave_json.is_empty() {
        wave_json::compare(&wave_json, rounds)?;
    }
    if !many_captures.is_empty() {
        many_captures::measure(many_captures, rounds)?;
    }
    nightly::compare(nightly, rounds)?;
    Ok(())
}

fn thread_traces(amd_decoder: &Path, captures: &[PathBuf], rounds: u32) -> Result<()> {
    let amd = AmdDecoder::load(amd_decoder).with_context(|| format!("cannot load {}", amd_decoder.display()))?;

    let decoding = decode::compare(&amd, captures, rounds)?;
    println!("{:32}{:>14}{:>14}{:>10}{:>8}", "", "instructions", "wavelake M/s", "AMD M/s", "ratio");
    print_row("decode and stitch, 1 thread", decoding.ours, decoding.amd, "");

    let Some(ingest) = ingest::measure(captures, &decoding.traces, rounds)? else {
        println!("no whole ingest: only traces with a dispatch number in their names can be repeated");
        return Ok(());
    };
    let memory = ingest.peak_bytes.map_or("unknown".into(), |bytes| format!("{} MB", bytes / 1_000_000));
    print_row(
        "whole ingest, 2 threads",
        ingest.timing,
        decoding.amd,
        &format!("AMD only decodes; peak memory {memory}"),
    );
    Ok(())
}
