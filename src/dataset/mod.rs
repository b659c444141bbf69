//! Parquet tables in a folder or a bucket, to which captures are added whole or not at all. `docs/dataset.md` has the
//! protocol.

mod attempt;
#[cfg(feature = "query")]
mod bucket;
mod catalog;
mod encode;
mod folder;
mod index;
mod location;
mod manifest;
mod revise;
mod rules;
mod snapshot;
mod stage;
mod store;
mod verify;
mod writer;

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use anyhow::{Context, Result};

use attempt::Overtaken;
pub use attempt::{Attempt, Outcome};
#[cfg(feature = "query")]
pub use bucket::{Access, Bucket, FOOTER_GUESS, Orphans, REQUESTS_AT_ONCE, explain};
use catalog::Catalog;
use folder::Folder;
use index::Index;
pub use manifest::{Capture, FileDigest, digest};
pub use revise::Extent;
pub use rules::Submission;
use rules::Verdict;
pub use snapshot::{DataFile, Snapshot};
pub use store::FORMAT_VERSION;
use store::{Lock, Store};
pub use verify::{Depth, Verification};
pub use writer::TableWriter;

use crate::interrupt::POLL_PERIOD;
use crate::tables::Health;

const INDEX_RETRIES: usize = 3;

/// A handle that is cheap to clone.
#[derive(Clone, Debug)]
pub struct Dataset {
    store: Arc<dyn Store>,
    catalog: Arc<Mutex<Catalog>>,
    cancel: Option<fn() -> Result<()>>,
}

#[derive(Debug)]
pub enum Admission {
    /// The dataset holds these files already. `relabelled` says whether its labels changed.
    Known { capture_id: i64, health: Health, relabelled: bool },
    /// A new capture, or a revision.
    Write(Attempt),
}

impl Dataset {
    /// Takes a folder, or `s3://BUCKET/PREFIX`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        location::open(path.as_ref(), false).map(Self::new)
    }

    /// Creates the dataset if there is nothing in its place.
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        location::open(path.as_ref(), true).map(Self::new)
    }

    /// A dataset that is never synced to disk, and is removed with its last handle.
    pub fn temporary() -> Result<Self> {
        Ok(Self::new(Arc::new(Folder::temporary()?)))
    }

    /// Whether it is a dataset's folder.
    pub fn exists_at(path: impl AsRef<Path>) -> bool {
        Folder::exists_at(path.as_ref())
    }

    /// A URL can name nothing but a dataset.
    pub fn is_url(path: impl AsRef<Path>) -> bool {
        location::split_url(path.as_ref()).is_some()
    }

    fn new(store: Arc<dyn Store>) -> Self {
        Self { catalog: Arc::new(Mutex::new(Catalog::new(store.clone()))), store, cancel: None }
    }

    /// An absolute path, or `s3://BUCKET/PREFIX`.
    pub fn path(&self) -> &Path {
        self.store.root()
    }

    /// For a host that catches Ctrl-C itself: [`Self::snapshot`] calls `check` many times a second while it waits, and
    /// gives up with its error.
    pub fn cancel_when(&mut self, check: fn() -> Result<()>) {
        self.cancel = Some(check);
    }

    /// The captures that are committed now.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let catalog = self.catalog.clone();
        let look = move || {
            let mut catalog = locked(&catalog);
            catalog.refresh().map(|()| catalog.snapshot())
        };
        let Some(check) = self.cancel else { return look() };
        let (sender, outcome) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(look()).is_ok())?;
        loop {
            match outcome.recv_timeout(POLL_PERIOD) {
                Err(RecvTimeoutError::Timeout) => check()?,
                done => return done?,
            }
        }
    }

    /// Applies the rules for ingesting again. A submission that would lose or double data is an error.
    pub fn admit(&self, submission: Submission) -> Result<Admission> {
        let submission = submission.normalized()?;
        self.in_turn(|turn| {
            turn.lock.clear_leftovers(&turn.catalog)?;
            Ok(match submission.judge(&turn.catalog)? {
                Verdict::Known(capture) => {
                    let relabelled = turn.add_labels(&capture, &submission.labels)?;
                    Admission::Known { capture_id: capture.id, health: capture.health, relabelled }
                }
                Verdict::Write { replaced, .. } => {
                    Admission::Write(turn.begin(submission.clone(), !replaced.is_empty())?)
                }
            })
        })
    }

    /// Clears away what writers to a folder left when they died. [`Self::admit`] does so too.
    pub fn clear_leftovers(&self) -> Result<()> {
        self.in_turn(|turn| turn.lock.clear_leftovers(&turn.catalog))
    }

    /// Writes the index if it lacks many commits. A writer calls this after its last commit.
    pub fn update_index(&self) -> Result<()> {
        let write_if_due = |turn: &mut Turn| {
            // Another writer may have done it since the last commit that this one knows of.
            if turn.catalog.index_is_due() {
                turn.catalog.refresh()?;
            }
            if turn.catalog.index_is_due() { self.write_index(&mut turn.catalog) } else { Ok(()) }
        };
        self.in_turn(write_if_due).context("the index was not updated, so queries can be slower")
    }

    /// Takes nothing from the old index. Returns the number of captures.
    pub fn rebuild_index(&self) -> Result<usize> {
        let _lock = self.store.lock()?;
        let mut catalog = Catalog::new(self.store.clone());
        catalog.read_new_commits()?;
        self.write_index(&mut catalog)?;
        Ok(catalog.snapshot().captures().len())
    }

    /// In a bucket, another writer's commit can remove a file before it is merged.
    fn write_index(&self, catalog: &mut Catalog) -> Result<()> {
        for _ in 0..INDEX_RETRIES {
            let Err(error) = Index::write(&*self.store, catalog) else { return Ok(()) };
            if !catalog.read_new_commits()? {
                return Err(error);
            }
        }
        Index::write(&*self.store, catalog)
    }

    /// Decides and commits on all the commits so far, and does so again if one that matters gets in between.
    fn in_turn<T>(&self, mut change: impl FnMut(&mut Turn) -> Result<T>) -> Result<T> {
        let mut turn = Turn { dataset: self, lock: self.store.lock()?, catalog: locked(&self.catalog) };
        turn.lock.catch_up(&mut turn.catalog)?;
        loop {
            match change(&mut turn) {
                Err(error) if error.is::<Overtaken>() => {}
                outcome => return outcome,
            }
        }
    }
}

/// The right to change the dataset. In a folder no other process has it. In a bucket, a commit fails if one had.
struct Turn<'a> {
    dataset: &'a Dataset,
    catalog: MutexGuard<'a, Catalog>,
    lock: Box<dyn Lock + 'a>,
}

/// A panic elsewhere is reported there, and leaves these values usable.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
