//! The formats other than `table`. Each streams, and shortens nothing.

use std::io;

use anyhow::{Context, Result};
use arrow::array::RecordBatch;
use arrow::json::writer::{JsonArray, WriterBuilder};
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;

use super::{Destination, cells, text};
use crate::query::Answer;

pub(super) fn write_csv(answer: &mut Answer, out: &mut Destination) -> Result<()> {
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
pub(super) fn write_json(answer: &mut Answer, out: &mut Destination) -> Result<()> {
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

pub fn json_array(batch: &RecordBatch) -> Result<String> {
    let mut json = WriterBuilder::new().with_explicit_nulls(true).build::<_, JsonArray>(Vec::new());
    json.write(batch)?;
    json.finish()?;
    Ok(String::from_utf8(json.into_inner())?)
}

pub(super) fn write_markdown(answer: &mut Answer, out: &mut Destination) -> Result<()> {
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

pub(super) fn write_parquet(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default())).build();
    let mut writer = ArrowWriter::try_new(out, answer.schema(), Some(properties))?;
    for batch in answer {
        writer.write(&batch?)?;
    }
    writer.close()?;
    Ok(())
}

/// The IPC file format, also known as Feather.
pub(super) fn write_arrow(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let mut writer = arrow::ipc::writer::FileWriter::try_new(out, &answer.schema())?;
    for batch in answer {
        writer.write(&batch?)?;
    }
    Ok(writer.finish()?)
}

/// The writers' errors repeat the cause that they wrap.
pub(super) fn unwrapped(error: anyhow::Error) -> anyhow::Error {
    let cause = error.chain().find_map(|cause| cause.downcast_ref::<io::Error>());
    cause.map(|cause| io::Error::new(cause.kind(), cause.to_string()).into()).unwrap_or(error)
}
