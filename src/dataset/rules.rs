//! The rules for ingesting again: no measurement is counted twice, and none is dropped unless the user says so.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::catalog::Catalog;
use super::manifest::{FileDigest, Manifest};

/// Doubles, and so JSON readers and spreadsheets, hold every integer below this.
const ID_LIMIT: u64 = 1 << 53;

/// A capture that asks to be stored.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    pub name: String,
    /// The files with records. They alone identify the capture.
    pub measurements: Vec<FileDigest>,
    /// Code objects, listings and sources, which different runs share.
    pub supporting: Vec<FileDigest>,
    /// The options that change the result.
    pub options: String,
    /// Leave out the tables of detail.
    pub rollups_only: bool,
    pub labels: BTreeMap<String, String>,
    /// Replace the captures that share files with this one, even if that drops something.
    pub replace: bool,
}

pub(super) enum Verdict {
    Known(Arc<Manifest>),
    Write { replaced: Vec<Arc<Manifest>>, labels: BTreeMap<String, String> },
}

impl Submission {
    /// The other methods rely on sorted lists.
    pub(super) fn normalized(mut self) -> Result<Self> {
        ensure!(!self.measurements.is_empty(), "{:?} has no file with measurements", self.name);
        for files in [&mut self.measurements, &mut self.supporting] {
            files.sort();
            files.dedup();
        }
        Ok(self)
    }

    pub(super) fn input_digest(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for text in self.measurements.iter().flat_map(|file| [&file.name, &file.digest]) {
            hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
        }
        hasher.finalize()
    }

    pub(super) fn capture_id(&self) -> i64 {
        let leading = u64::from_be_bytes(self.input_digest().as_bytes().as_chunks().0[0]);
        (leading % ID_LIMIT).max(1) as i64
    }

    pub(super) fn judge(&self, catalog: &Catalog) -> Result<Verdict> {
        let replaced = catalog.overlapping(&self.measurements)?;
        if let Some(capture) = replaced.iter().find(|capture| self.adds_nothing_to(capture)) {
            return Ok(Verdict::Known(capture.clone()));
        }
        let mut labels = BTreeMap::new();
        for capture in &replaced {
            if !self.replace
                && let Some(loss) = self.loss(capture, &labels)
            {
                bail!(
                    "{:?} shares files with capture {} ({:?}), but {loss}; pass --replace to store it in place of \
                     that capture",
                    self.name,
                    capture.id,
                    capture.name
                );
            }
            labels.extend(capture.labels.clone());
        }
        labels.extend(self.labels.clone());

        if let Some(other) = catalog.current(self.capture_id()) {
            let is_replaced = replaced.iter().any(|capture| capture.id == other.id);
            ensure!(is_replaced, "{:?} has by chance the id of {:?}; use another dataset", self.name, other.name);
        }
        Ok(Verdict::Write { replaced, labels })
    }

    fn adds_nothing_to(&self, capture: &Manifest) -> bool {
        let restores_detail =
            capture.rollups_only && !self.rollups_only && self.loss(capture, &BTreeMap::new()).is_none();
        !restores_detail
            && self.options == capture.options
            && first_missing(&self.measurements, &capture.measurements).is_none()
            && first_missing(&self.supporting, &capture.supporting).is_none()
    }

    /// What replacing the capture would drop. `carried` has the labels of others that are replaced with it.
    fn loss(&self, capture: &Manifest, carried: &BTreeMap<String, String>) -> Option<String> {
        // A supporting file that was renamed or edited is not lost.
        let kept: HashSet<_> = self.supporting.iter().flat_map(|file| [&file.name, &file.digest]).collect();
        let lost_support =
            capture.supporting.iter().find(|file| !kept.contains(&file.name) && !kept.contains(&file.digest));
        if let Some(file) = first_missing(&capture.measurements, &self.measurements).or(lost_support) {
            return Some(format!("its {:?} is missing or different here", file.name));
        }
        let (key, _) = capture.labels.iter().find(|&(key, value)| {
            !self.labels.contains_key(key) && carried.get(key).is_some_and(|other| other != value)
        })?;
        Some(format!("also with one that has another value for the label {key:?}"))
    }
}

fn first_missing<'a>(wanted: &'a [FileDigest], sorted: &[FileDigest]) -> Option<&'a FileDigest> {
    wanted.iter().find(|file| sorted.binary_search(file).is_err())
}
