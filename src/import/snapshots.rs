//! `snapshots.json`: which `source_*` file is a copy of which source file.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(untagged)]
enum Node {
    Copy(String),
    Folder(BTreeMap<String, Node>),
}

/// Pairs of a source file's path and the name of its copy.
pub fn read(bytes: &[u8]) -> serde_json::Result<Vec<(String, String)>> {
    let mut copies = Vec::new();
    let mut folders =
        vec![(String::new(), serde_json::from_slice::<Option<BTreeMap<_, _>>>(bytes)?.unwrap_or_default())];
    while let Some((folder, entries)) = folders.pop() {
        for (name, node) in entries {
            let separator = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
            let path = format!("{folder}{separator}{name}");
            match node {
                Node::Copy(copy) => copies.push((path, copy)),
                Node::Folder(entries) => folders.push((path, entries)),
            }
        }
    }
    Ok(copies)
}
