//! Values as text: exact for programs, and styled by their column's name and unit for people.

use anyhow::Result;
use arrow::array::{Array, RecordBatch};
use arrow::datatypes::Field;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use itertools::Itertools;

use super::text::grouped;
use crate::model::Enumeration;
use crate::tables::Unit;

/// `None` is null.
pub(super) type Row = Vec<Option<String>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Text,
    /// Sentences, which a table wraps and never shortens.
    Prose,
    /// A number that names something, and so has no separators.
    Id,
    Hex,
    Percent,
    /// These two are differences, and show their sign.
    Change,
    Delta,
    Exact,
    Rounded,
    /// A timestamp, and the like, which is of no use in part.
    Whole,
}

impl Style {
    pub fn of(field: &Field) -> Self {
        let data_type = field.data_type();
        let last_word = field.name().rsplit('_').next().unwrap_or_default();
        let is_address = field.metadata().get("unit").is_some_and(|unit| unit == Unit::Address.name());
        match last_word {
            "share" if data_type.is_floating() => Self::Percent,
            "change" if data_type.is_floating() => Self::Change,
            "delta" if data_type.is_floating() => Self::Delta,
            _ if data_type.is_floating() => Self::Rounded,
            _ if data_type.is_integer() && (is_address || matches!(last_word, "vaddr" | "mask")) => Self::Hex,
            "id" | "hash" | "line" if data_type.is_integer() => Self::Id,
            _ if data_type.is_numeric() => Self::Exact,
            _ if data_type.is_temporal() => Self::Whole,
            "meaning" | "finding" | "message" | "description" | "plan" | "note" => Self::Prose,
            _ => Self::Text,
        }
    }

    pub fn is_right_aligned(self) -> bool {
        !matches!(self, Self::Text | Self::Prose | Self::Whole)
    }

    fn apply(self, exact: &str) -> String {
        let styled = match self {
            Self::Text | Self::Prose | Self::Id | Self::Whole => None,
            Self::Exact => Some(grouped(exact)),
            Self::Hex => exact.parse::<u64>().ok().map(|number| format!("{number:#x}")),
            Self::Percent => exact.parse().ok().map(percent),
            Self::Change => exact.parse().ok().map(|change: f64| signed(change, format!("{:.1}%", change * 100.0))),
            Self::Delta => exact.parse().ok().map(|delta| signed(delta, rounded(delta))),
            Self::Rounded => exact.parse().ok().map(rounded),
        };
        styled.unwrap_or_else(|| exact.to_owned())
    }
}

/// Only none is 0.0%, and only all is 100.0%.
pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if 0.0 < percent && percent < 0.05 => "<0.1%".to_owned(),
        percent if (99.95..100.0).contains(&percent) => ">99.9%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// A bar for a cell of [`Style::Percent`], in eighths of a character. Only what lies between none and all has one.
pub(super) fn bar(cell: &str, width: usize) -> String {
    const ENDS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let percent = cell.trim_matches(['<', '>', '%']).parse().ok().filter(|it| (0.0..=100.0).contains(it));
    let eighths = (percent.unwrap_or(0f64) / 100.0 * (width * 8) as f64).round() as usize;
    "█".repeat(eighths / 8) + ENDS[eighths % 8]
}

fn signed(number: f64, text: String) -> String {
    if number > 0.0 { format!("+{text}") } else { text }
}

/// Two decimals, and more for a small number.
fn rounded(number: f64) -> String {
    match number.abs() {
        size if size == 0.0 || (1.0..1e15).contains(&size) => grouped(&format!("{number:.2}")),
        size if (0.001..1.0).contains(&size) => format!("{number:.4}"),
        _ => format!("{number:.3e}"),
    }
}

/// Visits the exact text of each row. Null is empty.
pub(super) fn for_each_row(batch: &RecordBatch, mut visit: impl FnMut(&[String]) -> Result<()>) -> Result<()> {
    let options = FormatOptions::new();
    let formatters: Vec<_> =
        batch.columns().iter().map(|array| ArrayFormatter::try_new(array, &options)).try_collect()?;
    let mut row = vec![String::new(); formatters.len()];
    for index in 0..batch.num_rows() {
        for (cell, formatter) in row.iter_mut().zip(&formatters) {
            cell.clear();
            formatter.value(index).write(cell)?;
        }
        visit(&row)?;
    }
    Ok(())
}

pub(crate) fn styled_rows(batch: &RecordBatch, styles: &[Style]) -> Result<Vec<Row>> {
    let nulls = batch.columns().iter().map(|array| array.logical_nulls()).collect_vec();
    let mut rows = Vec::with_capacity(batch.num_rows());
    for_each_row(batch, |row| {
        let cells = itertools::izip!(row, styles, &nulls).map(|(exact, style, nulls)| {
            nulls.as_ref().is_none_or(|nulls| nulls.is_valid(rows.len())).then(|| style.apply(exact))
        });
        rows.push(cells.collect());
        Ok(())
    })?;
    Ok(rows)
}
