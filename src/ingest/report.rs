//! What an ingest found, and what was wrong.

use crate::model::{Diagnostic, Severity};
use crate::tables::Health;

#[derive(Debug)]
pub struct Report {
    pub captures: Vec<CaptureReport>,
    /// About files that belong to no capture.
    pub problems: Vec<Diagnostic>,
    /// Files that are no input.
    pub passed_over: usize,
}

impl Report {
    /// Some input could not be stored at all.
    pub fn failed(&self) -> bool {
        self.problems.iter().any(|problem| problem.kind.severity() == Severity::Error)
            || self.captures.iter().any(|capture| capture.outcome.is_err())
    }

    /// Nothing was lost, cut, unmatched or missing.
    pub fn is_whole(&self) -> bool {
        let whole = |capture: &CaptureReport| capture.outcome.as_ref().is_ok_and(|done| done.health == Health::Ok);
        health(&self.problems) == Health::Ok && self.captures.iter().all(whole)
    }
}

#[derive(Debug)]
pub struct CaptureReport {
    pub name: String,
    pub outcome: anyhow::Result<Outcome>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Outcome {
    pub capture_id: i64,
    pub health: Health,
    /// `None` if the dataset already held the capture.
    pub stored: Option<Findings>,
    /// It replaced an earlier revision, or changed its labels.
    pub revised: bool,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub gpu: Option<String>,
    pub kernels: usize,
    pub dispatches: usize,
    pub traces: usize,
    pub waves: i64,
    pub instructions: i64,
    pub samples: i64,
    pub counters: i64,
}

pub(super) fn health(diagnostics: &[Diagnostic]) -> Health {
    let harmless = diagnostics.iter().all(|diagnostic| diagnostic.kind.severity() == Severity::Note);
    if harmless { Health::Ok } else { Health::Partial }
}
