//! A folder of Parquet tables to which captures are added, whole or not at all. `docs/dataset.md` has the protocol.

mod attempt;
mod catalog;
mod encode;
mod folder;
mod index;
mod manifest;
mod revise;
mod rules;
mod snapshot;
mod verify;
mod writer;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

pub use attempt::{Attempt, Outcome};
use catalog::Catalog;
pub use folder::FORMAT_VERSION;
use folder::{Folder, WriteLock};
use index::Index;
pub use manifest::{Capture, FileDigest, digest};
pub use revise::Extent;
pub use rules::Submission;
use rules::Verdict;
pub use snapshot::{DataFile, Snapshot};
pub use verify::{Depth, Verification};
pub use writer::TableWriter;

use crate::tables::Health;

/// A handle that is cheap to clone.
#[derive(Clone, Debug)]
pub struct Dataset {
    folder: Arc<Folder>,
    catalog: Arc<Mutex<Catalog>>,
}

#[derive(Debug)]
pub enum Admission {
    /// The dataset holds these files already. `relabelled` says whether its labels changed.
    Known { capture_id: i64, health: Health, relabelled: bool },
    /// A new capture, or a revision.
    Write(Attempt),
}

impl Dataset {
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Folder::open(path.as_ref()).map(Self::new)
    }

    /// Creates the dataset if the folder is missing or empty.
    pub fn open_or_create(path: impl AsRef<Path>) -> Result<Self> {
        Folder::open_or_create(path.as_ref()).map(Self::new)
    }

    /// A dataset that is never synced to disk, and is removed with its last handle.
    pub fn temporary() -> Result<Self> {
        Folder::temporary().map(Self::new)
    }

    pub fn exists_at(path: impl AsRef<Path>) -> bool {
        Folder::exists_at(path.as_ref())
    }

    fn new(folder: Folder) -> Self {
        let folder = Arc::new(folder);
        Self { catalog: Arc::new(Mutex::new(Catalog::new(folder.clone()))), folder }
    }

    /// An absolute path.
    pub fn path(&self) -> &Path {
        self.folder.root()
    }

    /// The captures that are committed now.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let mut catalog = locked(&self.catalog);
        catalog.refresh()?;
        Ok(catalog.snapshot())
    }

    /// Applies the rules for ingesting again. A submission that would lose or double data is an error.
    pub fn admit(&self, submission: Submission) -> Result<Admission> {
        let submission = submission.normalized()?;
        let mut turn = self.take_turn()?;
        turn.clear_leftovers()?;
        Ok(match submission.judge(&turn.catalog)? {
            Verdict::Known(capture) => {
                let relabelled = turn.add_labels(&capture, &submission.labels)?;
                Admission::Known { capture_id: capture.id, health: capture.health, relabelled }
            }
            Verdict::Write { replaced, .. } => Admission::Write(turn.begin(submission, !replaced.is_empty())?),
        })
    }

    /// Clears away what writers left when they died. [`Self::admit`] does so too.
    pub fn clear_leftovers(&self) -> Result<()> {
        self.take_turn()?.clear_leftovers()
    }

    /// Writes the index if it lacks many commits. A writer calls this after its last commit.
    pub fn update_index(&self) -> Result<()> {
        self.write_index_if_due().context("the index was not updated, so queries can be slower")
    }

    fn write_index_if_due(&self) -> Result<()> {
        let mut turn = self.take_turn()?;
        // Another writer may have done it since the last commit that this one knows of.
        if turn.catalog.index_is_due() {
            turn.catalog.refresh()?;
        }
        if turn.catalog.index_is_due() { Index::write(&self.folder, &turn.catalog) } else { Ok(()) }
    }

    /// Takes nothing from the old index. Returns the number of captures.
    pub fn rebuild_index(&self) -> Result<usize> {
        let _lock = self.folder.lock()?;
        let catalog = Catalog::without_index(self.folder.clone())?;
        Index::write(&self.folder, &catalog)?;
        Ok(catalog.snapshot().captures().len())
    }

    fn take_turn(&self) -> Result<Turn<'_>> {
        let lock = self.folder.lock()?;
        let mut catalog = locked(&self.catalog);
        catalog.catch_up(lock.stamp()?)?;
        Ok(Turn { dataset: self, catalog, lock })
    }
}

/// The sole right, among all processes, to change the dataset. The catalog is current for as long as it lasts.
struct Turn<'a> {
    dataset: &'a Dataset,
    catalog: MutexGuard<'a, Catalog>,
    lock: WriteLock,
}

/// A panic elsewhere is reported there, and leaves these values usable.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
