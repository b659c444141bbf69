//! `wavelake captures`, and what the other commands that look after a dataset share with it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use itertools::Itertools;

use super::Status;
use crate::dataset::{Capture, Dataset, Snapshot};
use crate::query::output::{Output, OutputArgs, say};
use crate::query::{Filters, Session, parse_label};

const EXAMPLES: &str = "\
Examples:
  wavelake captures ds
  wavelake captures ds --label branch=main --format csv";

const LISTING: &str = "\
select c.capture_id, name, gpu, recorded_at, health, has_detail, bytes, labels
from captures c
join stored s on s.capture_id = c.capture_id
order by coalesce(recorded_at, ingested_at), c.capture_id";

/// List the captures of a dataset, oldest first, with their labels and sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder or s3://BUCKET/PREFIX that `wavelake ingest` wrote
    dataset: PathBuf,

    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Choice {
    /// Only captures with this label; repeat it to ask for several at once
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = parse_label)]
    labels: Vec<(String, String)>,

    /// Only the capture with this id; repeat it for more captures
    #[arg(long = "capture", value_name = "ID")]
    captures: Vec<i64>,
}

impl Choice {
    pub fn of(self, dataset: &Dataset) -> Result<Snapshot> {
        let snapshot = dataset.snapshot()?;
        for &id in &self.captures {
            ensure!(snapshot.capture(id).is_some(), "there is no capture {id}; `wavelake captures` lists them");
        }
        let filters = Filters { labels: self.labels, captures: self.captures, ..Filters::default() };
        Ok(snapshot.only(|capture| filters.admits(capture)))
    }
}

pub fn run(Args { dataset, choice, output }: Args) -> Result<Status> {
    let dataset = Dataset::open(dataset)?;
    list(&mut Session::new(dataset.clone())?, &choice.of(&dataset)?, |capture| capture.bytes, &output)?;
    Ok(Status::Done)
}

/// The manifests' facts join the table `captures`.
pub fn list(
    session: &mut Session,
    chosen: &Snapshot,
    bytes: impl Fn(&Capture) -> u64,
    output: &OutputArgs,
) -> Result<()> {
    let each = || chosen.captures();
    let labels = |capture: &Capture| capture.labels.iter().map(|(key, value)| format!("{key}={value}")).join(" ");
    let columns: [(_, ArrayRef); 4] = [
        ("capture_id", Arc::new(Int64Array::from_iter_values(each().map(|capture| capture.id)))),
        ("has_detail", Arc::new(BooleanArray::from(each().map(|capture| !capture.rollups_only).collect_vec()))),
        ("bytes", Arc::new(Int64Array::from_iter(each().map(|capture| i64::try_from(bytes(capture)).ok())))),
        ("labels", Arc::new(StringArray::from_iter_values(each().map(labels)))),
    ];
    session.add_table("stored", RecordBatch::try_from_iter(columns)?)?;
    let mut output = Output::open(output)?;
    output.write_without_remarks(session.sql(LISTING)?)?;
    output.finish()
}

/// The commits before it stand without the index, so its failure is not theirs.
pub fn update_index(dataset: &Dataset) {
    if let Err(error) = dataset.update_index() {
        say("warning", &format!("{error:#}"));
    }
}
