//! The index: a summary of every commit, and merged copies of the small tables. It holds nothing that they do not.
//!
//! It is written in generations of objects that never change. Each is read whole and checked against a digest, and
//! the list of commits, which names the others, is written last. So it needs no lock and no rename.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use foldhash::HashSet;
use itertools::Itertools;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use serde::{Deserialize, Serialize};

use super::catalog::Catalog;
use super::manifest::{Capture, Revision, digest};
use super::snapshot::{Snapshot, all_columns};
use super::store::{INDEX, Store, concurrently};
use crate::tables::{self, Role, Table};

/// MessagePack of [`Contents`], and then its BLAKE3 digest.
const COMMITS: &str = "commits.msgpack";

/// The highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Generation {
    number: u64,
    /// Keeps apart writers that chose the same number.
    writer: u32,
}

impl Generation {
    /// An index that cannot be listed is no worse than none.
    pub fn newest(store: &dyn Store) -> Option<Self> {
        let names = store.list(INDEX).ok()?;
        names.iter().filter_map(|name| Self::of(name).filter(|generation| generation.name(COMMITS) == *name)).max()
    }

    fn of(name: &str) -> Option<Self> {
        let (number, writer, _) = name.splitn(3, '-').collect_tuple()?;
        Some(Self { number: number.parse().ok()?, writer: u32::from_str_radix(writer, 16).ok()? })
    }

    fn object(self, part: &str) -> String {
        format!("{INDEX}/{}", self.name(part))
    }

    fn name(self, part: &str) -> String {
        format!("{}-{:08x}-{part}", self.number, self.writer)
    }

    fn table_object(self, table: &Table) -> String {
        self.object(&format!("{}.parquet", table.name))
    }
}

#[derive(Serialize, Deserialize)]
struct Contents<C> {
    /// Of each merged table.
    digests: BTreeMap<String, String>,
    revisions: Vec<C>,
}

#[derive(Debug)]
pub(super) struct Index {
    generation: Generation,
    revisions: HashSet<Revision>,
    /// Each has the rows of the captures that were current. A revision that is current now was so then.
    tables: BTreeMap<String, Merged>,
}

#[derive(Debug)]
struct Merged {
    digest: String,
    parquet: OnceLock<Bytes>,
}

pub(super) fn merged_tables() -> impl Iterator<Item = &'static Table> {
    tables::ALL.iter().copied().filter(|table| table.role == Role::Indexed)
}

impl Index {
    pub fn read(store: &dyn Store, generation: Generation) -> Result<(Self, Vec<Capture>)> {
        let name = generation.object(COMMITS);
        let damaged = || format!("{} is damaged", store.path(&name).display());
        let bytes = store.read(&name)?;
        let (packed, _) =
            bytes.split_last_chunk().filter(|&(packed, sum)| blake3::hash(packed) == *sum).with_context(damaged)?;
        let Contents::<Capture> { digests, revisions } = rmp_serde::from_slice(packed).with_context(damaged)?;
        let tables = digests.into_iter().map(|(name, digest)| (name, Merged { digest, parquet: OnceLock::new() }));
        let keys = revisions.iter().map(Capture::key).collect();
        Ok((Self { generation, revisions: keys, tables: tables.collect() }, revisions))
    }

    /// Writes a new generation. The one before stays, for those who are reading it.
    pub fn write(store: &dyn Store, catalog: &Catalog) -> Result<()> {
        let previous = Generation::newest(store);
        let number = previous.map_or(0, |previous| previous.number).checked_add(1).context("too many generations")?;
        let generation = Generation { number, writer: rand::random() };
        let written = write_generation(store, catalog, generation);

        // A rival with the same number may still be writing, and may turn out to be the one that counts.
        let is_obsolete = |other: Generation| {
            previous.is_some_and(|previous| other.number <= previous.number && other != previous)
                || (other == generation && written.is_err())
        };
        let obsolete = store.list(INDEX)?.into_iter().filter(|name| Generation::of(name).is_some_and(is_obsolete));
        store.remove(&obsolete.map(|name| format!("{INDEX}/{name}")).collect_vec())?;
        written
    }

    pub fn commits(&self) -> usize {
        self.revisions.len()
    }

    pub fn has(&self, key: Revision) -> bool {
        self.revisions.contains(&key)
    }

    pub fn is_made_from(&self, listed: &[Revision]) -> bool {
        listed.iter().filter(|&&key| self.has(key)).count() == self.commits()
    }

    /// A table's merged copy, as a Parquet file.
    pub fn merged(&self, store: &dyn Store, table: &Table) -> Result<Bytes> {
        let merged = self.tables.get(table.name).with_context(|| format!("the index lacks {}", table.name))?;
        if let Some(parquet) = merged.parquet.get() {
            return Ok(parquet.clone());
        }
        let name = self.generation.table_object(table);
        let parquet = store.read(&name)?;
        ensure!(digest(&parquet) == merged.digest, "{} is damaged", store.path(&name).display());
        Ok(merged.parquet.get_or_init(|| parquet).clone())
    }
}

fn write_generation(store: &dyn Store, catalog: &Catalog, generation: Generation) -> Result<()> {
    let snapshot = catalog.snapshot();
    let digests = concurrently(store.concurrency(), &merged_tables().collect_vec(), |table| {
        let parquet = Bytes::from(merge(&snapshot, table)?);
        store.write(&generation.table_object(table), parquet.clone())?;
        Ok((table.name.to_owned(), digest(&parquet)))
    })?;
    let digests = digests.into_iter().collect();
    let revisions = catalog.revisions().sorted_unstable_by_key(|capture| capture.key()).collect();
    let mut bytes = rmp_serde::to_vec(&Contents { digests, revisions })?;
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    store.write(&generation.object(COMMITS), bytes.into())
}

fn merge(snapshot: &Snapshot, table: &Table) -> Result<Vec<u8>> {
    let properties = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default())).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), Some(properties))?;
    snapshot.read(table, &all_columns(table), |batch| Ok(writer.write(&batch)?))?;
    Ok(writer.into_inner()?)
}
