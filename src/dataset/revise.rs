//! Revisions that are made from a stored capture: other labels, no detail, or nothing at all.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use foldhash::HashSet;

use super::attempt::stage_labels;
use super::manifest::{Capture, Manifest};
use super::store::Commit;
use super::{Dataset, Turn};
use crate::tables::{Columns, Labels};

/// What pruning drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Detail,
    Whole,
}

impl Extent {
    /// What it would free.
    pub fn bytes(self, capture: &Capture) -> u64 {
        match self {
            Self::Detail => capture.detail_bytes,
            Self::Whole => capture.bytes,
        }
    }
}

impl Dataset {
    /// Returns whether anything changed.
    pub fn edit_labels(&self, id: i64, set: &BTreeMap<String, String>, remove: &[String]) -> Result<bool> {
        self.in_turn(|turn| {
            let capture =
                turn.catalog.current(id).with_context(|| format!("capture {id} was removed or replaced meanwhile"))?;
            let old = capture.manifest(&*self.store)?.clone();
            turn.revise(&old, |new| {
                new.labels.retain(|key, _| !remove.contains(key));
                new.labels.extend(set.clone());
            })
        })
    }

    /// Returns false and does nothing if the capture has a newer revision, which might not have been chosen.
    pub fn prune(&self, capture: &Capture, extent: Extent) -> Result<bool> {
        self.in_turn(|turn| {
            if !turn.catalog.is_current(capture.key()) {
                return Ok(false);
            }
            turn.revise(capture.manifest(&*self.store)?, |new| match extent {
                Extent::Detail => {
                    new.rollups_only = true;
                    new.files.retain(|file| !file.is_detail());
                }
                Extent::Whole => {
                    (new.measurements, new.supporting, new.files, new.labels) = Default::default();
                }
            })
        })
    }
}

impl Turn<'_> {
    /// Labels that the capture lacks or has otherwise are committed. Returns whether there were any.
    pub(super) fn add_labels(&mut self, old: &Manifest, labels: &BTreeMap<String, String>) -> Result<bool> {
        self.revise(old, |new| new.labels.extend(labels.clone()))
    }

    /// Commits the change, if it is one. The new revision shares the files that it keeps.
    fn revise(&mut self, old: &Manifest, change: impl FnOnce(&mut Manifest)) -> Result<bool> {
        let mut new = old.clone();
        change(&mut new);
        if new == *old {
            return Ok(false);
        }
        (new.revision, new.replaces) = (self.next_revision(old.id)?, vec![old.key()]);
        let staged = self.stage(old.id)?;
        let mut new_files = Vec::new();
        if new.labels != old.labels {
            new_files = stage_labels(&staged, &new.labels)?;
            new.files.retain(|file| file.table != Labels::TABLE.name);
            new.files.extend(new_files.clone());
        }
        let kept: HashSet<_> = new.files.iter().collect();
        let superseded = old.files.iter().filter(|file| !kept.contains(file)).cloned().collect();
        self.publish(&Commit { manifest: new, stage: &staged.stage, new_files, superseded })?;
        Ok(true)
    }
}
