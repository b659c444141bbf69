//! The SOURCE argument of the commands that answer questions.

use std::path::Path;

use crate::dataset::Dataset;

/// Which tables a command can come to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// None of those with a row for each execution, which `tables::executions` declares.
    Totals,
    Everything,
}

pub fn open(path: &Path, _needs: Needs) -> anyhow::Result<Dataset> {
    Dataset::open(path)
}
