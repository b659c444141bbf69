//! Files in a bucket's table folders that belong to no capture. Their writers died, or are still at work.

use anyhow::Result;
use chrono::{DateTime, TimeDelta, Utc};
use foldhash::HashSet;
use itertools::Itertools;

use super::Bucket;
use super::log::Log;
use crate::dataset::catalog::Catalog;
use crate::dataset::manifest::TableFile;
use crate::dataset::store::{Lock, Store, concurrently};
use crate::dataset::{Dataset, locked};
use crate::tables;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orphans {
    pub files: usize,
    pub bytes: u64,
}

/// A file with a name of the kind that attempts give.
struct Listed {
    file: TableFile,
    capture_id: i64,
    attempt: String,
    written: DateTime<Utc>,
}

impl Dataset {
    /// Those whose attempt has written nothing for this long. A folder has none: its writers clear up for the dead.
    pub fn orphans(&self, age: TimeDelta) -> Result<Orphans> {
        let Some(bucket) = self.bucket() else { return Ok(Orphans::default()) };
        let (listed, mut catalog) = (list(bucket)?, locked(&self.catalog));
        catalog.refresh()?;
        Ok(total(&self.old_orphans(&listed, &catalog, age)?))
    }

    /// Removes [`Self::orphans`]. If a writer of theirs is only slow, its commit fails.
    pub fn remove_orphans(&self, age: TimeDelta) -> Result<Orphans> {
        let Some(bucket) = self.bucket() else { return Ok(Orphans::default()) };
        let listed = list(bucket)?;
        let (mut log, mut catalog) = (Log::of(bucket)?, locked(&self.catalog));
        loop {
            log.catch_up(&mut catalog)?;
            let orphans = self.old_orphans(&listed, &catalog, age)?;
            if orphans.is_empty() || log.abandon(orphans.iter().map(|it| it.attempt.clone()).unique().collect())? {
                bucket.remove(&orphans.iter().map(|it| it.file.object()).collect_vec())?;
                return Ok(total(&orphans));
            }
        }
    }

    fn old_orphans<'a>(&self, listed: &'a [Listed], catalog: &Catalog, age: TimeDelta) -> Result<Vec<&'a Listed>> {
        // The sizes in the index spare reading the manifests of the captures that have just their own files.
        let mut by_capture = listed.iter().into_group_map_by(|it| it.capture_id);
        by_capture.retain(|&id, files| catalog.current(id).is_none_or(|capture| capture.bytes != total(files).bytes));
        let captures = by_capture.keys().filter_map(|&id| catalog.current(id)).collect_vec();
        let manifests =
            concurrently(self.store.concurrency(), &captures, |capture| capture.manifest(&*self.store).cloned())?;
        let committed: HashSet<_> = manifests.iter().flat_map(|it| &it.files).map(TableFile::object).collect();

        let now = Utc::now();
        let is_young = |it: &&Listed| (now - it.written).max(TimeDelta::zero()) < age;
        let active: HashSet<_> = listed.iter().filter(is_young).map(|it| &it.attempt).collect();
        let suspects = by_capture.into_values().flatten();
        Ok(suspects.filter(|it| !committed.contains(&it.file.object()) && !active.contains(&it.attempt)).collect())
    }
}

fn list(bucket: &Bucket) -> Result<Vec<Listed>> {
    let tables = concurrently(bucket.concurrency(), tables::ALL, |table| {
        let ours = bucket.client.list(table.name)?.into_iter().filter_map(|object| {
            let name = object.location.filename()?;
            let (capture_id, attempt) = TableFile::origin(name)?;
            let file = TableFile { table: table.name.to_owned(), name: name.to_owned(), size: object.size };
            Some(Listed { file, capture_id, attempt: attempt.to_owned(), written: object.last_modified })
        });
        Ok(ours.collect_vec())
    })?;
    Ok(tables.into_iter().flatten().collect())
}

fn total(files: &[&Listed]) -> Orphans {
    Orphans { files: files.len(), bytes: files.iter().map(|it| it.file.size).fold(0, u64::saturating_add) }
}
