//! The canned queries, as one subcommand for each file in `sql/`.

use std::path::PathBuf;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args as _, Command, FromArgMatches, Subcommand, value_parser};

use super::ingest::CodeArgs;
use super::source::{self, Needs};
use super::{SOURCE_HELP, Status};
use crate::query::output::Output;
use crate::query::{Invocation, Session, queries};

pub struct Args {
    /// `--show-sql` does without.
    source: Option<PathBuf>,
    code: CodeArgs,
    invocation: Invocation,
}

pub fn run(Args { source, code, invocation }: Args) -> anyhow::Result<Status> {
    let mut output = Output::open(&invocation.output)?;
    let status = if invocation.show_sql {
        output.write_text(&invocation.request.script())?;
        Status::Done
    } else {
        let source = source::open(&source.context("SOURCE is missing")?, code, Needs::Totals)?;
        output.write(Session::new(source.dataset)?.canned(&invocation.request)?)?;
        source.status
    };
    output.finish()?;
    Ok(status)
}

impl Subcommand for Args {
    fn augment_subcommands(command: Command) -> Command {
        let source = Arg::new("SOURCE").value_parser(value_parser!(PathBuf)).help(SOURCE_HELP);
        let source = source.required_unless_present("show_sql");
        let subcommands =
            queries().iter().map(|query| Invocation::command(query, &format!("wavelake {} ds", query.name)));
        command.subcommands(subcommands.map(|subcommand| CodeArgs::augment_args(subcommand.arg(&source))))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        queries().iter().any(|query| query.name == name)
    }
}

impl FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = queries().iter().find_map(|query| Some((query, matches.subcommand_matches(query.name)?)));
        let (query, matches) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        let (source, code) = (matches.get_one("SOURCE").cloned(), CodeArgs::from_arg_matches(matches)?);
        Ok(Self { source, code, invocation: Invocation::new(query, matches)? })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
