//! Finds the profiler's files under the paths that the user named, and groups them into captures.

mod archives;
mod copies;
mod first_wave;
mod group;
mod names;
mod packing;
mod recognise;
mod unpack;
mod viewer_folders;
mod walk;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub use crate::import::InputFile;
use crate::import::kernel_txt::KernelNote;
use crate::import::records::Format;
use crate::import::viewer;
use crate::model::{CodeObjectId, Diagnostic, DiagnosticKind, limits};
use unpack::Intake;

#[derive(Debug, Default)]
pub struct Discovery {
    pub captures: Vec<Capture>,
    /// Files that may hold code objects, and whose names tie them to no capture.
    pub loose_code: Vec<InputFile>,
    /// About files that belong to no capture.
    pub problems: Vec<Diagnostic>,
    /// Files that are no input.
    pub passed_over: usize,
    /// By location, the files that come from an archive that was not read to its end.
    flawed_inputs: BTreeMap<PathBuf, Diagnostic>,
    /// By folder, the files that are named as inputs and were not read.
    unread: BTreeMap<PathBuf, Vec<InputFile>>,
    /// How many files and folders have been met, and how many may be.
    files: u64,
    most_files: u64,
    /// Says where there came to be too many.
    excess: Option<Diagnostic>,
    /// Holds what was unpacked, for as long as the files above are in use.
    scratch: Option<tempfile::TempDir>,
}

impl Discovery {
    /// Counts an entry of the folder or archive at `path`.
    fn count_file(&mut self, path: &Path) -> io::Result<()> {
        self.files += 1;
        if self.files <= self.most_files {
            return Ok(());
        }
        let (most, variable) = (self.most_files, limits::FILES_VARIABLE);
        let message =
            format!("the inputs hold more files than the limit of {most}; ingest them in parts, or set {variable}");
        self.excess.get_or_insert_with(|| refusal(path, message.clone()));
        Err(io::Error::other(message))
    }

    /// For what is no regular file. It matters only if it has the name of an input.
    fn pass_over(&mut self, file: InputFile, kind: DiagnosticKind, message: &str) {
        let problem = file.problem(kind, message);
        if self.note_unread(file) { self.problems.push(problem) } else { self.passed_over += 1 }
    }

    /// Its capture will say that it lacks the file. Returns whether it has the name of an input.
    fn note_unread(&mut self, file: InputFile) -> bool {
        let is_input = recognise::kind(&file, &[]).is_some();
        if is_input {
            self.unread.entry(file.folder.clone()).or_default().push(file);
        }
        is_input
    }
}

fn refusal(path: &Path, message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticKind::UnreadableFile, message).in_file(path.to_string_lossy())
}

/// The files that one profiled process wrote in one run.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    pub folder: PathBuf,
    /// What the names of its files start with.
    pub prefix: String,
    /// By dispatch, then by engine.
    pub traces: Vec<TraceFile>,
    pub code_objects: BTreeMap<CodeObjectId, InputFile>,
    /// Another run used the same prefix or folder, so the code objects may be that one's.
    pub shares_code_objects: bool,
    pub viewer_folders: Vec<ViewerFolder>,
    /// Files of dispatches, counters, samples and GPUs, the best source first.
    pub records: Vec<RecordFile>,
    pub kernel_note: Option<KernelNote>,
    /// About files that are named as its own, and are something else.
    pub problems: Vec<Diagnostic>,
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

    /// The tool that wrote its traces, judged by their names.
    pub fn producer(&self) -> Option<&'static str> {
        let agents =
            self.traces.iter().map(|trace| trace.agent).chain(self.viewer_folders.iter().map(|folder| folder.agent));
        agents.flatten().next().map(|_| "rocprofv3").or(self.kernel_note.as_ref().map(|_| "rocprofv2"))
    }

    /// All but its code objects.
    pub fn files(&self) -> impl Iterator<Item = &InputFile> {
        let viewer_files = self.viewer_folders.iter().flat_map(|folder| folder.files.values().chain(&folder.sheet));
        let records = self.records.iter().map(|record| &record.file);
        self.traces.iter().map(|trace| &trace.file).chain(records).chain(viewer_files)
    }
}

#[derive(Clone, Debug)]
pub struct TraceFile {
    pub file: InputFile,
    pub agent: Option<u64>,
    pub dispatch_id: Option<i64>,
    pub shader_engine: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct RecordFile {
    pub file: InputFile,
    pub format: Format,
}

/// The profiler's own decoding of one dispatch: a `ui_output_*` folder, the CSV of totals that goes with it, or both.
#[derive(Clone, Debug, Default)]
pub struct ViewerFolder {
    pub path: PathBuf,
    pub agent: Option<u64>,
    pub dispatch_id: Option<i64>,
    pub files: viewer::Files,
    pub sheet: Option<InputFile>,
}

impl ViewerFolder {
    pub fn code_json(&self) -> Option<&InputFile> {
        self.files.get(viewer::LISTING)
    }

    pub fn snapshots(&self) -> Option<&InputFile> {
        self.files.get(recognise::SNAPSHOTS_JSON)
    }

    /// What `filenames.json` alone says, which is quick to read.
    pub fn index(&self) -> &viewer::Index {
        self.files.index()
    }

    /// Each with its shader engine.
    pub fn wave_files(&self) -> impl Iterator<Item = (i64, &InputFile)> {
        self.files.iter().filter_map(|(name, file)| Some((viewer::wave_engine(name)?, file)))
    }
}

pub fn discover(paths: &[PathBuf]) -> Discovery {
    // A part of the files would make captures that lack some, and do not know it.
    search(paths).unwrap_or_else(|refusal| Discovery { problems: vec![refusal], ..Discovery::default() })
}

fn search(paths: &[PathBuf]) -> Result<Discovery, Diagnostic> {
    let mut discovery = Discovery { most_files: most_files()?, ..Discovery::default() };
    let files = walk::files(paths, &mut discovery);
    let mut intake = Intake::new(&mut discovery);
    for file in files {
        if intake.discovery.excess.is_none() {
            intake.add(file);
        }
    }
    let files = intake.finish();
    discovery.excess.take().map_or(Ok(()), Err)?;
    let files = copies::without_copies(files, &mut discovery);
    group::into_captures(files, &mut discovery);
    Ok(discovery)
}

fn most_files() -> Result<u64, Diagnostic> {
    let Some(text) = std::env::var_os(limits::FILES_VARIABLE) else { return Ok(limits::FILES) };
    let number = text.to_str().and_then(|text| text.parse().ok());
    number.ok_or_else(|| refusal(limits::FILES_VARIABLE.as_ref(), format!("`{}` is not a number", text.display())))
}
