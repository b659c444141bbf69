//! Finds the capture of each decoded dispatch. Those files have no prefix, and lie a folder or two above the rest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Capture, InputFile, ViewerFolder, first_wave, names};

#[derive(Default)]
pub struct ViewerFolders(BTreeMap<PathBuf, ViewerFolder>);

impl ViewerFolders {
    pub fn add_file(&mut self, name: String, file: InputFile) {
        self.at(file.folder.clone()).files.insert(name, file);
    }

    /// ROCm 6.4 puts it in the folder, later releases beside it, and rocprofv2 writes no such folder.
    pub fn add_sheet(&mut self, file: InputFile) {
        let stem = file.stem();
        let path = match stem.strip_prefix("stats_") {
            _ if stem.eq_ignore_ascii_case("att_output") => file.folder.clone(),
            Some(folder) if names::viewer_folder(Path::new(folder)).is_some() => file.folder.join(folder),
            _ => file.folder.join(file.name()),
        };
        self.at(path).sheet = Some(file);
    }

    fn at(&mut self, path: PathBuf) -> &mut ViewerFolder {
        self.0.entry(path).or_insert_with_key(|path| {
            let (agent, dispatch_id) = names::viewer_folder(path).unzip();
            ViewerFolder { path: path.clone(), agent, dispatch_id, ..ViewerFolder::default() }
        })
    }

    /// Adds each to one of the captures, which are sorted by folder, or makes one for it. Returns how many files were of no use.
    pub fn attach(self, captures: &mut Vec<Capture>) -> usize {
        let index = CapturesBelow::new(captures);
        let mut orphans = Vec::new();
        let mut unused = 0;
        // Folders that kept their names go first, since a renamed one takes only a dispatch that has none.
        for mut folder in self.0.into_values().sorted_by_key(|folder| folder.agent.is_none()) {
            if let Some((owner, dispatch_id)) = index.tracing(&folder, captures) {
                folder.dispatch_id = dispatch_id;
                captures[owner].viewer_folders.push(folder);
            } else if folder.code_json().is_some() || folder.sheet.is_some() || folder.wave_files().next().is_some() {
                orphans.push(folder);
            } else {
                unused += folder.files.len();
            }
        }

        orphans.sort_by_key(|folder| (parent(folder).to_owned(), folder.agent, folder.dispatch_id));
        for siblings in orphans.chunk_by(|a, b| parent(a) == parent(b)) {
            let by_gpu = siblings.chunk_by(|a, b| a.agent.is_some() && a.agent == b.agent);
            // The files of the one untraced process below them are theirs, if they too come from one process.
            let one_process = siblings.iter().all(|folder| names::same_process(folder.agent, siblings[0].agent))
                && siblings.iter().map(|folder| folder.dispatch_id).all_unique();
            let owner = index.untraced(&siblings[0], captures).filter(|_| one_process);
            match owner {
                Some(owner) => {
                    captures[owner].shares_code_objects = true;
                    captures[owner].viewer_folders.extend_from_slice(siblings);
                }
                None => captures.extend(by_gpu.map(lone_capture)),
            }
        }
        unused
    }
}

fn parent(folder: &ViewerFolder) -> &Path {
    folder.path.parent().unwrap_or(&folder.path)
}

fn lone_capture(folders: &[ViewerFolder]) -> Capture {
    let first = &folders[0];
    let name = || first.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let prefix = first.agent.map_or_else(name, |agent| format!("agent_{agent}"));
    Capture { folder: parent(first).to_owned(), prefix, viewer_folders: folders.to_vec(), ..Capture::default() }
}

/// Positions of captures, by where they lie and by the dispatches that they traced.
struct CapturesBelow {
    /// The folder of each. They are in order, so those below any one folder adjoin.
    folders: Vec<PathBuf>,
    by_dispatch: BTreeMap<(u64, i64), Vec<usize>>,
}

impl CapturesBelow {
    fn new(captures: &[Capture]) -> Self {
        let folders = captures.iter().map(|capture| capture.folder.clone()).collect();
        let mut index = Self { folders, by_dispatch: BTreeMap::new() };
        for (position, capture) in captures.iter().enumerate() {
            for key in capture.traces.iter().filter_map(|trace| trace.agent.zip(trace.dispatch_id)).dedup() {
                index.by_dispatch.entry(key).or_default().push(position);
            }
        }
        index
    }

    fn below(&self, folder: &ViewerFolder) -> impl Iterator<Item = usize> {
        let first = self.folders.partition_point(|other| other < parent(folder));
        (first..self.folders.len()).take_while(|&at| self.folders[at].starts_with(parent(folder)))
    }

    /// The capture whose raw traces come from the same process, and the folder's dispatch in it.
    fn tracing(&self, folder: &ViewerFolder, captures: &[Capture]) -> Option<(usize, Option<i64>)> {
        let traced = self.below(folder).filter(|&at| !captures[at].traces.is_empty());
        if let Some(key) = folder.agent.zip(folder.dispatch_id) {
            let same_gpu = traced.filter(|&at| captures[at].traces.iter().any(|trace| trace.agent == folder.agent));
            let owners = self.by_dispatch.get(&key).cloned().unwrap_or_else(|| same_gpu.collect());
            return Some((
                owners.into_iter().max_by_key(|&at| captures[at].nearness(&folder.path))?,
                folder.dispatch_id,
            ));
        }
        let only_dispatch =
            |at: usize| Some((at, captures[at].traces.iter().map(|trace| trace.dispatch_id).all_equal_value().ok()?));
        let owner = match &folder.sheet {
            // rocprofv2's `att_output_<kernel>_v<n>.csv` ends in the prefix of its traces.
            Some(sheet) if folder.files.is_empty() => {
                let stem = sheet.stem();
                let ends_in = |prefix: &str| stem.strip_suffix(prefix).is_some_and(|rest| rest.ends_with('_'));
                let named =
                    traced.filter(|&at| captures[at].traces[0].agent.is_none() && ends_in(&captures[at].prefix));
                only_dispatch(named.max_by_key(|&at| captures[at].prefix.len())?)
            }
            // A folder that was renamed has no ids left. Its waves tell, and a bare listing goes with a lone dispatch.
            _ if folder.wave_files().next().is_none() => only_dispatch(traced.exactly_one().ok()?),
            _ => traced
                .into_iter()
                .find_map(|at| Some((at, first_wave::origin(folder, &captures[at].traces)?.dispatch_id))),
        };
        owner.filter(|&(at, dispatch_id)| {
            captures[at].viewer_folders.iter().all(|other| other.dispatch_id != dispatch_id)
        })
    }

    fn untraced(&self, folder: &ViewerFolder, captures: &[Capture]) -> Option<usize> {
        // Only a thread trace makes rocprofv3 dump code objects.
        let dumped_code = |&at: &usize| captures[at].traces.is_empty() && !captures[at].code_objects.is_empty();
        self.below(folder).filter(dumped_code).exactly_one().ok().filter(|&at| captures[at].viewer_folders.is_empty())
    }
}
