//! The shell on a terminal: the prompt, line editing and history.

use std::borrow::Cow;
use std::fs;
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Context, Editor, Helper};

use super::complete::Vocabulary;
use super::highlight::highlighted;
use super::{Shell, entries, is_complete, lines_of};
use crate::interrupt;
use crate::query::output::colour::{BOLD, Painter};
use crate::query::output::text::printable;
use crate::query::output::{Output, say};

const HISTORY_ENTRIES: usize = 5000;

/// So that `select * from instructions` does not scroll for minutes.
const MOST_ROWS: usize = 100;

pub(super) fn converse(shell: &mut Shell) -> Result<()> {
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.completion_type(CompletionType::List);
    // With stdout redirected, the prompt must not end up among the results.
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    let mut editor = Editor::with_config(config.behavior(behavior).build())?;
    // History is a convenience, and the first run has none.
    let history = history_file();
    let _ = history.as_ref().map(|file| editor.load_history(file));
    shell.most_rows = Some(MOST_ROWS);
    interrupt::converse();
    eprintln!("wavelake {}. End SQL with a semicolon; .help lists the commands.", env!("CARGO_PKG_VERSION"));
    loop {
        editor.set_helper(Some(SqlHelper { vocabulary: Vocabulary::of(&shell.session), painter: Painter::new(true) }));
        let typed = editor.readline("wavelake> ");
        // One that came as the last statement ended is not meant for the next.
        interrupt::take();
        let typed = match typed {
            Ok(typed) => typed,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(typed.trim())?;
        let _ = history.as_ref().map(|file| editor.append_history(file));
        match run_typed(&typed, shell) {
            Ok(ControlFlow::Break(())) => return Ok(()),
            Ok(ControlFlow::Continue(())) => {}
            Err(_) if interrupt::check().is_err() => eprintln!("\ncancelled"),
            Err(error) => say("error", &format!("{error:#}")),
        }
        if shell.output_args.output.is_none() {
            // This drops what a cancelled statement had yet to print, and the prompt sets results apart.
            shell.output = Output::open(&shell.output_args)?;
        }
    }
}

/// What was pasted can hold several commands and statements.
fn run_typed(typed: &str, shell: &mut Shell) -> Result<ControlFlow<()>> {
    for entry in entries(lines_of(typed)) {
        if shell.execute(&entry?.1)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn history_file() -> Option<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("wavelake");
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("history"))
}

struct SqlHelper {
    vocabulary: Vocabulary,
    painter: Painter,
}

/// Keeps a statement open for editing, over any number of lines, until its semicolon.
impl Validator for SqlHelper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_done = entries(lines_of(context.input())).flatten().last().is_none_or(|(_, entry)| is_complete(&entry));
        Ok(if is_done { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for SqlHelper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let pair = |word: String| Pair { display: word.clone(), replacement: word };
        let (start, mut offers) = match self.vocabulary.complete(line, cursor) {
            Some((start, words)) => (start, words.into_iter().map(pair).collect()),
            None => FilenameCompleter::new().complete_path(line, cursor)?,
        };
        // The editor sends them to the terminal as they are.
        offers.retain(|offer: &Pair| printable(&offer.replacement) == offer.replacement);
        Ok((start, offers))
    }
}

impl Hinter for SqlHelper {
    type Hint = String;
}

impl Highlighter for SqlHelper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlighted(line, self.painter).into()
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        self.painter.paint(BOLD, prompt).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Helper for SqlHelper {}
