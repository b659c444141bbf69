//! Which revisions count. The listing of the commits decides, and the index saves reading most of them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::index::{Generation, Index};
use super::manifest::{Capture, FileDigest, Manifest, Revision};
use super::snapshot::Snapshot;
use super::store::{Store, concurrently};

/// The index may always lack this many commits.
const SMALLEST_LAG: usize = 16;

#[derive(Debug)]
pub(super) struct Catalog {
    store: Arc<dyn Store>,
    revisions: HashMap<Revision, Arc<Capture>>,
    highest: BTreeMap<i64, Arc<Capture>>,
    replaced: HashSet<Revision>,
    /// The key of each measurement file, with each capture that has or had it. Only ingest needs it.
    holders: OnceCell<BTreeSet<(u64, i64)>>,
    /// The newest generation that was seen, and its index unless that is unusable.
    generation: Option<Generation>,
    index: Option<Arc<Index>>,
    /// A folder's stamp when this was last known to be complete.
    pub stamp: Option<Vec<u8>>,
}

impl Catalog {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            revisions: HashMap::default(),
            highest: BTreeMap::new(),
            replaced: HashSet::default(),
            holders: OnceCell::new(),
            generation: None,
            index: None,
            stamp: None,
        }
    }

    /// Learns of the commits that are new.
    pub fn refresh(&mut self) -> Result<()> {
        // The index is looked for first, so that each commit in it is older than the listing.
        let generation = Generation::newest(&*self.store);
        let listed = self.store.manifests()?;
        if generation != self.generation {
            self.adopt(generation, &listed);
        }
        self.read_manifests(listed)
    }

    /// The same without a look at the index. Returns whether there were any.
    pub fn read_new_commits(&mut self) -> Result<bool> {
        let known = self.revisions.len();
        self.read_manifests(self.store.manifests()?)?;
        Ok(self.revisions.len() > known)
    }

    fn read_manifests(&mut self, mut listed: Vec<Revision>) -> Result<()> {
        loop {
            let replaced_before = self.replaced.len();
            listed.retain(|&key| !self.has(key));
            let store = &*self.store;
            for manifest in concurrently(store.concurrency(), &listed, |&key| Manifest::read(store, key))? {
                self.add(manifest.into());
            }
            // A listing is not atomic: it can show a replacement and miss the one just before it.
            if self.replaced.len() == replaced_before {
                return Ok(());
            }
            listed = self.store.manifests()?;
        }
    }

    /// An index that is damaged, gone, or from other commits than these costs only time.
    fn adopt(&mut self, generation: Option<Generation>, listed: &[Revision]) {
        let read = generation.and_then(|generation| Index::read(&*self.store, generation).ok());
        (self.generation, self.index) = (generation, None);
        if let Some((index, captures)) = read.filter(|(index, _)| index.is_made_from(listed)) {
            self.revisions.reserve(captures.len());
            captures.into_iter().for_each(|capture| self.add(capture));
            self.index = Some(Arc::new(index));
        }
    }

    pub fn has(&self, key: Revision) -> bool {
        self.revisions.contains_key(&key)
    }

    pub fn add(&mut self, capture: Capture) {
        if self.has(capture.key()) {
            return;
        }
        let capture = Arc::new(capture);
        self.replaced.extend(&capture.replaces);
        if let Some(holders) = self.holders.get_mut() {
            holders.extend(holdings(&capture));
        }
        if capture.revision > self.highest_revision(capture.id) {
            self.highest.insert(capture.id, capture.clone());
        }
        self.revisions.insert(capture.key(), capture);
    }

    /// Writing the index takes time in proportion to its size, and each reader pays for each commit that it lacks.
    /// A lag of the square root keeps both small.
    pub fn index_is_due(&self) -> bool {
        let indexed = self.index.as_ref().map_or(0, |index| index.commits());
        let is_unusable = self.generation.is_some() && self.index.is_none();
        is_unusable || self.revisions.len() - indexed >= indexed.isqrt().max(SMALLEST_LAG)
    }

    /// 0 if the id was never used.
    pub fn highest_revision(&self, id: i64) -> u32 {
        self.highest.get(&id).map_or(0, |capture| capture.revision)
    }

    fn is_live(&self, highest: &Capture) -> bool {
        !highest.is_removed() && !self.replaced.contains(&highest.key())
    }

    pub fn current(&self, id: i64) -> Option<&Arc<Capture>> {
        self.highest.get(&id).filter(|capture| self.is_live(capture))
    }

    pub fn is_current(&self, key: Revision) -> bool {
        self.current(key.id).is_some_and(|capture| capture.revision == key.revision)
    }

    /// Current or not, in no order.
    pub fn revisions(&self) -> impl Iterator<Item = &Capture> {
        self.revisions.values().map(Arc::as_ref)
    }

    /// The current captures that hold any of these files, by id.
    pub fn overlapping(&self, measurements: &[FileDigest]) -> Result<Vec<Arc<Manifest>>> {
        let holders = self.holders.get_or_init(|| self.revisions().flat_map(holdings).collect());
        let keys = measurements.iter().map(FileDigest::key);
        let ids = keys.flat_map(|key| holders.range((key, i64::MIN)..=(key, i64::MAX))).map(|&(_, id)| id);
        let candidates = ids.sorted().dedup().filter_map(|id| self.current(id));
        let shares_a_file = |manifest: &Arc<Manifest>| {
            measurements.iter().any(|file| manifest.measurements.binary_search(file).is_ok())
        };
        candidates.map(|capture| capture.manifest(&*self.store).cloned()).filter_ok(shares_a_file).collect()
    }

    /// The table and name of every revision's files, and whether they still count. This reads every manifest.
    pub fn committed_files(&self) -> Result<HashMap<(&str, &str), bool>> {
        let mut files = HashMap::default();
        for capture in self.revisions() {
            let is_current = self.is_current(capture.key());
            for file in &capture.manifest(&*self.store)?.files {
                *files.entry((file.table.as_str(), file.name.as_str())).or_default() |= is_current;
            }
        }
        Ok(files)
    }

    pub fn snapshot(&self) -> Snapshot {
        let captures = self.highest.values().filter(|capture| self.is_live(capture)).cloned().collect();
        Snapshot { store: self.store.clone(), captures, index: self.index.clone(), fetched: Arc::default() }
    }
}

fn holdings(capture: &Capture) -> impl Iterator<Item = (u64, i64)> {
    capture.measurement_keys.iter().map(|&key| (key, capture.id))
}
