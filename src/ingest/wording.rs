//! A report in words, as every front end shows it.

use std::path::Path;
use std::time::Duration;

use indicatif::HumanCount;
use itertools::Itertools;

use super::{CaptureReport, Findings, Outcome, Report};
use crate::model::{Diagnostic, Severity};

/// With more captures than this, only those with a problem get a line.
const MOST_CAPTURES_LISTED: usize = 10;

impl Report {
    /// What was found and what was wrong.
    pub fn summary_lines(&self, dataset: &Path, elapsed: Duration) -> Vec<String> {
        let few = self.captures.len() <= MOST_CAPTURES_LISTED;
        let mut lines = Vec::new();
        for capture in &self.captures {
            let problems = problem_lines(capture, if few { Severity::Note } else { least_telling(capture) });
            if few || !problems.is_empty() {
                let outcome = capture.outcome.as_ref().map_or("not stored".to_owned(), describe);
                lines.push(format!("{}: {outcome}", capture.name));
                lines.extend(problems.iter().map(|line| format!("  {line}")));
            }
        }
        lines.extend(diagnostic_lines(&self.problems, Severity::Note));
        if self.passed_over > 0 {
            let files = counted(self.passed_over as i64, "file", "files");
            lines.push(format!("Passed over {files} that wavelake does not need."));
        }

        let outcomes = || self.captures.iter().filter_map(|capture| capture.outcome.as_ref().ok());
        let stored = outcomes().filter(|outcome| outcome.stored.is_some()).count();
        let known = outcomes().count() - stored;
        let already = if known > 0 { format!(", which already held {known}") } else { String::new() };
        let (stored, seconds) = (counted(stored as i64, "capture", "captures"), elapsed.as_secs_f64());
        lines.push(format!("Stored {stored} in {}{already} ({seconds:.2} s).", dataset.display()));
        lines
    }

    /// Only what makes answers lack something.
    pub fn problem_lines(&self) -> Vec<String> {
        let of_captures = self.captures.iter().flat_map(|capture| problem_lines(capture, least_telling(capture)));
        of_captures.chain(diagnostic_lines(&self.problems, Severity::Warning)).collect()
    }
}

/// Notes say why a trace has no instructions, which matters if none has any.
fn least_telling(capture: &CaptureReport) -> Severity {
    let found = capture.outcome.as_ref().ok().and_then(|outcome| outcome.stored.as_ref());
    let is_hollow = found.is_some_and(|found| found.traces > 0 && found.instructions == 0);
    if is_hollow { Severity::Note } else { Severity::Warning }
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
