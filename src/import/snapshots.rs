//! `snapshots.json`: which `source_*` file is a copy of which source file.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{InputFile, whole_text};
use crate::model::{Diagnostic, DiagnosticKind, limits};

#[derive(Deserialize)]
#[serde(untagged)]
enum Node {
    Copy(String),
    Folder(BTreeMap<String, Node>),
}

/// Pairs of a source file's path and the name of its copy.
pub fn read(file: &InputFile) -> Result<Vec<(String, String)>, Diagnostic> {
    let damaged = |error: serde_json::Error| {
        let cause = error.to_string().replace("recursion limit exceeded", "it is nested deeper than the limit of 127");
        file.problem(DiagnosticKind::DamagedFile, format!("is not a whole list of snapshots: {cause}"))
    };
    let top: Option<BTreeMap<_, _>> = serde_json::from_str(&whole_text(file, limits::NOTE_BYTES)?).map_err(damaged)?;
    let (mut copies, mut path_bytes) = (Vec::new(), 0);
    let mut folders = vec![(String::new(), top.unwrap_or_default())];
    while let Some((folder, entries)) = folders.pop() {
        for (name, node) in entries {
            let separator = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
            let path = format!("{folder}{separator}{name}");
            // A folder's name is written once, and stands in the path of everything in it.
            path_bytes += path.len() as u64;
            if path_bytes > limits::NOTE_BYTES {
                let mib = limits::NOTE_BYTES >> 20;
                return Err(file.unreadable(format!("its paths come to more than the limit of {mib} MiB")));
            }
            match node {
                Node::Copy(copy) => copies.push((path, copy)),
                Node::Folder(entries) => folders.push((path, entries)),
            }
        }
    }
    Ok(copies)
}
