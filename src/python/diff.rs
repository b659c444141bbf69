//! `wavelake.diff`.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyMapping;

use super::dataset::Dataset;
use super::errors::{DataWarning, Note, QueryError, raise, warn};
use super::ingest::open;
use super::result::QueryResult;
use super::signals::detached;
use super::values::{Labels, capture_ids};
use crate::diff::{self, Side, Threshold};
use crate::query::output::text::printable;
use crate::query::{Filters, Session};

/// A comparison of two runs.
#[pyclass(frozen, module = "wavelake")]
pub struct Diff {
    /// How the kernels fared, in one line.
    #[pyo3(get)]
    summary: String,
    /// Whether the gate holds. None without `fail_above`.
    #[pyo3(get)]
    passes: Option<bool>,
    /// What makes the sides hard to compare. Each was also given as a DataWarning.
    #[pyo3(get)]
    warnings: Vec<String>,
    /// A result for each section that has rows, such as "kernels" and "lines".
    #[pyo3(get)]
    sections: BTreeMap<String, Py<QueryResult>>,
}

#[pymethods]
impl Diff {
    fn __repr__(&self) -> String {
        let warnings = self.warnings.iter().map(|warning| format!("\nwarning: {}", printable(warning))).join("");
        format!("{}\nsections: {}{warnings}", self.summary, self.sections.keys().join(", "))
    }
}

/// Compare two runs, by kernel, loop, source line and instruction.
///
/// old, new: Each a Dataset, or what `open` takes. Without `new`, both sides come from `old`.
/// before, after: The captures of each side, as a dict of labels or a list of ids. All by default.
/// kernel: Only kernels whose name or symbol contains this.
/// labels: On both sides, only captures with all of these labels.
/// fail_above: Such as "5%". `passes` is False if a kernel got slower by more than both that and the noise.
#[pyfunction]
#[pyo3(name = "diff", signature = (old, new=None, *, before=None, after=None, kernel=None, labels=None, fail_above=None))]
pub fn compare(
    old: &Bound<'_, PyAny>,
    new: Option<&Bound<'_, PyAny>>,
    before: Option<&Bound<'_, PyAny>>,
    after: Option<&Bound<'_, PyAny>>,
    kernel: Option<String>,
    labels: Option<Labels>,
    fail_above: Option<&str>,
) -> PyResult<Diff> {
    if new.is_none() && (before.is_none() || after.is_none()) {
        return Err(PyTypeError::new_err("with one dataset, diff() needs both `before` and `after`"));
    }
    let py = old.py();
    let threshold = fail_above.map(str::parse::<Threshold>).transpose().map_err(PyValueError::new_err)?;
    let common = Filters { kernel, labels: labels.into_iter().flat_map(|it| it.0).collect(), captures: Vec::new() };
    let (before, after) = (chosen(before, common.clone())?, chosen(after, common)?);
    let old = dataset(old)?;
    let new = new.map_or_else(|| Ok(old.clone_ref(py)), dataset)?;
    let (old, new) = (old.get(), new.get());
    let compare = || {
        let before = old.in_turn(|session| measure(session, "before", &before))?;
        let after = new.in_turn(|session| measure(session, "after", &after))?;
        let diff = diff::Diff::new(&before, &after, threshold);
        anyhow::Ok((diff.sections()?, diff))
    };
    let (sections, diff) = detached(py, compare).map_err(raise::<QueryError>)?;

    diff.note().iter().try_for_each(|note| warn::<Note>(py, note, 1))?;
    diff.warnings().iter().try_for_each(|warning| warn::<DataWarning>(py, warning, 1))?;
    let sections = sections.into_iter().map(|(section, rows)| {
        let result = QueryResult::whole(py, 1, || new.in_turn(|session| session.answer_with(rows)))?;
        PyResult::Ok((section.to_string(), Py::new(py, result)?))
    });
    Ok(Diff {
        summary: diff.summary(),
        passes: threshold.map(|_| diff.passes()),
        warnings: diff.warnings().to_vec(),
        sections: sections.try_collect()?,
    })
}

fn dataset(source: &Bound<'_, PyAny>) -> PyResult<Py<Dataset>> {
    match source.cast::<Dataset>() {
        Ok(dataset) => Ok(dataset.clone().unbind()),
        Err(_) => Py::new(source.py(), open(source.py(), source.extract()?, None, None, None)?),
    }
}

fn chosen(choice: Option<&Bound<'_, PyAny>>, mut filters: Filters) -> PyResult<Filters> {
    match choice {
        Some(labels) if labels.cast::<PyMapping>().is_ok() => filters.labels.extend(labels.extract::<Labels>()?.0),
        Some(ids) => filters.captures = capture_ids(ids)?,
        None => {}
    }
    Ok(filters)
}

fn measure(session: &mut Session, name: &str, filters: &Filters) -> Result<Side> {
    let side = Side::measure(session, filters)?;
    side.require_kernels(name).map(|()| side)
}
