//! `wavelake shell`

use std::path::PathBuf;

use super::engine::EngineArgs;
use super::ingest::CodeArgs;
use super::source::Needs;
use super::{SOURCE_HELP, Status};
use crate::query::output::OutputArgs;
use crate::shell::Shell;

const EXAMPLES: &str = "\
Examples:
  wavelake shell ds
  wavelake shell ds --format markdown < questions.txt";

/// Ask in SQL and canned queries, with completion and history
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    code: CodeArgs,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let (session, status) = args.engine.open(&args.source, args.code, Needs::Everything)?;
    Shell::new(session, args.output)?.run()?;
    Ok(status)
}
