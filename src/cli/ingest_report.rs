//! What the user sees of an ingest, all on stderr: its progress, what was found and what was wrong.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use indicatif::{HumanCount, ProgressFinish, ProgressStyle};
use itertools::Itertools;

use crate::ingest::{CaptureReport, Findings, Outcome, Progress, Report};
use crate::model::{Diagnostic, Severity};
use crate::query::output::text::printable;

/// With more captures than this, only those with a problem get a line.
const MOST_CAPTURES_LISTED: usize = 10;

/// Shown only on a terminal.
pub struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub fn new(bytes: u64) -> Self {
        let style = ProgressStyle::with_template("ingesting {wide_bar} {bytes} of {total_bytes}, {eta} left");
        let bar = indicatif::ProgressBar::new(bytes).with_finish(ProgressFinish::AndClear);
        Self(bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())))
    }
}

impl Progress for ProgressBar {
    fn advance(&self, bytes: u64) -> anyhow::Result<()> {
        self.0.inc(bytes);
        Ok(())
    }
}

pub fn summary(report: &Report, dataset: &Path, elapsed: Duration) {
    let few = report.captures.len() <= MOST_CAPTURES_LISTED;
    for capture in &report.captures {
        let least = if few { Severity::Note } else { Severity::Warning };
        let lines = problem_lines(capture, least);
        if few || !lines.is_empty() {
            say(format!("{}: {}", capture.name, capture.outcome.as_ref().map_or("not stored".to_owned(), describe)));
            lines.iter().for_each(|line| say(format!("  {line}")));
        }
    }
    diagnostic_lines(&report.problems, Severity::Note).iter().for_each(say);
    if report.passed_over > 0 {
        say(format!(
            "Passed over {} that wavelake does not need.",
            counted(report.passed_over as i64, "file", "files")
        ));
    }

    let outcomes = || report.captures.iter().filter_map(|capture| capture.outcome.as_ref().ok());
    let stored = outcomes().filter(|outcome| outcome.stored.is_some()).count();
    let known = outcomes().count() - stored;
    let already = if known > 0 { format!(", which already held {known}") } else { String::new() };
    let (stored, seconds) = (counted(stored as i64, "capture", "captures"), elapsed.as_secs_f64());
    say(format!("Stored {stored} in {}{already} ({seconds:.2} s).", dataset.display()));
}

/// Only what makes answers lack something.
pub fn problems(report: &Report) {
    let of_captures = report.captures.iter().flat_map(|capture| problem_lines(capture, Severity::Warning));
    of_captures.chain(diagnostic_lines(&report.problems, Severity::Warning)).for_each(say);
}

fn describe(outcome: &Outcome) -> String {
    let id = outcome.capture_id;
    match (&outcome.stored, outcome.revised) {
        (Some(findings), false) => format!("{} (capture {id})", list(findings)),
        (Some(findings), true) => format!("{} (a new revision of capture {id})", list(findings)),
        (None, false) => format!("already stored (capture {id})"),
        (None, true) => format!("already stored, and now has the new labels (capture {id})"),
    }
}

fn list(findings: &Findings) -> String {
    let counts = [
        (findings.kernels as i64, "kernel", "kernels"),
        (findings.dispatches as i64, "dispatch", "dispatches"),
        (findings.traces as i64, "trace", "traces"),
        (findings.waves, "wave", "waves"),
        (findings.instructions, "instruction", "instructions"),
        (findings.samples, "sample", "samples"),
        (findings.counters, "counter value", "counter values"),
    ];
    let counts =
        counts.into_iter().filter(|&(count, ..)| count > 0).map(|(count, one, many)| counted(count, one, many));
    let parts = findings.gpu.iter().cloned().chain(counts).collect_vec();
    if parts.is_empty() { "no records".to_owned() } else { parts.join(", ") }
}

pub fn counted(count: i64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(count.unsigned_abs()), if count == 1 { one } else { many })
}

fn problem_lines(capture: &CaptureReport, least: Severity) -> Vec<String> {
    let mut lines = diagnostic_lines(&capture.diagnostics, least);
    lines.extend(capture.outcome.as_ref().err().map(|error| format!("error: {}: {error:#}", capture.name)));
    lines
}

/// Worst first. A fault that many files share is shown for the first few.
fn diagnostic_lines(diagnostics: &[Diagnostic], least: Severity) -> Vec<String> {
    let shown = diagnostics.iter().filter(|diagnostic| diagnostic.kind.severity() >= least);
    let by_kind = shown.into_group_map_by(|diagnostic| diagnostic.kind).into_iter();
    let mut lines = Vec::new();
    for (kind, alike) in by_kind.sorted_by_key(|&(kind, _)| (std::cmp::Reverse(kind.severity()), kind)) {
        let severity = kind.severity();
        let most = if severity == Severity::Note { 1 } else { 8 };
        lines.extend(alike.iter().take(most).map(|diagnostic| format!("{severity}: {diagnostic}")));
        if alike.len() > most {
            lines.push(format!("{severity}: and {} more of the kind {kind}", alike.len() - most));
        }
    }
    lines
}

pub fn say(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line.as_ref()));
}
