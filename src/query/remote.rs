//! Reads the files of a bucket, where waiting for a reply takes far longer than reading a small file.
//!
//! A scan opens one file after another, and asks for the footer and then the columns. So small files are fetched whole,
//! ahead of the scan, and are kept for the statement's other scans.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, thread};

use bytes::Bytes;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::ParquetFileReaderFactory;
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt};
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStore, ObjectStoreExt};
use parquet::arrow::arrow_reader::ArrowReaderOptions;
use parquet::arrow::async_reader::AsyncFileReader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};

use crate::dataset::{Dataset, FOOTER_GUESS, REQUESTS_AT_ONCE, explain};

const SMALL_FILE: u64 = 512 << 10;
const KEPT_BYTES: u64 = 128 << 20;

/// Runs requests that block on a thread that a cancelled statement abandons.
pub(super) async fn aside<T: Send + 'static>(
    dataset: &Dataset,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    if dataset.bucket().is_none() {
        return work();
    }
    let (sender, outcome) = tokio::sync::oneshot::channel();
    thread::Builder::new().spawn(move || sender.send(work()).is_ok())?;
    outcome.await?
}

type Fetch = Shared<BoxFuture<'static, Result<Bytes, String>>>;

/// The files of one statement.
pub(super) struct RemoteFiles {
    store: Arc<dyn ObjectStore>,
    url: String,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    fetches: HashMap<Key, Fetch>,
    oldest_first: VecDeque<(Key, u64)>,
    bytes: u64,
}

impl RemoteFiles {
    pub fn of(dataset: &Dataset) -> anyhow::Result<Option<Arc<Self>>> {
        let Some(_) = dataset.bucket() else { return Ok(None) };
        let (store, url) = (dataset.object_store()?, dataset.path().display().to_string());
        Ok(Some(Arc::new(Self { store, url, kept: Mutex::default() })))
    }

    /// For a scan that reads these files in about this order.
    pub fn readers(self: Arc<Self>, files: &[PartitionedFile], partitions: usize) -> Arc<dyn ParquetFileReaderFactory> {
        let small: Vec<_> = files.iter().map(|file| &file.object_meta).filter(|file| is_small(file)).cloned().collect();
        let positions = small.iter().enumerate().map(|(position, file)| (file.location.clone(), position)).collect();
        let ahead = (2 * REQUESTS_AT_ONCE / partitions.max(1)).clamp(4, REQUESTS_AT_ONCE);
        Arc::new(Readers(Arc::new(Scan { files: self, small, positions, ahead })))
    }

    /// Starts on it, unless that was done.
    fn fetch(&self, file: &ObjectMeta) -> Fetch {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fetch) = kept.fetches.get(&file.location) {
            return fetch.clone();
        }
        let (store, key) = (self.store.clone(), file.location.clone());
        let request = async move { store.get(&key).await?.bytes().await };
        let task = tokio::spawn(request.map_err(|error| explain(&error).to_string()));
        let fetch = task.unwrap_or_else(|error| Err(error.to_string())).boxed().shared();
        kept.fetches.insert(file.location.clone(), fetch.clone());
        kept.oldest_first.push_back((file.location.clone(), file.size));
        kept.bytes += file.size;
        while kept.bytes > KEPT_BYTES
            && let Some((key, size)) = kept.oldest_first.pop_front()
        {
            kept.fetches.remove(&key);
            kept.bytes -= size;
        }
        fetch
    }
}

impl fmt::Debug for RemoteFiles {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.url)
    }
}

fn is_small(file: &ObjectMeta) -> bool {
    file.size <= SMALL_FILE
}

#[derive(Debug)]
struct Scan {
    files: Arc<RemoteFiles>,
    small: Vec<ObjectMeta>,
    positions: HashMap<Key, usize>,
    ahead: usize,
}

impl Scan {
    async fn read(&self, key: &Key, ranges: &[Range<u64>]) -> Result<Vec<Bytes>, String> {
        let Some(&position) = self.positions.get(key) else {
            return self.files.store.get_ranges(key, ranges).await.map_err(|error| explain(&error).to_string());
        };
        let whole = self.files.fetch(&self.small[position]);
        self.small.iter().skip(position + 1).take(self.ahead).for_each(|file| drop(self.files.fetch(file)));
        let whole = whole.await?;
        let part = |range: &Range<u64>| whole.get(range.start as usize..range.end as usize);
        let parts = ranges.iter().map(|range| part(range).map(|part| whole.slice_ref(part)));
        parts.collect::<Option<_>>().ok_or_else(|| "it is cut short or damaged".to_owned())
    }
}

#[derive(Debug)]
struct Readers(Arc<Scan>);

impl ParquetFileReaderFactory for Readers {
    fn create_reader(
        &self,
        _partition: usize,
        file: PartitionedFile,
        _footer_guess: Option<usize>,
        _metrics: &ExecutionPlanMetricsSet,
    ) -> datafusion::common::Result<Box<dyn AsyncFileReader + Send>> {
        Ok(Box::new(Reader { scan: self.0.clone(), file: file.object_meta }))
    }
}

struct Reader {
    scan: Arc<Scan>,
    file: ObjectMeta,
}

impl AsyncFileReader for Reader {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, Result<Bytes>> {
        self.get_byte_ranges(vec![range]).map_ok(|mut parts| parts.pop().unwrap_or_default()).boxed()
    }

    fn get_byte_ranges(&mut self, ranges: Vec<Range<u64>>) -> BoxFuture<'_, Result<Vec<Bytes>>> {
        let (scan, key) = (&self.scan, &self.file.location);
        let failure = move |cause| ParquetError::General(format!("cannot read {}/{key}: {cause}", scan.files.url));
        async move { scan.read(key, &ranges).await.map_err(failure) }.boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, Result<Arc<ParquetMetaData>>> {
        let (footer, size) = (ParquetMetaDataReader::new(), self.file.size);
        footer.with_prefetch_hint(Some(FOOTER_GUESS as usize)).load_and_finish(self, size).map_ok(Arc::new).boxed()
    }
}
