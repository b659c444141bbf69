//! Colour, for terminals whose users want it.

use std::env;

pub use clap::builder::styling::{AnsiColor, Style as Ink};

pub const BOLD: Ink = Ink::new().bold();
pub const FAINT: Ink = Ink::new().dimmed();

#[derive(Clone, Copy, Debug)]
pub struct Painter {
    is_on: bool,
}

impl Painter {
    pub fn new(is_terminal: bool) -> Self {
        let is_refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Self { is_on: is_terminal && !is_refused && env::var_os("TERM").is_none_or(|name| name != "dumb") }
    }

    /// The text must be printable already.
    pub fn paint(self, ink: Ink, text: &str) -> String {
        if self.is_on && !text.is_empty() { format!("{ink}{text}{ink:#}") } else { text.to_owned() }
    }
}
