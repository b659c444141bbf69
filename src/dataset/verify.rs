//! Checks a dataset against its manifests. It takes no lock and writes nothing, so each suspicion is checked again
//! against the commits that were made meanwhile.

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;

use super::Dataset;
use super::catalog::Catalog;
use super::index::{Generation, Index, merged_tables};
use super::manifest::{Capture, Manifest, Revision, TableFile};
use super::snapshot::{TableReader, all_columns};
use super::store::{EMPTY_FILE, Store, concurrently};
use crate::interrupt;
use crate::tables::{self, Table};

#[derive(Debug, Default)]
pub struct Verification {
    pub captures: usize,
    pub files: usize,
    pub faults: Vec<String>,
    /// Writers that are at work or died. What they left is no fault.
    pub unfinished_writers: usize,
    /// In a bucket, where writers leave no other sign: the files of such writers.
    pub orphans: usize,
}

/// How much of each Parquet file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Footers,
    Rows,
}

impl Dataset {
    pub fn verify(&self, depth: Depth) -> Result<Verification> {
        let catalog = Catalog::new(self.store.clone());
        let mut check = Check {
            store: &*self.store,
            catalog,
            seen: HashSet::default(),
            unreadable: Vec::new(),
            found: Verification::default(),
        };
        check.read_new_manifests()?;
        check.files(depth)?;
        check.orphans()?;
        check.index()?;
        Ok(check.found)
    }
}

struct Check<'a> {
    store: &'a dyn Store,
    /// From the manifests alone.
    catalog: Catalog,
    seen: HashSet<Revision>,
    /// The captures that have a damaged manifest.
    unreadable: Vec<i64>,
    found: Verification,
}

