//! The result of a statement: its rows, and what a reader should know about them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use arrow::util::display::array_value_to_string;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use futures::StreamExt;
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::engine::Engine;
use super::limits::OutOfMemory;
use super::output::json_array;
use super::output::text::shortened;
use super::scope::Scope;
use super::{Header, Request, did_you_mean, script};
use crate::tables::Health;

/// The column in which a canned query says something about its answer. It is no part of the result.
pub(super) const NOTE_COLUMN: &str = "note";

/// How many captures or kernels a note names.
const NAMES_IN_A_NOTE: usize = 5;

/// Longer names are shortened in a note.
const NAME_WIDTH: usize = 60;

/// The batches of a result, computed as they are taken. None is empty.
pub struct Answer {
    stream: SendableRecordBatchStream,
    peeked: Option<RecordBatch>,
    has_ended: bool,
    schema: SchemaRef,
    note_column: Option<usize>,
    /// Each with the kernels that it is about.
    pub(super) notes: BTreeMap<String, BTreeSet<String>>,
    /// The header of the canned query that this answers.
    pub(super) header: Option<&'static Header>,
    /// Where the `table` format stops.
    pub(super) table_rows: Option<usize>,
    /// It keeps a temporary dataset alive.
    pub(super) scope: Arc<Scope>,
    engine: Engine,
}

impl Answer {
    pub(super) fn new(stream: SendableRecordBatchStream, engine: Engine, scope: Arc<Scope>) -> Self {
        let schema = without_views(&stream.schema());
        let (peeked, note_column, header, table_rows) = (None, None, None, None);
        Self {
            stream,
            peeked,
            has_ended: false,
            schema,
            note_column,
            notes: BTreeMap::new(),
            header,
            table_rows,
            scope,
            engine,
        }
    }

    pub(super) fn describe(&mut self, request: &Request) {
        let header = &request.query.header;
        let described = |field: &Field| match header.column(field.name()) {
            Some(column) => field.clone().with_metadata(column.metadata()),
            None => field.clone(),
        };
        self.note_column = self.schema.index_of(NOTE_COLUMN).ok();
        let fields = self.schema.fields().iter().filter(|field| field.name() != NOTE_COLUMN);
        self.schema = Arc::new(Schema::new(fields.map(|field| described(field)).collect_vec()));
        self.header = Some(header);
        self.table_rows = header.rows.filter(|_| request.limit.is_none());
    }

    /// Makes the `table` format stop after so many rows.
    pub fn with_table_rows(self, table_rows: Option<usize>) -> Self {
        Self { table_rows, ..self }
    }

    /// It has no fields for a statement without a result, such as `create view`.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// What a reader should know about the rows that were taken so far.
    pub fn notes(&self) -> Vec<String> {
        let about = |(note, kernels): (&String, &BTreeSet<String>)| match kernels.iter().cloned().collect_vec() {
            kernels if kernels.is_empty() => note.clone(),
            kernels => format!("{}: {note}", some_of(&kernels)),
        };
        let mut notes = self.notes.iter().map(about).collect_vec();
        if notes.len() > NAMES_IN_A_NOTE + 1 {
            let more = notes.drain(NAMES_IN_A_NOTE..).count();
            notes.push(format!("{more} more notes like these; --kernel narrows the answer"));
        }
        notes
    }

    /// Names the damaged captures that the answer draws on.
    pub fn warning(&self) -> Option<String> {
        let partial = self.scope.scanned_captures().filter(|capture| capture.health == Health::Partial);
        let names = partial.map(|capture| capture.name.clone()).collect_vec();
        let subject = match names.len() {
            0 => return None,
            1 => format!("capture {} is", some_of(&names)),
            _ => format!("captures {} are", some_of(&names)),
        };
        Some(format!("{subject} partial, so this answer can lack something; `select * from diagnostics` says what"))
    }

    /// Names the captures that lack a table of detail that the statement read.
    pub fn missing_detail(&self) -> Option<String> {
        let names = self.scope.captures_without_detail().map(|capture| capture.name.clone()).collect_vec();
        let advice = "`wavelake captures` says which have it, and ingesting again without --rollups-only restores it";
        (!names.is_empty())
            .then(|| format!("this answer lacks the detail of {}, which is not stored; {advice}", some_of(&names)))
    }

