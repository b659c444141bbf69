//! The names and digests by which a dataset knows a capture.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use super::code::{self, CodeBook};
use super::facts::Facts;
use crate::dataset::{self, FileDigest};
use crate::discover::{Capture, InputFile, TraceFile, ViewerFolder};
use crate::model::{Diagnostic, TraceBatch, TraceReader};
use crate::trace::Decoder;

/// A file with no records is no larger than this, so larger ones need no second look.
const LARGEST_BLANK_BYTES: u64 = 16 << 10;

pub struct Identity {
    /// The files with records.
    pub measurements: Vec<FileDigest>,
    /// The files that explain them. Different runs can share these.
    pub supporting: Vec<FileDigest>,
}

/// The traces that can be read. The others become diagnostics.
pub fn readable<'a>(capture: &'a Capture, code: &CodeBook, diagnostics: &mut Vec<Diagnostic>) -> Vec<&'a TraceFile> {
    let open = |file: &InputFile| Decoder::new(&file.contents()?, code).map(drop).map_err(|error| file.blame(error));
    let opened: Vec<_> = capture.traces.par_iter().map(|trace| open(&trace.file).map(|()| trace)).collect();
    opened.into_iter().filter_map(|trace| trace.map_err(|problem| diagnostics.push(problem)).ok()).collect()
}

impl Identity {
    pub fn of(capture: &Capture, traces: &[&TraceFile], facts: &Facts, code: &CodeBook) -> Self {
        let traces = traces.iter().map(|trace| (&trace.file, trace.file.name(), has_waves(&trace.file, code)));
        let records = facts.sources.iter().enumerate().map(|(position, source)| {
            let name = [source.record.file.name()].into_iter().chain(source.run.process.clone()).join("#");
            (&source.record.file, name, facts.measured.contains(&position))
        });
        let viewer_files = capture.viewer_folders.iter().flat_map(|folder| viewer_files(folder, capture));
        let files = traces.chain(records).chain(viewer_files).collect_vec();

        // A file that cannot be read is reported when it is needed.
        let digests: Vec<_> = files
            .into_par_iter()
            .filter_map(|(file, name, measured)| Some((FileDigest { name, digest: file.digest()? }, measured)))
            .collect();
        let (measurements, mut supporting): (Vec<_>, Vec<_>) =
            digests.into_iter().partition_map(|(digest, measured)| {
                if measured { itertools::Either::Left(digest) } else { itertools::Either::Right(digest) }
            });
        // With no records at all, what there is has to serve.
        let measurements =
            if measurements.is_empty() { blank_identity(std::mem::take(&mut supporting)) } else { measurements };

        supporting.extend(code.digests());
        supporting.extend(capture.kernel_note.iter().map(|note| FileDigest {
            name: format!("dispatch {}", note.dispatch_id),
            digest: dataset::digest(note.symbol.as_bytes()),
        }));
        Self { measurements, supporting }
    }
}

/// One digest of all the files, so that two such captures are either the same or share nothing.
fn blank_identity(files: Vec<FileDigest>) -> Vec<FileDigest> {
    let lines: BTreeSet<_> = files.iter().map(|file| format!("{} {}", file.digest, file.name)).collect();
    let whole = || FileDigest {
        name: "files without records".to_owned(),
        digest: dataset::digest(lines.iter().join("\n").as_bytes()),
    };
    (!files.is_empty()).then(whole).into_iter().collect()
}

/// Each with its name, and whether it holds records.
fn viewer_files<'a>(folder: &'a ViewerFolder, capture: &Capture) -> Vec<(&'a InputFile, String, bool)> {
    let listings = folder.code_json().into_iter().chain(&folder.sheet).collect_vec();
    let lists_something = listings.iter().any(|file| file.size > LARGEST_BLANK_BYTES)
        || code::listing_rows(folder, capture, &mut Vec::new()).iter().any(|row| row.ran());
    let measured: BTreeSet<_> = folder
        .wave_files()
        .map(|(_, file)| file)
        .chain(listings.into_iter().filter(|_| lists_something))
        .map(|file| &file.location)
        .collect();
    let folder_name = folder.agent.and(folder.path.file_name()).map(|name| name.to_string_lossy().into_owned());
    let describe = |file: &'a InputFile| {
        (file, folder_name.iter().cloned().chain([file.name()]).join("/"), measured.contains(&file.location))
    };
    folder.files.values().chain(&folder.sheet).map(describe).collect()
}

fn has_waves(file: &InputFile, code: &CodeBook) -> bool {
    let any_stay = |contents: &[u8]| {
        let (mut decoder, mut batch) = (Decoder::new(contents, code).ok()?, TraceBatch::default());
        std::iter::from_fn(|| decoder.read(&mut batch).then(|| batch.stays.len() + batch.runs.len()))
            .find(|&count| count > 0)
    };
    file.size > LARGEST_BLANK_BYTES || file.contents().is_ok_and(|contents| any_stay(&contents).is_some())
}
