//! The SQL shell. It reads from a terminal with line editing, or runs a script that is piped in.

mod commands;
mod terminal;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;

use anyhow::{Context, Result};

use crate::query::output::{Output, OutputArgs};
use crate::query::{Session, script};

pub struct Shell {
    session: Session,
    output: OutputArgs,
}

impl Shell {
    pub fn new(session: Session, output: OutputArgs) -> Self {
        Self { session, output }
    }

    /// On a terminal an error is reported and the shell goes on. In a script it ends the run.
    pub fn run(mut self) -> Result<()> {
        if io::stdin().is_terminal() { terminal::converse(&mut self) } else { self.run_script() }
    }

    fn run_script(&mut self) -> Result<()> {
        let mut output = Output::open(&self.output)?;
        let (mut entry, mut first_line) = (String::new(), 1);
        let mut lines = io::stdin().lines();
        for number in 1.. {
            let line = lines.next().transpose().context("cannot read standard input")?;
            entry.extend([line.as_deref().unwrap_or_default().trim_start_matches('\u{feff}'), "\n"]);
            if is_complete(&entry) || line.is_none() {
                let flow = self.execute(&entry, &mut output).with_context(|| format!("at line {first_line}"))?;
                if flow.is_break() || line.is_none() {
                    break;
                }
                (entry, first_line) = (String::new(), number + 1);
            }
        }
        output.finish()
    }

    /// An entry is a dot command, or any number of statements.
    fn execute(&mut self, entry: &str, output: &mut Output) -> Result<ControlFlow<()>> {
        if is_command(entry) {
            return commands::execute(entry.trim(), &mut self.session, output);
        }
        for statement in script::split(entry) {
            output.write(self.session.sql(statement.sql)?)?;
        }
        Ok(ControlFlow::Continue(()))
    }
}

fn is_command(entry: &str) -> bool {
    entry.trim_start().starts_with('.')
}

fn is_complete(entry: &str) -> bool {
    is_command(entry) || script::split(entry).iter().all(|statement| statement.is_closed)
}
