//! Lists the files under the paths that the user named, each once, and never leaves those paths.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::{DirEntry, WalkDir};

use super::{Discovery, InputFile, refusal};
use crate::interrupt;
use crate::model::{Diagnostic, DiagnosticKind, limits};

/// By real path.
type Files = BTreeMap<PathBuf, InputFile>;

pub fn files(paths: &[PathBuf], discovery: &mut Discovery) -> impl Iterator<Item = InputFile> + use<> {
    let (mut files, mut links, mut folder) = (Files::new(), Vec::new(), LastFolder::default());
    let entries = |path| {
        let walk = WalkDir::new(path).max_depth(limits::FOLDER_DEPTH + 1);
        walk.into_iter().filter_entry(may_hold_inputs).map(move |entry| (path, entry))
    };
    for (root, entry) in paths.iter().flat_map(entries) {
        match entry {
            _ if interrupt::check().and_then(|()| discovery.count_file(root)).is_err() => break,
            Err(error) => discovery.problems.push(unreadable(error.path().unwrap_or(root), error.io_error())),
            Ok(entry) if entry.depth() == 0 && entry.path().is_dir() => {}
            Ok(entry) if entry.depth() == 0 => add(entry.path(), resolve(entry.path(), true), &mut files, discovery),
            Ok(entry) if entry.file_type().is_file() => add(entry.path(), folder.file(&entry), &mut files, discovery),
            Ok(entry) if entry.path_is_symlink() => links.push(entry.into_path()),
            Ok(entry) if !entry.file_type().is_dir() => {
                let message = "is not a regular file, and was not read";
                discovery.pass_over(unopened(entry.path()), DiagnosticKind::MissingFile, message);
            }
            Ok(entry) if entry.depth() > limits::FOLDER_DEPTH => {
                discovery.problems.push(refusal(entry.path(), too_deep()))
            }
            Ok(_) => {}
        }
    }
    let roots: HashSet<PathBuf> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    links.iter().for_each(|link| follow(link, &roots, &mut files, discovery));
    files.into_values()
}

/// What a link leads to inside the roots was found under its own name, unless its folder was skipped.
fn follow(link: &Path, roots: &HashSet<PathBuf>, files: &mut Files, discovery: &mut Discovery) {
    match link.canonicalize() {
        Ok(target) if !target.ancestors().any(|folder| roots.contains(folder)) => {
            let (link, target) = (unopened(link), target.display());
            let message = format!("leads outside the inputs and was not followed; name {target} to include it");
            discovery.problems.push(link.problem(DiagnosticKind::SkippedLink, message));
            discovery.note_unread(link);
        }
        Ok(target) if target.is_file() => add(link, resolve(link, false), files, discovery),
        Ok(target) if target.is_dir() => {}
        _ => discovery.pass_over(unopened(link), DiagnosticKind::SkippedLink, "is a link that leads to no file"),
    }
}

fn add(path: &Path, found: io::Result<Found>, files: &mut Files, discovery: &mut Discovery) {
    match found {
        Ok((real_path, file @ InputFile { named, .. })) => files.entry(real_path).or_insert(file).named |= named,
        Err(error) => discovery.problems.push(unreadable(path, Some(&error))),
    }
}

/// A file, after its real path.
type Found = (PathBuf, InputFile);

fn resolve(path: &Path, named: bool) -> io::Result<Found> {
    Ok((path.canonicalize()?, InputFile::new(path, named)?))
}

/// Resolving a path costs more than all else that is done with a small file, so the files of a folder share that.
#[derive(Default)]
struct LastFolder {
    path: PathBuf,
    real_path: PathBuf,
}

impl LastFolder {
    /// For an entry that is no link.
    fn file(&mut self, entry: &DirEntry) -> io::Result<Found> {
        if let Some(parent) = entry.path().parent().filter(|&parent| parent != self.path) {
            *self = Self { path: parent.to_owned(), real_path: parent.canonicalize()? };
        }
        Ok((self.real_path.join(entry.file_name()), InputFile::in_folder(entry.path(), self.real_path.clone(), false)?))
    }
}

/// Only its name and its folder count.
fn unopened(path: &Path) -> InputFile {
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
    InputFile { path: path.to_owned(), location: PathBuf::new(), folder, size: 0, modified: None, named: false }
}

pub fn too_deep() -> String {
    format!("folders are nested deeper than the limit of {}", limits::FOLDER_DEPTH)
}

/// Git's store, and the twins that macOS adds to copies.
pub fn is_clutter(name: &OsStr) -> bool {
    name == ".git" || name == "__MACOSX" || name.as_encoded_bytes().starts_with(b"._")
}

fn may_hold_inputs(entry: &DirEntry) -> bool {
    let is_dataset = || entry.file_type().is_dir() && entry.path().join("wavelake.json").is_file();
    entry.depth() == 0 || !(is_clutter(entry.file_name()) || is_dataset())
}

fn unreadable(path: &Path, cause: Option<&io::Error>) -> Diagnostic {
    let cause = cause.map(ToString::to_string).unwrap_or_default();
    refusal(path, format!("cannot be read: {cause}"))
}
