//! The files that this process has read, so that it writes no result over one of them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Each path comes after its file's size, which spares resolving all of them to find one.
static READ: Mutex<BTreeSet<(u64, PathBuf)>> = Mutex::new(BTreeSet::new());

pub fn remember(path: &Path) {
    if let Ok(file) = path.metadata() {
        READ.lock().unwrap_or_else(PoisonError::into_inner).insert((file.len(), path.to_owned()));
    }
}

pub fn open(path: &Path) -> io::Result<File> {
    remember(path);
    File::open(path)
}

/// Whether the file is remembered, under this name or through a link.
pub fn contains(path: &Path) -> bool {
    let (Ok(real), Ok(size)) = (path.canonicalize(), path.metadata().map(|file| file.len())) else { return false };
    let read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    let mut alike = read.range((size, PathBuf::new())..).take_while(|(other, _)| *other == size);
    alike.any(|(_, input)| input.canonicalize().is_ok_and(|input| input == real))
}
