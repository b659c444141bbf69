//! Checks a dataset against its manifests. It takes no lock and writes nothing, so each suspicion is checked again
//! against the commits that were made meanwhile.

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;
use rayon::prelude::*;

use super::Dataset;
use super::catalog::Catalog;
use super::folder::{EMPTY_FILE, Folder};
use super::index::{Generation, Index, merged_tables};
use super::manifest::{Capture, Manifest, Revision, TableFile};
use super::snapshot::{TableReader, all_columns};
use crate::interrupt;
use crate::tables::{self, Table};

#[derive(Debug, Default)]
pub struct Verification {
    pub captures: usize,
    pub files: usize,
    pub faults: Vec<String>,
    /// Writers that are at work or died. What they left is no fault.
    pub unfinished_writers: usize,
}

/// How much of each Parquet file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Footers,
    Rows,
}

impl Dataset {
    pub fn verify(&self, depth: Depth) -> Result<Verification> {
        let catalog = Catalog::new(self.folder.clone());
        let mut check = Check {
            folder: &self.folder,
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
    folder: &'a Folder,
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
        for key in self.folder.manifests()?.into_iter().sorted() {
            if self.seen.insert(key) {
                match Manifest::read(self.folder, key) {
                    Ok(manifest) => self.catalog.add(manifest.into()),
                    Err(error) => {
                        self.unreadable.push(key.id);
                        self.fault(error);
                    }
                }
            }
        }
        Ok(())
    }

    fn files(&mut self, depth: Depth) -> Result<()> {
        let (folder, snapshot) = (self.folder, self.catalog.snapshot());
        let mut files = Vec::new();
        for capture in snapshot.captures() {
            files.extend(capture.manifest(folder)?.files.iter().map(|file| (capture.id, file)));
        }
        (self.found.captures, self.found.files) = (snapshot.captures().len(), files.len());
        let failure = |(id, file)| Some((id, file, check_file(folder, file, id, depth).err()?));
        let failures: Vec<_> = files.into_par_iter().filter_map(failure).collect();

        self.read_new_manifests()?;
        for (id, file, error) in failures {
            if let Some(capture) = self.catalog.current(id)
                && capture.manifest(folder)?.files.contains(file)
            {
                self.fault(error.context(format!("capture {id} ({})", capture.name)));
            }
        }
        for table in tables::ALL {
            let reader = TableReader::new(table, &[])?;
            let blame = || format!("{} is damaged", folder.table_path(table.name, EMPTY_FILE).display());
            let opened = folder.open_table_file(table.name, EMPTY_FILE);
            if let Err(error) = opened.and_then(|(file, _)| reader.open(file).with_context(blame)) {
                self.fault(error);
            }
        }
        Ok(())
    }

    /// Other readers would count these files' rows.
    fn orphans(&mut self) -> Result<()> {
        let mut present = Vec::new();
        for table in tables::ALL {
            // The check of its empty file has reported a folder that cannot be read.
            let names = self.folder.table_files(table).unwrap_or_default();
            present.extend(names.into_iter().filter(|name| name != EMPTY_FILE).sorted().map(|name| (table.name, name)));
        }
        // A writer has a stage before it moves files, and until it has removed those that it replaced.
        let stages_before = self.folder.attempts()?;
        self.read_new_manifests()?;
        self.found.unfinished_writers = self.folder.attempts()?.len();

        let committed = self.catalog.committed_files()?;
        let is_explained = |&(table, ref name): &(&str, String)| match committed.get(&(table, name.as_str())) {
            Some(&is_current) => is_current || self.found.unfinished_writers > 0,
            None => {
                stages_before.iter().any(|attempt| TableFile::attempt(name) == Some(attempt))
                    || self.unreadable.iter().any(|id| name.starts_with(&format!("{id}-")))
            }
        };
        let suspects = present.into_iter().filter(|file| !is_explained(file)).collect_vec();
        for (table, name) in suspects.iter().filter(|(table, name)| self.folder.has_table_file(table, name)) {
            let path = self.folder.table_path(table, name);
            self.found.faults.push(format!("{} belongs to no capture, but other tools would read it", path.display()));
        }
        Ok(())
    }

    fn index(&mut self) -> Result<()> {
        let Some(generation) = Generation::newest(self.folder) else { return Ok(()) };
        self.read_new_manifests()?;
        if let Err(error) = self.compare_index(generation)
            && Generation::newest(self.folder) == Some(generation)
        {
            self.found.faults.push(format!("{error:#}; `wavelake reindex` writes the index again"));
        }
        Ok(())
    }

    fn compare_index(&self, generation: Generation) -> Result<()> {
        let (index, summaries) = Index::read(self.folder, generation)?;
        let committed: HashMap<_, _> = self.catalog.revisions().map(|capture| (capture.key(), capture)).collect();
        for summary in &summaries {
            let packed = |capture: &Capture| rmp_serde::to_vec(capture).ok();
            let agrees = committed.get(&summary.key()).is_some_and(|capture| packed(capture) == packed(summary));
            ensure!(agrees, "the index disagrees with {}", self.folder.manifest_path(summary.key()).display());
        }
        merged_tables().try_for_each(|table| index.merged(self.folder, table).map(drop))
    }
}

fn check_file(folder: &Folder, file: &TableFile, capture_id: i64, depth: Depth) -> Result<()> {
    interrupt::check()?;
    let (opened, size) = folder.open_table_file(&file.table, &file.name)?;
    let check = |table: &Table| {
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
    checked.with_context(|| format!("{} is damaged", folder.table_path(&file.table, &file.name).display()))
}
