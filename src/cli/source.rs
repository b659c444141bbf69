//! The SOURCE argument of the commands that answer questions.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Status;
use super::ingest::CodeArgs;
use super::ingest_report::{self, ProgressBar};
use crate::dataset::Dataset;
use crate::ingest::{Job, Options};

/// Which tables a command can come to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// None of the tables of detail.
    Totals,
    Everything,
}

pub struct Source {
    pub dataset: Dataset,
    /// How a command that answers from it ends: it fails if some capture could not be read.
    pub status: Status,
}

/// A dataset, or profiler output as it lies, which then goes into a temporary dataset.
pub fn open(path: &Path, code: CodeArgs, needs: Needs) -> Result<Source> {
    let options = Options { rollups_only: needs == Needs::Totals, ..code.into() };
    if Dataset::exists_at(path) {
        let unused = options.code_objects.is_empty() && options.source_root.is_none();
        ensure!(unused, "{} is a dataset: give --code-object and --source-root to `wavelake ingest`", path.display());
        return Ok(Source { dataset: Dataset::open(path)?, status: Status::Done });
    }
    path.metadata().with_context(|| path.display().to_string())?;
    let job = Job::new(&[path.to_owned()], options)?;
    let dataset = Dataset::temporary()?;
    let progress = ProgressBar::new(job.bytes());
    let report = job.run(&dataset, &progress)?;
    drop(progress);
    ingest_report::problems(&report);
    let any_stored = report.captures.iter().any(|capture| capture.outcome.is_ok());
    ensure!(any_stored, "{} is neither a dataset nor profiler output that can be read", path.display());
    Ok(Source { dataset, status: if report.failed() { Status::Failed } else { Status::Done } })
}
