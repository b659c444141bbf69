//! Writes the rows of an attempt to staged files, and keeps the list of those that are finished.

use std::fs::File;
use std::marker::PhantomData;
use std::mem::take;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use arrow::array::ArrayRef;

use super::encode::FileEncoder;
use super::locked;
use super::manifest::TableFile;
use super::stage::Stage;
use crate::tables::Columns;

/// What the writers of one attempt share.
#[derive(Debug)]
pub(super) struct StagedFiles {
    pub stage: Stage,
    pub capture_id: i64,
    /// A commit that is decided again writes its labels again, under a new name.
    pub label_files: AtomicU32,
    finished: Mutex<Vec<TableFile>>,
    /// Writers that hold rows, or lost some to an error.
    unfinished: AtomicUsize,
}

impl StagedFiles {
    pub fn new(stage: Stage, capture_id: i64) -> Self {
        Self {
            stage,
            capture_id,
            label_files: AtomicU32::new(0),
            finished: Mutex::default(),
            unfinished: AtomicUsize::new(0),
        }
    }

    /// Makes the files that were finished since the last call durable, and returns them.
    pub fn save(&self) -> Result<Vec<TableFile>> {
        ensure!(self.unfinished.load(Ordering::SeqCst) == 0, "a table was not written to its end");
        let mut files = take(&mut *locked(&self.finished));
        files.sort();
        self.stage.store.save(&self.stage, &files)?;
        Ok(files)
    }
}

/// Writes one file of one table, and adds `capture_id`. It leaves no file if it gets no rows.
pub struct TableWriter<C> {
    staged: Arc<StagedFiles>,
    name: String,
    encoder: Option<FileEncoder<File>>,
    columns: PhantomData<fn(C)>,
}

impl<C: Columns> TableWriter<C> {
    pub(super) fn new(staged: Arc<StagedFiles>, part: u32) -> Self {
        let name = TableFile::name(staged.capture_id, &staged.stage.attempt, part);
        Self { staged, name, encoder: None, columns: PhantomData }
    }

    /// Takes all the rows out of the builder. After an error, the attempt cannot be committed.
    pub fn write(&mut self, rows: &mut C) -> Result<()> {
        let arrays = rows.take_arrays();
        if arrays.iter().all(|array| array.is_empty()) {
            return Ok(());
        }
        self.encode(&arrays).with_context(|| self.failure())
    }

    fn encode(&mut self, arrays: &[ArrayRef]) -> Result<()> {
        // An error drops the encoder, so that its file stays unfinished for good.
        let mut encoder = match self.encoder.take() {
            Some(encoder) => encoder,
            None => {
                self.staged.unfinished.fetch_add(1, Ordering::SeqCst);
                let file = File::create_new(self.staged.stage.file_path(C::TABLE.name, &self.name))?;
                FileEncoder::new(file, C::TABLE, self.staged.capture_id, arrays.first().map_or(0, |array| array.len()))?
            }
        };
        encoder.write(arrays)?;
        self.encoder = Some(encoder);
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some(encoder) = self.encoder.take() {
            let size = encoder.finish().with_context(|| self.failure())?;
            locked(&self.staged.finished).push(TableFile { table: C::TABLE.name.to_owned(), name: self.name, size });
            self.staged.unfinished.fetch_sub(1, Ordering::SeqCst);
        }
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.staged.stage.file_path(C::TABLE.name, &self.name).display())
    }
}
