//! `.tables` and `.describe`. Their answers are results, and so take any format.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field};
use itertools::Itertools;

use super::Shell;
use crate::model::Enumeration;
use crate::query::{Header, query_named, views};
use crate::tables::{self, ColumnType};

pub(super) fn tables(text: &str, shell: &mut Shell) -> Result<()> {
    let first_sentence = |text: String| text.split_inclusive(". ").next().unwrap_or_default().trim().to_owned();
    let tables = tables::ALL.iter().map(|it| [it.name.into(), "table".into(), first_sentence(it.description())]);
    let views = views().iter().map(|view| [view.name, "view", view.header.summary()].map(str::to_owned));
    let own = shell.session.own_tables().into_keys().map(|name| [name, "yours".to_owned(), String::new()]);
    let rows = tables.chain(views).chain(own).filter(|[name, ..]| name.contains(&text.to_lowercase()));
    write(["name", "kind", "meaning"], &rows.collect_vec(), shell)
}

/// Where a table and a canned query share a name, `name()` is the query.
pub(super) fn columns(typed: &str, shell: &mut Shell) -> Result<()> {
    let lower = typed.to_lowercase();
    let (table, view) = (tables::named(&lower), views().iter().find(|view| view.name == lower));
    let query = query_named(lower.trim_end_matches("()")).filter(|_| table.is_none() && view.is_none());
    let source = query.map_or(typed.to_owned(), |query| format!("{}()", query.name));
    let schema = shell.session.sql(&format!("select * from {source} limit 0"))?.schema();
    let header = query.or(view).map(|file| &file.header);
    write(["name", "type", "unit", "meaning"], &schema.fields().iter().map(|it| row(it, header)).collect_vec(), shell)
}

fn row(field: &Field, header: Option<&Header>) -> [String; 4] {
    let declared = header.and_then(|header| header.column(field.name()));
    let metadata = declared.map_or_else(|| field.metadata().clone(), |column| column.metadata());
    let entry = |key| metadata.get(key).cloned().unwrap_or_default();
    [field.name().clone(), type_name(field.data_type()), entry("unit"), entry("description")]
}

fn type_name(data_type: &DataType) -> String {
    match ColumnType::ALL.iter().find(|known| known.arrow() == *data_type) {
        Some(known) => known.to_string(),
        None if data_type.is_string() => ColumnType::Text.to_string(),
        None => data_type.to_string().to_lowercase(),
    }
}

fn write<const N: usize>(names: [&str; N], rows: &[[String; N]], shell: &mut Shell) -> Result<()> {
    let column = |index: usize| Arc::new(StringArray::from_iter_values(rows.iter().map(|row| &row[index]))) as ArrayRef;
    let batch = RecordBatch::try_from_iter(names.into_iter().enumerate().map(|(index, name)| (name, column(index))))?;
    shell.output.write(shell.session.answer_with(batch)?)
}
