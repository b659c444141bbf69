//! The SOURCE argument of the commands that answer questions.

use std::path::Path;

use anyhow::{Context, ensure};

use super::ingest_report::{self, ProgressBar};
use crate::dataset::Dataset;
use crate::ingest::{Job, Options};

/// Which tables a command can come to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// None of those with a row for each execution, which `tables::executions` declares.
    Totals,
    Everything,
}

/// A dataset, or profiler output as it lies, which then goes into a temporary dataset.
pub fn open(path: &Path, needs: Needs) -> anyhow::Result<Dataset> {
    if Dataset::exists_at(path) {
        return Dataset::open(path);
    }
    path.metadata().with_context(|| path.display().to_string())?;
    let job = Job::new(&[path.to_owned()], Options { rollups_only: needs == Needs::Totals, ..Options::default() })?;
    let dataset = Dataset::temporary()?;
    let progress = ProgressBar::new(job.bytes());
    let report = job.run(&dataset, &progress)?;
    drop(progress);
    ingest_report::problems(&report);
    ensure!(report.captures.iter().any(|capture| capture.outcome.is_ok()), "{}: nothing to ask about", path.display());
    Ok(dataset)
}
