//! The names and digests by which a dataset knows a capture.

use rayon::prelude::*;

use super::CodeBook;
use crate::dataset::{self, FileDigest};
use crate::discover::{Capture, InputFile, TraceFile};
use crate::model::Diagnostic;
use crate::trace::Decoder;

/// The traces that hold records, with their digests. The others become diagnostics.
pub fn measurements<'a>(
    capture: &'a Capture,
    code: &CodeBook,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<&'a TraceFile>, Vec<FileDigest>) {
    let examine = |trace: &'a TraceFile| {
        let file = &trace.file;
        Decoder::new(&file.contents()?, code).map_err(|error| file.blame(error))?;
        Ok((trace, digest(file, file.name())?))
    };
    let examined: Vec<_> = capture.traces.par_iter().map(examine).collect();
    examined.into_iter().filter_map(|trace| trace.map_err(|problem| diagnostics.push(problem)).ok()).unzip()
}

/// The files that explain the measurements. Different runs can share them.
pub fn supporting(capture: &Capture, code: &CodeBook) -> Vec<FileDigest> {
    let side_files = capture.viewer_folders.iter().flat_map(|folder| {
        let sources = folder.sources.values();
        folder.listing.iter().chain(&folder.snapshots).chain(sources)
    });
    // One that cannot be read is reported when it is needed.
    let mut digests: Vec<_> = side_files.filter_map(|file| digest(file, name_with_folder(file)).ok()).collect();
    digests.extend(code.digests());
    digests.extend(capture.kernel_note.iter().map(|note| FileDigest {
        name: format!("dispatch {}", note.dispatch_id),
        digest: dataset::digest(note.symbol.as_bytes()),
    }));
    digests
}

fn name_with_folder(file: &InputFile) -> String {
    let folder = file.folder.file_name().unwrap_or_default().to_string_lossy();
    if folder.starts_with("ui_output_") { format!("{folder}/{}", file.name()) } else { file.name() }
}

fn digest(file: &InputFile, name: String) -> Result<FileDigest, Diagnostic> {
    // Reading, unlike mapping, leaves none of a large file in the process's memory.
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(file.reader()?).map_err(|error| file.unreadable(error))?;
    Ok(FileDigest { name, digest: hasher.finalize().to_string() })
}
