//! The layout of a dataset, and what a folder and a bucket each provide to hold one.
//!
//! An object is named by its path from the dataset's root, with `/` between the parts.

use std::fmt::Debug;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::manifest::{Manifest, Revision, TableFile};
use super::stage::Stage;
use super::verify::Depth;

/// Rises whenever the layout or a column changes.
pub const FORMAT_VERSION: u64 = 1;

pub(super) const VERSION_FILE: &str = "wavelake.json";
/// It is made first, so it also marks a creation that is under way or was cut short.
pub(super) const LOCK_FILE: &str = "_wavelake.lock";
pub(super) const COMMITS: &str = "_commits";
pub(super) const INDEX: &str = "_index";
/// Only writers to a bucket keep it.
pub(super) const LOG: &str = "_log";
/// Gives other readers the schema of a table that has no rows. No capture has the id 0.
pub(super) const EMPTY_FILE: &str = "0-empty-0.parquet";

pub(super) trait Store: Debug + Send + Sync {
    /// An absolute path, or a URL.
    fn root(&self) -> &Path;

    /// How many objects are worth reading at once.
    fn concurrency(&self) -> usize;

    /// The names in a folder. A missing one is empty, since archives and buckets do not keep empty folders.
    fn list(&self, folder: &str) -> Result<Vec<String>>;

    fn exists(&self, object: &str) -> Result<bool>;

    fn read(&self, object: &str) -> Result<Bytes>;

    /// A Parquet file, of which as much can be read as the depth says.
    fn open(&self, object: &str, depth: Depth) -> Result<File>;

    /// The object appears whole.
    fn write(&self, object: &str, bytes: Bytes) -> Result<()>;

    /// It is no error if some are gone already.
    fn remove(&self, objects: &[String]) -> Result<()>;

    /// Makes finished files durable, which is the slow part of a commit and needs no lock.
    fn save(&self, stage: &Stage, files: &[TableFile]) -> Result<()>;

    /// Waits for the other writers that the store can make wait.
    fn lock(&self) -> Result<Box<dyn Lock + '_>>;

    /// The attempts that are at work or died, if the store can tell.
    fn attempts(&self) -> Result<Option<Vec<String>>>;

    #[cfg(feature = "query")]
    fn bucket(&self) -> Option<&super::Bucket> {
        None
    }
}

/// The way to change a store.
pub(super) trait Lock {
    /// Tells the catalog of every commit so far.
    fn catch_up(&mut self, catalog: &mut Catalog) -> Result<()>;

    fn stage(&self, store: Arc<dyn Store>) -> Result<Stage>;

    /// Commits, tells the catalog, and removes what is superseded. Returns false and changes nothing if anyone else has
    /// committed since [`Self::catch_up`].
    fn publish(&mut self, catalog: &mut Catalog, commit: &Commit) -> Result<bool>;

    /// Clears away what writers left when they died, if the store can tell that they did.
    fn clear_leftovers(&self, _: &Catalog) -> Result<()> {
        Ok(())
    }
}

pub(super) struct Commit<'a> {
    pub manifest: Manifest,
    pub stage: &'a Stage,
    /// Those of the manifest's files that the stage has saved.
    pub new_files: Vec<TableFile>,
    pub superseded: Vec<TableFile>,
}

impl dyn Store + '_ {
    /// Where an object is, for users and other programs.
    pub fn path(&self, object: &str) -> PathBuf {
        self.root().join(object)
    }

    pub fn manifests(&self) -> Result<Vec<Revision>> {
        Ok(self.list(COMMITS)?.iter().filter_map(|name| Revision::from_manifest_name(name)).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct Version {
    format_version: u64,
}

pub(super) fn version_file() -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Version { format_version: FORMAT_VERSION })?)
}

/// `json` is the dataset's version file, if it has one.
pub(super) fn check_version(dataset: &Path, json: Option<Bytes>) -> Result<()> {
    let json = json.with_context(|| format!("{} is not a dataset: it has no {VERSION_FILE}", dataset.display()))?;
    let Version { format_version } = serde_json::from_slice(&json)
        .with_context(|| format!("{} is damaged", dataset.join(VERSION_FILE).display()))?;
    ensure!(
        format_version == FORMAT_VERSION,
        "{} has format version {format_version}, and this wavelake knows only version {FORMAT_VERSION}; use a newer \
         wavelake",
        dataset.display()
    );
    Ok(())
}

/// Maps the items in order, and starts on no more after an error.
///
/// The threads are its own: a pool's could all be waiting for a lock that the caller holds.
pub(super) fn concurrently<T: Sync, U: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let share = || {
        let mut done = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else { return anyhow::Ok(done) };
            done.push((position, work(item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?));
        }
    };
    thread::scope(|scope| {
        // The others do the share of a thread that cannot start.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, share).ok();
        let helpers = (1..threads.min(items.len())).filter_map(spawn).collect_vec();
        let mut done = share()?;
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
        }
        done.sort_unstable_by_key(|&(position, _)| position);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    })
}

pub(super) trait Cannot<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> Cannot<T> for Result<T, E> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().context(format!("cannot {action} {}", path.display())))
    }
}
