//! Gets SQLite to a database without writing to it or beside it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rusqlite::OpenFlags;
use tempfile::TempDir;
use url::Url;

use super::connection::Connection;
use crate::import::InputFile;
use crate::model::{Diagnostic, DiagnosticKind};

/// Where the file's header has these, big-endian.
const PAGE_SIZE_OFFSET: usize = 16;
const PAGE_COUNT_OFFSET: usize = 28;

/// The write-ahead log and the rollback journal: what their names end in, and what they start with.
const LOGS: [(&str, &[u8]); 2] = [("-wal", &[0x37, 0x7F, 0x06]), ("-journal", &JOURNAL_MAGIC)];
const JOURNAL_MAGIC: [u8; 8] = [0xD9, 0xD5, 0x05, 0xF9, 0x20, 0xA1, 0x63, 0xD7];

const COPY_NAME: &str = "copy.db";

pub struct Source {
    url: Url,
    /// Of a database that cannot be read as it lies.
    copy: Option<TempDir>,
    /// With its log.
    bytes: u64,
    /// If the file is shorter than its header says.
    pub cut: Option<Diagnostic>,
}

impl Source {
    pub fn new(file: &InputFile) -> Result<Self, Diagnostic> {
        let (page_bytes, expected) = sizes(&file.head()?).ok_or_else(|| file.unreadable("its header is not whole"))?;
        // SQLite would fill a cut page with zeros, and give wrong values from it.
        let whole_pages = file.size - file.size % page_bytes;
        // It has to write to apply the log that a killed run leaves.
        let log = left_log(file)?;

        let copy = (log.is_some() || whole_pages < file.size).then(|| copy(&file.location, whole_pages, log.as_ref()));
        let copy = copy.transpose().map_err(|error| file.unreadable(error))?;
        let path = copy.as_ref().map_or(file.location.clone(), |folder| folder.path().join(COPY_NAME));
        let path = path.canonicalize().map_err(|error| file.unreadable(error))?;
        let mut url = Url::from_file_path(path).map_err(|()| file.unreadable("its path is not valid"))?;
        // Read-only alone would still make lock files beside it.
        url.set_query(copy.is_none().then_some("immutable=1"));

        let message =
            format!("is cut short at byte {} of {expected}; the rows that can be reached are kept", file.size);
        let cut = (file.size < expected && log.is_none()).then(|| file.problem(DiagnosticKind::CutFile, message));
        Ok(Self { url, copy, bytes: file.size + log.map_or(0, |(_, log)| log.size), cut })
    }

    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let access =
            if self.copy.is_some() { OpenFlags::SQLITE_OPEN_READ_WRITE } else { OpenFlags::SQLITE_OPEN_READ_ONLY };
        Connection::open(self.url.as_str(), access | OpenFlags::SQLITE_OPEN_URI, self.bytes)
    }
}

pub fn is_log(head: &[u8]) -> bool {
    LOGS.iter().any(|(_, magic)| head.starts_with(magic))
}

/// Where SQLite looks for the logs of a database.
pub fn log_paths(database: &Path) -> impl Iterator<Item = PathBuf> {
    LOGS.iter().map(|(suffix, _)| beside(database, suffix))
}

/// The log that holds some of the database, with its suffix. A log that is done with is emptied or zeroed.
fn left_log(database: &InputFile) -> Result<Option<(&'static str, InputFile)>, Diagnostic> {
    for (suffix, magic) in LOGS {
        let path = beside(&database.location, suffix);
        if path.is_symlink() {
            return Err(database.unreadable(format!("its {suffix} file is a link, which is not followed")));
        }
        let Ok(log) = InputFile::new(&path, false) else { continue };
        if log.head()?.starts_with(magic) {
            if names_another_file(&log).unwrap_or(false) {
                return Err(database.unreadable(format!("its {suffix} file names another file, as no profiler's does")));
            }
            return Ok(Some((suffix, log)));
        }
    }
    Ok(None)
}

/// A journal can end with the path of a super-journal, which SQLite reads and may delete, and then the magic again.
fn names_another_file(log: &InputFile) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(&log.location)?, [0; JOURNAL_MAGIC.len()]);
    file.seek(SeekFrom::End(-(end.len() as i64)))?;
    file.read_exact(&mut end).map(|()| end == JOURNAL_MAGIC)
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

fn copy(path: &Path, bytes: u64, log: Option<&(&str, InputFile)>) -> io::Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join(COPY_NAME);
    io::copy(&mut File::open(path)?.take(bytes), &mut File::create(&copy)?)?;
    if let Some((suffix, log)) = log {
        io::copy(&mut File::open(&log.location)?, &mut File::create(beside(&copy, suffix))?)?;
    }
    Ok(folder)
}
