//! Lists the files under the paths that the user named, each once, and never leaves those paths.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::InputFile;
use crate::interrupt;
use crate::model::{Diagnostic, DiagnosticKind};

pub fn files(paths: &[PathBuf], problems: &mut Vec<Diagnostic>) -> Vec<InputFile> {
    let roots: Vec<PathBuf> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let mut by_real_path = BTreeMap::new();
    let mut links = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).into_iter().filter_entry(may_hold_inputs)) {
        match entry {
            _ if interrupt::check().is_err() => break,
            Err(error) => problems.push(unreadable(error.path().unwrap_or(Path::new("")), error.io_error())),
            Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => links.push(entry.into_path()),
            Ok(entry) if entry.path().is_dir() || (entry.depth() > 0 && !entry.file_type().is_file()) => {}
            Ok(entry) => add(entry.path(), entry.depth() == 0, &mut by_real_path, problems),
        }
    }
    // What a link leads to inside the roots was found under its own name, unless its folder was skipped.
    for link in links {
        match link.canonicalize() {
            Ok(target) if !roots.iter().any(|root| target.starts_with(root)) => {
                let message =
                    format!("leads outside the inputs and was not followed; name {} to include it", target.display());
                problems.push(Diagnostic::new(DiagnosticKind::SkippedLink, message).in_file(link.to_string_lossy()));
            }
            Ok(target) if target.is_file() => add(&link, false, &mut by_real_path, problems),
            _ => {}
        }
    }
    by_real_path.into_values().collect()
}

fn add(path: &Path, named: bool, files: &mut BTreeMap<PathBuf, InputFile>, problems: &mut Vec<Diagnostic>) {
    match InputFile::new(path, named).and_then(|file| Ok((path.canonicalize()?, file))) {
        Ok((real_path, file)) => files.entry(real_path).or_insert(file).named |= named,
        Err(error) => problems.push(unreadable(path, Some(&error))),
    }
}

/// Git's store, and the twins that macOS adds to copies.
pub fn is_clutter(name: &OsStr) -> bool {
    name == ".git" || name == "__MACOSX" || name.as_encoded_bytes().starts_with(b"._")
}

fn may_hold_inputs(entry: &DirEntry) -> bool {
    let is_dataset = || entry.file_type().is_dir() && entry.path().join("wavelake.json").is_file();
    entry.depth() == 0 || !(is_clutter(entry.file_name()) || is_dataset())
}

fn unreadable(path: &Path, cause: Option<&std::io::Error>) -> Diagnostic {
    let cause = cause.map(ToString::to_string).unwrap_or_default();
    Diagnostic::new(DiagnosticKind::UnreadableFile, format!("cannot be read: {cause}")).in_file(path.to_string_lossy())
}
