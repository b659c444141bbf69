//! The captures that were committed at one moment, and the way to their rows.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use arrow::array::{AsArray, BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use arrow::datatypes::{Int64Type, Schema, SchemaRef};
use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::file::reader::ChunkReader;

use super::index::Index;
use super::locked;
use super::manifest::{Capture, TableFile};
use super::store::{Cannot, Store, concurrently};
use crate::tables::Table;

/// Opening one capture's file costs about as much as reading this many captures in the merged copy.
const MERGED_PER_FILE: usize = 64;

/// So many small files are held in memory at once.
const FILES_PER_THREAD: usize = 8;
/// Of each table. An index that is in use lacks far fewer.
const MOST_KEPT_FILES: usize = 1000;

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub(super) store: Arc<dyn Store>,
    pub(super) captures: Vec<Arc<Capture>>,
    pub(super) index: Option<Arc<Index>>,
    /// Small files that were costly to get. A statement often reads a table several times.
    pub(super) fetched: Arc<Mutex<HashMap<String, Fetch>>>,
}

/// It is locked while the file is on its way.
type Fetch = Arc<Mutex<Option<Bytes>>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataFile {
    pub capture_id: i64,
    /// Absolute, or a URL.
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
        Self { store: self.store.clone(), captures, index: self.index.clone(), fetched: self.fetched.clone() }
    }

    /// The files that hold the table's rows. There are none if it is empty. This reads each capture's manifest.
    pub fn files(&self, table: &Table) -> Result<Vec<DataFile>> {
        let locate = |(capture_id, file): (i64, &TableFile)| DataFile {
            capture_id,
            path: self.store.path(&file.object()),
            size: file.size,
        };
        Ok(self.files_of(self.captures().collect(), table)?.into_iter().map(locate).collect())
    }

    /// Each with the id of its capture.
    fn files_of<'a>(&self, captures: Vec<&'a Capture>, table: &Table) -> Result<Vec<(i64, &'a TableFile)>> {
        let store = &*self.store;
        let unread = captures.iter().filter(|capture| !capture.has_manifest()).collect_vec();
        concurrently(store.concurrency(), &unread, |capture| capture.manifest(store).map(drop))?;
        let mut files = Vec::new();
        for capture in captures {
            let own = capture.manifest(store)?.files.iter().filter(|file| file.table == table.name);
            files.extend(own.map(|file| (capture.id, file)));
        }
        Ok(files)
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
                && let Ok(merged) = index.merged(&*self.store, table)
            {
                merged_ids.extend(ids);
                reader.read(merged, |batch| {
                    let ids = batch.column(0).as_primitive::<Int64Type>();
                    take(filter_record_batch(&batch, &BooleanArray::from_unary(ids, |id| merged_ids.contains(&id)))?)
                })?;
            }
        }
        let files = self.files_of(self.captures().filter(|it| !merged_ids.contains(&it.id)).collect(), table)?;
        let threads = self.store.concurrency();
        let is_kept = threads > 1 && files.len() <= MOST_KEPT_FILES;
        let read = |object| if is_kept { self.fetch(object) } else { self.store.read(&object) };
        for files in files.chunks(threads * FILES_PER_THREAD) {
            let contents = concurrently(threads, files, |(_, file)| read(file.object()))?;
            for ((_, file), parquet) in files.iter().zip(contents) {
                reader.read(parquet, &mut take).cannot("read", &self.store.path(&file.object()))?;
            }
        }
        Ok(())
    }

    fn fetch(&self, object: String) -> Result<Bytes> {
        let fetch = locked(&self.fetched).entry(object.clone()).or_default().clone();
        let mut kept = locked(&fetch);
        let bytes = kept.take().map_or_else(|| self.store.read(&object), Ok)?;
        Ok(kept.insert(bytes).clone())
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
