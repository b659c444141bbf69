//! What the user sees of an ingest, all on stderr: its progress, what was found and what was wrong.

use std::io::Write;

use indicatif::{ProgressFinish, ProgressStyle};

use crate::ingest::Progress;
pub use crate::ingest::counted;
use crate::query::output::text::printable;

/// Shown only on a terminal.
pub struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub fn new(bytes: u64) -> Self {
        let style = ProgressStyle::with_template("ingesting {wide_bar} {bytes} of {total_bytes}, {eta} left");
        let bar = indicatif::ProgressBar::new(bytes).with_finish(ProgressFinish::AndClear);
        Self(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }
}

impl Progress for ProgressBar {
    fn advance(&self, bytes: u64) -> anyhow::Result<()> {
        self.0.inc(bytes);
        Ok(crate::interrupt::check()?)
    }
}

pub fn say(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line.as_ref()));
}
