//! The commit protocol: stage the files, save them, apply the rules again, and publish the manifest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};

use super::catalog::Catalog;
use super::manifest::{Manifest, TableFile};
use super::rules::{Submission, Verdict};
use super::store::Commit;
use super::writer::{StagedFiles, TableWriter};
use super::{Dataset, Turn};
use crate::tables::{Columns, Health, LabelRow, Labels, Role, Table};

/// A revision that is being written. Dropping it leaves the dataset as it was.
#[derive(Debug)]
pub struct Attempt {
    dataset: Dataset,
    submission: Box<Submission>,
    staged: Arc<StagedFiles>,
    replaces: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Committed,
    /// Another writer stored these files meanwhile. The labels went to its capture, so nothing is left to do.
    LostRace,
}

/// Another writer has changed what a commit was decided on, and the catalog knows of it now.
#[derive(Debug, thiserror::Error)]
#[error("another writer committed first")]
pub(super) struct Overtaken;

impl Attempt {
    /// Positive and below 2^53. It depends only on the measurement files.
    pub fn capture_id(&self) -> i64 {
        self.staged.capture_id
    }

    pub fn input_digest(&self) -> String {
        self.submission.input_digest().to_string()
    }

    /// Whether the dataset held some of these files when they were admitted.
    pub fn replaces(&self) -> bool {
        self.replaces
    }

    /// Whether the table's rows are to be written.
    pub fn keeps(&self, table: &Table) -> bool {
        !self.submission.rollups_only || table.role != Role::Detail
    }

    /// Each `part` of a table is a file, and can have one writer. The dataset writes `labels` itself.
    pub fn writer<C: Columns>(&self, part: u32) -> TableWriter<C> {
        TableWriter::new(self.staged.clone(), part)
    }

    /// Every writer that got rows must have finished.
    pub fn commit(self, health: Health) -> Result<Outcome> {
        let Self { dataset, submission, staged, .. } = self;
        // The slow part comes first, while other writers can still commit.
        let tables = staged.save()?;

        // They may have changed the verdict since the admission.
        dataset.in_turn(|turn| {
            let (replaced, labels) = match submission.judge(&turn.catalog)? {
                Verdict::Write { replaced, labels } => (replaced, labels),
                Verdict::Known(capture) => {
                    return turn.add_labels(&capture, &submission.labels).map(|_| Outcome::LostRace);
                }
            };
            let new_files = [tables.clone(), stage_labels(&staged, &labels)?].concat();
            let Submission { name, measurements, supporting, options, rollups_only, .. } = *submission.clone();
            let manifest = Manifest {
                id: staged.capture_id,
                revision: turn.next_revision(staged.capture_id)?,
                name,
                labels,
                health,
                rollups_only,
                options,
                measurements,
                supporting,
                replaces: replaced.iter().map(|capture| capture.key()).collect(),
                files: new_files.clone(),
            };
            let superseded = replaced.iter().flat_map(|capture| capture.files.clone()).collect();
            turn.publish(&Commit { manifest, stage: &staged.stage, new_files, superseded })?;
            Ok(Outcome::Committed)
        })
    }
}

pub(super) fn stage_labels(staged: &Arc<StagedFiles>, labels: &BTreeMap<String, String>) -> Result<Vec<TableFile>> {
    let mut rows = Labels::default();
    for (key, value) in labels.clone() {
        rows.push(LabelRow { key, value });
    }
    let mut writer = TableWriter::new(staged.clone(), staged.label_files.fetch_add(1, Ordering::Relaxed));
    writer.write(&mut rows)?;
    writer.finish()?;
    staged.save()
}

impl Turn<'_> {
    pub(super) fn begin(&self, submission: Submission, replaces: bool) -> Result<Attempt> {
        let staged = self.stage(submission.capture_id())?;
        Ok(Attempt { dataset: self.dataset.clone(), submission: Box::new(submission), staged, replaces })
    }

    pub(super) fn stage(&self, capture_id: i64) -> Result<Arc<StagedFiles>> {
        Ok(Arc::new(StagedFiles::new(self.lock.stage(self.dataset.store.clone())?, capture_id)))
    }

    pub(super) fn next_revision(&self, id: i64) -> Result<u32> {
        self.catalog.highest_revision(id).checked_add(1).with_context(|| format!("capture {id} has too many revisions"))
    }

    /// Other writers' commits that get in first only delay it, unless they make it [`Overtaken`].
    pub(super) fn publish(&mut self, commit: &Commit) -> Result<()> {
        while !self.lock.publish(&mut self.catalog, commit)? {
            self.lock.catch_up(&mut self.catalog)?;
            ensure!(still_follows(&commit.manifest, &self.catalog)?, Overtaken);
        }
        Ok(())
    }
}

/// The rules look only at the capture's own id and at the captures that share its files, all of which it replaces.
fn still_follows(manifest: &Manifest, catalog: &Catalog) -> Result<bool> {
    Ok(catalog.highest_revision(manifest.id) < manifest.revision
        && manifest.replaces.iter().all(|&key| catalog.is_current(key))
        && catalog.overlapping(&manifest.measurements)?.iter().all(|other| manifest.replaces.contains(&other.key())))
}
