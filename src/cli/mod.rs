//! The command line. Each command is a file with its `Args` and a `run`.

mod annotate;
mod canned;
mod captures;
mod diff;
mod disasm;
mod engine;
mod export;
mod ingest;
mod ingest_report;
mod label;
mod manual;
mod prune;
mod reindex;
mod report;
mod shell;
mod source;
mod sql;
mod usage;
mod verify;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::interrupt;
use crate::query::output::say;

const SOURCE_HELP: &str = "A dataset (a folder or s3://BUCKET/PREFIX), or profiler output as it lies";

const EXAMPLES: &str = "\
Examples:
  wavelake hotspots trace/             Answer from rocprofv3's output as it lies
  wavelake ingest trace/ -o ds         Convert it once, for many questions
  wavelake stalls ds --kernel gemm     Where the cycles of one kernel go
  wavelake sql ds 'select count(*) from waves'
  wavelake shell ds

Exit status: 0 done, 1 failed, 2 wrong usage, 3 a check that was asked for did not hold, 130 Ctrl-C.";

/// AMD GPU thread traces and PC samples as Parquet tables, queried in SQL
#[derive(Parser)]
#[command(name = "wavelake", version, after_help = EXAMPLES, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Ingest(ingest::Args),
    Disasm(disasm::Args),
    #[command(flatten)]
    Canned(canned::Args),
    Annotate(annotate::Args),
    Report(report::Args),
    Diff(diff::Args),
    Sql(sql::Args),
    Shell(shell::Args),
    Export(export::Args),
    Captures(captures::Args),
    Label(label::Args),
    Prune(prune::Args),
    Verify(verify::Args),
    Reindex(reindex::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
}

fn run(command: Command, program: clap::Command) -> anyhow::Result<Status> {
    match command {
        Command::Ingest(args) => ingest::run(args),
        Command::Disasm(args) => disasm::run(args),
        Command::Canned(args) => canned::run(args),
        Command::Annotate(args) => annotate::run(args),
        Command::Report(args) => report::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Sql(args) => sql::run(args),
        Command::Shell(args) => shell::run(args),
        Command::Export(args) => export::run(args),
        Command::Captures(args) => captures::run(args),
        Command::Label(args) => label::run(args),
        Command::Prune(args) => prune::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Reindex(args) => reindex::run(args),
        Command::Completions(args) => manual::completions(args, program),
        Command::Man(args) => manual::man(args, program),
    }
}

/// How a command ended. The numbers are the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Failed = 1,
    WrongUsage = 2,
    /// A check that was asked for did not hold.
    CheckFailed = 3,
    Interrupted = interrupt::EXIT_STATUS as isize,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

/// Runs a command line, whose first word is the program's name, and reports any error.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> Status {
    interrupt::catch();
    let mut program = canned::with_user_queries(Cli::command());
    let parsed = program.try_get_matches_from_mut(arguments).and_then(|matches| Cli::from_arg_matches(&matches));
    match parsed.map(|cli| run(cli.command, program)) {
        _ if interrupt::take() => Status::Interrupted,
        Ok(Ok(status)) => status,
        Ok(Err(error)) if is_closed_pipe(&error) => Status::Done,
        Ok(Err(error)) => {
            say("error", &format!("{error:#}"));
            Status::Failed
        }
        Err(wrong) => usage::report(&wrong),
    }
}

/// The reader has seen enough, as `head` has.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|io| io.kind() == io::ErrorKind::BrokenPipe)
}
