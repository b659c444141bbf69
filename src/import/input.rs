//! An input file, and the one way to get at its bytes.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memmap2::Mmap;

use crate::interrupt::Checked;
use crate::model::{Diagnostic, DiagnosticKind};

/// Enough to recognise any input, even with a title above its header.
pub const HEAD_BYTES: usize = 16 << 10;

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
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (size, modified) = (metadata.len(), metadata.modified().ok());
        Ok(Self {
            path: path.to_owned(),
            location: path.to_owned(),
            folder: parent.canonicalize()?,
            size,
            modified,
            named,
        })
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

    pub fn head(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut head = Vec::new();
        self.reader()?.take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(|error| self.unreadable(error))?;
        Ok(head)
    }

    /// BLAKE3, in hexadecimal. Reading, unlike mapping, leaves none of a large file in the process's memory.
    pub fn digest(&self) -> Option<String> {
        Some(blake3::Hasher::new().update_reader(self.reader().ok()?).ok()?.finalize().to_string())
    }

    /// Maps the file, so that a trace of gigabytes or a library of which little ran costs only the pages in use.
    pub fn contents(&self) -> Result<Contents, Diagnostic> {
        // SAFETY: the map is only read. Profilers write each file once, and nothing here writes to an input.
        let map = File::open(&self.location).and_then(|file| unsafe { Mmap::map(&file) });
        map.map(Contents).map_err(|error| self.unreadable(error))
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
pub struct Contents(Mmap);

impl Contents {
    /// Hands back pages that have been read, which would otherwise count as the process's memory.
    pub fn release(&self, range: Range<usize>) {
        // Touching a page maps its neighbours too, so some that were handed back before have returned.
        let range = range.start.saturating_sub(8 << 20)..range.end;
        #[cfg(unix)]
        if self.get(range.clone()).is_some() {
            // SAFETY: the pages of a shared, read-only map are read from the file again if they are touched.
            // The advice is only a hint, so failure changes nothing.
            let _ =
                unsafe { self.0.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
        }
    }
}

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Contents {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