    /// The remaining rows, as values whose fields are named like the columns.
    pub fn records<T: DeserializeOwned>(&mut self) -> impl Iterator<Item = Result<T>> {
        self.map(|batch| Ok(serde_json::from_str::<Vec<T>>(&json_array(&batch?)?)?)).flatten_ok()
    }

    pub(super) fn is_empty(&mut self) -> Result<bool> {
        self.peeked = self.next().transpose()?;
        Ok(self.peeked.is_none())
    }

    fn take_batch(&mut self) -> Result<Option<RecordBatch>> {
        while !self.has_ended {
            self.has_ended = true;
            let Some(batch) = self.engine.wait_for(self.stream.next())? else { break };
            let mut batch = batch.map_err(|error| self.explain(error))?;
            self.has_ended = false;
            if let Some(column) = self.note_column {
                self.take_notes(&batch, column)?;
                batch.remove_column(column);
            }
            if batch.num_rows() > 0 && batch.num_columns() > 0 {
                let columns = batch.columns().iter().zip(self.schema.fields());
                let columns = columns.map(|(column, field)| cast(column, field.data_type())).try_collect()?;
                return Ok(Some(RecordBatch::try_new(self.schema(), columns)?));
            }
        }
        Ok(None)
    }

    fn explain(&self, error: DataFusionError) -> anyhow::Error {
        if self.scope.is_outdated() {
            plain(error).context("a capture was replaced or pruned after the first rows were given; ask again")
        } else {
            plain(error)
        }
    }

    fn take_notes(&mut self, batch: &RecordBatch, column: usize) -> Result<()> {
        let (notes, kernels) = (batch.column(column), batch.column_by_name("kernel"));
        for row in (0..batch.num_rows()).filter(|&row| notes.is_valid(row)) {
            let kernel = match kernels {
                Some(kernels) if kernels.is_null(row) => Some("unknown kernel".to_owned()),
                Some(kernels) => Some(array_value_to_string(kernels, row)?),
                None => None,
            };
            self.notes.entry(array_value_to_string(notes, row)?).or_default().extend(kernel);
        }
        Ok(())
    }
}

impl Iterator for Answer {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.peeked.take().map(Ok).or_else(|| self.take_batch().transpose())
    }
}

/// Not every reader knows string views.
fn without_views(schema: &Schema) -> SchemaRef {
    let plain = |field: &FieldRef| match field.data_type() {
        DataType::Utf8View => Arc::new(field.as_ref().clone().with_data_type(DataType::Utf8)),
        _ => field.clone(),
    };
    Arc::new(Schema::new(schema.fields().iter().map(plain).collect_vec()))
}

/// DataFusion's messages hold their causes already, so a chain would repeat them.
pub(super) fn plain(error: DataFusionError) -> anyhow::Error {
    match error.find_root() {
        DataFusionError::SQL(cause, _) => {
            let message = cause.to_string();
            let found = message.split_once("found: ").and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
            let others = script::keywords().filter(|_| !script::keywords().any(|it| it.eq_ignore_ascii_case(found)));
            anyhow::anyhow!("{message}{}", did_you_mean(found, others.filter(|_| found.len() > 2)))
        }
        DataFusionError::SchemaError(cause, _) => {
            // After a suggestion, a list of all columns only hides it.
            let message = cause.to_string();
            anyhow::anyhow!("{}", message.split_inclusive("'?").next().unwrap_or_default())
        }
        DataFusionError::ResourcesExhausted(message) => OutOfMemory(message.clone()).into(),
        DataFusionError::Plan(message) => anyhow::anyhow!("{}", message.replace("'datafusion.public.", "'")),
        _ => anyhow::anyhow!("{}", error.strip_backtrace()),
    }
}

/// The values of a column that are not null.
pub(super) fn texts(batch: &RecordBatch, column: usize) -> Result<Vec<String>> {
    let texts = cast(batch.column(column), &DataType::Utf8)?;
    Ok(texts.as_string::<i32>().iter().flatten().map(str::to_owned).collect())
}

pub(super) fn some_of(names: &[String]) -> String {
    let shown = names.iter().take(NAMES_IN_A_NOTE).map(|name| shortened(name, NAME_WIDTH)).join(", ");
    match names.len().saturating_sub(NAMES_IN_A_NOTE) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
