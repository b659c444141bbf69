//! What one statement may read, and what it came to read. It travels in the session's configuration.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::remote::RemoteFiles;
use crate::dataset::{Capture, Dataset, Snapshot};
use crate::tables::{Role, Table};

#[derive(Debug)]
pub(super) struct Scope {
    dataset: Dataset,
    snapshot: Snapshot,
    /// The captures whose own files are read, if not all. The tables of the index are not affected.
    opened: Option<Snapshot>,
    scanned: Mutex<Scanned>,
    /// There are none in a local folder.
    pub remote_files: Option<Arc<RemoteFiles>>,
}

#[derive(Debug, Default)]
struct Scanned {
    captures: BTreeSet<i64>,
    /// Those of them whose detail was asked for, and is not stored.
    without_detail: BTreeSet<i64>,
}

impl Scope {
    pub fn new(dataset: &Dataset, admits: impl Fn(&Capture) -> bool) -> Result<Self> {
        let snapshot = dataset.snapshot()?.only(admits);
        let remote_files = RemoteFiles::of(dataset)?;
        Ok(Self { dataset: dataset.clone(), snapshot, opened: None, scanned: Mutex::default(), remote_files })
    }

    pub fn opening_only(self, ids: &BTreeSet<i64>) -> Self {
        Self { opened: Some(self.snapshot.only(|capture| ids.contains(&capture.id))), ..self }
    }

    pub fn snapshot_for(&self, table: &Table) -> &Snapshot {
        self.opened.as_ref().filter(|_| table.role != Role::Indexed).unwrap_or(&self.snapshot)
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn capture_count(&self) -> usize {
        self.snapshot.captures().len()
    }

    fn scanned(&self) -> MutexGuard<'_, Scanned> {
        self.scanned.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_scan(&self, table: &Table, snapshot: &Snapshot) {
        let mut scanned = self.scanned();
        scanned.captures.extend(snapshot.captures().map(|capture| capture.id));
        let lacking = snapshot.captures().filter(|capture| table.role == Role::Detail && capture.rollups_only);
        scanned.without_detail.extend(lacking.map(|capture| capture.id));
    }

    pub fn scanned_captures(&self) -> impl Iterator<Item = &Capture> {
        self.scanned().captures.clone().into_iter().filter_map(|id| self.snapshot.capture(id))
    }

    pub fn captures_without_detail(&self) -> impl Iterator<Item = &Capture> {
        self.scanned().without_detail.clone().into_iter().filter_map(|id| self.snapshot.capture(id))
    }

    /// Whether a capture that was scanned has been revised since, which removes files.
    pub fn is_outdated(&self) -> bool {
        let Ok(now) = self.dataset.snapshot() else { return false };
        self.scanned_captures().any(|then| now.capture(then.id).is_none_or(|now| now.revision != then.revision))
    }
}
