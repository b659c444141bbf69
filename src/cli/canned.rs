//! The canned queries, as one subcommand for each file in `sql/` and in the user's folder.

use std::path::PathBuf;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Args as _, Command, FromArgMatches, Subcommand, value_parser};

use super::engine::EngineArgs;
use super::ingest::CodeArgs;
use super::source::Needs;
use super::{SOURCE_HELP, Status};
use crate::query::output::{Output, say};
use crate::query::{Invocation, SqlFile, every_query, queries, user_queries};

pub struct Args {
    /// `--show-sql` does without.
    source: Option<PathBuf>,
    code: CodeArgs,
    engine: EngineArgs,
    invocation: Invocation,
}

pub fn run(Args { source, code, engine, invocation }: Args) -> anyhow::Result<Status> {
    let mut output = Output::open(&invocation.output)?;
    let status = if invocation.show_sql {
        output.write_text(&invocation.request.script()?)?;
        Status::Done
    } else {
        let needs = if invocation.request.query.user.is_some() { Needs::Everything } else { Needs::Totals };
        let (mut session, status) = engine.open(&source.context("SOURCE is missing")?, code, needs)?;
        output.write(session.canned(&invocation.request)?)?;
        status
    };
    output.finish()?;
    Ok(status)
}

/// Adds the user's own queries, and says which files cannot be used.
pub fn with_user_queries(mut program: Command) -> Command {
    user_queries().problems.iter().for_each(|problem| say("warning", problem));
    for query in &user_queries().queries {
        if query.name == "help" || program.find_subcommand(query.name).is_some() {
            let path = query.user.as_ref().map(|file| file.path.display().to_string()).unwrap_or_default();
            say("warning", &format!("{path} is no subcommand: `{}` is one already", query.name));
        } else {
            program = program.subcommand(subcommand(query));
        }
    }
    program
}

fn subcommand(query: &SqlFile) -> Command {
    let source = Arg::new("SOURCE").value_parser(value_parser!(PathBuf)).help(SOURCE_HELP);
    let command = Invocation::command(query, &format!("wavelake {} ds", query.name));
    CodeArgs::augment_args(EngineArgs::augment_args(command.arg(source.required_unless_present("show_sql"))))
}

impl Subcommand for Args {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(queries().iter().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        every_query().any(|query| query.name == name)
    }
}

impl FromArgMatches for Args {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = every_query().find_map(|query| Some((query, matches.subcommand_matches(query.name)?)));
        let (query, matches) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::InvalidSubcommand))?;
        let (source, code) = (matches.get_one("SOURCE").cloned(), CodeArgs::from_arg_matches(matches)?);
        Ok(Self {
            source,
            code,
            engine: EngineArgs::from_arg_matches(matches)?,
            invocation: Invocation::new(query, matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
