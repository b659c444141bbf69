//! `wavelake.Result`.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule, PyDict};

use super::errors::{DataWarning, Note, QueryError, raise, warn};
use super::signals::detached;
use super::stream::{Rest, Restart, Rows};
use crate::ingest::counted;
use crate::query::Answer;
use crate::query::output::Preview;
use crate::query::output::text::printable;

/// The result of a statement stays in memory unless it has more rows than this.
const MOST_ROWS_HELD: usize = 100_000;

/// Arrow's types that pandas would turn into floats or objects if they held a null, and its own that can.
const NULLABLE_TYPES: [(&str, &str); 9] = [
    ("bool_", "BooleanDtype"),
    ("int8", "Int8Dtype"),
    ("int16", "Int16Dtype"),
    ("int32", "Int32Dtype"),
    ("int64", "Int64Dtype"),
    ("uint8", "UInt8Dtype"),
    ("uint16", "UInt16Dtype"),
    ("uint32", "UInt32Dtype"),
    ("uint64", "UInt64Dtype"),
];

/// The rows of an answer. Anything that takes an Arrow stream can read it, any number of times.
#[pyclass(frozen, name = "Result", module = "wavelake")]
pub struct QueryResult {
    rows: Arc<Rows>,
    preview: Preview,
    /// What a reader should know about the answer. Each was also given as a Note.
    #[pyo3(get)]
    notes: Vec<String>,
    /// Why the answer can lack something. Each was also given as a DataWarning.
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl QueryResult {
    /// For a canned query, whose notes come with its rows.
    pub fn whole(py: Python<'_>, depth: i32, start: impl FnOnce() -> Result<Answer> + Send) -> PyResult<Self> {
        detached(py, || Self::read(start()?, None)).map_err(raise::<QueryError>)?.announced(py, depth)
    }

    pub fn streamed(py: Python<'_>, start: impl Fn() -> Result<Answer> + Send + Sync + 'static) -> PyResult<Self> {
        detached(py, || Self::read(start()?, Some(Box::new(start)))).map_err(raise::<QueryError>)?.announced(py, 1)
    }

    /// Reads to the end if there is no way to start again.
    fn read(mut answer: Answer, mut restart: Option<Restart>) -> Result<Self> {
        let (mut head, mut count) = (Vec::new(), 0);
        while count <= MOST_ROWS_HELD || restart.is_none() {
            let Some(batch) = answer.next().transpose()? else {
                restart = None;
                break;
            };
            count += batch.num_rows();
            head.push(batch);
        }
        let (schema, notes, preview) = (answer.schema(), answer.notes(), Preview::of(&answer));
        let warnings = answer.warning().into_iter().chain(answer.missing_detail()).collect();
        let rest = restart.map(|restart| Rest::new(answer, restart));
        Ok(Self { rows: Arc::new(Rows { schema, head, rest }), preview, notes, warnings })
    }

    fn announced(self, py: Python<'_>, depth: i32) -> PyResult<Self> {
        self.notes.iter().try_for_each(|note| warn::<Note>(py, note, depth))?;
        self.warnings.iter().try_for_each(|warning| warn::<DataWarning>(py, warning, depth))?;
        Ok(self)
    }

    /// Reading the rows here, and not in another library, keeps the class of an error.
    fn in_memory(&self, py: Python<'_>) -> PyResult<Self> {
        let rows = detached(py, || self.rows.clone().collected()).map_err(raise::<QueryError>)?;
        Ok(Self { rows: Arc::new(rows), preview: self.preview, notes: Vec::new(), warnings: Vec::new() })
    }
}

#[pymethods]
impl QueryResult {
    /// The names of the columns.
    #[getter]
    fn columns(&self) -> Vec<String> {
        self.rows.schema.fields().iter().map(|field| field.name().clone()).collect()
    }

    /// Arrow's PyCapsule interface. It allows a requested schema to be ignored.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        self.rows.clone().export(py)
    }

    /// All rows as a pyarrow.Table.
    fn to_arrow<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        optional(py, "pyarrow")?.call_method1("table", (self.in_memory(py)?,))
    }

    /// All rows as a pandas.DataFrame. Integers and booleans have pandas' nullable types.
    fn to_pandas<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (pandas, pyarrow, types) = (optional(py, "pandas")?, optional(py, "pyarrow")?, PyDict::new(py));
        for (theirs, nullable) in NULLABLE_TYPES {
            types.set_item(pyarrow.call_method0(theirs)?, pandas.call_method0(nullable)?)?;
        }
        let options = [("types_mapper", types.getattr("get")?)].into_py_dict(py)?;
        self.to_arrow(py)?.call_method("to_pandas", (), Some(&options))
    }

    /// All rows as a polars.DataFrame.
    fn to_polars<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        optional(py, "polars")?.call_method1("DataFrame", (self.in_memory(py)?,))
    }

    fn __repr__(&self) -> PyResult<String> {
        let Rows { schema, head, rest } = &*self.rows;
        let (table, losses) = self.preview.table(schema, head).map_err(raise::<QueryError>)?;
        let rows = |count: usize| counted(count as i64, "row", "rows");
        let size = match (rest, self.rows.head_rows()) {
            (None, count) if count <= Preview::ROWS => rows(count),
            (None, count) => format!("the first {} of {}", Preview::ROWS, rows(count)),
            (Some(_), _) => format!("the first {} of over {}", Preview::ROWS, rows(MOST_ROWS_HELD)),
        };
        let notes = self.notes.iter().map(|note| format!("\nnote: {}", printable(note)));
        let warnings = self.warnings.iter().map(|warning| format!("\nwarning: {}", printable(warning)));
        Ok(format!("{table}({}){}", [size].into_iter().chain(losses).join("; "), notes.chain(warnings).join("")))
    }
}

fn optional<'py>(py: Python<'py>, package: &str) -> PyResult<Bound<'py, PyModule>> {
    py.import(package).map_err(|cause| {
        if !cause.is_instance_of::<PyImportError>(py) {
            return cause;
        }
        let error = PyImportError::new_err(format!("this needs {package}: pip install {package}"));
        error.set_cause(py, Some(cause));
        error
    })
}
