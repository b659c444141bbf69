//! `wavelake sql`

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::engine::EngineArgs;
use super::ingest::CodeArgs;
use super::source::Needs;
use super::{SOURCE_HELP, Status};
use crate::inputs;
use crate::query::output::{Output, OutputArgs};
use crate::query::script;

const EXAMPLES: &str = "\
Examples:
  wavelake sql ds 'select class, sum(cycles) from instruction_costs group by class'
  wavelake sql ds 'select * from executions where wave_id = 0' -o wave.parquet
  wavelake hotspots --show-sql > mine.sql && wavelake sql ds -f mine.sql";

/// Run SQL statements, and stop at the first that fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[arg(help = SOURCE_HELP)]
    source: PathBuf,

    /// The statements; without this or -f, they come from standard input
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    query: Option<String>,

    /// Read the statements from this file
    #[arg(short, long, conflicts_with = "query")]
    file: Option<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    engine: EngineArgs,

    #[command(flatten)]
    code: CodeArgs,
}

/// SQL can open with a comment, but a mistyped option must not pass for one.
fn not_an_option(query: &str) -> Result<String, &'static str> {
    if query.starts_with('-') && !query.contains('\n') { Err("there is no such option") } else { Ok(query.to_owned()) }
}

pub fn run(args: Args) -> Result<Status> {
    let file = args.file.as_deref().filter(|&file| file != Path::new("-"));
    let text = match (args.query, file) {
        (Some(query), _) => query,
        (None, Some(file)) => {
            inputs::open(file).and_then(script::read).with_context(|| format!("cannot read {}", file.display()))?
        }
        (None, None) => script::read(io::stdin()).context("cannot read standard input")?,
    };
    let statements = script::split(&text);
    ensure!(!statements.is_empty(), "there is no statement to run");
    let mut output = Output::open(&args.output)?;
    let (mut session, status) = args.engine.open(&args.source, args.code, Needs::Everything)?;
    for statement in &statements {
        let outcome = session.sql(statement.sql).and_then(|answer| output.write(answer));
        match file {
            Some(file) => outcome.with_context(|| format!("at line {} of {}", statement.line, file.display()))?,
            None if statements.len() > 1 => outcome.with_context(|| format!("at line {}", statement.line))?,
            None => outcome?,
        }
    }
    output.finish()?;
    Ok(status)
}
