//! `wavelake report`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::annotate::remark_on;
use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{SOURCE_HELP, Status};
use crate::diff::{Diff, Side};
use crate::query::output::Destination;
use crate::query::{Filters, Session, parse_label};
use crate::report::{Comparison, Report};

const EXAMPLES: &str = "\
Examples:
  wavelake report trace/ -o report.html
  wavelake report ds --kernel gemm --label commit=1a2b -o gemm.html
  wavelake report new-trace/ --against old-trace/ -o review.html
  wavelake report ds --label commit=b07d --before commit=4f2a -o review.html";

/// One HTML page with findings, source beside assembly, a flame graph and timelines, which opens offline
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,

    #[command(flatten)]
    filters: Filters,

    /// At most this many kernels, the costliest first; 0 gives all
    #[arg(long, value_name = "N", default_value_t = 12)]
    limit: usize,

    /// Open with a diff, whose side before is this dataset or profiler output
    #[arg(long, value_name = "BEFORE")]
    against: Option<PathBuf>,

    /// Take as the side before only captures with this label (repeatable); without --against they are in SOURCE
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    before: Vec<(String, String)>,

    /// The file to write or replace, or - for stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    code: CodeArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let mut out = Destination::open(Some(&args.output))?;
    let source = source::open(&args.source, args.code, Needs::Everything)?;
    let against =
        args.against.as_ref().map(|path| source::open(path, CodeArgs::default(), Needs::Totals)).transpose()?;
    let mut session = Session::new(source.dataset.clone())?;
    let report = Report::read(&mut session, &args.filters, args.limit)?;
    let mut comparison = None;
    if against.is_some() || !args.before.is_empty() {
        let before = Filters { labels: args.before, captures: Vec::new(), ..args.filters.clone() };
        let is_chosen = against.is_some() || !(args.filters.labels.is_empty() && args.filters.captures.is_empty());
        ensure!(is_chosen, "--before needs --against, or else --label or --capture to choose the side after");
        let name = format!("{} {before}", name_of(args.against.as_ref().unwrap_or(&args.source)));
        let before = Side::measure(&mut Session::new(against.as_ref().unwrap_or(&source).dataset.clone())?, &before)?;
        before.require_kernels("before")?;
        let diff = Diff::new(&before, &Side::measure(&mut session, &args.filters)?, None);
        comparison = Some(Comparison::new(name.trim_end().to_owned(), &diff)?);
    }
    remark_on(&report.listings);
    out.write_all(report.html(&name_of(&args.source), comparison)?.as_bytes())?;
    out.finish_aloud()?;
    Ok(against.map(|against| against.status).filter(|&status| status != Status::Done).unwrap_or(source.status))
}

fn name_of(source: &Path) -> String {
    let source = source.canonicalize().unwrap_or_else(|_| source.to_owned());
    source.file_name().unwrap_or(source.as_os_str()).to_string_lossy().into_owned()
}
