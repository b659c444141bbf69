//! The native part of the Python package, whose types are declared in `python/wavelake/_native.pyi`.

mod dataset;
mod diff;
mod errors;
mod ingest;
mod queries;
mod report;
mod result;
mod signals;
mod stream;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};

use pyo3::prelude::*;

/// Runs a command line and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    let status = py.detach(|| crate::cli::main(arguments));
    // Only a Rust program does this by itself as it ends.
    let _ = io::stdout().flush();
    status as u8
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(ingest::ingest, module)?)?;
    module.add_function(wrap_pyfunction!(ingest::open, module)?)?;
    module.add_function(wrap_pyfunction!(diff::compare, module)?)?;
    module.add_function(wrap_pyfunction!(queries::describe_queries, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_class::<dataset::Dataset>()?;
    module.add_class::<diff::Diff>()?;
    module.add_class::<result::QueryResult>()?;
    module.add_class::<report::Report>()?;
    module.add_class::<report::CaptureReport>()?;
    module.add_class::<report::Diagnostic>()?;
    errors::add_to(module)
}
