//! Blocking requests for the objects of one dataset. They heed Ctrl-C, and any thread can make them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::multipart::MultipartStore;
use object_store::path::Path as Key;
use object_store::{Error, GetOptions, GetRange, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};
use tokio::sync::Semaphore;

use super::transport::{Network, explain, is_missing, is_unanswered};
use crate::dataset::locked;
use crate::dataset::store::{Cannot, concurrently};
use crate::interrupt::{self, POLL_PERIOD};

/// A larger file moves in parts of this size.
pub(super) const PART_BYTES: u64 = 8 << 20;
/// S3's limit.
const MOST_PARTS: u64 = 10_000;
/// All uploads together hold no more than this many parts' worth in memory.
const PARTS_AT_ONCE: usize = 4;
const BYTES_AT_ONCE: u64 = PART_BYTES * PARTS_AT_ONCE as u64;

/// After a request has had no reply, others fail at once for this long. Else each capture of many would wait anew.
const OUTAGE: Duration = Duration::from_secs(3);

const MOST_CONFLICTS: u32 = 10;

/// How long a request goes on after Ctrl-C.
#[derive(Clone, Copy)]
struct Grace(Duration);
const ABANDON: Grace = Grace(Duration::ZERO);
/// For what completes a commit or clears up.
const FINISH: Grace = Grace(Duration::from_secs(2));

pub(super) struct Client {
    pub s3: AmazonS3,
    pub prefix: Key,
    pub url: PathBuf,
    network: Network,
    upload_budget: Arc<Semaphore>,
    outage: Mutex<Option<(Instant, String)>>,
}

impl Client {
    pub fn new(s3: AmazonS3, prefix: Key, url: PathBuf, network: Network) -> Self {
        let upload_budget = Arc::new(Semaphore::new(BYTES_AT_ONCE as usize));
        Self { s3, prefix, url, network, upload_budget, outage: Mutex::default() }
    }

    fn key(&self, object: &str) -> Result<Key> {
        Ok(self.prefix.parts().chain(Key::parse(object)?.parts()).collect())
    }

    fn wait<T: Send + 'static>(
        &self,
        Grace(mut grace): Grace,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T> {
        if let Some((_, cause)) = locked(&self.outage).as_ref().filter(|(since, _)| since.elapsed() < OUTAGE) {
            bail!("{cause}");
        }
        if grace.is_zero() {
            interrupt::check()?;
        }
        let (sender, outcome) = mpsc::channel();
        let task = self.network.threads.spawn(async move { sender.send(work.await).is_ok() });
        let error = loop {
            match outcome.recv_timeout(POLL_PERIOD) {
                Ok(Ok(done)) => return Ok(done),
                Ok(Err(error)) => break error,
                Err(RecvTimeoutError::Disconnected) => bail!("the request could not be made"),
                Err(RecvTimeoutError::Timeout) if interrupt::check().is_ok() => {}
                Err(RecvTimeoutError::Timeout) if grace.is_zero() => {
                    task.abort();
                    bail!("interrupted");
                }
                Err(RecvTimeoutError::Timeout) => grace = grace.saturating_sub(POLL_PERIOD),
            }
        };
        if is_unanswered(&error) {
            *locked(&self.outage) = Some((Instant::now(), explain(&error).to_string()));
        }
        Err(explain(&error))
    }

    /// Runs a request about one object, and names that in an error.
    fn ask<T: Send + 'static, F: Future<Output = Result<T, Error>> + Send + 'static>(
        &self,
        (action, grace): (&str, Grace),
        object: &str,
        request: impl FnOnce(AmazonS3, Key) -> F,
    ) -> Result<T> {
        let outcome = self.key(object).and_then(|key| self.wait(grace, request(self.s3.clone(), key)));
        outcome.cannot(action, &self.url.join(object))
    }

    /// The objects that are directly in the folder, from all pages.
    pub fn list(&self, folder: &str) -> Result<Vec<ObjectMeta>> {
        self.ask(("list", ABANDON), folder, |s3, key| async move {
            let mut objects = s3.list_with_delimiter(Some(&key)).await?.objects;
            // Consoles show an empty folder by an object of its name.
            objects.retain(|object| object.location != key);
            Ok(objects)
        })
    }

    /// The names of the first few objects under a folder, at any depth.
    pub fn first_names(&self, folder: &str) -> Result<Vec<String>> {
        self.ask(("list", ABANDON), folder, |s3, key| async move {
            let prefix = (!key.as_ref().is_empty()).then(|| format!("{key}/"));
            let options = PaginatedListOptions { max_keys: Some(4), ..PaginatedListOptions::default() };
            let objects = s3.list_paginated(prefix.as_deref(), options).await?.result.objects;
            let inside = objects.iter().filter(|object| object.location != key);
            Ok(inside.filter_map(|object| object.location.filename().map(str::to_owned)).collect())
        })
    }

    pub fn size(&self, object: &str) -> Result<Option<u64>> {
        self.ask(("read", ABANDON), object, |s3, key| async move { if_there(s3.head(&key).await.map(|it| it.size)) })
    }

    pub fn get(&self, object: &str) -> Result<Option<Bytes>> {
        self.ask(("read", ABANDON), object, |s3, key| async move { if_there(get(&s3, &key).await) })
    }

