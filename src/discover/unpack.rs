//! Recognises files, and those inside compressed files and archives.
//!
//! Only entries that are inputs are unpacked. Each goes to a numbered file in a scratch folder, so an entry's own path
//! is never more than a name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::recognise::{self, Kind};
use super::{Discovery, InputFile, names, walk};
use crate::import::HEAD_BYTES;
use crate::interrupt::Checked;
use crate::model::{Diagnostic, DiagnosticKind};

/// Enough for a compressed file in a compressed tar file in a zip file.
const DEEPEST_NESTING: usize = 4;

/// What the inputs in one packed file may unpack to. Real captures shrink some tens of times.
fn most_unpacked_bytes(packed: u64) -> u64 {
    packed.saturating_mul(1000).clamp(1 << 30, 1 << 40)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Gzip,
    Zstd,
    Tar,
    Zip,
}

impl Packing {
    fn of(file: &InputFile, head: &[u8]) -> Option<Self> {
        // Checkpoints, wheels and spreadsheets are zip files too.
        let meant_as_zip = || file.named || names::without_suffix(&file.name(), ".zip").is_some();
        match head {
            [0x1F, 0x8B, 8, ..] => Some(Self::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] if meant_as_zip() => Some(Self::Zip),
            _ => (head.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }
    }
}

pub struct Intake<'a> {
    discovery: &'a mut Discovery,
    pub recognised: Vec<(InputFile, Kind)>,
    unpacked_files: usize,
    /// What the file that is being unpacked may still come to.
    allowance: u64,
}

impl<'a> Intake<'a> {
    pub fn new(discovery: &'a mut Discovery) -> Self {
        Self { discovery, recognised: Vec::new(), unpacked_files: 0, allowance: 0 }
    }

    pub fn add(&mut self, file: InputFile) {
        self.allowance = most_unpacked_bytes(file.size);
        let before = self.recognised.len();
        let outcome = File::open(&file.location).and_then(|mut source| self.take(file.clone(), &mut source, 0));
        if self.recognised.len() > before {
            crate::inputs::remember(&file.location);
        }
        match outcome {
            Ok(()) if file.named && self.recognised.len() == before => self.discovery.problems.push(no_input(&file)),
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof && self.recognised.len() > before => {
                self.note_cut(&file, before);
            }
            Err(error) => {
                self.recognised.truncate(before);
                self.discovery.problems.push(file.unreadable(error));
            }
        }
    }

    /// The captures that come from a cut archive have to say so themselves.
    fn note_cut(&mut self, packed: &InputFile, first: usize) {
        let problem = packed.problem(DiagnosticKind::CutFile, "is cut short; what lies before the cut was read");
        self.discovery
            .cut_inputs
            .extend(self.recognised[first..].iter().map(|(file, _)| (file.location.clone(), problem.clone())));
    }

    /// `depth` is 0 for a file that is on disk already.
    fn take(&mut self, file: InputFile, source: &mut dyn Read, depth: usize) -> io::Result<()> {
        let source = &mut Checked(source);
        let mut head = Vec::with_capacity(HEAD_BYTES);
        // What precedes a cut is kept.
        let read = source.take(HEAD_BYTES as u64).read_to_end(&mut head);
        let mut whole = head.as_slice().chain(source);
        match (Packing::of(&file, &head), recognise::kind(&file, &head)) {
            (Some(_), _) if depth == DEEPEST_NESTING => {
                return Err(io::Error::other(format!("archives may be nested only {DEEPEST_NESTING} deep")));
            }
            (Some(Packing::Gzip), _) => {
                self.take(decompressed(file), &mut flate2::read::MultiGzDecoder::new(whole), depth + 1)?
            }
            (Some(Packing::Zstd), _) => self.take(decompressed(file), &mut zstd::Decoder::new(whole)?, depth + 1)?,
            (Some(Packing::Tar), _) => self.take_tar(&file, &mut whole, depth + 1)?,
            (Some(Packing::Zip), _) => {
                let (file, written) = self.on_disk(file, &mut whole, depth)?;
                written.and_then(|()| self.take_zip(&file, depth + 1))?;
            }
            (None, Some(kind)) => {
                let (file, written) = self.on_disk(file, &mut whole, depth)?;
                self.recognised.push((file, kind));
                written?;
            }
            (None, None) => self.discovery.passed_over += 1,
        }
        read.map(drop)
    }

    fn take_tar(&mut self, archive: &InputFile, source: &mut dyn Read, depth: usize) -> io::Result<()> {
        for entry in tar::Archive::new(source).entries()? {
            let mut entry = entry?;
            let modified = entry
                .header()
                .mtime()
                .ok()
                .and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
            let is_file = entry.header().entry_type().is_file() || entry.header().entry_type().is_gnu_sparse();
            if let Some(file) = member(archive, &entry.path()?).filter(|_| is_file) {
                self.take(InputFile { modified, ..file }, &mut entry, depth)?;
            }
        }
        Ok(())
    }

    fn take_zip(&mut self, archive: &InputFile, depth: usize) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(io::BufReader::new(File::open(&archive.location)?))?;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let path = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"));
            if let Some(file) = member(archive, &path).filter(|_| entry.is_file()) {
                self.take(file, &mut entry, depth)?;
            }
        }
        Ok(())
    }

    /// The file with as much as could be written of it, and whether that was all.
    fn on_disk(
        &mut self,
        file: InputFile,
        source: &mut dyn Read,
        depth: usize,
    ) -> io::Result<(InputFile, io::Result<()>)> {
        if depth == 0 {
            return Ok((file, Ok(())));
        }
        let scratch = match &mut self.discovery.scratch {
            Some(scratch) => scratch,
            none => none.insert(tempfile::Builder::new().prefix("wavelake-").tempdir()?),
        };
        self.unpacked_files += 1;
        let location = scratch.path().join(self.unpacked_files.to_string());
        let mut copy = io::BufWriter::with_capacity(1 << 18, File::create_new(&location)?);
        let written = io::copy(&mut source.take(self.allowance + 1), &mut copy).map(drop);
        let size = copy.into_inner()?.metadata()?.len();
        let too_large =
            || io::Error::other("it unpacks to over 1 GiB and over 1,000 times its size; unpack it yourself");
        self.allowance = self.allowance.checked_sub(size).ok_or_else(too_large)?;
        Ok((InputFile { location, size, ..file }, written))
    }
}

fn no_input(file: &InputFile) -> Diagnostic {
    match file.size {
        0 => file.problem(DiagnosticKind::EmptyFile, "the file is empty"),
        _ => file.problem(
            DiagnosticKind::ForeignFile,
            "not a thread trace, a code object or another input that wavelake reads",
        ),
    }
}

/// It takes the place of the compressed file, beside the other files of its capture.
fn decompressed(file: InputFile) -> InputFile {
    let name = file.name();
    let plain = [".gz", ".zst", ".zstd"].iter().find_map(|suffix| names::without_suffix(&name, suffix));
    InputFile { path: file.path.with_file_name(plain.unwrap_or(&name)), ..file }
}

/// An archive counts as a folder.
fn member(archive: &InputFile, path: &Path) -> Option<InputFile> {
    let inside: PathBuf = path.components().filter(|component| matches!(component, Component::Normal(_))).collect();
    if inside.iter().any(walk::is_clutter) {
        return None;
    }
    let folder = archive.folder.join(archive.name()).join(inside.parent()?).components().collect();
    Some(InputFile { path: archive.path.join(inside), folder, named: false, ..archive.clone() })
}
