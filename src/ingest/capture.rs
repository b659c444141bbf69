//! One capture, from its files to its commit.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, ensure};
use chrono::Utc;
use itertools::Itertools;

use super::code::{self, HitCode};
use super::facts::Facts;
use super::identity::{self, Identity};
use super::kernels::Kernels;
use super::report::health;
use super::rows::write_table;
use super::sample_totals::SampleTotals;
use super::store::Store;
use super::traced::Traced;
use super::untraced::UntracedTotals;
use super::{
    CaptureReport, Findings, Job, Outcome, Progress, completeness, dispatches, kernel_totals, listed, samples, streams,
    traces,
};
use crate::dataset::{self, Admission, Dataset, Submission};
use crate::discover::Capture;
use crate::model::{Diagnostic, DiagnosticKind, Enumeration, Severity};
use crate::tables::{
    self, Agents, CaptureRow, Captures, DiagnosticRow, Diagnostics, Dispatches, Health, KernelTotals, SizeTotals,
    Traces,
};

/// Stored timings equal those of this decoder. `docs/decoding.md` lists the exceptions.
const TIMING_RULES: &str = "rocprof-trace-decoder 0.1.6";

const UNREADABLE: &str = "none of its measurements can be read";

pub fn bytes(capture: &Capture) -> u64 {
    capture.files().map(|file| file.size).sum()
}

/// Files that hold several processes give a capture for each. The first gets the traces.
pub fn ingest(capture: &Capture, job: &Job, dataset: &Dataset, progress: &dyn Progress) -> Vec<CaptureReport> {
    let progress = Tally { progress, bytes: AtomicU64::new(0) };
    let _listings = listed::hold_listings(capture);
    let mut problems = capture.problems.clone();
    let processes = Facts::read(capture, &mut problems);
    let untraced = Capture { folder: capture.folder.clone(), prefix: capture.prefix.clone(), ..Capture::default() };
    let ingest_process = |(position, facts): (usize, &Facts)| {
        let name = [capture.name()].into_iter().chain(facts.process().map(str::to_owned)).join(" ");
        let process = Process { capture: if position == 0 { capture } else { &untraced }, name: &name, facts, job };
        let mut diagnostics = problems.clone();
        let outcome = process.admit_and_store(dataset, &progress, &mut diagnostics);
        CaptureReport { name, outcome, diagnostics: diagnostics.into_iter().unique().collect() }
    };
    let reports = processes.iter().enumerate().map(ingest_process).collect();
    // It can only say to stop, and there is nothing left to stop.
    let _ = progress.advance(bytes(capture).saturating_sub(progress.bytes.load(Ordering::Relaxed)));
    reports
}

/// Only traces report as they go, so the rest of a capture is counted at its end.
struct Tally<'a> {
    progress: &'a dyn Progress,
    bytes: AtomicU64,
}

impl Progress for Tally<'_> {
    fn advance(&self, bytes: u64) -> Result<()> {
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
        self.progress.advance(bytes)
    }
}

struct Process<'a> {
    capture: &'a Capture,
    name: &'a str,
    facts: &'a Facts,
    job: &'a Job,
}

impl Process<'_> {
    fn admit_and_store(
        &self,
        dataset: &Dataset,
        progress: &dyn Progress,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Outcome> {
        let Self { capture, name, facts, job } = *self;
        progress.advance(0)?;
        let code = code::assemble(capture, facts, &job.candidates, diagnostics);
        let raw = identity::readable(capture, &code, diagnostics);
        let Identity { measurements, supporting } = Identity::of(capture, &raw, facts, &code);
        // Ctrl-C makes files fail to read, so nothing that was found after it may be stored.
        progress.advance(0)?;
        ensure!(!measurements.is_empty(), UNREADABLE);

        let (options, labels, replace) = (job.options.fingerprint(), job.options.labels.clone(), job.options.replace);
        let attempt = match dataset.admit(Submission {
            name: name.to_owned(),
            measurements,
            supporting,
            options,
            rollups_only: job.options.rollups_only,
            labels,
            replace,
        })? {
            Admission::Write(attempt) => attempt,
            Admission::Known { capture_id, health, relabelled } => {
                return Ok(Outcome { capture_id, health, stored: None, revised: relabelled });
            }
        };
        let streams = streams::choose(capture, &raw, diagnostics);
        let store = Store { capture, name, facts, streams: &streams, code: &code, job, attempt: &attempt };
        let (findings, health) = store.all_tables(progress, diagnostics)?;
        progress.advance(0)?;
        let (capture_id, replaces) = (attempt.capture_id(), attempt.replaces());
        let committed = attempt.commit(health)? == dataset::Outcome::Committed;
        Ok(Outcome { capture_id, health, stored: committed.then_some(findings), revised: committed && replaces })
    }
}

