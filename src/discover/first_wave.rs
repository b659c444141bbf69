//! Tells whether a viewer folder was decoded from a raw trace, when its name no longer says.

use std::sync::Arc;

use super::{TraceFile, ViewerFolder};
use crate::import::viewer;
use crate::model::{CodeSource, Cycles, Function, Pc, Place, TraceBatch, TraceReader};
use crate::trace::Decoder;

/// The trace whose first traced wave starts in the same slot and cycle as the folder's.
pub fn origin<'a>(folder: &ViewerFolder, traces: &'a [TraceFile]) -> Option<&'a TraceFile> {
    let (engine, _) = folder.wave_files().next()?;
    let decoded = first_wave(viewer::Folder::open(&folder.files).0.reader(engine, &NoCode))?;
    let of_raw = |trace: &TraceFile| first_wave(Decoder::new(&trace.file.contents().ok()?, &NoCode).ok()?);
    traces.iter().find(|trace| trace.shader_engine == Some(engine) && of_raw(trace) == Some(decoded))
}

fn first_wave(mut reader: impl TraceReader) -> Option<(Cycles, Place)> {
    let mut batch = TraceBatch::default();
    while reader.read(&mut batch) && batch.runs.is_empty() {}
    batch.runs.iter().map(|run| (run.wave.begin, run.wave.place)).min()
}

struct NoCode;

impl CodeSource for NoCode {
    fn locate(&self, _: Pc) -> Option<(Arc<Function>, usize)> {
        None
    }
}
