//! `wavelake.ingest` and `wavelake.open`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;
use itertools::Itertools;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::dataset::Dataset;
use super::errors::{DataWarning, DatasetError, IngestError, StrictError, message, raise, warn};
use super::report::Report;
use super::signals::{Quiet, interruptible};
use super::values::{Labels, paths_of};
use crate::dataset;
use crate::ingest::{Job, Options, open_source};
use crate::query::output::text::printable;
use crate::query::{Limits, parse_size};

/// Convert profiler output into a dataset of Parquet tables, or add it to one, and return the dataset.
///
/// paths: One or several folders and files that rocprof wrote, and any loose code objects.
/// dataset: A folder or "s3://BUCKET/PREFIX". It is created if need be.
/// labels: Attached to each capture.
/// code_objects: Code objects, bundles or host programs, each as "[ID=]FILE[@ADDRESS]".
/// source_root: Where to read source files that a capture has no snapshot of.
/// replace: Replace the captures that share only some of their files with the input.
/// rollups_only: Leave out the tables with a row for each execution or sample.
/// strict: Raise StrictError if anything was lost, cut, unmatched or missing, and not just a DataWarning.
/// threads: One for each core by default.
///
/// IngestError means that some input could not be stored. The rest still was.
#[pyfunction]
#[pyo3(signature = (
    paths, dataset, *, labels=None, code_objects=None, source_root=None, replace=false, rollups_only=false,
    strict=false, threads=None
))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn ingest(
    paths: &Bound<'_, PyAny>,
    dataset: PathBuf,
    labels: Option<Labels>,
    code_objects: Option<&Bound<'_, PyAny>>,
    source_root: Option<PathBuf>,
    replace: bool,
    rollups_only: bool,
    strict: bool,
    threads: Option<NonZeroUsize>,
) -> PyResult<Py<Dataset>> {
    let (py, started, paths) = (paths.py(), Instant::now(), paths_of(paths)?);
    if paths.is_empty() {
        return Err(PyValueError::new_err("there is no path to ingest"));
    }
    let labels = labels.map_or_else(BTreeMap::new, |labels| labels.0);
    let options = Options { labels, replace, rollups_only, threads, ..code_options(code_objects, source_root)? };
    let store = || {
        let job = Job::new(&paths, options).map_err(raise::<IngestError>)?;
        // Ctrl-C leaves the search incomplete.
        crate::interrupt::check()?;
        if job.captures().is_empty() {
            return PyResult::Ok((None, job.into_report(), None));
        }
        let stored = dataset::Dataset::open_or_create(&dataset).map_err(raise::<DatasetError>)?;
        let report = job.run(&stored, &Quiet).map_err(raise::<IngestError>)?;
        let index_failure = stored.update_index().err();
        Ok((Some(stored), report, index_failure))
    };
    let (stored, found, index_failure) = interruptible(py, store)??;

    index_failure.iter().try_for_each(|error| warn::<DataWarning>(py, &message(error), 1))?;
    let report = Py::new(py, Report::new(&found, &dataset, started.elapsed()))?;
    let problems = joined(&found.problem_lines());
    let opened = |stored| Py::new(py, Dataset::new(py, stored, Some(report.clone_ref(py)), Limits::default())?);
    let stored = stored.map(opened).transpose()?;
    let error = match stored.as_ref().filter(|_| !found.failed()) {
        None => IngestError::new_err(problems),
        Some(_) if strict && !found.is_whole() => {
            let known = "a capture that the dataset already held is partial; its table `diagnostics` says why";
            StrictError::new_err(if problems.is_empty() { known.to_owned() } else { problems })
        }
        Some(stored) => return warn_of(py, &problems).map(|()| stored.clone_ref(py)),
    };
    error.value(py).setattr("report", report)?;
    error.value(py).setattr("dataset", stored)?;
    Err(error)
}

/// Open a dataset in a folder or at "s3://BUCKET/PREFIX", or profiler output as it lies.
///
/// Profiler output is ingested into a temporary dataset, with `code_objects` and `source_root` as in `ingest`. That is
/// removed once neither it nor a result of it is in use. With a `memory_limit` such as "4G", large sorts and joins spill
/// to disk.
#[pyfunction]
#[pyo3(signature = (source, *, code_objects=None, source_root=None, memory_limit=None))]
pub fn open(
    py: Python<'_>,
    source: PathBuf,
    code_objects: Option<&Bound<'_, PyAny>>,
    source_root: Option<PathBuf>,
    memory_limit: Option<&str>,
) -> PyResult<Dataset> {
    let limits = Limits { memory_limit: memory_limit.map(parse_size).transpose().map_err(PyValueError::new_err)? };
    let (started, options) = (Instant::now(), code_options(code_objects, source_root)?);
    let mut lines = Vec::new();
    let opened = interruptible(py, || open_source(&source, options, |_| Quiet, |line| lines.push(line)))?;
    let (dataset, found) = opened
        .map_err(|error| DatasetError::new_err([message(&error), joined(&lines)].join("\n").trim_end().to_owned()))?;
    warn_of(py, &joined(&lines))?;
    let Some(found) = found else { return Dataset::new(py, dataset, None, limits) };

    // Python does not promise to free every object as it ends.
    let remove = py.import("shutil")?.getattr("rmtree")?;
    py.import("atexit")?.call_method1("register", (remove, dataset.path(), true))?;
    let report = Py::new(py, Report::new(&found, dataset.path(), started.elapsed()))?;
    Dataset::new(py, dataset, Some(report), limits)
}

fn code_options(code_objects: Option<&Bound<'_, PyAny>>, source_root: Option<PathBuf>) -> PyResult<Options> {
    let parse = |path: PathBuf| {
        let text = path.to_str().context("the name of a code object must be UTF-8").map_err(raise::<PyValueError>)?;
        text.parse().map_err(PyValueError::new_err)
    };
    let given = code_objects.map(paths_of).transpose()?.unwrap_or_default();
    Ok(Options { code_objects: given.into_iter().map(parse).try_collect()?, source_root, ..Options::default() })
}

fn joined(lines: &[String]) -> String {
    lines.iter().map(|line| printable(line)).join("\n")
}

fn warn_of(py: Python<'_>, problems: &str) -> PyResult<()> {
    if problems.is_empty() { Ok(()) } else { warn::<DataWarning>(py, problems, 1) }
}
