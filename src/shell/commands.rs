//! The shell's dot commands. Each canned query is one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;

use super::{Shell, describe, lines_of};
use crate::inputs;
use crate::query::output::{Destination, Format, Output, OutputArgs, say, text};
use crate::query::{Invocation, SqlFile, did_you_mean, every_query, query_named, script};

/// Name, arguments and meaning.
const BUILT_IN: [(&str, &str, &str); 9] = [
    ("tables", "[TEXT]", "The tables and views, or those with this text in their name."),
    ("describe", "NAME", "The columns of a table, a view or a query(), with units and meanings."),
    ("format", "[FORMAT]", "Write results as table, csv, json, markdown, parquet or arrow."),
    ("output", "[FILE]", "Send results to a file. It appears at the next .output, or on leaving."),
    ("read", "FILE", "Run the statements and commands in a file."),
    ("timer", "on|off", "Say how long each statement took."),
    ("maxrows", "N", "Stop a table of SQL results on a terminal after N rows; 0 shows all."),
    ("help", "[COMMAND]", "This list, or the options of one command."),
    ("quit", "", "Leave, as Ctrl-D does."),
];

/// A file can read itself.
const DEEPEST_READ: usize = 16;

/// Without their dots.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    every_query().map(|query| query.name).chain(BUILT_IN.map(|(name, ..)| name))
}

pub(super) fn warn_of_hidden_queries() {
    for query in every_query().filter(|query| built_in(query.name).is_some()) {
        say("warning", &format!(".{0} is the shell's own command; use `from {0}()` for your query", query.name));
    }
}

pub(super) fn execute(line: &str, shell: &mut Shell) -> Result<ControlFlow<()>> {
    let words = shlex::split(line.trim_start_matches('.').trim_end_matches(';')).context("a quote is not closed")?;
    match words.iter().map(String::as_str).collect_vec()[..] {
        ["quit" | "exit"] => return Ok(ControlFlow::Break(())),
        ["read", file] => return read(&expand_home(file), shell),
        ["help"] | [] => print(&help(Destination::open(None)?.width().unwrap_or(usize::MAX)))?,
        ["help", name] => match built_in(name.trim_start_matches('.')) {
            Some((usage, meaning)) => print(&format!("{usage}  {meaning}\n"))?,
            None => run_canned(canned(name.trim_start_matches('.'))?, &["--help"], shell)?,
        },
        ["tables"] => describe::tables("", shell)?,
        ["tables", text] => describe::tables(text, shell)?,
        ["describe", name] => describe::columns(name, shell)?,
        ["format"] => print(&format!("{}\n", shell.output.format()))?,
        ["format", name] => set_format(name, shell)?,
        ["output"] => redirect(None, shell)?,
        ["output", file] => redirect(Some(expand_home(file)), shell)?,
        ["timer", state @ ("on" | "off")] => shell.is_timed = state == "on",
        ["maxrows", rows] => {
            shell.most_rows = Some(rows.parse().ok().context(".maxrows takes a number")?).filter(|&rows| rows > 0);
        }
        [name, ref options @ ..] => match built_in(name) {
            Some((usage, _)) => bail!("write it as {usage}"),
            None => run_canned(canned(name)?, options, shell)?,
        },
    }
    Ok(ControlFlow::Continue(()))
}

/// Its usage and its meaning.
fn built_in(name: &str) -> Option<(String, &'static str)> {
    let (name, arguments, meaning) = BUILT_IN.into_iter().find(|(known, ..)| *known == name)?;
    Some((format!(".{name} {arguments}").trim_end().to_owned(), meaning))
}

fn canned(name: &str) -> Result<&'static SqlFile> {
    query_named(name).with_context(|| match did_you_mean(&format!(".{name}"), names().map(|it| format!(".{it}"))) {
        none if none.is_empty() => format!(".{name} is no command; .help lists them"),
        suggestion => format!(".{name} is no command{suggestion}"),
    })
}

fn run_canned(query: &'static SqlFile, options: &[&str], shell: &mut Shell) -> Result<()> {
    let name = format!(".{}", query.name);
    let command = Invocation::command(query, &name);
    let matches = match command.no_binary_name(true).bin_name(name).try_get_matches_from(options) {
        Ok(matches) => matches,
        Err(usage) if usage.use_stderr() => bail!("{}", usage.to_string().trim_start_matches("error: ").trim_end()),
        Err(help) => return print(&help.to_string()),
    };
    let Invocation { request, show_sql, mut output } = Invocation::new(query, &matches)?;
    output.output = output.output.map(expand_home);
    let mut own_output = (output != OutputArgs::default()).then(|| Output::open(&output)).transpose()?;
    shell.timed(|shell| {
        let output = own_output.as_mut().unwrap_or(&mut shell.output);
        if show_sql { output.write_text(&request.script()?) } else { output.write(shell.session.canned(&request)?) }
    })?;
    own_output.map_or(Ok(()), Output::finish)
}

fn set_format(name: &str, shell: &mut Shell) -> Result<()> {
    let known = || Format::value_variants().iter().join(", ");
    let format = Format::from_str(name, true).ok().with_context(|| format!("the formats are {}", known()))?;
    shell.output_args.format = Some(format);
    shell.output.set_format(format);
    Ok(())
}

/// The file's extension chooses the format, since `.format` may have been typed long before.
fn redirect(file: Option<PathBuf>, shell: &mut Shell) -> Result<()> {
    let format = file.as_deref().and_then(Format::of_file).or(shell.output_args.format);
    let next = Output::open(&OutputArgs { format, output: file.clone() })?;
    shell.output_args.output = file;
    std::mem::replace(&mut shell.output, next).finish()
}

fn read(path: &Path, shell: &mut Shell) -> Result<ControlFlow<()>> {
    ensure!(shell.read_depth < DEEPEST_READ, "files read each other more than {DEEPEST_READ} deep");
    let text = inputs::open(path).and_then(script::read).with_context(|| format!("cannot read {}", path.display()))?;
    shell.read_depth += 1;
    let outcome = shell.run_script(lines_of(&text), &format!(" of {}", path.display()));
    shell.read_depth -= 1;
    outcome
}

fn expand_home(path: impl AsRef<Path>) -> PathBuf {
    let in_home = || Some(dirs::home_dir()?.join(path.as_ref().strip_prefix("~").ok()?));
    in_home().unwrap_or_else(|| path.as_ref().to_owned())
}

/// Help is for the user, wherever results go.
fn print(text: &str) -> Result<()> {
    Output::open(&OutputArgs::default())?.write_text(text)
}

fn help(room: usize) -> String {
    let canned = every_query().map(|query| (format!(".{}", query.name), query.header.summary())).collect_vec();
    let own = BUILT_IN.iter().filter_map(|(name, ..)| built_in(name)).collect_vec();
    let width = canned.iter().chain(&own).map(|(usage, _)| usage.len()).max().unwrap_or_default();
    let entry = |(usage, meaning): &(String, &str)| {
        let lines = text::wrapped(meaning, room.saturating_sub(width + 4).max(width));
        format!("  {usage:width$}  {}\n", lines.join(&format!("\n  {:width$}  ", "")))
    };
    let list = |entries: &[(String, &str)]| entries.iter().map(entry).join("");
    format!(
        "Canned queries, also in SQL: select * from hotspots(kernel => 'gemm');\n{}\n\
         Other commands\n{}\n\
         Anything else is SQL, and ends with a semicolon.\n\
         Tab completes, Ctrl-R searches the history and Ctrl-C cancels.\n",
        list(&canned),
        list(&own)
    )
}
