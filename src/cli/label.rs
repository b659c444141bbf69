//! `wavelake label`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;

use super::Status;
use super::captures::{Choice, update_index};
use super::ingest_report::{counted, say};
use crate::dataset::Dataset;
use crate::query::parse_label;

/// clap would put the dataset last.
const USAGE: &str =
    "wavelake label <DATASET> [KEY=VALUE]... [--remove <KEY>]... <--label <KEY=VALUE>|--capture <ID>|--all>";

const EXAMPLES: &str = "\
Examples:
  wavelake label ds baseline=yes --capture 4711
  wavelake label ds release=2.1 --remove candidate --label commit=4f2a9c1";

/// Set or remove labels of stored captures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = USAGE)]
#[command(group = ArgGroup::new("edit").args(["set", "remove"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("which").args(["labels", "captures", "all"]).required(true).multiple(true))]
pub struct Args {
    /// A folder or s3://BUCKET/PREFIX that `wavelake ingest` wrote
    dataset: PathBuf,

    /// The labels to set
    #[arg(value_name = "KEY=VALUE", value_parser = parse_label)]
    set: Vec<(String, String)>,

    /// Remove the label with this key (repeatable)
    #[arg(long, value_name = "KEY", value_parser = parse_key)]
    remove: Vec<String>,

    #[command(flatten)]
    choice: Choice,

    /// Every capture
    #[arg(long, conflicts_with_all = ["labels", "captures"])]
    all: bool,
}

fn parse_key(key: &str) -> Result<String, &'static str> {
    if key.contains('=') { Err("expected a key alone") } else { Ok(key.to_owned()) }
}

pub fn run(args: Args) -> Result<Status> {
    let dataset = Dataset::open(&args.dataset)?;
    let chosen = args.choice.of(&dataset)?;
    ensure!(chosen.captures().len() > 0, "no capture matches; `wavelake captures` lists them");
    dataset.clear_leftovers()?;
    let (set, mut changed) = (args.set.into_iter().collect(), 0);
    for capture in chosen.captures() {
        crate::interrupt::check()?;
        changed += i64::from(dataset.edit_labels(capture.id, &set, &args.remove)?);
    }
    update_index(&dataset);
    say(format!(
        "Changed the labels of {changed} of {}.",
        counted(chosen.captures().len() as i64, "capture", "captures")
    ));
    Ok(Status::Done)
}
