//! How writers take turns in a bucket, which has no locks.
//!
//! Create-only manifests settle a race for one revision, but not one between captures that share files. So each change
//! first takes the next number in a log, by creating an entry. Only a writer that knows all earlier entries can do
//! that, so the rules are applied to everything that came before. An entry holds its manifest, and whoever finds that
//! missing creates it before going on. Nobody waits for anybody, and no clock decides anything.

use std::collections::HashSet;
use std::env;
use std::sync::{Arc, MutexGuard};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Bucket;
use crate::dataset::catalog::Catalog;
use crate::dataset::locked;
use crate::dataset::manifest::{Manifest, objects};
use crate::dataset::stage::Stage;
use crate::dataset::store::{Cannot, Commit, LOG, Lock, Store};
use crate::interrupt;

/// Names count down from this, so that a listing starts with the newest entry.
const FIRST_NAME: u64 = 999_999_999_999;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Entry {
    /// The attempt makes it differ from any other writer's entry.
    Commit { attempt: String, manifest: Manifest },
    /// The files of these attempts are being removed, so they must not commit.
    Abandon { attempts: Vec<String> },
}

/// How far a process has read the log.
#[derive(Default)]
pub(super) struct Position {
    /// The number of the first entry that it does not know, from 0.
    next: Option<u64>,
    abandoned: HashSet<String>,
}

/// Keeps out only the other threads of this process.
pub(super) struct Log<'a> {
    bucket: &'a Bucket,
    position: MutexGuard<'a, Position>,
}

impl<'a> Log<'a> {
    pub fn of(bucket: &'a Bucket) -> Result<Self> {
        let position = locked(&bucket.position);
        bucket.check_conditional_writes()?;
        Ok(Self { bucket, position })
    }

    fn object(&self, number: u64) -> Result<String> {
        let name = FIRST_NAME.checked_sub(number).with_context(|| format!("{LOG} is full"))?;
        Ok(format!("{LOG}/{name:012}.json"))
    }

    /// Any entry would do to read on from, so this need not trust the order of a listing.
    fn newest(&self) -> Result<u64> {
        let number = |name: &String| FIRST_NAME.checked_sub(name.strip_suffix(".json")?.parse().ok()?);
        Ok(self.bucket.client.first_names(LOG)?.iter().filter_map(number).max().unwrap_or(0))
    }

    fn read(&self, number: u64) -> Result<Option<Entry>> {
        let object = self.object(number)?;
        let parse = |json: bytes::Bytes| {
            let entry = serde_json::from_slice(&json)?;
            if let Entry::Commit { manifest, .. } = &entry {
                manifest.check_names()?;
            }
            anyhow::Ok(entry)
        };
        let entry = self.bucket.client.get(&object)?.map(parse).transpose();
        entry.with_context(|| format!("{} is damaged", self.bucket.root().join(object).display()))
    }

    /// Returns false if the next number is taken. After an error, the entry may or may not be there.
    fn append(&self, entry: &Entry) -> Result<bool> {
        let next = self.position.next.context("the log was not read")?;
        self.bucket.client.create(&self.object(next)?, &serde_json::to_vec(entry)?.into())
    }

    /// The log is only read past an entry whose manifest exists.
    fn advance(&mut self, entries: usize) {
        self.position.next = self.position.next.map(|next| next + entries as u64);
    }

    /// Returns false if something that does not use the log, such as a copy, has put another in its place.
    fn create_manifest(&self, manifest: &Manifest) -> Result<bool> {
        self.bucket.client.create(&manifest.key().object(), &serde_json::to_vec(manifest)?.into())
    }

    /// Forbids these attempts to commit. Returns false if anyone has committed since [`Lock::catch_up`].
    pub fn abandon(&self, attempts: Vec<String>) -> Result<bool> {
        self.append(&Entry::Abandon { attempts })
    }
}

impl Lock for Log<'_> {
    fn catch_up(&mut self, catalog: &mut Catalog) -> Result<()> {
        let next = match self.position.next {
            Some(next) => next,
            None => {
                // In this order, the listing of the commits has those of all earlier entries.
                let newest = self.newest()?;
                catalog.refresh()?;
                *self.position.next.insert(newest)
            }
        };
        let mut entries = Vec::new();
        while let Some(entry) = self.read(next + entries.len() as u64)? {
            entries.push(entry);
        }
        // Its writer is a step behind, or died.
        if let Some(Entry::Commit { manifest, .. }) = entries.last()
            && !catalog.has(manifest.key())
            && !self.create_manifest(manifest)?
        {
            catalog.refresh()?;
        }
        self.advance(entries.len());
        for entry in entries {
            match entry {
                Entry::Commit { manifest, .. } => catalog.add(manifest.into()),
                Entry::Abandon { attempts } => self.position.abandoned.extend(attempts),
            }
        }
        Ok(())
    }

    fn stage(&self, store: Arc<dyn Store>) -> Result<Stage> {
        let folder = tempfile::TempDir::with_prefix("wavelake-").cannot("write in", &env::temp_dir())?;
        Ok(Stage::new(store, Stage::new_attempt(), folder.keep(), None))
    }

    fn publish(&mut self, catalog: &mut Catalog, commit: &Commit) -> Result<bool> {
        let Commit { manifest, stage, new_files, superseded } = commit;
        ensure!(
            !self.position.abandoned.contains(&stage.attempt),
            "`wavelake prune` took its files for orphans before they were committed; run this again"
        );
        interrupt::check()?;

        // From here the files must stay, unless it is certain that the entry is another's.
        let new_objects: HashSet<_> = objects(new_files).into_iter().collect();
        locked(&stage.uncommitted).retain(|object| !new_objects.contains(object));
        let unknown = "the commit may or may not stand; running this again is safe and settles it";
        if !self
            .append(&Entry::Commit { attempt: stage.attempt.clone(), manifest: manifest.clone() })
            .context(unknown)?
        {
            locked(&stage.uncommitted).extend(new_objects);
            return Ok(false);
        }
        let is_own = self.create_manifest(manifest).context(unknown)?;
        ensure!(is_own, "{} was copied into the dataset meanwhile; run this again", manifest.key().object());
        self.advance(1);
        catalog.add(manifest.clone().into());
        self.bucket.remove(&objects(superseded)).context("the commit stands, but the files that it replaced remain")?;
        Ok(true)
    }
}
