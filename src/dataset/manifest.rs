//! What a commit records: one revision of a capture, with its inputs and its Parquet files.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::locked;
use super::store::{COMMITS, Store};
use crate::tables::{self, Health, Role};

/// BLAKE3, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

/// An input file. The name does not depend on where the capture lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileDigest {
    pub name: String,
    pub digest: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub id: i64,
    /// From 1.
    pub revision: u32,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    #[serde(with = "health")]
    pub health: Health,
    pub rollups_only: bool,
    pub options: String,
    /// Sorted, as is `supporting`. A revision with none says that the capture was removed.
    pub measurements: Vec<FileDigest>,
    pub supporting: Vec<FileDigest>,
    /// What this commit retires. It can be other captures, whose files this one took over.
    pub replaces: Vec<Revision>,
    pub files: Vec<TableFile>,
}

/// What the index keeps of a manifest: enough to choose captures, and to find those that share a file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Capture {
    pub id: i64,
    /// From 1.
    pub revision: u32,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    #[serde(with = "health")]
    pub health: Health,
    /// It lacks the tables of detail.
    pub rollups_only: bool,
    /// The size of its files.
    pub bytes: u64,
    /// The part of that in the tables of detail.
    pub detail_bytes: u64,
    pub(super) measurement_keys: Vec<u64>,
    pub(super) replaces: Vec<Revision>,
    /// Read on first use.
    #[serde(skip)]
    manifest: OnceLock<Arc<Manifest>>,
    /// Keeps scans that are planned at once from each asking for it.
    #[serde(skip)]
    reading: Mutex<()>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Revision {
    pub id: i64,
    pub revision: u32,
}

/// A Parquet file in a table's folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct TableFile {
    pub table: String,
    pub name: String,
    pub size: u64,
}

impl FileDigest {
    /// Short, so different files can share one.
    pub(super) fn key(&self) -> u64 {
        let hash = blake3::Hasher::new().update(self.digest.as_bytes()).update(self.name.as_bytes()).finalize();
        u64::from_be_bytes(hash.as_bytes().as_chunks().0[0])
    }
}

impl TableFile {
    pub fn name(capture_id: i64, attempt: &str, part: u32) -> String {
        format!("{capture_id}-{attempt}-{part}.parquet")
    }

    /// The attempt that wrote a file, if the name is one of ours.
    pub fn attempt(name: &str) -> Option<&str> {
        name.strip_suffix(".parquet")?.split('-').nth(1)
    }

    /// The capture and the attempt, if the name is exactly what an attempt would give.
    pub fn origin(name: &str) -> Option<(i64, &str)> {
        let (id, attempt, part) = name.strip_suffix(".parquet")?.split('-').collect_tuple()?;
        let is_attempt = attempt.len() == 16 && attempt.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_attempt && part.parse::<u32>().is_ok()).then_some((id.parse().ok()?, attempt))
    }

    pub fn object(&self) -> String {
        format!("{}/{}", self.table, self.name)
    }

    pub fn is_detail(&self) -> bool {
        tables::named(&self.table).is_some_and(|table| table.role == Role::Detail)
    }
}

pub(super) fn objects(files: &[TableFile]) -> Vec<String> {
    files.iter().map(TableFile::object).collect()
}

impl Revision {
    pub fn object(self) -> String {
        format!("{COMMITS}/{}", self.manifest_name())
    }

    pub fn manifest_name(self) -> String {
        format!("{}-{}.json", self.id, self.revision)
    }

    pub fn from_manifest_name(name: &str) -> Option<Self> {
        let (id, revision) = name.strip_suffix(".json")?.split_once('-')?;
        Some(Self { id: id.parse().ok()?, revision: revision.parse().ok()? })
    }
}

impl Manifest {
    pub fn key(&self) -> Revision {
        Revision { id: self.id, revision: self.revision }
    }

    pub fn read(store: &dyn Store, key: Revision) -> Result<Self> {
        let manifest = Self::parse(&store.read(&key.object())?, key);
        manifest.with_context(|| format!("{} is damaged", store.path(&key.object()).display()))
    }

    fn parse(json: &[u8], expected: Revision) -> Result<Self> {
        let manifest: Self = serde_json::from_slice(json)?;
        ensure!(manifest.key() == expected, "it holds another capture or revision than its name says");
        manifest.check_names()?;
        Ok(manifest)
    }

    /// These names are read and removed, so they must not lead out of the dataset.
    pub fn check_names(&self) -> Result<()> {
        for name in self.files.iter().flat_map(|file| [&file.table, &file.name]) {
            let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            ensure!(plain && !name.starts_with('.'), "{name:?} is not the name of a table or of its file");
        }
        Ok(())
    }
}

impl From<Manifest> for Capture {
    fn from(manifest: Manifest) -> Self {
        let add = |bytes: u64, file: &TableFile| bytes.saturating_add(file.size);
        Self {
            id: manifest.id,
            revision: manifest.revision,
            name: manifest.name.clone(),
            labels: manifest.labels.clone(),
            health: manifest.health,
            rollups_only: manifest.rollups_only,
            bytes: manifest.files.iter().fold(0, add),
            detail_bytes: manifest.files.iter().filter(|file| file.is_detail()).fold(0, add),
            measurement_keys: manifest.measurements.iter().map(FileDigest::key).collect(),
            replaces: manifest.replaces.clone(),
            manifest: Arc::new(manifest).into(),
            reading: Mutex::default(),
        }
    }
}

impl Capture {
    pub(super) fn key(&self) -> Revision {
        Revision { id: self.id, revision: self.revision }
    }

    pub(super) fn is_removed(&self) -> bool {
        self.measurement_keys.is_empty()
    }

    pub(super) fn has_manifest(&self) -> bool {
        self.manifest.get().is_some()
    }

    pub(super) fn manifest(&self, store: &dyn Store) -> Result<&Arc<Manifest>> {
        let _reading = locked(&self.reading);
        if let Some(manifest) = self.manifest.get() {
            return Ok(manifest);
        }
        let manifest = Manifest::read(store, self.key())?;
        Ok(self.manifest.get_or_init(|| Arc::new(manifest)))
    }
}

mod health {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use crate::model::Enumeration;
    use crate::tables::Health;

    pub fn serialize<S: Serializer>(health: &Health, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(health.name())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Health, D::Error> {
        let name = String::deserialize(deserializer)?;
        Health::from_name(&name).ok_or_else(|| de::Error::unknown_variant(&name, Health::NAMES))
    }
}
