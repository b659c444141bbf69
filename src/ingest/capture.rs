//! One capture, from its files to its commit.

use anyhow::{Result, ensure};
use chrono::Utc;

use super::code::{self, CodeBook};
use super::report::health;
use super::rows::write_table;
use super::traces::{self, Traced};
use super::{CaptureReport, Findings, Job, Outcome, Progress, dispatches, identity};
use crate::dataset::{self, Admission, Attempt, Dataset, Submission};
use crate::discover::{Capture, TraceFile};
use crate::model::{Diagnostic, Enumeration};
use crate::tables::{CaptureRow, Captures, DiagnosticRow, Diagnostics, Dispatches, Health, Traces};

/// Stored timings equal those of this decoder. `docs/decoding.md` lists the exceptions.
const TIMING_RULES: &str = "rocprof-trace-decoder 0.1.6";

pub fn bytes(capture: &Capture) -> u64 {
    capture.traces.iter().map(|trace| trace.file.size).sum()
}

pub fn ingest(capture: &Capture, job: &Job, dataset: &Dataset, progress: &dyn Progress) -> CaptureReport {
    let mut diagnostics = Vec::new();
    let outcome = admit_and_store(capture, job, dataset, progress, &mut diagnostics);
    CaptureReport { name: capture.name(), outcome, diagnostics }
}

fn admit_and_store(
    capture: &Capture,
    job: &Job,
    dataset: &Dataset,
    progress: &dyn Progress,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Outcome> {
    progress.advance(0)?;
    let code = code::assemble(capture, &job.candidates, diagnostics);
    let (traces, measurements) = identity::measurements(capture, &code, diagnostics);
    ensure!(!traces.is_empty(), "none of its traces can be read");
    let submission = Submission {
        name: capture.name(),
        measurements,
        supporting: identity::supporting(capture, &code),
        options: job.options.fingerprint(),
        labels: job.options.labels.clone(),
        replace: job.options.replace,
    };

    let attempt = match dataset.admit(submission)? {
        Admission::Write(attempt) => attempt,
        Admission::Known { capture_id, health, relabelled } => {
            progress.advance(bytes(capture))?;
            return Ok(Outcome { capture_id, health, stored: None, revised: relabelled });
        }
    };
    let store = Store { capture, traces: &traces, code: &code, job, attempt: &attempt };
    let (findings, health) = store.all_tables(progress, diagnostics)?;
    let (capture_id, replaces) = (attempt.capture_id(), attempt.replaces());
    let committed = attempt.commit(health)? == dataset::Outcome::Committed;
    Ok(Outcome { capture_id, health, stored: committed.then_some(findings), revised: committed && replaces })
}

/// What writing a capture's tables needs.
pub struct Store<'a> {
    pub capture: &'a Capture,
    /// Those that hold records. A trace's position here is its id.
    pub traces: &'a [&'a TraceFile],
    pub code: &'a CodeBook<'a>,
    pub job: &'a Job,
    pub attempt: &'a Attempt,
}

impl Store<'_> {
    fn all_tables(&self, progress: &dyn Progress, diagnostics: &mut Vec<Diagnostic>) -> Result<(Findings, Health)> {
        let mut traced = traces::store(self, progress)?;
        diagnostics.extend(traced.iter_mut().flat_map(|trace| trace.diagnostics.drain(..)));
        let kernels = code::store(self, &traced, diagnostics)?;
        let dispatches = dispatches::rows(self.code, &traced);
        let findings = Findings {
            gpu: self.gpu(&traced),
            kernels,
            dispatches: dispatches.len(),
            traces: traced.len(),
            waves: traced.iter().map(|trace| trace.row.traced_waves).sum(),
            instructions: traced.iter().map(|trace| trace.row.instructions).sum(),
        };
        let health = health(diagnostics);

        write_table::<Dispatches>(self.attempt, dispatches)?;
        write_table::<Traces>(self.attempt, traced.into_iter().map(|trace| trace.row))?;
        write_table::<Diagnostics>(self.attempt, diagnostics.iter().map(diagnostic_row))?;
        write_table::<Captures>(self.attempt, [self.capture_row(findings.gpu.clone(), health)])?;
        Ok((findings, health))
    }

    fn gpu(&self, traced: &[Traced]) -> Option<String> {
        let entries = traced.iter().flat_map(|trace| trace.entries.keys());
        let chip = entries.filter_map(|&entry| self.code.chip_at(entry)).next().or(self.code.chip());
        chip.or(traced.first().map(|trace| trace.row.generation.name())).map(str::to_owned)
    }

    fn capture_row(&self, gpu: Option<String>, health: Health) -> CaptureRow {
        let recorded = self.traces.iter().filter_map(|trace| trace.file.modified).max();
        CaptureRow {
            name: self.capture.name(),
            gpu,
            ingested_at: Utc::now(),
            recorded_at: recorded.map(Into::into),
            input_digest: self.attempt.input_digest(),
            producer: self.capture.producer.map(str::to_owned),
            wavelake_version: env!("CARGO_PKG_VERSION").to_owned(),
            timing_rules: TIMING_RULES.to_owned(),
            health,
        }
    }
}

fn diagnostic_row(diagnostic: &Diagnostic) -> DiagnosticRow {
    let Diagnostic { kind, message, file, count } = diagnostic.clone();
    DiagnosticRow { severity: kind.severity(), kind, message, file, affected: count }
}
