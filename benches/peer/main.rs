//! Measures each main path beside its best peer, and prints the table of `docs/performance.md`.
//!
//!     cargo bench -- --amd-decoder librocprof-trace-decoder.so CAPTURE...

mod ad_hoc;
mod amd;
mod build;
mod canned;
mod corpus;
mod decode;
mod disasm;
mod generated;
mod ingest;
mod interface;
mod many_captures;
mod nightly;
mod process;
mod sample_csv;
mod sample_json;
mod table;
mod wave_json;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use tempfile::TempDir;

use amd::AmdDecoder;
use corpus::Corpus;
use interface::Interface;

/// It needs llvm-22, lld-22, and python3 with duckdb, pandas and this package.
#[derive(Parser)]
struct Arguments {
    /// AMD's librocprof-trace-decoder.so
    #[arg(long, value_name = "LIB")]
    amd_decoder: Option<PathBuf>,
    /// Folders of real captures, each with its code objects
    #[arg(value_name = "CAPTURE")]
    captures: Vec<PathBuf>,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = MAIN_PARTS)]
    parts: Vec<Part>,
    /// Multiples of the usual size of each input
    #[arg(long, value_delimiter = ',', default_value = "1,10", value_parser = clap::value_parser!(u64).range(1..))]
    sizes: Vec<u64>,
    /// What to call
    #[arg(long, value_delimiter = ',', default_value = "command,shell,python")]
    through: Vec<Interface>,
    /// How often each side is timed. The fastest time counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// For generated inputs. By default each run has a new one
    #[arg(long)]
    seed: Option<u64>,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

const MAIN_PARTS: &str = "decode,ingest,one-trace,wave-json,sample-csv,disasm,canned,ad-hoc,raw,build";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Decode,
    Ingest,
    OneTrace,
    WaveJson,
    SampleCsv,
    SampleJson,
    Disasm,
    Canned,
    AdHoc,
    Raw,
    ManyCaptures,
    Nightly,
    Build,
}

/// What every part is measured with.
struct Bench {
    corpus: Corpus,
    amd: Option<AmdDecoder>,
    through: Vec<Interface>,
    rounds: u32,
    seed: u64,
}

impl Bench {
    fn amd(&self) -> Result<&AmdDecoder> {
        self.amd.as_ref().context("this part needs --amd-decoder")
    }
}

fn scratch() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

fn main() -> Result<()> {
    let Arguments { amd_decoder, captures, parts, sizes, through, rounds, seed, .. } = Arguments::parse();
    let load = |path: PathBuf| AmdDecoder::load(&path).with_context(|| format!("cannot load {}", path.display()));
    let seed = seed.unwrap_or_else(|| rand::random::<u32>().into());
    let bench =
        Bench { corpus: Corpus::new(captures)?, amd: amd_decoder.map(load).transpose()?, through, rounds, seed };

    println!("Seed {seed}, fastest of {rounds} rounds. A figure in bold misses its goal.\n");
    table::print_header();
    for part in parts {
        let each_size =
            |measure: fn(&Bench, u64) -> Result<()>| sizes.iter().try_for_each(|&size| measure(&bench, size));
        match part {
            Part::Decode => each_size(decode::measure),
            Part::Ingest => each_size(ingest::real_traces),
            Part::OneTrace => each_size(ingest::one_trace),
            Part::WaveJson => each_size(wave_json::measure),
            Part::SampleCsv => each_size(sample_csv::measure),
            Part::SampleJson => each_size(sample_json::measure),
            Part::Disasm => each_size(disasm::measure),
            Part::Canned => each_size(canned::on_dataset),
            Part::AdHoc => each_size(ad_hoc::measure),
            Part::Raw => canned::on_raw_capture(&bench),
            Part::ManyCaptures => each_size(many_captures::measure),
            Part::Nightly => each_size(nightly::measure),
            Part::Build => build::measure(),
        }?;
    }
    Ok(())
}
