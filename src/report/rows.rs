//! Runs the SQL of the front ends, and reads its rows.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use crate::query::{Answer, Filters, Header, Session};

/// With the filters applied to the views.
pub fn filtered(session: &mut Session, file: &str, filters: &Filters) -> Result<Answer> {
    session.filtered(Header::parse(file)?.1, filters)
}

/// With a number for each `$name`.
pub fn bound(session: &mut Session, file: &str, numbers: &[(&str, i64)]) -> Result<Answer> {
    let values: BTreeMap<_, _> = numbers.iter().map(|&(name, number)| (name.to_owned(), number.into())).collect();
    session.sql_with(Header::parse(file)?.1, values)
}

pub fn all<T: DeserializeOwned>(mut answer: Answer) -> Result<Vec<T>> {
    answer.records().collect()
}

/// The fast way through a long table. Its columns must be integers, and not null.
pub fn for_each<const N: usize>(answer: Answer, mut visit: impl FnMut([i64; N]) -> Result<()>) -> Result<()> {
    for batch in answer {
        let batch = batch?;
        let integers =
            |column: &ArrayRef| cast(column, &DataType::Int64).map(|column| column.as_primitive::<Int64Type>().clone());
        let columns: Vec<Int64Array> = batch.columns().iter().map(integers).try_collect()?;
        let columns: [Int64Array; N] = columns.try_into().map_err(|_| anyhow!("expected {N} columns"))?;
        (0..batch.num_rows()).try_for_each(|row| visit(columns.each_ref().map(|column| column.value(row))))?;
    }
    Ok(())
}
