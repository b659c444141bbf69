//! The shell's dot commands. Each canned query is one.

use std::ops::ControlFlow;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::query::output::{Output, OutputArgs};
use crate::query::{Invocation, Session, SqlFile, queries, views};
use crate::tables;

const BUILT_IN: [(&str, &str); 3] = [
    (".tables", "The tables and views. `describe NAME;` lists the columns of one."),
    (".help", "This list. `.help hotspots` has the options of one query."),
    (".quit", "Leave, as Ctrl-D does."),
];

pub(super) fn execute(line: &str, session: &mut Session, output: &mut Output) -> Result<ControlFlow<()>> {
    let words = shlex::split(line.trim_end_matches(';')).context("a quote is not closed")?;
    match words.iter().map(String::as_str).collect_vec()[..] {
        [".quit" | ".exit"] => return Ok(ControlFlow::Break(())),
        [".help"] => output.write_text(&help())?,
        [".help", name] => run_canned(canned(name)?, &["--help"], session, output)?,
        [".tables"] => output.write_text(&table_list())?,
        [name, ..] if BUILT_IN.iter().any(|(known, _)| *known == name) => bail!("too many words after {name}"),
        [name, ref options @ ..] => run_canned(canned(name)?, options, session, output)?,
        [] => {}
    }
    Ok(ControlFlow::Continue(()))
}

fn canned(name: &str) -> Result<&'static SqlFile> {
    let query = queries().iter().find(|query| query.name == name.trim_start_matches('.'));
    query.with_context(|| format!("{name} is no command; .help lists them"))
}

fn run_canned(query: &'static SqlFile, options: &[&str], session: &mut Session, output: &mut Output) -> Result<()> {
    let name = format!(".{}", query.name);
    let command = Invocation::command(query, &name);
    let matches = match command.no_binary_name(true).bin_name(name).try_get_matches_from(options) {
        Ok(matches) => matches,
        Err(usage) if usage.use_stderr() => bail!("{}", usage.to_string().trim_start_matches("error: ").trim_end()),
        Err(help) => return output.write_text(&help.to_string()),
    };
    let invocation = Invocation::new(query, &matches)?;
    let mut answer_into = |output: &mut Output| match invocation.show_sql {
        true => output.write_text(&invocation.request.script()),
        false => output.write(session.canned(&invocation.request)?),
    };
    if invocation.output == OutputArgs::default() {
        return answer_into(output);
    }
    let mut own_output = Output::open(&invocation.output)?;
    answer_into(&mut own_output)?;
    own_output.finish()
}

fn help() -> String {
    let canned = queries().iter().map(|query| (format!(".{}", query.name), query.header.summary().to_owned()));
    let built_in = BUILT_IN.map(|(name, meaning)| (name.to_owned(), meaning.to_owned()));
    listing(&canned.chain(built_in).collect_vec()) + "\nAnything else is SQL, and ends with a semicolon.\n"
}

fn table_list() -> String {
    let first_sentence = |text: String| text.split_inclusive(". ").next().unwrap_or_default().trim().to_owned();
    let tables = tables::ALL.iter().map(|table| (table.name.to_owned(), first_sentence(table.description())));
    let views = views().iter().map(|view| (view.name.to_owned(), view.header.summary().to_owned()));
    format!("Tables:\n{}\nViews:\n{}", listing(&tables.collect_vec()), listing(&views.collect_vec()))
}

fn listing(entries: &[(String, String)]) -> String {
    let width = entries.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    entries.iter().map(|(name, meaning)| format!("  {name:width$}  {meaning}\n")).join("")
}
