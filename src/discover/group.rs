//! Groups recognised files into captures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;

use super::recognise::Kind;
use super::{Capture, Discovery, InputFile, TraceFile, ViewerFolder, names};
use crate::import::kernel_txt::KernelNote;
use crate::model::{CodeObjectId, DiagnosticKind};

/// An agent handle is a node number plus an offset that each process draws at random. So handles that lie further
/// apart than a machine has nodes come from different runs, which reused one prefix.
const MOST_NODES: u64 = 128;

/// The files of a folder that share a prefix.
#[derive(Default)]
struct Family {
    traces: Vec<TraceFile>,
    code_objects: BTreeMap<CodeObjectId, InputFile>,
    kernel_note: Option<KernelNote>,
}

pub fn into_captures(files: Vec<(InputFile, Kind)>, discovery: &mut Discovery) {
    let mut families = BTreeMap::<(PathBuf, String), Family>::new();
    let mut viewer_folders = BTreeMap::<PathBuf, ViewerFolder>::new();
    for (file, kind) in files {
        let folder = file.folder.clone();
        match kind {
            Kind::Trace(names::TraceName { prefix, agent, shader_engine, dispatch_id }) => {
                let trace = TraceFile { file, agent, dispatch_id, shader_engine };
                families.entry((folder, prefix)).or_default().traces.push(trace);
            }
            Kind::DumpedCode(prefix, id) => {
                _ = families.entry((folder, prefix)).or_default().code_objects.insert(id, file)
            }
            Kind::KernelNote(prefix, note) => families.entry((folder, prefix)).or_default().kernel_note = Some(note),
            Kind::LooseCode => discovery.loose_code.push(file),
            Kind::Listing => viewer_folders.entry(folder).or_default().listing = Some(file),
            Kind::Snapshots => viewer_folders.entry(folder).or_default().snapshots = Some(file),
            Kind::SourceCopy => _ = viewer_folders.entry(folder).or_default().sources.insert(file.name(), file),
        }
    }

    for ((folder, prefix), family) in families {
        if family.traces.is_empty() {
            discovery.loose_code.extend(family.code_objects.into_values());
        } else {
            discovery.captures.extend(runs(folder, prefix, family));
        }
    }
    attach_noted_dumps(discovery);
    attach_viewer_folders(viewer_folders, discovery);
}

fn runs(folder: PathBuf, prefix: String, mut family: Family) -> Vec<Capture> {
    family.traces.sort_by_key(|trace| trace.agent);
    let same_run = |a: &TraceFile, b: &TraceFile| match (a.agent, b.agent) {
        (Some(a), Some(b)) => b - a < MOST_NODES,
        (a, b) => a == b,
    };
    let capture = |traces: &[TraceFile]| {
        let mut traces = traces.to_vec();
        for trace in &mut traces {
            trace.dispatch_id = trace.dispatch_id.or(family.kernel_note.as_ref().map(|note| note.dispatch_id));
        }
        traces.sort_by_key(|trace| (trace.dispatch_id, trace.shader_engine));
        let rocprofv3 = traces.iter().any(|trace| trace.agent.is_some());
        Capture {
            folder: folder.clone(),
            prefix: prefix.clone(),
            producer: rocprofv3.then_some("rocprofv3").or(family.kernel_note.as_ref().map(|_| "rocprofv2")),
            traces,
            code_objects: family.code_objects.clone(),
            viewer_folders: Vec::new(),
            kernel_note: family.kernel_note.clone(),
        }
    };
    family.traces.chunk_by(same_run).map(capture).collect()
}

/// rocprofv2's dumps have no id in their names. Its note lists them.
fn attach_noted_dumps(discovery: &mut Discovery) {
    let loose: HashMap<_, _> = discovery.loose_code.iter().map(|file| ((&file.folder, file.name()), file)).collect();
    for capture in &mut discovery.captures {
        for (load, name) in capture.kernel_note.iter().flat_map(|note| &note.code_objects) {
            if let Some(&file) = loose.get(&(&capture.folder, name.clone())) {
                capture.code_objects.insert(load.id, file.clone());
            }
        }
    }
}

/// A viewer folder has no prefix, so it goes to the nearest capture that traced its agent and dispatch.
/// One that was renamed goes to the only capture, if there is only one.
fn attach_viewer_folders(folders: BTreeMap<PathBuf, ViewerFolder>, discovery: &mut Discovery) {
    let mut tracing = HashMap::<(u64, i64), Vec<usize>>::default();
    for (index, capture) in discovery.captures.iter().enumerate() {
        for key in capture.traces.iter().filter_map(|trace| trace.agent.zip(trace.dispatch_id)) {
            tracing.entry(key).or_default().push(index);
        }
    }
    for (path, folder) in folders {
        let owner = match names::viewer_folder(&path.file_name().unwrap_or_default().to_string_lossy()) {
            Some(key) => {
                let candidates = tracing.get(&key).into_iter().flatten().copied();
                candidates.max_by_key(|&index| discovery.captures[index].nearness(&path))
            }
            None => (discovery.captures.len() == 1).then_some(0),
        };
        match (owner, &folder.listing) {
            (Some(index), _) => discovery.captures[index].viewer_folders.push(folder),
            (None, Some(listing)) => {
                let message = "was left out: no .att file of this dispatch is among the inputs";
                discovery.problems.push(listing.problem(DiagnosticKind::NoTracedWaves, message));
            }
            (None, None) => discovery.passed_over += folder.sources.len() + usize::from(folder.snapshots.is_some()),
        }
    }
}
