//! What questions are answered from: a dataset, or profiler output as it lies.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Job, Options, Progress, Report};
use crate::dataset::Dataset;

/// Profiler output goes into a temporary dataset, and comes with a report.
///
/// `progress` is given the number of bytes to read. `tell` hears each line of problems, even if opening then fails.
pub fn open_source<P: Progress>(
    path: &Path,
    options: Options,
    progress: impl FnOnce(u64) -> P,
    tell: impl FnMut(String),
) -> Result<(Dataset, Option<Report>)> {
    if Dataset::is_url(path) || Dataset::exists_at(path) {
        let unused = options.code_objects.is_empty() && options.source_root.is_none();
        ensure!(unused, "{} is a dataset: give --code-object and --source-root to `wavelake ingest`", path.display());
        return Ok((Dataset::open(path)?, None));
    }
    path.metadata().with_context(|| path.display().to_string())?;
    let job = Job::new(&[path.to_owned()], options)?;
    let dataset = Dataset::temporary()?;
    let progress = progress(job.bytes());
    let report = job.run(&dataset, &progress)?;
    drop(progress);
    report.problem_lines().into_iter().for_each(tell);
    let any_stored = report.captures.iter().any(|capture| capture.outcome.is_ok());
    ensure!(any_stored, "{} is neither a dataset nor profiler output that can be read", path.display());
    Ok((dataset, Some(report)))
}
