//! `wavelake reindex`

use std::path::PathBuf;

use super::Status;
use super::ingest_report::{counted, say};
use crate::dataset::Dataset;

const EXAMPLES: &str = "\
Ingests keep the index up to date, and answers never depend on it.

Examples:
  wavelake reindex ds";

/// Write a dataset's index again, from its commits alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder or s3://BUCKET/PREFIX that `wavelake ingest` wrote
    dataset: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let captures = Dataset::open(args.dataset)?.rebuild_index()?;
    say(format!("Indexed {}.", counted(captures as i64, "capture", "captures")));
    Ok(Status::Done)
}
