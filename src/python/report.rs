//! What an ingest found, as Python objects.

use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use pyo3::prelude::*;

use super::errors::message;
use crate::query::output::text::printable;
use crate::{ingest, model};

/// What an ingest found, and what was wrong. It prints as the command's summary.
#[pyclass(frozen, module = "wavelake")]
pub struct Report {
    #[pyo3(get)]
    captures: Vec<CaptureReport>,
    /// About files that belong to no capture.
    #[pyo3(get)]
    problems: Vec<Diagnostic>,
    summary: String,
}

impl Report {
    pub fn new(report: &ingest::Report, dataset: &Path, elapsed: Duration) -> Self {
        Self {
            captures: report.captures.iter().map_into().collect(),
            problems: report.problems.iter().map_into().collect(),
            summary: report.summary_lines(dataset, elapsed).iter().map(|line| printable(line)).join("\n"),
        }
    }
}

#[pymethods]
impl Report {
    fn __repr__(&self) -> &str {
        &self.summary
    }
}

/// What became of one capture.
#[pyclass(frozen, get_all, module = "wavelake")]
#[derive(Clone)]
pub struct CaptureReport {
    name: String,
    /// None if it failed.
    capture_id: Option<i64>,
    /// False if it failed, or the dataset already held it.
    stored: bool,
    /// Why it failed.
    error: Option<String>,
    diagnostics: Vec<Diagnostic>,
}

impl From<&ingest::CaptureReport> for CaptureReport {
    fn from(ingest::CaptureReport { name, outcome, diagnostics }: &ingest::CaptureReport) -> Self {
        Self {
            name: name.clone(),
            capture_id: outcome.as_ref().ok().map(|outcome| outcome.capture_id),
            stored: outcome.as_ref().is_ok_and(|outcome| outcome.stored.is_some()),
            error: outcome.as_ref().err().map(message),
            diagnostics: diagnostics.iter().map_into().collect(),
        }
    }
}

#[pymethods]
impl CaptureReport {
    fn __repr__(&self) -> String {
        let state = self.capture_id.map_or("not stored".to_owned(), |id| format!("capture {id}"));
        format!("<CaptureReport {}: {state}>", printable(&self.name))
    }
}

/// Something that was lost, cut, unmatched or missing, as in the table `diagnostics`.
#[pyclass(frozen, get_all, module = "wavelake")]
#[derive(Clone)]
pub struct Diagnostic {
    severity: String,
    kind: String,
    message: String,
    file: Option<String>,
    count: Option<i64>,
}

impl From<&model::Diagnostic> for Diagnostic {
    fn from(diagnostic: &model::Diagnostic) -> Self {
        let model::Diagnostic { kind, message, file, count } = diagnostic.clone();
        Self { severity: kind.severity().to_string(), kind: kind.to_string(), message, file, count }
    }
}

#[pymethods]
impl Diagnostic {
    fn __repr__(&self) -> String {
        format!("<Diagnostic {} {}: {}>", self.severity, self.kind, printable(&self.message))
    }
}
