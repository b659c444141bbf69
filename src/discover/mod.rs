//! Finds the profiler's files under the paths that the user named, and groups them into captures.

mod group;
mod names;
mod recognise;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use crate::import::InputFile;
use crate::import::kernel_txt::KernelNote;
use crate::model::{CodeObjectId, Diagnostic};

#[derive(Debug, Default)]
pub struct Discovery {
    pub captures: Vec<Capture>,
    /// Files that may hold code objects, and whose names tie them to no capture.
    pub loose_code: Vec<InputFile>,
    /// About files that belong to no capture.
    pub problems: Vec<Diagnostic>,
    /// Files that are no input.
    pub passed_over: usize,
}

/// The files that one profiled process wrote in one run.
#[derive(Debug, Default)]
pub struct Capture {
    pub folder: PathBuf,
    /// What the names of its files start with.
    pub prefix: String,
    pub producer: Option<&'static str>,
    /// By dispatch, then by engine.
    pub traces: Vec<TraceFile>,
    pub code_objects: BTreeMap<CodeObjectId, InputFile>,
    pub viewer_folders: Vec<ViewerFolder>,
    pub kernel_note: Option<KernelNote>,
}

impl Capture {
    /// Short, since it heads a column of most answers.
    pub fn name(&self) -> String {
        let folder = self.folder.file_name().map(Path::new).unwrap_or(Path::new(""));
        folder.join(&self.prefix).components().as_path().display().to_string()
    }

    /// How many leading components a path shares with the capture's folder.
    pub fn nearness(&self, path: &Path) -> usize {
        self.folder.components().zip(path.components()).take_while(|(ours, theirs)| ours == theirs).count()
    }
}

#[derive(Clone, Debug)]
pub struct TraceFile {
    pub file: InputFile,
    pub agent: Option<u64>,
    pub dispatch_id: Option<i64>,
    pub shader_engine: Option<i64>,
}

/// A `ui_output_*` folder: rocprofv3's own decoding of one dispatch.
#[derive(Debug, Default)]
pub struct ViewerFolder {
    pub listing: Option<InputFile>,
    pub snapshots: Option<InputFile>,
    /// Copies of source files, by name.
    pub sources: BTreeMap<String, InputFile>,
}

pub fn discover(paths: &[PathBuf]) -> Discovery {
    let mut discovery = Discovery::default();
    let files = walk::files(paths, &mut discovery.problems);
    let mut recognised = Vec::new();
    for file in files {
        match recognise::kind(&file) {
            Ok(Some(kind)) => recognised.push((file, kind)),
            Ok(None) => discovery.passed_over += 1,
            Err(problem) => discovery.problems.push(problem),
        }
    }
    group::into_captures(recognised, &mut discovery);
    discovery
}
