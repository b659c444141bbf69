//! The rows of a diff, and their columns.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use arrow::datatypes::{Field, Schema};

use crate::model::{Enumeration, enumeration};

enumeration! {
    pub enum Section {
        Kernels = "kernels",
        Totals = "totals",
        Phases = "phases",
        Loops = "loops",
        Rounds = "rounds",
        Lines = "lines",
        Reasons = "reasons",
        Opcodes = "opcodes",
        Instructions = "instructions",
        Counters = "counters",
    }
}

impl Section {
    pub fn title(self) -> &'static str {
        match self {
            Self::Kernels => "Kernels",
            Self::Totals => "Totals",
            Self::Phases => "Before, in and after loops",
            Self::Loops => "Loops",
            Self::Rounds => "Launch rounds",
            Self::Lines => "Source lines",
            Self::Reasons => "Stall reasons",
            Self::Opcodes => "Opcodes",
            Self::Instructions => "Instructions",
            Self::Counters => "Counters",
        }
    }

    /// Within each kernel and unit, the largest difference comes first.
    pub fn is_ranked(self) -> bool {
        matches!(self, Self::Lines | Self::Reasons | Self::Opcodes | Self::Instructions)
    }

    /// A narrow terminal loses the last ones.
    pub(super) fn columns(self) -> &'static str {
        match self {
            Self::Kernels => "kernel status change noise_share noise_from item before after unit delta",
            Self::Totals | Self::Counters => "kernel item before after delta change unit",
            Self::Phases => "kernel item before after delta change delta_share unit",
            Self::Loops => "kernel unit before after delta change status item before_at after_at source",
            Self::Rounds | Self::Reasons | Self::Opcodes => "kernel item before after delta change status unit",
            Self::Lines | Self::Instructions => {
                "kernel item before after delta status before_at after_at source change unit"
            }
        }
    }
}

/// A pair of values is of the side before and the side after.
#[derive(Default)]
pub(super) struct Row {
    pub section: Section,
    pub item: String,
    pub unit: String,
    pub values: [Option<f64>; 2],
    pub delta: Option<f64>,
    pub delta_share: Option<f64>,
    pub status: Option<&'static str>,
    pub noise_share: Option<f64>,
    pub noise_from: Option<&'static str>,
    pub at: [Option<String>; 2],
    pub source: Option<String>,
}

impl Row {
    pub fn new(section: Section, item: &str, unit: &str, values: [Option<f64>; 2]) -> Self {
        let delta = values[0].zip(values[1]).map(|(before, after)| after - before);
        Self { section, item: item.to_owned(), unit: unit.to_owned(), values, delta, ..Self::default() }
    }

    /// Each unit of a ranked section has a ranking of its own.
    pub fn shares_table_with(&self, other: &Self) -> bool {
        self.section == other.section && (self.unit == other.unit || !self.section.is_ranked())
    }

    fn change(&self) -> Option<f64> {
        let (before, after) = self.values[0].zip(self.values[1])?;
        if before == after { Some(0.0) } else { (before != 0.0).then(|| (after - before) / before) }
    }
}

enum Cell {
    Kernel,
    Text(fn(&Row) -> Option<&str>),
    Number(fn(&Row) -> Option<f64>),
}

const COLUMNS: [(&str, Cell, &str); 15] = [
    ("section", Cell::Text(|row| Some(row.section.name())), "The kind of row."),
    ("kernel", Cell::Kernel, "The kernel."),
    ("item", Cell::Text(|row| Some(&row.item)), "What is compared."),
    ("unit", Cell::Text(|row| Some(&row.unit)), "The unit of `before`, `after` and `delta`."),
    ("before", Cell::Number(|row| row.values[0]), "Its value before."),
    ("after", Cell::Number(|row| row.values[1]), "Its value after."),
    ("delta", Cell::Number(|row| row.delta), "`after - before`. Code that a side lacks cost it nothing."),
    ("change", Cell::Number(Row::change), "`delta` as a fraction of `before`."),
    ("delta_share", Cell::Number(|row| row.delta_share), "A phase's part of the difference in a wave's life."),
    ("status", Cell::Text(|row| row.status), "A kernel's verdict, or else `added`, `removed` or `edited`."),
    ("noise_share", Cell::Number(|row| row.noise_share), "The `change` that noise can explain."),
    (
        "noise_from",
        Cell::Text(|row| row.noise_from),
        "`repeats`, `pairs`, `engines`, or `one measurement` if there is none.",
    ),
    ("before_at", Cell::Text(|row| row.at[0].as_deref()), "Its address or line number before."),
    ("after_at", Cell::Text(|row| row.at[1].as_deref()), "Its address or line number after."),
    ("source", Cell::Text(|row| row.source.as_deref()), "Where it is in the source, after if it is still there."),
];

pub(super) fn column_names() -> String {
    COLUMNS.map(|(name, ..)| name).join(" ")
}

/// Each row comes with its kernel. Spaces separate the names of the columns.
pub(super) fn batch(rows: &[(&str, &Row)], columns: &str) -> Result<RecordBatch> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for name in columns.split(' ') {
        let (_, cell, description) = COLUMNS.iter().find(|column| column.0 == name).context("no such column")?;
        let array: ArrayRef = match cell {
            Cell::Kernel => Arc::new(StringArray::from_iter_values(rows.iter().map(|(kernel, _)| kernel))),
            Cell::Text(of) => {
                Arc::new(StringArray::from_iter(rows.iter().map(|(_, row)| of(row).filter(|text| !text.is_empty()))))
            }
            Cell::Number(of) => Arc::new(Float64Array::from_iter(rows.iter().map(|(_, row)| of(row)))),
        };
        let metadata = HashMap::from([("description".to_owned(), (*description).to_owned())]);
        fields.push(Field::new(name, array.data_type().clone(), true).with_metadata(metadata));
        arrays.push(array);
    }
    Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays)?)
}
