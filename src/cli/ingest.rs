//! `wavelake ingest`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::Status;
use super::ingest_report::{ProgressBar, say};
use crate::dataset::Dataset;
use crate::ingest::{GivenCode, Job, Options};
use crate::query::parse_label;

const EXAMPLES: &str = "\
Examples:
  wavelake ingest trace/ -o ds
  wavelake ingest nightly/ -o ds --label commit=4f2a9c1 --strict
  wavelake ingest nightly/ -o s3://traces/fleet
  wavelake ingest trace/ -o ds --code-object 4=gemm.hsaco --source-root ~/src/kernels
  wavelake ingest se0.att -o ds --code-object gemm.hsaco@0x7f0000001000";

/// Convert profiler output into a dataset of Parquet tables, or add it to one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders and files that rocprof wrote, and any loose code objects
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The dataset: a folder or s3://BUCKET/PREFIX. It is created if need be
    #[arg(short, long, value_name = "DATASET")]
    output: PathBuf,

    /// Attach a label to each capture (repeatable)
    #[arg(long = "label", value_name = "KEY=VALUE", value_parser = parse_label)]
    labels: Vec<(String, String)>,

    /// Replace the captures that share only some of their files with the input
    #[arg(long)]
    replace: bool,

    /// Leave out the tables with a row for each execution or sample, which no canned query needs
    #[arg(long)]
    rollups_only: bool,

    /// Exit with status 3 if anything was lost, cut, unmatched or missing
    #[arg(long)]
    strict: bool,

    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    code: CodeArgs,
}

// What helps to make sense of raw output. A doc comment here would replace each command's own description.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "For profiler output")]
pub struct CodeArgs {
    /// A code object, bundle or host program, with the id or load address that the trace knows it by (repeatable)
    #[arg(long = "code-object", value_name = "[ID=]FILE[@ADDRESS]")]
    code_objects: Vec<GivenCode>,

    /// Read source files that the capture has no snapshot of from under this folder
    #[arg(long, value_name = "DIR")]
    source_root: Option<PathBuf>,
}

impl From<CodeArgs> for Options {
    fn from(CodeArgs { code_objects, source_root }: CodeArgs) -> Self {
        Self { code_objects, source_root, ..Self::default() }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let started = Instant::now();
    ensure!(!args.paths.iter().any(Dataset::is_url), "profiler output must be local; a URL can only name a dataset");
    let labels = args.labels.into_iter().collect();
    let job = Job::new(
        &args.paths,
        Options {
            labels,
            replace: args.replace,
            rollups_only: args.rollups_only,
            threads: args.threads,
            ..args.code.into()
        },
    )?;
    if job.captures().is_empty() {
        job.into_report().problem_lines().iter().for_each(say);
        return Ok(Status::Failed);
    }

    let dataset = Dataset::open_or_create(&args.output)?;
    let progress = ProgressBar::new(job.bytes());
    let report = job.run(&dataset, &progress)?;
    drop(progress);
    super::captures::update_index(&dataset);
    report.summary_lines(&args.output, started.elapsed()).iter().for_each(say);
    Ok(if report.failed() {
        Status::Failed
    } else if args.strict && !report.is_whole() {
        Status::CheckFailed
    } else {
        Status::Done
    })
}
