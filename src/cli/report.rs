//! `wavelake report`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::annotate::remark_on;
use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{SOURCE_HELP, Status};
use crate::query::output::{Destination, say};
use crate::query::{Filters, Session};
use crate::report::Report;

const EXAMPLES: &str = "\
Examples:
  wavelake report trace/ -o report.html
  wavelake report ds --kernel gemm --label commit=1a2b -o gemm.html";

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

    /// The file to write or replace, or - for stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    code: CodeArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let path = Some(args.output.as_path()).filter(|path| path.as_os_str() != "-");
    let mut out = Destination::open(path)?;
    let source = source::open(&args.source, args.code, Needs::Everything)?;
    let report = Report::read(&mut Session::new(source.dataset)?, &args.filters, args.limit)?;
    remark_on(&report.listings);
    out.write_all(report.html(&name_of(&args.source))?.as_bytes())?;
    out.finish()?;
    path.iter().for_each(|path| say("wrote", &path.to_string_lossy()));
    Ok(source.status)
}

fn name_of(source: &Path) -> String {
    let source = source.canonicalize().unwrap_or_else(|_| source.to_owned());
    source.file_name().unwrap_or(source.as_os_str()).to_string_lossy().into_owned()
}
