//! A dataset in an S3 bucket. Files are written locally and uploaded to their final names, and [`log`] orders commits.

mod client;
mod log;
mod orphans;
mod settings;
mod transport;

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, fmt};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::prefix::PrefixStore;
use object_store::{GetRange, ObjectStore};
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::FooterTail;

use client::{Client, PART_BYTES};
use log::{Log, Position};
pub use orphans::Orphans;
pub use settings::Access;
use settings::is_plain_name;
use transport::Network;
pub use transport::explain;

use super::manifest::{TableFile, objects};
use super::stage::Stage;
use super::store::{self, Cannot, EMPTY_FILE, LOCK_FILE, Lock, Store, VERSION_FILE, concurrently};
use super::{Dataset, Depth, encode, locked};
use crate::tables;

/// Most objects are small, so their requests are nearly all waiting.
pub const REQUESTS_AT_ONCE: usize = 32;

/// The end of a file that is read in the hope that it holds the whole footer.
pub const FOOTER_GUESS: u64 = 64 << 10;

pub struct Bucket {
    client: Client,
    name: String,
    access: Access,
    honours_conditions: AtomicBool,
    position: Mutex<Position>,
}

impl Dataset {
    /// There is none for a local folder.
    pub fn bucket(&self) -> Option<&Bucket> {
        self.store.bucket()
    }

    /// A store whose root is the dataset.
    pub fn object_store(&self) -> Result<Arc<dyn ObjectStore>> {
        Ok(match self.bucket() {
            Some(Bucket { client, .. }) => Arc::new(PrefixStore::new(client.s3.clone(), client.prefix.clone())),
            None => Arc::new(LocalFileSystem::new_with_prefix(self.path())?),
        })
    }
}

impl Bucket {
    /// `location` is what follows `s3://`. As in Amazon's tools, the prefix is taken as it stands, with no escapes.
    pub(super) fn open(location: &str, may_create: bool) -> Result<Self> {
        let (name, prefix) = location.split_once('/').unwrap_or((location, ""));
        // It is not quoted, since it can be a key and its secret.
        ensure!(is_plain_name(name), "expected s3://BUCKET/PREFIX, with only letters, digits, . - and _ in BUCKET");
        let url = format!("s3://{name}/{prefix}").trim_end_matches('/').to_owned();
        let connected = Key::parse(prefix.trim_end_matches('/'))
            .context("the prefix is not valid")
            .and_then(|prefix| Self::connect(name, prefix, &url));
        let bucket = connected.cannot("open", url.as_ref())?;

        let mut version = bucket.client.get(VERSION_FILE)?;
        if version.is_none() && may_create {
            bucket.refuse_table_prefix()?;
            bucket.lay_out()?;
            version = bucket.client.get(VERSION_FILE)?;
        }
        store::check_version(bucket.root(), version)?;
        if may_create {
            bucket.check_conditional_writes()?;
        }
        Ok(bucket)
    }

    fn connect(name: &str, prefix: Key, url: &str) -> Result<Self> {
        let (builder, access) = settings::from_environment()?;
        let network = Network::new()?;
        let s3 = builder.with_bucket_name(name).with_http_connector(network.clone()).build();
        Ok(Self {
            client: Client::new(s3.map_err(|error| explain(&error))?, prefix, url.into(), network),
            name: name.to_owned(),
            access,
            honours_conditions: AtomicBool::new(false),
            position: Mutex::default(),
        })
    }

    /// Other readers would take the new dataset's files for rows of that table.
    fn refuse_table_prefix(&self) -> Result<()> {
        let parts: Vec<_> = self.prefix().split('/').collect();
        for depth in (0..parts.len()).filter(|&depth| tables::named(parts[depth]).is_some()) {
            let above = parts[..depth].join("/");
            let url = format!("s3://{}/{above}", self.name);
            let outer = Self::connect(&self.name, Key::parse(&above)?, &url)?;
            // Keys that are confined to this prefix cannot tell.
            let is_dataset = outer.exists(VERSION_FILE).unwrap_or(false);
            ensure!(
                !is_dataset,
                "{} is inside a table of the dataset {url}; name a prefix outside it",
                self.root().display()
            );
        }
        Ok(())
    }