impl Check<'_> {
    fn fault(&mut self, error: anyhow::Error) {
        self.found.faults.push(format!("{error:#}"));
    }

    fn read_new_manifests(&mut self) -> Result<()> {
        let (store, mut keys) = (self.store, self.store.manifests()?);
        keys.retain(|&key| self.seen.insert(key));
        keys.sort();
        let manifests = concurrently(store.concurrency(), &keys, |&key| Ok(Manifest::read(store, key)))?;
        for (key, manifest) in keys.iter().zip(manifests) {
            match manifest {
                Ok(manifest) => self.catalog.add(manifest.into()),
                Err(error) => {
                    self.unreadable.push(key.id);
                    self.fault(error);
                }
            }
        }
        Ok(())
    }

    fn files(&mut self, depth: Depth) -> Result<()> {
        let (store, snapshot) = (self.store, self.catalog.snapshot());
        let mut files = Vec::new();
        for capture in snapshot.captures() {
            files.extend(capture.manifest(store)?.files.iter().map(|file| (capture.id, file)));
        }
        (self.found.captures, self.found.files) = (snapshot.captures().len(), files.len());
        let threads = rayon::current_num_threads().max(if depth == Depth::Footers { store.concurrency() } else { 1 });
        let failures = concurrently(threads, &files, |&(id, file)| {
            interrupt::check()?;
            Ok(check_file(store, file, id, depth).err().map(|error| (id, file, error)))
        })?;

        self.read_new_manifests()?;
        for (id, file, error) in failures.into_iter().flatten() {
            if let Some(capture) = self.catalog.current(id)
                && capture.manifest(store)?.files.contains(file)
            {
                self.fault(error.context(format!("capture {id} ({})", capture.name)));
            }
        }
        let failures = concurrently(threads, tables::ALL, |table| {
            let (reader, object) = (TableReader::new(table, &[])?, format!("{}/{EMPTY_FILE}", table.name));
            let blame = || format!("{} is damaged", store.path(&object).display());
            Ok(store.open(&object, Depth::Footers).and_then(|file| reader.open(file).with_context(blame)).err())
        })?;
        failures.into_iter().flatten().for_each(|error| self.fault(error));
        Ok(())
    }

    /// Other readers would count these files' rows.
    fn orphans(&mut self) -> Result<()> {
        let store = self.store;
        let listings = concurrently(store.concurrency(), tables::ALL, |table| Ok(store.list(table.name)))?;
        let mut present = Vec::new();
        for (table, names) in tables::ALL.iter().zip(listings) {
            let names = names.map_err(|error| self.fault(error)).unwrap_or_default();
            present.extend(names.into_iter().filter(|name| name != EMPTY_FILE).sorted().map(|name| (table.name, name)));
        }
        // In a folder, a writer has a stage before it moves files, and until it has removed those that it replaced.
        let stages_before = store.attempts()?;
        self.read_new_manifests()?;
        self.found.unfinished_writers = store.attempts()?.map_or(0, |attempts| attempts.len());

        let committed = self.catalog.committed_files()?;
        for (table, name) in present {
            let is_explained = match committed.get(&(table, name.as_str())) {
                Some(&is_current) => is_current || self.found.unfinished_writers > 0,
                None => {
                    stages_before.iter().flatten().any(|attempt| TableFile::attempt(&name) == Some(attempt))
                        || self.unreadable.iter().any(|id| name.starts_with(&format!("{id}-")))
                }
            };
            if is_explained {
                continue;
            }
            let object = format!("{table}/{name}");
            if stages_before.is_none() && TableFile::origin(&name).is_some() {
                self.found.orphans += 1;
            } else if store.exists(&object)? {
                let path = store.path(&object);
                let fault = format!("{} belongs to no capture, but other tools would read it", path.display());
                self.found.faults.push(fault);
            }
        }
        Ok(())
    }

    fn index(&mut self) -> Result<()> {
        let Some(generation) = Generation::newest(self.store) else { return Ok(()) };
        self.read_new_manifests()?;
        if let Err(error) = self.compare_index(generation)
            && Generation::newest(self.store) == Some(generation)
        {
            self.found.faults.push(format!("{error:#}; `wavelake reindex` writes the index again"));
        }
        Ok(())
    }

    fn compare_index(&self, generation: Generation) -> Result<()> {
        let (index, summaries) = Index::read(self.store, generation)?;
        let committed: HashMap<_, _> = self.catalog.revisions().map(|capture| (capture.key(), capture)).collect();
        for summary in &summaries {
            let packed = |capture: &Capture| rmp_serde::to_vec(capture).ok();
            let agrees = committed.get(&summary.key()).is_some_and(|capture| packed(capture) == packed(summary));
            ensure!(agrees, "the index disagrees with {}", self.store.path(&summary.key().object()).display());
        }
        merged_tables().try_for_each(|table| index.merged(self.store, table).map(drop))
    }
}

fn check_file(store: &dyn Store, file: &TableFile, capture_id: i64, depth: Depth) -> Result<()> {
    let opened = store.open(&file.object(), depth)?;
    let check = |table: &Table| {
        let size = opened.metadata()?.len();
        ensure!(size == file.size, "it has {size} bytes, not {}", file.size);
        let columns = all_columns(table);
        let footer = TableReader::new(table, &columns)?.open(opened)?;
        let is_own = |group: &RowGroupMetaData| match group.columns().first().and_then(|ids| ids.statistics()) {
            Some(Statistics::Int64(ids)) => [ids.min_opt(), ids.max_opt()] == [Some(&capture_id); 2],
            _ => false,
        };
        ensure!(footer.metadata().row_groups().iter().all(is_own), "it has rows of another capture");
        if depth == Depth::Rows {
            footer.build()?.try_for_each(|batch| batch.map(drop).and(interrupt::check().map_err(Into::into)))?;
        }
        Ok(())
    };
    let checked = tables::named(&file.table).context("there is no such table").and_then(check);
    checked.with_context(|| format!("{} is damaged", store.path(&file.object()).display()))
}
