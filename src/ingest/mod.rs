//! Runs discovery, decoding, analysis and writing, in parallel and in bounded memory.

mod agents;
mod analysis_rows;
mod capture;
mod code;
mod completeness;
mod dispatch_totals;
mod dispatches;
mod facts;
mod identity;
mod kernel_totals;
mod kernels;
mod listed;
mod marker_rows;
mod pass;
mod queue_rows;
mod relay;
mod report;
mod rows;
mod sample_rows;
mod sample_totals;
mod samples;
mod source;
mod store;
mod streams;
mod trace_rows;
mod traced;
mod traces;
mod untraced;
mod wave_limit;
mod wording;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;

pub use code::{CodeBook, GivenCode};
pub use report::{CaptureReport, Findings, Outcome, Report};
pub use source::open_source;
pub use wording::counted;

use crate::dataset::Dataset;
use crate::discover::{self, Capture, Discovery};
use crate::interrupt;
use crate::model::{Diagnostic, DiagnosticKind, Severity};
use code::Candidates;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub labels: BTreeMap<String, String>,
    pub code_objects: Vec<GivenCode>,
    pub source_root: Option<PathBuf>,
    /// Replace the captures that share some files with the input.
    pub replace: bool,
    /// Leave out the tables of detail.
    pub rollups_only: bool,
    /// `None` uses every core.
    pub threads: Option<NonZeroUsize>,
}

impl Options {
    /// Those that change what is stored, apart from the files that they bring in.
    fn fingerprint(&self) -> String {
        self.source_root.iter().map(|root| format!("source-root={}", root.display())).collect()
    }
}

/// Hears how far an ingest is, from any thread.
pub trait Progress: Sync {
    /// More of [`Job::bytes`] are done. An error abandons the captures that are not yet committed.
    fn advance(&self, bytes: u64) -> Result<()>;
}

/// Inputs that have been found, and not yet read.
pub struct Job {
    discovery: Discovery,
    candidates: Candidates,
    options: Options,
}

impl Job {
    pub fn new(paths: &[PathBuf], mut options: Options) -> Result<Self> {
        if let Some(root) = &mut options.source_root {
            *root = root.canonicalize().with_context(|| format!("--source-root {}", root.display()))?;
            ensure!(root.is_dir(), "--source-root {}: not a folder", root.display());
        }
        let mut discovery = discover::discover(paths);
        interrupt::check()?;
        if discovery.captures.is_empty() {
            discovery.problems.extend(explain_no_captures(paths, &discovery));
        }
        let candidates = Candidates::new(&options.code_objects, &discovery)?;
        Ok(Self { discovery, candidates, options })
    }

    pub fn captures(&self) -> &[Capture] {
        &self.discovery.captures
    }

    /// The size of the captures' files.
    pub fn bytes(&self) -> u64 {
        self.captures().iter().map(capture::bytes).sum()
    }

    /// The code that ingesting would use for one of [`Self::captures`].
    pub fn code_book<'a>(&self, capture: &'a Capture) -> CodeBook<'a> {
        code::assemble(capture, &facts::Facts::default(), &self.candidates, &mut Vec::new())
    }

    /// A capture that fails does not stop the others.
    pub fn run(self, dataset: &Dataset, progress: &dyn Progress) -> Result<Report> {
        let threads = self.options.threads.map_or(0, NonZeroUsize::get);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let ingest = |capture| capture::ingest(capture, &self, dataset, progress);
        let captures = pool.install(|| self.captures().par_iter().flat_map_iter(ingest).collect());
        interrupt::check()?;
        Ok(Report { captures, ..self.into_report() })
    }

    /// What there is to say without reading any capture.
    pub fn into_report(self) -> Report {
        Report { captures: Vec::new(), problems: self.discovery.problems, passed_over: self.discovery.passed_over }
    }
}

fn explain_no_captures(paths: &[PathBuf], discovery: &Discovery) -> Option<Diagnostic> {
    let message = if !discovery.loose_code.is_empty() {
        "holds code objects but no measurements. rocprofv3 writes a thread trace (.att) only if a kernel that passed its filters \
         ran under --att"
    } else if discovery.problems.iter().all(|problem| problem.kind.severity() != Severity::Error) {
        "holds nothing that rocprof measured. Record a trace with: rocprofv3 --att -d DIR -- PROGRAM"
    } else {
        return None;
    };
    let paths = paths.iter().map(|path| path.display()).join(", ");
    Some(Diagnostic::new(DiagnosticKind::NoMeasurements, message).in_file(paths))
}