    /// Also gives the range that was read, and the size of the object.
    pub fn get_range(&self, object: &str, range: GetRange) -> Result<(Bytes, Range<u64>, u64)> {
        self.ask(("read", ABANDON), object, |s3, key| async move {
            let reply = s3.get_opts(&key, GetOptions { range: Some(range), ..GetOptions::default() }).await?;
            let (range, size) = (reply.range.clone(), reply.meta.size);
            Ok((reply.bytes().await?, range, size))
        })
    }

    pub fn put(&self, object: &str, bytes: Bytes) -> Result<()> {
        self.ask(("write", ABANDON), object, |s3, key| async move { s3.put(&key, bytes.into()).await.map(drop) })
    }

    /// Returns false if the store refused because the object exists.
    pub fn try_create(&self, object: &str, bytes: Bytes) -> Result<bool> {
        self.ask(("create", FINISH), object, |s3, key| async move {
            match s3.put_opts(&key, bytes.into(), PutMode::Create.into()).await {
                Err(Error::AlreadyExists { .. }) => Ok(false),
                created => created.map(|_| true),
            }
        })
    }

    /// Creates the object unless it exists, and says whether it now holds these bytes.
    ///
    /// A refusal does not mean that another writer won: it also answers the repetition of a request whose reply was
    /// lost, and S3 refuses a request that meets another in flight, though that one may yet fail.
    pub fn create(&self, object: &str, bytes: &Bytes) -> Result<bool> {
        for attempt in 0..MOST_CONFLICTS {
            if self.try_create(object, bytes.clone())? {
                return Ok(true);
            }
            let stored = self.ask(("read", FINISH), object, |s3, key| async move {
                tokio::time::sleep(Duration::from_millis(100) * attempt).await;
                if_there(get(&s3, &key).await)
            })?;
            if let Some(stored) = stored {
                return Ok(stored == bytes);
            }
        }
        bail!("the store refuses to create {}, though it does not exist", self.url.join(object).display())
    }

    pub fn remove(&self, objects: &[String]) -> Result<()> {
        let Some(first) = objects.first() else { return Ok(()) };
        let keys: Vec<_> = objects.iter().map(|object| self.key(object)).try_collect()?;
        self.ask(("remove", FINISH), first, |s3, _| {
            let removals = s3.delete_stream(stream::iter(keys).map(Ok).boxed());
            removals.map(if_there).try_for_each(|_| future::ok(()))
        })
    }

    pub fn upload(&self, object: &str, file: &Path, size: u64) -> Result<()> {
        if size <= PART_BYTES {
            let load = self.load(file, 0..size);
            return self.ask(("write", ABANDON), object, |s3, key| async move {
                let (bytes, _room) = load.await?;
                s3.put(&key, bytes.into()).await.map(drop)
            });
        }
        let id = self.ask(("write", FINISH), object, |s3, key| async move { s3.create_multipart(&key).await })?;
        let uploaded = self.upload_parts(object, &id, file, size);
        if uploaded.is_err() {
            let _ = self.ask(("remove", FINISH), object, |s3, key| async move { s3.abort_multipart(&key, &id).await });
        }
        uploaded
    }

    fn upload_parts(&self, object: &str, id: &str, file: &Path, size: u64) -> Result<()> {
        let part_bytes = PART_BYTES.max(size.div_ceil(MOST_PARTS));
        let parts = concurrently(PARTS_AT_ONCE, &(0..size.div_ceil(part_bytes)).collect_vec(), |&part| {
            let (id, load) = (id.to_owned(), self.load(file, part * part_bytes..size.min((part + 1) * part_bytes)));
            self.ask(("write", ABANDON), object, |s3, key| async move {
                let (bytes, _room) = load.await?;
                s3.put_part(&key, &id, part as usize, bytes.into()).await
            })
        })?;
        let id = id.to_owned();
        self.ask(("write", ABANDON), object, |s3, key| async move {
            match s3.complete_multipart(&key, &id, parts).await {
                // A request that is repeated after its reply was lost finds no upload left to complete.
                Err(error) if !is_unanswered(&error) && s3.head(&key).await.is_ok_and(|it| it.size == size) => Ok(()),
                completed => completed.map(drop),
            }
        })
    }

    /// Reads a part of a file once there is room for it, which lasts as long as the second value.
    fn load(
        &self,
        file: &Path,
        range: Range<u64>,
    ) -> impl Future<Output = Result<(Vec<u8>, impl Send + use<>), Error>> + use<> {
        let (budget, file, length) = (self.upload_budget.clone(), file.to_owned(), range.end - range.start);
        async move {
            let room = budget.acquire_many_owned(length.min(BYTES_AT_ONCE) as u32).await;
            let read = || {
                let (mut opened, mut bytes) = (File::open(&file)?, vec![0; length as usize]);
                opened.seek(SeekFrom::Start(range.start))?;
                opened.read_exact(&mut bytes).map(|()| bytes)
            };
            let failure =
                |error| Error::Generic { store: "local", source: format!("{}: {error}", file.display()).into() };
            Ok((read().map_err(failure)?, room))
        }
    }
}

async fn get(s3: &AmazonS3, key: &Key) -> Result<Bytes, Error> {
    s3.get(key).await?.bytes().await
}

fn if_there<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    outcome.map(Some).or_else(|error| if is_missing(&error) { Ok(None) } else { Err(error) })
}
