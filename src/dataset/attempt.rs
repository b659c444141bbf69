//! The commit protocol: stage, sync, move into the table folders, create the manifest, remove what it replaced.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::manifest::{Manifest, TableFile};
use super::rules::{Submission, Verdict};
use super::writer::{StagedFiles, TableWriter};
use super::{Dataset, Turn};
use crate::tables::{self, Columns, Health, LabelRow, Labels, Role, Table};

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
        let mut files = staged.sync()?;

        // They may have changed the verdict since the admission.
        let mut turn = dataset.take_turn()?;
        let (replaced, labels) = match submission.judge(&turn.catalog)? {
            Verdict::Write { replaced, labels } => (replaced, labels),
            Verdict::Known(capture) => return turn.add_labels(&capture, &submission.labels).map(|_| Outcome::LostRace),
        };
        files.extend(stage_labels(&staged, &labels)?);
        let Submission { name, measurements, supporting, options, rollups_only, .. } = *submission;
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
            files: files.clone(),
        };
        let superseded = replaced.iter().flat_map(|capture| capture.files.clone()).collect();
        turn.publish(manifest, &staged, &files, superseded)?;
        Ok(Outcome::Committed)
    }
}

pub(super) fn stage_labels(staged: &Arc<StagedFiles>, labels: &BTreeMap<String, String>) -> Result<Vec<TableFile>> {
    let mut rows = Labels::default();
    for (key, value) in labels.clone() {
        rows.push(LabelRow { key, value });
    }
    let mut writer = TableWriter::new(staged.clone(), 0);
    writer.write(&mut rows)?;
    writer.finish()?;
    staged.sync()
}

impl Turn<'_> {
    pub(super) fn begin(&self, submission: Submission, replaces: bool) -> Result<Attempt> {
        let staged = self.stage(submission.capture_id())?;
        Ok(Attempt { dataset: self.dataset.clone(), submission: Box::new(submission), staged, replaces })
    }

    pub(super) fn stage(&self, capture_id: i64) -> Result<Arc<StagedFiles>> {
        Ok(Arc::new(StagedFiles::new(self.dataset.folder.stage(&self.lock)?, capture_id)))
    }

    pub(super) fn next_revision(&self, id: i64) -> Result<u32> {
        self.catalog.highest_revision(id).checked_add(1).with_context(|| format!("capture {id} has too many revisions"))
    }

    pub(super) fn publish(
        &mut self,
        manifest: Manifest,
        staged: &StagedFiles,
        new_files: &[TableFile],
        superseded: Vec<TableFile>,
    ) -> Result<()> {
        let stamp = self.lock.renew_stamp()?;
        let json = serde_json::to_vec(&manifest)?;
        let published = staged.stage.publish(new_files, manifest.key(), &json, &superseded);
        match published {
            Ok(()) => self.catalog.add_own(manifest, stamp),
            // Only the folder knows how far it got. If this fails too, the stage stays for a later run to clear.
            Err(_) => {
                let attempt = staged.stage.attempt().to_owned();
                if self.catalog.refresh().and_then(|()| self.remove_strays(&[attempt])).is_ok() {
                    staged.stage.settle();
                }
            }
        }
        published
    }

    /// Clears away what writers left when they died.
    pub(super) fn clear_leftovers(&self) -> Result<()> {
        let folder = &self.dataset.folder;
        let abandoned = folder.abandoned_attempts(&self.lock)?;
        if !abandoned.is_empty() {
            self.remove_strays(&abandoned)?;
        }
        abandoned.iter().try_for_each(|attempt| folder.remove_stage(attempt))
    }

    /// Removes the files that were superseded, and those that these attempts never committed.
    fn remove_strays(&self, attempts: &[String]) -> Result<()> {
        let folder = &self.dataset.folder;
        // A writer may have died before its manifest was durable. The files that it replaced must outlast that.
        folder.sync_manifests()?;
        let committed = self.catalog.committed_files()?;
        for table in tables::ALL {
            for name in folder.table_files(table)? {
                let abandoned = attempts.iter().any(|attempt| TableFile::attempt(&name) == Some(attempt));
                if committed.get(&(table.name, name.as_str())).map_or(abandoned, |is_current| !is_current) {
                    folder.remove_table_file(table.name, &name)?;
                }
            }
        }
        Ok(())
    }
}
