//! The shell on a terminal: the prompt, line editing and history.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Config, Editor, Helper};

use super::{Shell, is_complete};
use crate::query::output::{Output, say};

const HISTORY_ENTRIES: usize = 5000;

pub(super) fn converse(shell: &mut Shell) -> Result<()> {
    let mut editor = Editor::with_config(Config::builder().max_history_size(HISTORY_ENTRIES)?.build())?;
    editor.set_helper(Some(SqlHelper));
    // History is a convenience, and the first run has none.
    let history = history_file();
    let _ = history.as_ref().map(|file| editor.load_history(file));
    let mut output = Output::open(&shell.output)?;
    eprintln!("wavelake {}. End SQL with a semicolon; .help lists the commands.", env!("CARGO_PKG_VERSION"));
    loop {
        let typed = match editor.readline("wavelake> ") {
            Ok(typed) => typed,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return output.finish(),
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(typed.trim())?;
        let _ = history.as_ref().map(|file| editor.append_history(file));
        for entry in entries(&typed) {
            match shell.execute(entry, &mut output) {
                Ok(flow) if flow.is_break() => return output.finish(),
                Ok(_) => {}
                Err(error) => {
                    say("error", &format!("{error:#}"));
                    break;
                }
            }
        }
    }
}

/// What was pasted can hold several commands and statements.
fn entries(text: &str) -> Vec<&str> {
    let mut entries = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        if is_complete(&text[start..end]) || end == text.len() {
            entries.push(&text[start..end]);
            start = end;
        }
    }
    entries
}

fn history_file() -> Option<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("wavelake");
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

/// Keeps a statement open for editing, over any number of lines, until its semicolon.
struct SqlHelper;

impl Validator for SqlHelper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_done = entries(context.input()).last().is_none_or(|entry| is_complete(entry));
        Ok(if is_done { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for SqlHelper {
    type Candidate = String;
}

impl Hinter for SqlHelper {
    type Hint = String;
}

impl Highlighter for SqlHelper {}

impl Helper for SqlHelper {}
