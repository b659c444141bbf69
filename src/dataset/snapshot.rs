//! The captures that were committed at one moment, and the way to their rows.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Int64Type, Schema, SchemaRef};
use foldhash::HashSet;
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;

use super::folder::Folder;
use super::index::Index;
use super::manifest::{Capture, TableFile};
use crate::tables::Table;

/// Opening one capture's file costs about as much as reading this many captures in the merged copy.
const MERGED_PER_FILE: usize = 64;

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) folder: Arc<Folder>,
    pub(super) captures: Vec<Arc<Capture>>,
    pub(super) index: Option<Arc<Index>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataFile {
    pub capture_id: i64,
    /// Absolute.
    pub path: PathBuf,
    pub size: u64,
}

impl Snapshot {
    /// In the order of their ids.
    pub fn captures(&self) -> impl ExactSizeIterator<Item = &Capture> {
        self.captures.iter().map(Arc::as_ref)
    }

    pub fn capture(&self, id: i64) -> Option<&Capture> {
        let position = self.captures.binary_search_by_key(&id, |capture| capture.id).ok()?;
        Some(&self.captures[position])
    }

    /// The same moment, with fewer captures.
    pub fn only(&self, mut admits: impl FnMut(&Capture) -> bool) -> Self {
        let captures = self.captures.iter().filter(|capture| admits(capture)).cloned().collect();
        Self { folder: self.folder.clone(), captures, index: self.index.clone() }
    }

    /// The files that hold the table's rows. There are none if it is empty. This reads each capture's manifest.
    pub fn files(&self, table: &Table) -> Result<Vec<DataFile>> {
        let mut files = Vec::new();
        for capture in self.captures() {
            files.extend(self.files_of(capture, table)?.map(|file| DataFile {
                capture_id: capture.id,
                path: self.folder.table_path(&file.table, &file.name),
                size: file.size,
            }));
        }
        Ok(files)
    }

    fn files_of<'a>(&self, capture: &'a Capture, table: &'a Table) -> Result<impl Iterator<Item = &'a TableFile>> {
        Ok(capture.manifest(&self.folder)?.files.iter().filter(|file| file.table == table.name))
    }

    /// Gives the rows of a small table to `take`, from the index where it has them. `columns` rise from 0.
    pub fn read(
        &self,
        table: &Table,
        columns: &[usize],
        mut take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let reader = TableReader::new(table, columns)?;
        let mut merged_ids = HashSet::default();
        if let Some(index) = &self.index {
            let ids =
                self.captures().filter(|capture| index.has(capture.key())).map(|capture| capture.id).collect_vec();
            if ids.len() * MERGED_PER_FILE > index.commits()
                && let Ok(merged) = index.merged(&self.folder, table)
            {
                merged_ids.extend(ids);
                reader.read(merged, |batch| {
                    let ids = batch.column(0).as_primitive::<Int64Type>();
                    take(filter_record_batch(&batch, &BooleanArray::from_unary(ids, |id| merged_ids.contains(&id)))?)
                })?;
            }
        }
        for capture in self.captures().filter(|capture| !merged_ids.contains(&capture.id)) {
            for file in self.files_of(capture, table)? {
                let blame = || format!("cannot read {}", self.folder.table_path(&file.table, &file.name).display());
                reader.read(self.folder.read_table_file(file)?, &mut take).with_context(blame)?;
            }
        }
        Ok(())
    }
}

/// Reads some columns of a table's Parquet files.
pub(super) struct TableReader<'a> {
    whole: SchemaRef,
    wanted: SchemaRef,
    columns: &'a [usize],
}

impl<'a> TableReader<'a> {
    pub fn new(table: &Table, columns: &'a [usize]) -> Result<Self> {
        let whole = table.schema();
        Ok(Self { wanted: Arc::new(whole.project(columns)?), whole, columns })
    }

    /// Reads the footer.
    pub fn open<R: ChunkReader + 'static>(&self, file: R) -> Result<ParquetRecordBatchReaderBuilder<R>> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        ensure!(same_columns(builder.schema(), &self.whole), "it has other columns than its table");
        Ok(builder)
    }

    pub fn read(
        &self,
        file: impl ChunkReader + 'static,
        mut take: impl FnMut(RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let builder = self.open(file)?;
        let mask = ProjectionMask::roots(builder.parquet_schema(), self.columns.iter().copied());
        for batch in builder.with_projection(mask).build()? {
            take(RecordBatch::try_new(self.wanted.clone(), batch?.columns().to_vec())?)?;
        }
        Ok(())
    }
}

/// Descriptions can change within a format version.
fn same_columns(a: &Schema, b: &Schema) -> bool {
    a.fields().len() == b.fields().len()
        && a.fields().iter().zip(b.fields()).all(|(a, b)| a.name() == b.name() && a.data_type() == b.data_type())
}

pub(super) fn all_columns(table: &Table) -> Vec<usize> {
    (0..table.columns.len()).collect()
}