impl Store<'_> {
    fn all_tables(&self, progress: &dyn Progress, diagnostics: &mut Vec<Diagnostic>) -> Result<(Findings, Health)> {
        diagnostics.extend(self.facts.sources.iter().flat_map(|source| source.run.diagnostics.clone()));
        diagnostics.extend(completeness::missing_files(self.capture, self.facts));
        let (mut hit, mut kernels) = (HitCode::new(self.code), Kernels::new(self.facts, self.code));
        let (mut untraced, mut sampled) = (UntracedTotals::new(), SampleTotals::default());

        let counters = samples::store_counters(self, diagnostics)?;
        diagnostics.extend(samples::store_samples(self, &mut hit, &mut sampled, progress)?);
        let listed = listed::read(self, &mut hit, &mut untraced, &mut sampled, diagnostics);
        sampled.move_counts(&mut untraced);
        let mut traced = traces::store(self, &kernels, untraced, progress, diagnostics)?;
        for trace in &mut traced {
            diagnostics.append(&mut trace.diagnostics);
            trace.entries.keys().for_each(|&entry| kernels.enter(entry));
            trace.functions.iter().for_each(|function| _ = hit.add(function));
        }
        hit.kernels().cloned().for_each(|function| kernels.add(function));

        let dispatches = dispatches::rows(self, &traced, listed, &mut kernels);
        let samples = sampled.samples();
        let sampled = sampled.store(self.attempt, &mut kernels)?;
        let (by_kernel, by_size) = kernel_totals::rows(&dispatches, &traced, sampled, &mut kernels);
        write_table::<KernelTotals>(self.attempt, by_kernel)?;
        write_table::<SizeTotals>(self.attempt, by_size)?;
        code::store(self, &hit, &traced, &mut kernels, diagnostics)?;
        let kernels = kernels.rows();
        let findings = Findings {
            gpu: self.gpu(&traced),
            kernels: kernels.len(),
            dispatches: dispatches.len(),
            traces: traced.len(),
            waves: traced.iter().map(|trace| trace.row.traced_waves).sum(),
            instructions: traced.iter().map(|trace| trace.row.instructions).sum(),
            samples,
            counters,
        };
        let is_empty = findings.dispatches == 0 && findings.samples == 0 && findings.counters == 0;
        let has_errors = diagnostics.iter().any(|diagnostic| diagnostic.kind.severity() == Severity::Error);
        ensure!(!(is_empty && has_errors), UNREADABLE);
        let health = settle_diagnostics(diagnostics, is_empty);

        write_table::<tables::Kernels>(self.attempt, kernels)?;
        write_table::<Agents>(self.attempt, self.facts.agents.rows())?;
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
        let measured = self.facts.measured.iter().map(|&position| &self.facts.sources[position]);
        let traces = self.capture.traces.iter().map(|trace| &trace.file);
        let listings =
            self.capture.viewer_folders.iter().flat_map(|folder| folder.code_json().or(folder.sheet.as_ref()));
        let files = measured.clone().map(|source| &source.record.file).chain(traces).chain(listings);
        CaptureRow {
            name: self.name.to_owned(),
            gpu,
            ingested_at: Utc::now(),
            recorded_at: files.filter_map(|file| file.modified).max().map(Into::into),
            input_digest: self.attempt.input_digest(),
            producer: measured
                .filter_map(|source| source.run.producer)
                .next()
                .or(self.capture.producer())
                .map(str::to_owned),
            wavelake_version: env!("CARGO_PKG_VERSION").to_owned(),
            timing_rules: self.timing_rules(),
            health,
        }
    }

    /// Viewer folders were timed by whichever decoder wrote them.
    fn timing_rules(&self) -> Option<String> {
        let as_decoded = "as the profiler decoded them";
        let rules = self.streams.iter().map(|stream| if stream.is_raw() { TIMING_RULES } else { as_decoded });
        Some(rules.unique().sorted().join(", or ")).filter(|rules| !rules.is_empty())
    }
}

fn settle_diagnostics(diagnostics: &mut Vec<Diagnostic>, is_empty: bool) -> Health {
    // A file can be read for two purposes, and be found wanting both times.
    *diagnostics = diagnostics.drain(..).unique().collect();
    let blanks = diagnostics.iter_mut().filter(|diagnostic| is_empty && diagnostic.kind == DiagnosticKind::NoRecords);
    blanks.for_each(|blank| blank.kind = DiagnosticKind::EmptyProfile);
    health(diagnostics)
}

fn diagnostic_row(diagnostic: &Diagnostic) -> DiagnosticRow {
    let Diagnostic { kind, message, file, count } = diagnostic.clone();
    DiagnosticRow { severity: kind.severity(), kind, message, file, affected: count }
}
