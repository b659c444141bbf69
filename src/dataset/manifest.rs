//! What a commit records: one revision of a capture, with its inputs and its Parquet files.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::Enumeration;
use crate::tables::Health;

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

/// One revision of a capture, as its manifest holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capture {
    pub id: i64,
    /// From 1.
    pub revision: u32,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    #[serde(serialize_with = "write_health", deserialize_with = "read_health")]
    pub health: Health,
    pub(super) options: String,
    /// Sorted, as is `supporting`.
    pub(super) measurements: Vec<FileDigest>,
    pub(super) supporting: Vec<FileDigest>,
    /// What this commit retires. It can be other captures, whose files this one took over.
    pub(super) replaces: Vec<Revision>,
    pub(super) files: Vec<TableFile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

impl TableFile {
    pub fn name(capture_id: i64, attempt: &str, part: u32) -> String {
        format!("{capture_id}-{attempt}-{part}.parquet")
    }

    /// The attempt that wrote a file, if the name is one of ours.
    pub fn attempt(name: &str) -> Option<&str> {
        name.strip_suffix(".parquet")?.split('-').nth(1)
    }
}

impl Revision {
    pub fn manifest_name(self) -> String {
        format!("{}-{}.json", self.id, self.revision)
    }

    pub fn from_manifest_name(name: &str) -> Option<Self> {
        let (id, revision) = name.strip_suffix(".json")?.split_once('-')?;
        Some(Self { id: id.parse().ok()?, revision: revision.parse().ok()? })
    }
}

impl Capture {
    pub(super) fn key(&self) -> Revision {
        Revision { id: self.id, revision: self.revision }
    }

    pub(super) fn parse(json: &[u8], expected: Revision) -> Result<Self> {
        let capture: Self = serde_json::from_slice(json)?;
        ensure!(capture.key() == expected, "it holds another capture or revision than its name says");
        // These names are read and removed, so they must not lead out of the dataset.
        for name in capture.files.iter().flat_map(|file| [&file.table, &file.name]) {
            let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            ensure!(plain && !name.starts_with('.'), "{name:?} is not the name of a table or of its file");
        }
        Ok(capture)
    }
}

fn write_health<S: Serializer>(health: &Health, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(health.name())
}

fn read_health<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Health, D::Error> {
    let name = String::deserialize(deserializer)?;
    let health = Health::ALL.iter().find(|health| health.name() == name);
    health.copied().ok_or_else(|| de::Error::unknown_variant(&name, Health::NAMES))
}
