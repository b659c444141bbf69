//! A diff, as sections of the page.

use std::collections::HashMap;

use anyhow::Result;
use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use itertools::Itertools;
use serde::Serialize;

use super::table::Table;
use crate::diff::Diff;

/// Of a ranked section, for each kernel and unit.
const RANKED_ROWS: usize = 12;

#[derive(Serialize)]
pub struct Comparison {
    baseline: String,
    summary: String,
    warnings: Vec<String>,
    tables: Vec<Table>,
}

impl Comparison {
    /// `baseline` names the side before.
    pub fn new(baseline: String, diff: &Diff) -> Result<Self> {
        let mut tables = Vec::new();
        for (section, all) in diff.sections()? {
            let shown = if section.is_ranked() { largest_differences(&all)? } else { all.clone() };
            let left_out = all.num_rows() - shown.num_rows();
            let mut table = Table::new(section.title(), [Ok(shown)])?;
            table.left_out += left_out;
            tables.push(table);
        }
        let warnings = diff.warnings().iter().cloned().chain(diff.note()).collect();
        Ok(Self { baseline, summary: diff.summary(), warnings, tables })
    }
}

fn largest_differences(ranked: &RecordBatch) -> Result<RecordBatch> {
    let keys = ["kernel", "unit"].iter().filter_map(|name| ranked.column_by_name(name)?.as_string_opt::<i32>());
    let (keys, mut seen) = (keys.collect_vec(), HashMap::<_, usize>::new());
    let is_shown = |row| {
        let rank = seen.entry(keys.iter().map(|key| key.value(row)).collect_vec()).or_default();
        *rank += 1;
        Some(*rank <= RANKED_ROWS)
    };
    Ok(filter_record_batch(ranked, &(0..ranked.num_rows()).map(is_shown).collect::<BooleanArray>())?)
}
