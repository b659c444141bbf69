//! A section of the page that shows any rows as a table.

use anyhow::Result;
use arrow::array::RecordBatch;
use itertools::Itertools;
use serde::Serialize;

use crate::query::output::text::shortened;
use crate::query::output::{Style, styled_rows};

const MOST_ROWS: usize = 200;
const CELL_WIDTH: usize = 400;

#[derive(Serialize)]
pub(super) struct Table {
    title: String,
    columns: Vec<Column>,
    rows: Vec<Vec<Option<String>>>,
    /// Rows that it does not show.
    pub left_out: usize,
}

#[derive(Serialize)]
struct Column {
    name: String,
    unit: Option<String>,
    description: Option<String>,
    is_number: bool,
}

impl Table {
    /// Values look as they do in a terminal. Units and descriptions come from the fields' metadata.
    pub fn new(title: &str, batches: impl IntoIterator<Item = Result<RecordBatch>>) -> Result<Self> {
        let mut table = Self { title: title.to_owned(), columns: Vec::new(), rows: Vec::new(), left_out: 0 };
        for batch in batches {
            let batch = batch?;
            let fields = batch.schema_ref().fields();
            let styles = fields.iter().map(|field| Style::of(field)).collect_vec();
            let columns = fields.iter().zip(&styles).map(|(field, style)| Column {
                name: field.name().clone(),
                unit: field.metadata().get("unit").cloned(),
                description: field.metadata().get("description").cloned(),
                is_number: style.is_right_aligned(),
            });
            table.columns = columns.collect();
            let taken = batch.num_rows().min(MOST_ROWS - table.rows.len());
            table.left_out += batch.num_rows() - taken;
            for row in styled_rows(&batch.slice(0, taken), &styles)? {
                table.rows.push(row.iter().map(|cell| Some(shortened(cell.as_ref()?, CELL_WIDTH).into())).collect());
            }
        }
        Ok(table)
    }
}
