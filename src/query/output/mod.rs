//! Writes answers in each format: results to stdout or a file, and what is said about them to stderr.

mod cells;
pub mod colour;
mod destination;
mod formats;
mod layout;
mod messages;
mod preview;
mod table;
pub mod text;

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::Answer;
pub(crate) use cells::{Style, percent, styled_rows};
pub use destination::Destination;
pub(super) use formats::json_array;
pub use messages::say;
pub use preview::Preview;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    #[value(alias = "md")]
    Markdown,
    Parquet,
    #[value(alias = "feather")]
    Arrow,
}

impl Format {
    pub fn of_file(path: &Path) -> Option<Self> {
        Self::from_str(path.extension()?.to_str()?, true).ok()
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_possible_value().map_or(Ok(()), |value| formatter.write_str(value.get_name()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
pub struct OutputArgs {
    /// How to write the result [default: by the extension of FILE, or else table]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,

    /// Write to this file, which appears only when it is whole
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

/// Takes any number of answers. A file appears at [`Self::finish`], and not at all without it.
pub struct Output {
    format: Format,
    destination: Destination,
    has_result: bool,
}

impl Output {
    pub fn open(args: &OutputArgs) -> Result<Self> {
        let path = args.output.as_deref();
        let format = args.format.or_else(|| Format::of_file(path?)).unwrap_or(Format::Table);
        Ok(Self { format, destination: Destination::open(path)?, has_result: false })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn set_format(&mut self, format: Format) {
        self.format = format;
    }

    pub fn is_terminal(&self) -> bool {
        self.destination.is_terminal()
    }

    pub fn write(&mut self, mut answer: Answer) -> Result<()> {
        if answer.schema().fields().is_empty() {
            return answer.try_for_each(|batch| batch.map(drop));
        }
        let written = self.write_rows(&mut answer);
        // A reader that closes the pipe early has still seen some of the answer.
        answer.notes().iter().for_each(|note| say("note", note));
        answer.warning().into_iter().chain(answer.missing_detail()).for_each(|warning| say("warning", &warning));
        written
    }

    /// For a list of captures, which shows their health itself.
    pub fn write_without_remarks(&mut self, mut answer: Answer) -> Result<()> {
        self.write_rows(&mut answer)
    }

    /// Text that is no result, such as SQL.
    pub fn write_text(&mut self, text: &str) -> Result<()> {
        self.destination.write_text(text)?;
        Ok(self.destination.flush()?)
    }

    pub fn finish(self) -> Result<()> {
        self.destination.finish()
    }

    fn write_rows(&mut self, answer: &mut Answer) -> Result<()> {
        let out = &mut self.destination;
        let follows_another = std::mem::replace(&mut self.has_result, true);
        if matches!(self.format, Format::Parquet | Format::Arrow) {
            ensure!(!out.is_terminal(), "this format is not for a terminal; give -o FILE");
            ensure!(!follows_another, "a file of this format holds one result, and this is the second");
        } else if follows_another {
            out.write_text("\n")?;
        }
        match self.format {
            Format::Table => table::write(answer, out),
            Format::Csv => formats::write_csv(answer, out),
            Format::Json => formats::write_json(answer, out),
            Format::Markdown => formats::write_markdown(answer, out),
            Format::Parquet => formats::write_parquet(answer, out).map_err(formats::unwrapped),
            Format::Arrow => formats::write_arrow(answer, out).map_err(formats::unwrapped),
        }?;
        Ok(out.flush()?)
    }
}
