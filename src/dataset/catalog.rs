//! Which revisions count. Manifests never change, so each is read once.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::folder::{Folder, Stamp};
use super::manifest::{Capture, FileDigest, Revision, TableFile};
use crate::tables::Table;

#[derive(Debug, Default)]
pub(super) struct Catalog {
    manifests: HashMap<Revision, Arc<Capture>>,
    highest: BTreeMap<i64, Arc<Capture>>,
    replaced: HashSet<Revision>,
    /// The revisions, current or not, that were made from each measurement file.
    holders: HashMap<FileDigest, Vec<Arc<Capture>>>,
    /// The folder's stamp when this was last known to be complete.
    stamp: Option<Stamp>,
}

impl Catalog {
    /// Reads the manifests that are new.
    pub fn refresh(&mut self, folder: &Folder) -> Result<()> {
        loop {
            let replaced_before = self.replaced.len();
            for key in folder.manifests()? {
                if !self.manifests.contains_key(&key) {
                    let capture = Capture::parse(&folder.read_manifest(key)?, key);
                    self.add(capture.with_context(|| format!("{} is damaged", folder.manifest_path(key).display()))?);
                }
            }
            // A listing is not atomic: it can show a replacement and miss the one just before it.
            if self.replaced.len() == replaced_before {
                return Ok(());
            }
        }
    }

    /// Refreshes only if someone else has committed, so that adding a capture need not list all the others.
    pub fn catch_up(&mut self, folder: &Folder, stamp: Stamp) -> Result<()> {
        if self.stamp.as_ref() != Some(&stamp) {
            self.refresh(folder)?;
            self.stamp = Some(stamp);
        }
        Ok(())
    }

    pub fn add_own(&mut self, capture: Capture, stamp: Stamp) {
        self.add(capture);
        self.stamp = Some(stamp);
    }

    fn add(&mut self, capture: Capture) {
        let capture = Arc::new(capture);
        self.replaced.extend(&capture.replaces);
        for file in &capture.measurements {
            self.holders.entry(file.clone()).or_default().push(capture.clone());
        }
        if capture.revision > self.highest_revision(capture.id) {
            self.highest.insert(capture.id, capture.clone());
        }
        self.manifests.insert(capture.key(), capture);
    }

    /// 0 if the id was never used.
    pub fn highest_revision(&self, id: i64) -> u32 {
        self.highest.get(&id).map_or(0, |capture| capture.revision)
    }

    fn is_current(&self, capture: &Capture) -> bool {
        capture.revision == self.highest_revision(capture.id) && !self.replaced.contains(&capture.key())
    }

    pub fn current(&self, id: i64) -> Option<&Arc<Capture>> {
        self.highest.get(&id).filter(|capture| self.is_current(capture))
    }

    fn all_current(&self) -> impl Iterator<Item = &Arc<Capture>> {
        self.highest.values().filter(|capture| self.is_current(capture))
    }

    /// The current captures that hold any of these files, by id.
    pub fn overlapping(&self, measurements: &[FileDigest]) -> Vec<Arc<Capture>> {
        let holders = measurements.iter().filter_map(|file| self.holders.get(file)).flatten();
        let current = holders.filter(|capture| self.is_current(capture)).unique_by(|capture| capture.id);
        current.sorted_by_key(|capture| capture.id).cloned().collect()
    }

    pub fn current_files(&self) -> impl Iterator<Item = &TableFile> {
        self.all_current().flat_map(|capture| &capture.files)
    }

    /// The files of every revision, current or not.
    pub fn committed_files(&self) -> impl Iterator<Item = &TableFile> {
        self.manifests.values().flat_map(|capture| &capture.files)
    }

    pub fn snapshot(&self, folder: Arc<Folder>) -> Snapshot {
        Snapshot { folder, captures: self.all_current().cloned().collect() }
    }
}

/// The captures that were committed at one moment.
#[derive(Clone, Debug)]
pub struct Snapshot {
    folder: Arc<Folder>,
    captures: Vec<Arc<Capture>>,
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

    /// The files that hold the table's rows. There are none if it is empty.
    pub fn files(&self, table: &Table) -> impl Iterator<Item = DataFile> {
        self.captures().flat_map(move |capture| {
            capture.files.iter().filter(move |file| file.table == table.name).map(|file| DataFile {
                capture_id: capture.id,
                path: self.folder.table_path(&file.table, &file.name),
                size: file.size,
            })
        })
    }
}
