//! The rows of a result, which can be read any number of times, and their export through Arrow's C stream interface.

use std::iter;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use arrow::array::{RecordBatch, RecordBatchIterator};
use arrow::datatypes::SchemaRef;
use arrow::error::ArrowError;
use arrow::ffi_stream::FFI_ArrowArrayStream;
use itertools::Itertools;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::errors::message;
use super::signals;
use crate::query::Answer;

type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;
pub type Restart = Box<dyn Fn() -> Result<Answer> + Send + Sync>;

pub struct Rows {
    pub schema: SchemaRef,
    /// The first batches.
    pub head: Vec<RecordBatch>,
    /// `None` if those are all.
    pub rest: Option<Rest>,
}

pub struct Rest {
    /// What follows the head. The first reader takes it, and later ones run the statement again.
    unread: Mutex<Option<Answer>>,
    restart: Restart,
}

impl Rest {
    pub fn new(unread: Answer, restart: Restart) -> Self {
        Self { unread: Mutex::new(Some(unread)), restart }
    }
}

impl Rows {
    pub fn head_rows(&self) -> usize {
        self.head.iter().map(RecordBatch::num_rows).sum()
    }

    /// Nothing runs before the first batch is asked for, since DuckDB also opens a stream just to see its schema.
    pub fn batches(self: Arc<Self>) -> Batches {
        Box::new(iter::once_with(move || self.start()).flatten_ok().map(Result::flatten))
    }

    fn start(&self) -> Result<Batches> {
        let head = self.head.clone().into_iter().map(Ok);
        let Some(Rest { unread, restart }) = &self.rest else { return Ok(Box::new(head)) };
        if let Some(unread) = unread.lock().unwrap_or_else(PoisonError::into_inner).take() {
            return Ok(Box::new(head.chain(unread)));
        }
        let answer = restart()?;
        ensure!(answer.schema() == self.schema, "a view that this result reads has other columns now; ask again");
        Ok(Box::new(answer))
    }

    /// The same rows, all in memory.
    pub fn collected(self: Arc<Self>) -> Result<Self> {
        Ok(Self { schema: self.schema.clone(), head: self.batches().try_collect()?, rest: None })
    }

    pub fn export(self: Arc<Self>, py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
        let (schema, must_wait) = (self.schema.clone(), self.rest.is_some());
        let mut batches = self.batches();
        let next = move || if must_wait { signals::detached_anywhere(|| batches.next()) } else { batches.next() };
        let reader = RecordBatchIterator::new(iter::from_fn(next).map(|batch| batch.map_err(for_reader)), schema);
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), c"arrow_array_stream")
    }
}

/// The interface carries only text, so Ctrl-C is made pending again for when the reader has returned.
fn for_reader(error: anyhow::Error) -> ArrowError {
    // This comes first, since putting a Python exception into words would use up the pending signal.
    let text = message(&error);
    if let Some(raised) = error.downcast_ref::<PyErr>() {
        Python::attach(|py| {
            if raised.is_instance_of::<PyKeyboardInterrupt>(py) {
                let _ = py.import("_thread").and_then(|threads| threads.call_method0("interrupt_main"));
            }
        });
    }
    ArrowError::ExternalError(text.into())
}
