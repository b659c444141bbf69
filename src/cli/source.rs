//! The SOURCE argument of the commands that answer questions.

use std::path::Path;

use anyhow::Result;

use super::Status;
use super::ingest::CodeArgs;
use super::ingest_report::{ProgressBar, say};
use crate::dataset::Dataset;
use crate::ingest::{self, Options};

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
    let (dataset, report) = ingest::open_source(path, options, ProgressBar::new, say)?;
    let failed = report.is_some_and(|report| report.failed());
    Ok(Source { dataset, status: if failed { Status::Failed } else { Status::Done } })
}
