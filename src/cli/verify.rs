//! `wavelake verify`

use std::path::PathBuf;

use anyhow::Result;

use super::Status;
use super::ingest_report::counted;
use crate::dataset::{Dataset, Depth};
use crate::query::output::text::printable;
use crate::query::output::{Output, OutputArgs, say};

const EXAMPLES: &str = "\
Examples:
  wavelake verify ds
  wavelake verify ds --rows";

/// Check a dataset's manifests, files and index. A fault gives status 3
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder or s3://BUCKET/PREFIX that `wavelake ingest` wrote
    dataset: PathBuf,

    /// Decode every row too, and not only each file's footer
    #[arg(long)]
    rows: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let found = Dataset::open(&args.dataset)?.verify(if args.rows { Depth::Rows } else { Depth::Footers })?;
    let count = |count: usize, one, many| counted(count as i64, one, many);
    let summary = format!(
        "Checked {} in {}: {}.",
        count(found.captures, "capture", "captures"),
        count(found.files, "file", "files"),
        count(found.faults.len(), "fault", "faults")
    );
    let mut output = Output::open(&OutputArgs::default())?;
    for line in found.faults.iter().chain([&summary]) {
        output.write_text(&format!("{}\n", printable(line)))?;
    }
    output.finish()?;
    if found.unfinished_writers > 0 {
        let writers = count(found.unfinished_writers, "writer is", "writers are");
        say("note", &format!("{writers} at work or died; the next ingest, label or prune clears up after the dead"));
    }
    if found.orphans > 0 {
        let files = count(found.orphans, "file belongs", "files belong");
        let advice = "other tools read such files until `wavelake prune --orphans` removes them";
        say("note", &format!("{files} to no capture, since a writer is at work or died; {advice}"));
    }
    Ok(if found.faults.is_empty() { Status::Done } else { Status::CheckFailed })
}