    /// Any number of writers can do this at once. The version file comes last, so that nobody opens half a dataset.
    fn lay_out(&self) -> Result<()> {
        ensure!(
            self.client.first_names("")?.is_empty() || self.exists(LOCK_FILE)?,
            "{} is not a dataset and is not empty; name a new or empty prefix",
            self.root().display()
        );
        self.check_conditional_writes()?;
        concurrently(REQUESTS_AT_ONCE, tables::ALL, |table| {
            self.write(&format!("{}/{EMPTY_FILE}", table.name), encode::empty_file(table)?.into())
        })?;
        self.client.create(VERSION_FILE, &store::version_file()?.into()).map(drop)
    }

    /// Some stores and proxies accept `If-None-Match` and ignore it. Such a one creates an object twice.
    fn check_conditional_writes(&self) -> Result<()> {
        if !self.honours_conditions.load(Ordering::Relaxed) {
            let create = || self.client.try_create(LOCK_FILE, Bytes::new());
            ensure!(
                !(create()? && create()?),
                "cannot write to {}: its store ignores conditional writes (If-None-Match), without which two writers \
                 could lose or double data",
                self.root().display()
            );
            self.honours_conditions.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Without a slash at either end. It can be empty.
    pub fn prefix(&self) -> &str {
        self.client.prefix.as_ref()
    }

    /// Where the store is, and how it is asked.
    pub fn access(&self) -> &Access {
        &self.access
    }
}

impl Store for Bucket {
    fn root(&self) -> &Path {
        &self.client.url
    }

    fn concurrency(&self) -> usize {
        REQUESTS_AT_ONCE
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self.client.list(folder)?.iter().filter_map(|it| it.location.filename().map(str::to_owned)).collect())
    }

    fn exists(&self, object: &str) -> Result<bool> {
        Ok(self.client.size(object)?.is_some())
    }

    fn read(&self, object: &str) -> Result<Bytes> {
        self.client.get(object)?.context("there is no such object").cannot("read", &self.root().join(object))
    }

    /// A temporary copy, with a hole in place of what is not needed.
    fn open(&self, object: &str, depth: Depth) -> Result<File> {
        let mut copy = tempfile::tempfile().cannot("write in", &env::temp_dir())?;
        let mut fetch = |range| {
            let (bytes, range, size) = self.client.get_range(object, range)?;
            let written = copy.seek(SeekFrom::Start(range.start)).and_then(|_| copy.write_all(&bytes));
            written.cannot("write in", &env::temp_dir()).map(|()| (bytes, range.start, size))
        };
        let (tail, tail_start, size) = fetch(GetRange::Suffix(FOOTER_GUESS))?;
        let start = match (depth, tail.last_chunk().map(FooterTail::try_new)) {
            (Depth::Rows, _) => 0,
            (Depth::Footers, Some(Ok(footer))) => size.saturating_sub((footer.metadata_length() + FOOTER_SIZE) as u64),
            (Depth::Footers, _) => size,
        };
        for start in (start..tail_start).step_by(PART_BYTES as usize) {
            fetch((start..tail_start.min(start + PART_BYTES)).into())?;
        }
        Ok(copy)
    }

    fn write(&self, object: &str, bytes: Bytes) -> Result<()> {
        self.client.put(object, bytes)
    }

    fn remove(&self, objects: &[String]) -> Result<()> {
        self.client.remove(objects)
    }

    fn save(&self, stage: &Stage, files: &[TableFile]) -> Result<()> {
        locked(&stage.uncommitted).extend(objects(files));
        let upload =
            |file: &TableFile| self.client.upload(&file.object(), &stage.file_path(&file.table, &file.name), file.size);
        concurrently(REQUESTS_AT_ONCE, files, upload).map(drop)
    }

    fn lock(&self) -> Result<Box<dyn Lock + '_>> {
        Ok(Box::new(Log::of(self)?))
    }

    fn attempts(&self) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn bucket(&self) -> Option<&Bucket> {
        Some(self)
    }
}

/// The client's own would show the keys.
impl fmt::Debug for Bucket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(formatter)
    }
}
