//! `wavelake annotate`

use std::path::PathBuf;

use anyhow::Result;

use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{SOURCE_HELP, Status};
use crate::query::output::{Destination, say};
use crate::query::{Filters, Session};
use crate::report::{Listings, annotate};

const EXAMPLES: &str = "\
Examples:
  wavelake annotate ds
  wavelake annotate ds --kernel gemm | less
  wavelake annotate ds --limit 0 -o kernels.txt";

/// A kernel's source and assembly, with the cost of each instruction, its loops and the cause of each wait
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,

    #[command(flatten)]
    filters: Filters,

    /// At most this many kernels, the costliest first; 0 gives all
    #[arg(long, value_name = "N", default_value_t = 1)]
    limit: usize,

    /// Write to this file, which appears only when it is whole
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    code: CodeArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let mut out = Destination::open(args.output.as_deref())?;
    let source = source::open(&args.source, args.code, Needs::Totals)?;
    let listings = Listings::read(&mut Session::new(source.dataset)?, &args.filters, args.limit)?;
    let painter = out.painter();
    let written = annotate(&listings, &mut out, painter).and_then(|()| out.finish());
    remark_on(&listings);
    written.map(|()| source.status)
}

pub fn remark_on(listings: &Listings) {
    if listings.left_out > 0 {
        let kernels = if listings.left_out == 1 { "kernel is" } else { "kernels are" };
        say(
            "note",
            &format!("{} more {kernels} left out; --kernel chooses, and --limit 0 gives all", listings.left_out),
        );
    }
    listings.warning.iter().for_each(|warning| say("warning", warning));
}
