//! The text of source files. It comes from a capture's snapshots or from under the source root, and never from a
//! path that the capture merely names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::discover::{Capture, InputFile};
use crate::import::{snapshots, whole_text};
use crate::ingest::rows::Rows;
use crate::ingest::store::Store;
use crate::model::{Diagnostic, DiagnosticKind, limits};
use crate::tables::{SourceLineRow, SourceLines};

/// Stores every line of those of `files` that can be found.
pub fn store(store: &Store, files: &BTreeSet<String>, diagnostics: &mut Vec<Diagnostic>) -> anyhow::Result<()> {
    let (capture, source_root) = (store.capture, store.job.options.source_root.as_deref());
    let snapshots = if files.is_empty() { BTreeMap::new() } else { snapshot_copies(capture, diagnostics) };
    let mut found = source_root
        .map(|root| {
            under_root(root, files.iter().filter(|file| !snapshots.contains_key(&components(file))), diagnostics)
        })
        .unwrap_or_default();
    found.extend(files.iter().filter_map(|file| Some((file, (*snapshots.get(&components(file))?).clone()))));

    let mut rows = Rows::<SourceLines>::new(store.attempt, 0);
    for (file, copy) in found {
        crate::inputs::remember(&copy.location);
        let text =
            whole_text(&copy, limits::SOURCE_BYTES).map_err(|problem| diagnostics.push(problem)).unwrap_or_default();
        let row = |(line, text): (i64, &str)| SourceLineRow { file: file.clone(), line, text: text.to_owned() };
        rows.extend((1..).zip(text.lines()).map(row))?;
    }
    rows.finish()
}

/// A path's names, with `.` and `..` resolved as text: the path is from another machine.
fn components(path: &str) -> Vec<String> {
    let mut names = Vec::new();
    for name in path.split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            name => names.push(name.to_owned()),
        }
    }
    names
}

fn snapshot_copies<'a>(
    capture: &'a Capture,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<Vec<String>, &'a InputFile> {
    let mut copies = BTreeMap::new();
    for folder in &capture.viewer_folders {
        let Some(index) = folder.snapshots() else { continue };
        match snapshots::read(index) {
            Ok(listed) => copies
                .extend(listed.iter().filter_map(|(path, copy)| Some((components(path), folder.files.get(copy)?)))),
            Err(problem) => diagnostics.push(problem),
        }
    }
    copies
}

/// A tree that has moved keeps the tail of each path, so the longest tail that exists under the root is the file.
/// If two paths lead to one file, only the one with the longer tail does.
fn under_root<'a>(
    root: &Path,
    files: impl Iterator<Item = &'a String>,
    diagnostics: &mut Vec<Diagnostic>,
) -> BTreeMap<&'a String, InputFile> {
    let find = |file: &'a String| {
        let names = components(file);
        (names.len().saturating_sub(limits::FOLDER_DEPTH + 1)..names.len()).find_map(|skipped| {
            let path = root.join(names[skipped..].iter().collect::<PathBuf>()).canonicalize().ok()?;
            let copy = InputFile::new(&path, false).ok().filter(|_| path.starts_with(root))?;
            Some((file, names.len() - skipped, copy))
        })
    };
    let found: Vec<_> = files.filter_map(find).collect();
    let mut longest = BTreeMap::<&Path, usize>::new();
    for (_, tail, copy) in &found {
        longest.entry(&copy.path).and_modify(|longest| *longest = *tail.max(longest)).or_insert(*tail);
    }
    let best = found.iter().filter(|(_, tail, copy)| longest.get(copy.path.as_path()) == Some(tail));
    let by_name_alone = best.clone().filter(|(file, tail, _)| *tail == 1 && components(file).len() > 1);
    let note = |(file, _, copy): &(_, _, InputFile)| {
        copy.problem(DiagnosticKind::MatchedSource, format!("is taken for {file}, with which it shares only its name"))
    };
    diagnostics.extend(by_name_alone.map(note));
    best.map(|(file, _, copy)| (*file, copy.clone())).collect()
}
