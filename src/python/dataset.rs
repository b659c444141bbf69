//! `wavelake.Dataset`, and the session that its results share.

use std::sync::{Arc, Mutex, TryLockError};
use std::{process, thread};

use anyhow::{Result, ensure};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::errors::{DatasetError, Note, raise, warn};
use super::queries::request;
use super::report::Report;
use super::result::QueryResult;
use super::signals;
use super::values::bound_values;
use crate::dataset;
use crate::interrupt::POLL_PERIOD;
use crate::query::output::text::printable;
use crate::query::{Limits, Session, user_queries};

/// A dataset of Parquet tables, from `ingest` or `open`. Each canned query is a method.
#[pyclass(frozen, module = "wavelake")]
pub struct Dataset {
    dataset: dataset::Dataset,
    session: SharedSession,
    /// What the ingest that gave this object found. None for a dataset that was only opened.
    #[pyo3(get)]
    report: Option<Py<Report>>,
}

impl Dataset {
    pub fn new(
        py: Python<'_>,
        mut dataset: dataset::Dataset,
        report: Option<Py<Report>>,
        limits: Limits,
    ) -> PyResult<Self> {
        user_queries().problems.iter().try_for_each(|problem| warn::<Note>(py, problem, 1))?;
        if dataset.bucket().is_some() {
            dataset.cancel_when(signals::check);
        }
        let mut session = Session::within(dataset.clone(), limits).map_err(raise::<DatasetError>)?;
        session.cancel_when(signals::check);
        let session = SharedSession { session: Arc::new(Mutex::new(session)), process: process::id() };
        Ok(Self { dataset, session, report })
    }

    /// Call it without the GIL.
    pub fn in_turn<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        self.session.in_turn(work)
    }
}

#[pymethods]
impl Dataset {
    /// Its folder, which has a folder of Parquet files for each table. In a bucket it is the URL, as a str.
    #[getter]
    fn path(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let path = self.dataset.path();
        if self.dataset.bucket().is_some() { path.as_os_str().into_py_any(py) } else { path.into_py_any(py) }
    }

    /// Run one SQL statement, with a keyword for the value of each `$name` in it.
    #[pyo3(signature = (statement, /, **values))]
    fn sql(&self, py: Python<'_>, statement: String, values: Option<&Bound<'_, PyDict>>) -> PyResult<QueryResult> {
        let (session, values) = (self.session.clone(), bound_values(values)?);
        QueryResult::streamed(py, move || session.in_turn(|session| session.sql_with(&statement, values.clone())))
    }

    /// Run a canned query by its name, with the keywords of its method.
    #[pyo3(signature = (name, /, **arguments))]
    fn query(&self, py: Python<'_>, name: &str, arguments: Option<&Bound<'_, PyDict>>) -> PyResult<QueryResult> {
        self._query(py, name, arguments, 1)
    }

    /// `depth` says which frame its warnings name.
    fn _query(
        &self,
        py: Python<'_>,
        name: &str,
        arguments: Option<&Bound<'_, PyDict>>,
        depth: i32,
    ) -> PyResult<QueryResult> {
        let request = request(name, arguments)?;
        QueryResult::whole(py, depth, || self.session.in_turn(|session| session.canned(&request)))
    }

    fn __repr__(&self) -> String {
        format!("<wavelake.Dataset {}>", printable(&self.dataset.path().to_string_lossy()))
    }
}

#[derive(Clone)]
struct SharedSession {
    session: Arc<Mutex<Session>>,
    /// The one that has the session's threads.
    process: u32,
}

impl SharedSession {
    /// Threads take turns until their first rows, and Ctrl-C also ends the wait for a turn.
    fn in_turn<T>(&self, statement: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        ensure!(self.process == process::id(), "a dataset does not outlast a fork; open it again in this process");
        loop {
            match self.session.try_lock() {
                Ok(mut session) => return statement(&mut session),
                Err(TryLockError::Poisoned(session)) => return statement(&mut session.into_inner()),
                Err(TryLockError::WouldBlock) => thread::sleep(POLL_PERIOD / 10),
            }
            signals::check()?;
        }
    }
}
