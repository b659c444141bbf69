//! Picks the source of each shader engine's trace: its raw file, or else the profiler's decoding of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::discover::{Capture, InputFile, TraceFile, ViewerFolder};
use crate::import::viewer;
use crate::model::Diagnostic;

pub struct Stream<'a> {
    pub agent: Option<u64>,
    pub dispatch_id: Option<i64>,
    pub shader_engine: Option<i64>,
    /// The size of its files.
    pub bytes: u64,
    pub origin: Origin<'a>,
    /// The folder of its dispatch, which names the streamed counters.
    pub folder: Option<&'a ViewerFolder>,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Raw(&'a InputFile),
    Viewer(&'a ViewerFolder, i64),
}

/// The viewer folder that was last read. The engines of a dispatch follow each other, so they share it.
#[derive(Default)]
pub struct LastFolder(Option<(PathBuf, viewer::Folder)>);

impl LastFolder {
    /// What is wrong with the folder was noted when its engines were counted.
    pub fn open(&mut self, folder: &ViewerFolder) -> &viewer::Folder {
        self.0.take_if(|(path, _)| *path != folder.path);
        &self.0.get_or_insert_with(|| (folder.path.clone(), viewer::Folder::open(&folder.files).0)).1
    }
}

impl Stream<'_> {
    pub fn is_raw(&self) -> bool {
        matches!(self.origin, Origin::Raw(_))
    }

    pub fn path(&self) -> &Path {
        match self.origin {
            Origin::Raw(file) => &file.path,
            Origin::Viewer(folder, _) => {
                folder.files.values().find_map(|file| file.path.parent()).unwrap_or(&folder.path)
            }
        }
    }
}

/// The engines of each dispatch that have a raw trace.
pub struct Covered(BTreeMap<Option<i64>, BTreeSet<Option<i64>>>);

impl Covered {
    pub fn by(streams: &[Stream]) -> Self {
        let mut engines = BTreeMap::<_, BTreeSet<_>>::new();
        for stream in streams.iter().filter(|stream| stream.is_raw()) {
            engines.entry(stream.dispatch_id).or_default().insert(stream.shader_engine);
        }
        Self(engines)
    }

    fn has(&self, folder: &ViewerFolder, engine: i64) -> bool {
        self.0.get(&folder.dispatch_id).is_some_and(|engines| engines.contains(&Some(engine)))
    }

    /// Whether the raw traces hold every wave that the folder knows of.
    pub fn all_of(&self, folder: &ViewerFolder) -> bool {
        self.0.contains_key(&folder.dispatch_id)
            && folder.wave_files().all(|(engine, _)| self.has(folder, engine))
            && folder.index().indexed_engines().iter().all(|&engine| self.has(folder, engine))
    }
}

/// By dispatch, then by engine. `raw` are the traces that can be read.
pub fn choose<'a>(capture: &'a Capture, raw: &[&'a TraceFile], diagnostics: &mut Vec<Diagnostic>) -> Vec<Stream<'a>> {
    let folders: foldhash::HashMap<_, _> =
        capture.viewer_folders.iter().map(|folder| (folder.dispatch_id, folder)).collect();
    let mut streams: Vec<_> = raw
        .iter()
        .map(|&&TraceFile { ref file, agent, dispatch_id, shader_engine }| Stream {
            agent,
            dispatch_id,
            shader_engine,
            bytes: file.size,
            origin: Origin::Raw(file),
            folder: folders.get(&dispatch_id).copied(),
        })
        .collect();

    let covered = Covered::by(&streams);
    for folder in capture.viewer_folders.iter().filter(|folder| !folder.files.is_empty() && !covered.all_of(folder)) {
        let (opened, problems) = viewer::Folder::open(&folder.files);
        diagnostics.extend(problems);
        streams.extend(opened.engines().into_iter().filter(|&engine| !covered.has(folder, engine)).map(|engine| {
            Stream {
                agent: folder.agent,
                dispatch_id: folder.dispatch_id,
                shader_engine: Some(engine),
                bytes: folder.wave_files().filter(|&(its, _)| its == engine).map(|(_, file)| file.size).sum(),
                origin: Origin::Viewer(folder, engine),
                folder: Some(folder),
            }
        }));
    }
    streams.sort_by_key(|stream| (stream.dispatch_id, stream.shader_engine));
    streams
}
