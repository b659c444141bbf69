//! Gets SQLite to a database without writing to it or beside it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;
use url::Url;

use crate::import::InputFile;
use crate::model::{Diagnostic, DiagnosticKind};

/// Where the file's header has these, big-endian.
const PAGE_SIZE_OFFSET: usize = 16;
const PAGE_COUNT_OFFSET: usize = 28;

const COPY_NAME: &str = "copy.db";

pub struct Source {
    url: Url,
    /// Of a database that cannot be read as it lies.
    copy: Option<TempDir>,
    /// If the file is shorter than its header says.
    pub cut: Option<Diagnostic>,
}

impl Source {
    pub fn new(file: &InputFile) -> Result<Self, Diagnostic> {
        let (page_bytes, expected) = sizes(&file.head()?).ok_or_else(|| file.unreadable("its header is not whole"))?;
        // SQLite would fill a cut page with zeros, and give wrong values from it.
        let whole_pages = file.size - file.size % page_bytes;
        // It has to write to apply the log that a killed run leaves.
        let is_left =
            |log: &&str| beside(&file.location, log).metadata().is_ok_and(|log| log.is_file() && log.len() > 0);
        let log = ["-wal", "-journal"].into_iter().find(is_left);

        let copy = (log.is_some() || whole_pages < file.size).then(|| copy(&file.location, whole_pages, log));
        let copy = copy.transpose().map_err(|error| file.unreadable(error))?;
        let path = copy.as_ref().map_or(file.location.clone(), |folder| folder.path().join(COPY_NAME));
        let path = path.canonicalize().map_err(|error| file.unreadable(error))?;
        let mut url = Url::from_file_path(path).map_err(|()| file.unreadable("its path is not valid"))?;
        // Read-only alone would still make lock files beside it.
        url.set_query(copy.is_none().then_some("immutable=1"));

        let message =
            format!("is cut short at byte {} of {expected}; the rows that can be reached are kept", file.size);
        let cut = (file.size < expected && log.is_none()).then(|| file.problem(DiagnosticKind::CutFile, message));
        Ok(Self { url, copy, cut })
    }

    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let access =
            if self.copy.is_some() { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        Connection::open_with_flags(
            self.url.as_str(),
            access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )
    }
}

/// In bytes, of a page and of the whole database.
fn sizes(head: &[u8]) -> Option<(u64, u64)> {
    let page_bytes = match u16::from_be_bytes(*head.get(PAGE_SIZE_OFFSET..)?.first_chunk()?) {
        0 => return None,
        1 => 1 << 16,
        bytes => u64::from(bytes),
    };
    Some((page_bytes, page_bytes * u64::from(u32::from_be_bytes(*head.get(PAGE_COUNT_OFFSET..)?.first_chunk()?))))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([path.as_os_str(), suffix.as_ref()]).into()
}

fn copy(path: &Path, bytes: u64, log: Option<&str>) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(COPY_NAME);
    io::copy(&mut File::open(path)?.take(bytes), &mut File::create(&copy)?)?;
    if let Some(log) = log {
        io::copy(&mut File::open(beside(path, log))?, &mut File::create(beside(&copy, log))?)?;
    }
    Ok(folder)
}
