//! The SQL shell. It reads from a terminal with line editing, or runs a script that is piped in.

mod commands;
mod complete;
mod describe;
mod highlight;
mod terminal;
mod words;

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::ops::ControlFlow;
use std::time::Instant;

use anyhow::{Context, Result};
use encoding_rs_io::DecodeReaderBytes;

use crate::interrupt;
use crate::query::output::{Output, OutputArgs, say};
use crate::query::{Session, script};

pub struct Shell {
    session: Session,
    /// What `.format` and `.output` last chose.
    output_args: OutputArgs,
    output: Output,
    /// Where a table of SQL results stops on a terminal.
    most_rows: Option<usize>,
    is_timed: bool,
    /// How many `.read` commands are running.
    read_depth: usize,
}

impl Shell {
    pub fn new(session: Session, output_args: OutputArgs) -> Result<Self> {
        let output = Output::open(&output_args)?;
        Ok(Self { session, output_args, output, most_rows: None, is_timed: false, read_depth: 0 })
    }

    /// On a terminal an error is reported and the shell goes on. In a script it ends the run.
    pub fn run(mut self) -> Result<()> {
        commands::warn_of_hidden_queries();
        if io::stdin().is_terminal() {
            terminal::converse(&mut self)?;
        } else {
            _ = self.run_script(piped_lines(), "")?;
        }
        self.output.finish()
    }

    /// An error names its line, and then the `origin`.
    fn run_script(&mut self, lines: impl Iterator<Item = Result<String>>, origin: &str) -> Result<ControlFlow<()>> {
        for entry in entries(lines) {
            let (line, entry) = entry?;
            if self.execute(&entry).with_context(|| format!("at line {line}{origin}"))?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// An entry is a dot command, or any number of statements.
    fn execute(&mut self, entry: &str) -> Result<ControlFlow<()>> {
        if is_command(entry) {
            return commands::execute(entry.trim(), self);
        }
        for statement in script::split(entry) {
            self.timed(|shell| {
                let most_rows = shell.most_rows.filter(|_| shell.output.is_terminal());
                shell.output.write(shell.session.sql(statement.sql)?.with_table_rows(most_rows))
            })?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn timed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = Instant::now();
        work(self)?;
        if self.is_timed {
            say("time", &format!("{:.3} s", start.elapsed().as_secs_f64()));
        }
        Ok(())
    }
}

/// Gathers lines into entries, each with the number of its first line. Only the last can be incomplete.
fn entries(lines: impl Iterator<Item = Result<String>>) -> impl Iterator<Item = Result<(usize, String)>> {
    let mut lines = (1..).zip(lines).fuse();
    std::iter::from_fn(move || {
        let mut entry = None;
        for (number, line) in &mut lines {
            let line = match line {
                Ok(line) => line,
                Err(error) => return Some(Err(error)),
            };
            let (first, text) = entry.get_or_insert((number, String::new()));
            text.extend([line.as_str(), "\n"]);
            // Reading all of a long statement again for each line would take quadratic time.
            if (number == *first || line.contains(';') || line.contains("*/")) && is_complete(text) {
                break;
            }
        }
        entry.map(Ok)
    })
}

/// Each as soon as it comes, decoded as [`script::read`] does.
fn piped_lines() -> impl Iterator<Item = Result<String>> {
    let mut unread = Some(BufReader::new(DecodeReaderBytes::new(io::stdin())).lines());
    let mut next = move || {
        let Some(mut lines) = unread.take() else { return Ok(None) };
        let (line, rest) = interrupt::wait_for(move || Ok((lines.next().transpose()?, lines)))?;
        unread = Some(rest);
        io::Result::Ok(line)
    };
    std::iter::from_fn(move || next().context("cannot read standard input").transpose())
}

fn lines_of(text: &str) -> impl Iterator<Item = Result<String>> {
    text.lines().map(|line| Ok(line.to_owned()))
}

fn is_command(entry: &str) -> bool {
    entry.trim_start().starts_with('.')
}

fn is_complete(entry: &str) -> bool {
    is_command(entry) || script::split(entry).iter().all(|statement| statement.is_closed)
}
