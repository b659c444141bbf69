//! `wavelake diff`

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{Status, is_closed_pipe};
use crate::dataset::Dataset;
use crate::diff::{Diff, Side, Threshold};
use crate::query::output::{Format, Output, OutputArgs, say};
use crate::query::{Filters, Session, parse_label};

const EXAMPLES: &str = "\
Examples:
  wavelake diff old-trace/ new-trace/
  wavelake diff ds --before commit=4f2a9c1 --after commit=b07d3e5 --kernel gemm
  wavelake diff ds new-trace/ --before baseline=yes --fail-above 5% -o comment.md

With --fail-above the exit status is 3 if a kernel is slower by more than both the threshold and the noise, if a kernel
has vanished, or if a side has no usable data.";

/// Compare two runs, by kernel, loop, source line and instruction; or fail if a kernel got slower
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A dataset (a folder or s3://BUCKET/PREFIX), or profiler output as it lies
    #[arg(value_name = "BEFORE")]
    before_path: PathBuf,

    /// The same; without it, --before and --after both choose from BEFORE
    #[arg(value_name = "AFTER", required_unless_present_all = ["before", "after"])]
    after_path: Option<PathBuf>,

    /// Take as the side before only captures with this label, or with this id (repeatable)
    #[arg(long, value_name = "KEY=VALUE|ID", value_parser = parse_choice)]
    before: Vec<Choice>,

    /// The same for the side after
    #[arg(long, value_name = "KEY=VALUE|ID", value_parser = parse_choice)]
    after: Vec<Choice>,

    /// On both sides, only captures with this label (repeatable)
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = parse_label)]
    labels: Vec<(String, String)>,

    /// Only kernels whose name or symbol contains this, in any case; * matches any text, ^ the start and $ the end
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,

    /// Exit with status 3 if a kernel got slower by more than this, such as 5%, and by more than the noise
    #[arg(long, value_name = "PERCENT%")]
    fail_above: Option<Threshold>,

    /// At most this many lines, reasons, opcodes and instructions of a kernel; 0 gives all, of all kernels
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone)]
enum Choice {
    Label((String, String)),
    Capture(i64),
}

fn parse_choice(text: &str) -> Result<Choice, &'static str> {
    let id = || text.parse().map(Choice::Capture).or(Err("expected KEY=VALUE, or the id of a capture"));
    parse_label(text).map(Choice::Label).or_else(|_| id())
}

pub fn run(args: Args) -> Result<Status> {
    let mut output = Output::open(&args.output)?;
    let is_gate = args.fail_above.is_some();
    let before = open(&args.before_path, is_gate)?;
    let after = match &args.after_path {
        Some(path) => open(path, is_gate)?,
        None => source::Source { dataset: before.dataset.clone(), ..before },
    };
    let (old, new) = rayon::join(
        || args.measure("before", &before.dataset, &args.before),
        || args.measure("after", &after.dataset, &args.after),
    );
    let diff = Diff::new(&old?, &new?, args.fail_above);
    let is_on_screen = args.output.output.is_none() && matches!(output.format(), Format::Table | Format::Markdown);
    let written = diff.write(&Session::new(after.dataset)?, &mut output, args.limit).and_then(|()| output.finish());
    if is_gate && !is_on_screen {
        say("note", &diff.summary());
    }
    // A reader that has seen enough does not change the verdict.
    written.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    Ok(match (before.status, after.status) {
        _ if is_gate && !diff.passes() => Status::CheckFailed,
        (Status::Done, status) | (status, _) => status,
    })
}

/// To a gate, profiler output that cannot be read is a side with no data.
fn open(path: &Path, is_gate: bool) -> Result<source::Source> {
    source::open(path, CodeArgs::default(), Needs::Totals).or_else(|error| {
        if !is_gate || !path.exists() || Dataset::exists_at(path) {
            return Err(error);
        }
        say("error", &format!("{error:#}"));
        Ok(source::Source { dataset: Dataset::temporary()?, status: Status::Failed })
    })
}

impl Args {
    fn measure(&self, name: &str, dataset: &Dataset, choices: &[Choice]) -> Result<Side> {
        let mut filters = Filters { kernel: self.kernel.clone(), labels: self.labels.clone(), captures: Vec::new() };
        for choice in choices {
            match choice {
                Choice::Label(label) => filters.labels.push(label.clone()),
                Choice::Capture(id) => filters.captures.push(*id),
            }
        }
        let side = Side::measure(&mut Session::new(dataset.clone())?, &filters)?;
        match side.require_kernels(name) {
            Err(why) if self.fail_above.is_some() => say("error", &why.to_string()),
            outcome => outcome?,
        }
        Ok(side)
    }
}
