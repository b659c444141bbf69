//! `wavelake export`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{SOURCE_HELP, Status};
use crate::dataset::Dataset;
use crate::export::{self, Format, Request};
use crate::query::Session;

const EXAMPLES: &str = "\
Examples:
  wavelake export ds --to stats-csv -o stats/
  wavelake export ds --to duckdb -o init.sql && duckdb -init init.sql
  wavelake export ds --to att-csv --kernel gemm
  wavelake export ds --to att-csv --form line --dispatch 7 -o gemm.csv
  wavelake export ds --to perfetto --kernel gemm -o gemm.json
  wavelake export ds --to folded -o - | flamegraph.pl > flame.svg";

/// Write files in the formats of other tools
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,

    #[command(flatten)]
    request: Request,

    #[command(flatten)]
    code: CodeArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let would_vanish = args.request.to == Format::Duckdb && args.source.exists() && !Dataset::exists_at(&args.source);
    ensure!(!would_vanish, "DuckDB reads a dataset in place; make one with `wavelake ingest` first");
    let needs = if args.request.to == Format::Perfetto { Needs::Everything } else { Needs::Totals };
    let source = source::open(&args.source, args.code, needs)?;
    export::write(&mut Session::new(source.dataset)?, &args.request)?;
    Ok(source.status)
}
