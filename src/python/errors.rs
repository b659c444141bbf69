//! The package's exceptions and warnings.

use std::ffi::CString;

use pyo3::exceptions::{PyException, PyUserWarning};
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, create_exception};

use crate::query::output::text::printable_lines;

create_exception!(wavelake, Error, PyException, "The base of wavelake's own exceptions.");
create_exception!(wavelake, DatasetError, Error, "A dataset or profiler output cannot be opened.");
create_exception!(wavelake, QueryError, Error, "A statement is wrong, or failed as it ran.");
create_exception!(wavelake, IngestError, Error, "Some input was not stored. See its `report` and `dataset`.");
create_exception!(wavelake, StrictError, IngestError, "All was stored, but something was lost, cut or missing.");
create_exception!(wavelake, DataWarning, PyUserWarning, "Something was lost, cut or missing, so answers can lack it.");
create_exception!(wavelake, Note, PyUserWarning, "What a reader should know of an answer, such as why it is empty.");

pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let ingest_error = py.get_type::<IngestError>();
    ingest_error.setattr("report", py.None())?;
    ingest_error.setattr("dataset", py.None())?;
    let classes = [
        py.get_type::<Error>(),
        py.get_type::<DatasetError>(),
        py.get_type::<QueryError>(),
        ingest_error,
        py.get_type::<StrictError>(),
        py.get_type::<DataWarning>(),
        py.get_type::<Note>(),
    ];
    classes.iter().try_for_each(|class| module.add(class.name()?, class))
}

/// What Python itself raised on the way, such as `KeyboardInterrupt`, stays as it is.
pub fn raise<Class: PyTypeInfo>(error: anyhow::Error) -> PyErr {
    error.downcast().unwrap_or_else(|error| PyErr::new::<Class, _>(message(&error)))
}

pub fn message(error: &anyhow::Error) -> String {
    printable_lines(&format!("{error:#}")).into_owned()
}

/// `depth` counts Python's frames up to the user's line.
pub fn warn<Class: PyTypeInfo>(py: Python<'_>, text: &str, depth: i32) -> PyResult<()> {
    PyErr::warn(py, py.get_type::<Class>().as_any(), &CString::new(printable_lines(text).as_bytes())?, depth)
}
