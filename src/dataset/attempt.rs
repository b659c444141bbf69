//! The commit protocol: stage, sync, move into the table folders, create the manifest, remove what it replaced.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::manifest::{Capture, TableFile};
use super::rules::{Submission, Verdict};
use super::writer::{StagedFiles, TableWriter};
use super::{Dataset, Turn};
use crate::tables::{self, Columns, Health, LabelRow, Labels};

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
            Verdict::Known(capture) => return turn.relabel(&capture, &submission.labels).map(|_| Outcome::LostRace),
        };
        files.extend(stage_labels(&staged, &labels)?);
        let Submission { name, measurements, supporting, options, .. } = *submission;
        let capture = Capture {
            id: staged.capture_id,
            revision: turn.next_revision(staged.capture_id)?,
            name,
            labels,
            health,
            options,
            measurements,
            supporting,
            replaces: replaced.iter().map(|capture| capture.key()).collect(),
            files: files.clone(),
        };
        let superseded = replaced.iter().flat_map(|capture| capture.files.clone()).collect();
        turn.publish(capture, &staged, &files, superseded)?;
        Ok(Outcome::Committed)
    }
}

fn stage_labels(staged: &Arc<StagedFiles>, labels: &BTreeMap<String, String>) -> Result<Vec<TableFile>> {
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

    fn stage(&self, capture_id: i64) -> Result<Arc<StagedFiles>> {
        Ok(Arc::new(StagedFiles::new(self.dataset.folder.stage(&self.lock)?, capture_id)))
    }

    fn next_revision(&self, id: i64) -> Result<u32> {
        self.catalog.highest_revision(id).checked_add(1).with_context(|| format!("capture {id} has too many revisions"))
    }

    /// Commits a revision that differs only in its labels, unless they are all set already.
    pub(super) fn relabel(&mut self, old: &Capture, labels: &BTreeMap<String, String>) -> Result<bool> {
        let mut capture = Capture { revision: self.next_revision(old.id)?, replaces: vec![old.key()], ..old.clone() };
        capture.labels.extend(labels.clone());
        if capture.labels == old.labels {
            return Ok(false);
        }
        let staged = self.stage(old.id)?;
        let new_files = stage_labels(&staged, &capture.labels)?;
        let superseded = capture.files.extract_if(.., |file| file.table == Labels::TABLE.name).collect();
        capture.files.extend(new_files.clone());
        self.publish(capture, &staged, &new_files, superseded)?;
        Ok(true)
    }

    fn publish(
        &mut self,
        capture: Capture,
        staged: &StagedFiles,
        new_files: &[TableFile],
        superseded: Vec<TableFile>,
    ) -> Result<()> {
        let folder = &self.dataset.folder;
        let stamp = self.lock.renew_stamp()?;
        let manifest = serde_json::to_vec(&capture)?;
        let published = staged.stage.publish(new_files, capture.key(), &manifest, &superseded);
        match published {
            Ok(()) => self.catalog.add_own(capture, stamp),
            // Only the folder knows how far it got. If this fails too, the stage stays for a later run to clear.
            Err(_) => {
                let attempt = staged.stage.attempt().to_owned();
                if self.catalog.refresh(folder).and_then(|()| self.remove_strays(&[attempt])).is_ok() {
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
        fn place(file: &TableFile) -> (&str, &str) {
            (&file.table, &file.name)
        }
        let folder = &self.dataset.folder;
        // A writer may have died before its manifest was durable. The files that it replaced must outlast that.
        folder.sync_manifests()?;
        let current: HashSet<_> = self.catalog.current_files().map(place).collect();
        let committed: HashSet<_> = self.catalog.committed_files().map(place).collect();
        for table in tables::ALL {
            for name in folder.table_files(table)? {
                let file = (table.name, name.as_str());
                let abandoned = attempts.iter().any(|attempt| TableFile::attempt(&name) == Some(attempt));
                if !current.contains(&file) && (abandoned || committed.contains(&file)) {
                    folder.remove_table_file(table.name, &name)?;
                }
            }
        }
        Ok(())
    }
}
