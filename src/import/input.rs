//! An input file, and the one way to get at its bytes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::hazmat::{self, ChainingValue, HasherExt, Mode};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memmap2::Mmap;

use crate::interrupt::Checked;
use crate::model::{Diagnostic, DiagnosticKind};

/// Enough to recognise any input, even with a title above its header.
pub const HEAD_BYTES: usize = 16 << 10;

/// Unmapping a file interrupts every thread, which costs more than copying a small one.
const MOST_COPIED_BYTES: u64 = 128 << 10;

/// A larger file is digested in pieces, side by side.
const DIGEST_PIECE_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct InputFile {
    /// As the user would type it.
    pub path: PathBuf,
    /// Where its bytes are: at `path`, or in a scratch folder if it was unpacked.
    pub location: PathBuf,
    /// Absolute, so that files reached through different arguments still group.
    pub folder: PathBuf,
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// The user named this very file, so it must not be passed over in silence.
    pub named: bool,
}

impl InputFile {
    pub fn new(path: &Path, named: bool) -> io::Result<Self> {
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self::in_folder(path, parent.canonicalize()?, named)
    }

    /// For one of many files in a folder, whose canonical path takes longer to find than all the rest.
    pub fn in_folder(path: &Path, folder: PathBuf, named: bool) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let (size, modified) = (metadata.len(), metadata.modified().ok());
        Ok(Self { path: path.to_owned(), location: path.to_owned(), folder, size, modified, named })
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn reader(&self) -> Result<impl Read + use<>, Diagnostic> {
        File::open(&self.location).map(Checked).map_err(|error| self.unreadable(error))
    }

    /// Reads it as UTF-8, or as its byte order mark says. What is not valid becomes U+FFFD.
    pub fn text(&self) -> Result<impl Read + use<>, Diagnostic> {
        let mut decoding = DecodeReaderBytesBuilder::new();
        Ok(decoding.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true).build(self.reader()?))
    }

    /// Like [`Self::text`], but it leaves UTF-8 unchecked, which spares a copy.
    pub fn unchecked_text(&self) -> Result<impl Read + use<>, Diagnostic> {
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self.reader()?))
    }

    pub fn head(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut head = Vec::new();
        self.reader()?.take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(|error| self.unreadable(error))?;
        Ok(head)
    }

    /// BLAKE3, in hexadecimal. Reading, unlike mapping, leaves none of a large file in the process's memory.
    pub fn digest(&self) -> Option<String> {
        let digest = if self.size <= DIGEST_PIECE_BYTES {
            self.hashed(0..self.size)?.finalize()
        } else {
            let (left, right) = self.subtrees(0..self.size)?;
            hazmat::merge_subtrees_root(&left, &right, Mode::Hash)
        };
        Some(digest.to_string())
    }

    /// The two branches of BLAKE3's tree over a range.
    fn subtrees(&self, range: Range<u64>) -> Option<(ChainingValue, ChainingValue)> {
        let subtree = |range: Range<u64>| {
            if range.end - range.start <= DIGEST_PIECE_BYTES {
                return Some(self.hashed(range)?.finalize_non_root());
            }
            self.subtrees(range).map(|(left, right)| hazmat::merge_subtrees_non_root(&left, &right, Mode::Hash))
        };
        let middle = range.start + hazmat::left_subtree_len(range.end - range.start);
        let (left, right) = rayon::join(|| subtree(range.start..middle), || subtree(middle..range.end));
        left.zip(right)
    }

    /// `None` also if the file has shrunk.
    fn hashed(&self, range: Range<u64>) -> Option<blake3::Hasher> {
        let (mut file, mut hasher) = (File::open(&self.location).ok()?, blake3::Hasher::new());
        file.seek(SeekFrom::Start(range.start)).ok()?;
        let mut piece = Checked(file).take(range.end - range.start);
        hasher.set_input_offset(range.start).update_reader(&mut piece).ok()?;
        (piece.limit() == 0).then_some(hasher)
    }

    /// Maps a large file, so that a trace of gigabytes or a library of which little ran costs only the pages in use.
    pub fn contents(&self) -> Result<Contents, Diagnostic> {
        if self.size <= MOST_COPIED_BYTES {
            let mut bytes = Vec::with_capacity(self.size as usize);
            let read = File::open(&self.location).and_then(|file| file.take(self.size).read_to_end(&mut bytes));
            return read.map(|_| Contents::Copied(bytes)).map_err(|error| self.unreadable(error));
        }
        // SAFETY: the map is only read. Profilers write each file once, and nothing here writes to an input.
        let map = File::open(&self.location).and_then(|file| unsafe { Mmap::map(&file) });
        map.map(Contents::Mapped).map_err(|error| self.unreadable(error))
    }

    pub fn problem(&self, kind: DiagnosticKind, message: impl ToString) -> Diagnostic {
        self.blame(Diagnostic::new(kind, message.to_string()))
    }

    /// Adds the file's name to what a reader of its bytes found.
    pub fn blame(&self, finding: impl Into<Diagnostic>) -> Diagnostic {
        finding.into().in_file(self.path.to_string_lossy())
    }

    pub fn unreadable(&self, cause: impl std::fmt::Display) -> Diagnostic {
        self.problem(DiagnosticKind::UnreadableFile, format!("cannot be read: {cause}"))
    }
}

#[derive(Debug)]
pub enum Contents {
    Copied(Vec<u8>),
    Mapped(Mmap),
}

impl Contents {
    /// Hands back pages that have been read, which would otherwise count as the process's memory.
    pub fn release(&self, range: Range<usize>) {
        // Touching a page maps its neighbours too, so some that were handed back before have returned.
        let range = range.start.saturating_sub(8 << 20)..range.end;
        #[cfg(unix)]
        if let Self::Mapped(map) = self
            && map.get(range.clone()).is_some()
        {
            // SAFETY: the pages of a shared, read-only map are read from the file again if they are touched.
            // The advice is only a hint, so failure changes nothing.
            let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(map) => map,
        }
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
