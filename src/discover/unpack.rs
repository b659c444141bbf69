//! Recognises files, and those inside compressed files and archives.
//!
//! Only entries that are inputs are unpacked. Each goes to a numbered file in a scratch folder, so an entry's own path
//! is never more than a name.

use std::fs::{self, File};
use std::io::{self, Read};

use foldhash::{HashMap, HashSet};

use super::packing::{Allowance, Frames, Packing};
use super::recognise::{self, Kind};
use super::{Discovery, InputFile, names};
use crate::import::records::Format;
use crate::import::{HEAD_BYTES, rocpd};
use crate::interrupt::Checked;
use crate::model::{Diagnostic, DiagnosticKind, limits};

pub struct Intake<'a> {
    pub(super) discovery: &'a mut Discovery,
    pub(super) recognised: Vec<(InputFile, Kind)>,
    unpacked_files: usize,
    /// Of the file that is being unpacked.
    pub(super) allowance: Allowance,
}

impl<'a> Intake<'a> {
    pub fn new(discovery: &'a mut Discovery) -> Self {
        Self { discovery, recognised: Vec::new(), unpacked_files: 0, allowance: Allowance::default() }
    }

    pub fn add(&mut self, file: InputFile) {
        self.allowance = Allowance::of(&file);
        let first = self.recognised.len();
        // The files of `/proc` claim to be empty, and some of them never end.
        let source = File::open(&file.location).map(|source| source.take(file.size));
        let outcome = source.and_then(|mut source| self.take(file.clone(), &mut source, 0));
        if self.recognised.len() > first {
            crate::inputs::remember(&file.location);
        }
        match outcome {
            Ok(()) if file.named && self.recognised.len() == first => self.discovery.problems.push(no_input(&file)),
            Ok(()) => {}
            Err(error) => self.settle(file, first, &error),
        }
    }

    /// The inputs, each once.
    pub fn finish(mut self) -> Vec<(InputFile, Kind)> {
        self.place_logs();
        // A file can lie beside its own compressed copy, and an archive can hold a name twice.
        let place = |file: &InputFile| file.folder.join(file.name());
        let unpacked = self.recognised.iter().map(|(file, _)| file).filter(|file| is_unpacked(file));
        let (contested, mut seen): (HashSet<_>, HashSet<_>) = (unpacked.map(place).collect(), HashSet::default());
        self.recognised.retain(|(file, _)| !contested.contains(&place(file)) || seen.insert(place(file)));
        self.recognised
    }

    /// A database's log holds its latest rows, and is found only beside it.
    fn place_logs(&mut self) {
        let unpacked = || self.recognised.iter().filter(|(file, _)| is_unpacked(file));
        let logs = unpacked().filter(|(_, kind)| matches!(kind, Kind::DatabaseLog));
        let mut logs: HashMap<_, _> = logs.map(|(log, _)| (&log.path, log)).collect();
        for (database, _) in unpacked().filter(|(_, kind)| matches!(kind, Kind::Records(Format::Rocpd))) {
            for (path, location) in rocpd::log_paths(&database.path).zip(rocpd::log_paths(&database.location)) {
                let failure =
                    logs.remove(&path).and_then(|log| Some(log.unreadable(fs::rename(&log.location, location).err()?)));
                self.discovery.problems.extend(failure);
            }
        }
    }

    /// Deals with a file that could not be read to its end. Its inputs are those from `first` on.
    pub(super) fn settle(&mut self, file: InputFile, first: usize, error: &io::Error) {
        if error.kind() == io::ErrorKind::UnexpectedEof && self.recognised.len() > first {
            self.flag_since(
                first,
                file.problem(DiagnosticKind::CutFile, "is cut short; what lies before the cut was read"),
            );
        } else {
            self.recognised.truncate(first);
            self.discovery.problems.push(file.unreadable(error));
            self.discovery.note_unread(decompressed(file));
        }
    }

    /// The captures that come from a flawed archive have to say so themselves.
    pub(super) fn flag_since(&mut self, first: usize, problem: Diagnostic) {
        let inputs = self.recognised.iter().skip(first);
        self.discovery.flawed_inputs.extend(inputs.map(|(file, _)| (file.location.clone(), problem.clone())));
    }

    /// `depth` is 0 for a file that is on disk already.
    pub(super) fn take(&mut self, file: InputFile, source: &mut dyn Read, depth: usize) -> io::Result<()> {
        let source = &mut Checked(source);
        let mut head = Vec::with_capacity(HEAD_BYTES);
        // What precedes a cut is kept.
        let read = source.take(HEAD_BYTES as u64).read_to_end(&mut head);
        let mut whole = head.as_slice().chain(source);
        match (Packing::of(&file, &head), recognise::kind(&file, &head)) {
            (Some(_), _) if depth == limits::ARCHIVE_NESTING => {
                return Err(io::Error::other(format!("archives are nested deeper than the limit of {depth}")));
            }
            (Some(Packing::Compressed(codec)), _) => {
                self.take(decompressed(file), &mut self.allowance.meter(Frames::new(codec, whole)?), depth + 1)?;
            }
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
        let written = io::copy(source, &mut copy).map(drop);
        let size = copy.into_inner()?.metadata()?.len();
        Ok((InputFile { location, size, ..file }, written))
    }
}

fn is_unpacked(file: &InputFile) -> bool {
    file.location != file.path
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
