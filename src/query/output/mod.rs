//! Writes answers in each format: results to stdout or a file, and what is said about them to stderr.

mod cells;
pub mod colour;
mod destination;
mod layout;
mod preview;
mod table;
pub mod text;

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use arrow::array::RecordBatch;
use arrow::json::writer::{JsonArray, WriterBuilder};
use clap::ValueEnum;
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use super::Answer;
pub(crate) use cells::{Style, percent, styled_rows};
use colour::{AnsiColor, FAINT, Painter};
pub use destination::Destination;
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
            Format::Csv => write_csv(answer, out),
            Format::Json => write_json(answer, out),
            Format::Markdown => write_markdown(answer, out),
            Format::Parquet => write_parquet(answer, out).map_err(unwrapped),
            Format::Arrow => write_arrow(answer, out).map_err(unwrapped),
        }?;
        Ok(out.flush()?)
    }
}

/// Tells the user something on stderr, such as a `note`, a `warning` or an `error`.
pub fn say(kind: &str, message: &str) {
    let ink = match kind {
        "error" => AnsiColor::Red.on_default().bold(),
        "warning" => AnsiColor::Yellow.on_default().bold(),
        _ => FAINT,
    };
    // A line end in a name must not start what passes for another message. Only errors have lines of their own.
    let message = match kind {
        "error" => text::printable_lines(&message.replace('\t', "  ")).replace('\n', "\n  "),
        _ => text::printable(message).into_owned(),
    };
    let kind = Painter::new(io::stderr().is_terminal()).paint(ink, &format!("{kind}:"));
    // There is nowhere left to report that stderr failed.
    let _ = writeln!(io::stderr(), "{kind} {message}");
}

fn write_csv(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let schema = answer.schema();
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(schema.fields().iter().map(|field| text::inert(field.name()).into_owned()))?;
    for batch in answer {
        cells::for_each_row(&batch?, |row| {
            for (cell, field) in row.iter().zip(schema.fields()) {
                let cell = if field.data_type().is_numeric() { cell.into() } else { text::inert(cell) };
                csv.write_field(cell.as_bytes())?;
            }
            Ok(csv.write_record(None::<&[u8]>)?)
        })?;
        let full = std::mem::replace(&mut csv, csv::Writer::from_writer(Vec::new()));
        out.write_text(&String::from_utf8(full.into_inner()?)?)?;
    }
    Ok(out.write_text(&String::from_utf8(csv.into_inner()?)?)?)
}

/// One array of objects.
fn write_json(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let schema = answer.schema();
    if let Some(name) = schema.fields().iter().map(|field| field.name()).duplicates().next() {
        anyhow::bail!("two columns are named `{name}`, and a JSON object would lose one; rename it with `as`");
    }
    let mut opening = "[";
    for batch in answer {
        let array = json_array(&batch?)?;
        out.write_text(opening)?;
        out.write_json(array.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).context("no JSON array")?)?;
        opening = ",";
    }
    Ok(out.write_text(if opening == "[" { "[]\n" } else { "]\n" })?)
}

pub(super) fn json_array(batch: &RecordBatch) -> Result<String> {
    let mut json = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    json.write(batch)?;
    json.finish()?;
    Ok(String::from_utf8(json.into_inner())?)
}

fn write_markdown(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let schema = answer.schema();
    let styles = schema.fields().iter().map(|field| cells::Style::of(field)).collect_vec();
    let names = schema.fields().iter().map(|field| text::markdown(field.name())).join(" | ");
    let rules = styles.iter().map(|style| if style.is_right_aligned() { "--:" } else { "---" }).join("|");
    out.write_text(&format!("| {names} |\n|{rules}|\n"))?;
    for batch in answer {
        for row in cells::styled_rows(&batch?, &styles)? {
            let cells = row.iter().map(|cell| text::markdown(cell.as_deref().unwrap_or_default())).join(" | ");
            out.write_text(&format!("| {cells} |\n"))?;
        }
    }
    Ok(())
}

fn write_parquet(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
    let mut writer = ArrowWriter::try_new(out, answer.schema(), Some(properties))?;
    for batch in answer {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}

/// The IPC file format, also known as Feather.
fn write_arrow(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let mut writer = arrow::ipc::writer::FileWriter::try_new(out, &answer.schema())?;
    for batch in answer {
        writer.write(&batch?)?;
    }
    Ok(writer.finish()?)
}

/// The writers' errors repeat the cause that they wrap.
fn unwrapped(error: anyhow::Error) -> anyhow::Error {
    let cause = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>());
    cause.map(|cause| io::Error::new(cause.kind(), cause.to_string()).into()).unwrap_or(error)
}
