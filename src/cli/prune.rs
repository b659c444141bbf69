//! `wavelake prune`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use clap::ArgGroup;
use indicatif::DecimalBytes;
use itertools::Itertools;
use serde::Deserialize;

use super::Status;
use super::captures::{self, Choice};
use super::ingest_report::{counted, say};
use crate::dataset::{Capture, Dataset, Extent, Orphans, Snapshot};
use crate::query::Session;
use crate::query::output::OutputArgs;

const EXAMPLES: &str = "\
A capture is pruned if it meets every condition. Its age is that of its newest measurement file.
In a bucket, every prune also removes the orphans that are over a day old: the files that dead writers left.

Examples:
  wavelake prune ds --older-than 30d                  Show whose detail would go
  wavelake prune ds --older-than 30d --yes            Drop it
  wavelake prune ds --label branch=main --keep-last 500 --whole --yes
  wavelake prune s3://traces/fleet --orphans --older-than 1h --yes";

const ORPHAN_AGE: TimeDelta = TimeDelta::days(1);

const NEWEST_FIRST: &str = "\
select capture_id, cast(coalesce(recorded_at, ingested_at) as bigint) as microseconds
from captures
order by microseconds desc, capture_id desc";

/// Drop the per-execution detail of captures, or whole captures. Without --yes it only shows what would go
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("which").args(CONDITIONS).args(["all", "orphans"]).required(true).multiple(true))]
pub struct Args {
    /// A folder or s3://BUCKET/PREFIX that `wavelake ingest` wrote
    dataset: PathBuf,

    /// Only captures that were recorded longer ago than this, such as 12h, 30d or 8w
    #[arg(long, value_name = "AGE", value_parser = parse_age)]
    older_than: Option<TimeDelta>,

    /// Spare the newest N of the captures that --label and --capture choose
    #[arg(long, value_name = "N")]
    keep_last: Option<usize>,

    #[command(flatten)]
    choice: Choice,

    /// Every capture
    #[arg(long, conflicts_with_all = CONDITIONS)]
    all: bool,

    /// Remove the captures altogether, totals and labels too
    #[arg(long)]
    whole: bool,

    /// Leave the captures alone, and remove only what dead writers left. --older-than is then the age of that
    #[arg(long, conflicts_with_all = ["keep_last", "labels", "captures", "all", "whole", "format", "output"])]
    orphans: bool,

    /// Go ahead
    #[arg(long, conflicts_with_all = ["format", "output"])]
    yes: bool,

    #[command(flatten)]
    output: OutputArgs,
}

const CONDITIONS: [&str; 4] = ["older_than", "keep_last", "labels", "captures"];

fn parse_age(text: &str) -> Result<TimeDelta, &'static str> {
    let in_unit = |(unit, hours): (char, i64)| {
        TimeDelta::try_hours(i64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * hours)
    };
    [('h', 1), ('d', 24), ('w', 7 * 24)].into_iter().find_map(in_unit).ok_or("expected a whole number and h, d or w")
}

pub fn run(args: Args) -> Result<Status> {
    let dataset = Dataset::open(&args.dataset)?;
    if args.yes {
        dataset.clear_leftovers()?;
    }
    let (only_orphans, yes) = (args.orphans, args.yes);
    let age = args.older_than.filter(|_| only_orphans).unwrap_or(ORPHAN_AGE);
    if !only_orphans {
        prune_captures(&dataset, args)?;
    }
    let Orphans { files, bytes } = if yes { dataset.remove_orphans(age)? } else { dataset.orphans(age)? };
    let orphans = format!("{} ({})", counted(files as i64, "orphan", "orphans"), DecimalBytes(bytes));
    match (files, yes) {
        (0, _) if !only_orphans => {}
        (0, _) => say(format!("There are no orphans older than {}h.", age.num_hours())),
        (_, true) => say(format!("Removed {orphans}.")),
        (_, false) => say(format!("This would remove {orphans}. Add --yes to go ahead.")),
    }
    Ok(Status::Done)
}

fn prune_captures(dataset: &Dataset, args: Args) -> Result<()> {
    let mut session = Session::new(dataset.clone())?;
    let extent = if args.whole { Extent::Whole } else { Extent::Detail };
    let chosen = args.choice.of(dataset)?;
    let old = old_ones(&mut session, &chosen, args.keep_last.unwrap_or(0), args.older_than)?;
    let doomed = chosen.only(|capture| old.contains(&capture.id) && extent.bytes(capture) > 0);

    if !args.yes {
        captures::list(&mut session, &doomed, |capture| extent.bytes(capture), &args.output)?;
        let advice = if doomed.captures().len() > 0 { " Add --yes to go ahead." } else { "" };
        say(format!("This would remove {}.{advice}", describe(&doomed.captures().collect_vec(), extent)));
        return Ok(());
    }
    let mut pruned = Vec::new();
    for capture in doomed.captures() {
        crate::interrupt::check()?;
        if dataset.prune(capture, extent)? {
            pruned.push(capture);
        } else {
            say(format!("Left capture {} ({}) alone, since it changed meanwhile.", capture.id, capture.name));
        }
    }
    captures::update_index(dataset);
    say(format!("Removed {}.", describe(&pruned, extent)));
    Ok(())
}

fn old_ones(session: &mut Session, chosen: &Snapshot, spared: usize, age: Option<TimeDelta>) -> Result<HashSet<i64>> {
    #[derive(Deserialize)]
    struct Recorded {
        capture_id: i64,
        microseconds: i64,
    }
    let now = Utc::now().timestamp_micros();
    let is_old = |time: i64| age.is_none_or(|age| TimeDelta::microseconds(now.saturating_sub(time)) > age);
    let recorded: Vec<Recorded> = session.sql(NEWEST_FIRST)?.records().try_collect()?;
    let candidates = recorded.iter().filter(|row| chosen.capture(row.capture_id).is_some()).skip(spared);
    Ok(candidates.filter(|row| is_old(row.microseconds)).map(|row| row.capture_id).collect())
}

fn describe(captures: &[&Capture], extent: Extent) -> String {
    let bytes = DecimalBytes(captures.iter().map(|capture| extent.bytes(capture)).fold(0, u64::saturating_add));
    let count = counted(captures.len() as i64, "capture", "captures");
    match extent {
        _ if captures.is_empty() => "nothing".to_owned(),
        Extent::Detail => format!("the detail of {count} ({bytes})"),
        Extent::Whole => format!("{count} ({bytes})"),
    }
}
