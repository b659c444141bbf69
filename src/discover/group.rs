//! Groups recognised files into captures.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foldhash::HashMap;
use itertools::Itertools;

use super::recognise::Kind;
use super::viewer_folders::ViewerFolders;
use super::{Capture, Discovery, InputFile, RecordFile, TraceFile, names};
use crate::import::{kernel_txt, whole_text};
use crate::model::{Diagnostic, DiagnosticKind, limits};

/// The files of a folder that share a prefix. They are one capture, unless several runs used that prefix.
#[derive(Default)]
struct Families(BTreeMap<(PathBuf, String), Capture>);

impl Families {
    fn of(&mut self, file: &InputFile, prefix: String) -> &mut Capture {
        let key = (file.folder.clone(), prefix);
        self.0.entry(key).or_insert_with_key(|(folder, prefix)| Capture {
            folder: folder.clone(),
            prefix: prefix.clone(),
            ..Capture::default()
        })
    }
}

pub fn into_captures(files: Vec<(InputFile, Kind)>, discovery: &mut Discovery) {
    let (mut families, mut viewer_folders) = (Families::default(), ViewerFolders::default());
    let (mut machines, mut impostors) = (Vec::new(), Vec::new());
    for (file, kind) in files {
        match kind {
            Kind::Trace(names::TraceName { prefix, agent, shader_engine, dispatch_id }) => {
                families.of(&file, prefix).traces.push(TraceFile { file, agent, dispatch_id, shader_engine });
            }
            Kind::DumpedCode(prefix, id) => _ = families.of(&file, prefix).code_objects.insert(id, file),
            Kind::KernelNote(prefix) => match whole_text(&file, limits::NOTE_BYTES) {
                Ok(text) => families.of(&file, prefix).kernel_note = kernel_txt::read(&text),
                Err(problem) => families.of(&file, prefix).problems.push(problem),
            },
            Kind::Records(format) => match names::records_prefix(&file.name()) {
                None if format.describes_machine() => machines.push(RecordFile { file, format }),
                prefix => {
                    families.of(&file, prefix.unwrap_or_else(|| file.stem())).records.push(RecordFile { file, format })
                }
            },
            Kind::Impostor(prefix) => impostors.push((file, prefix)),
            Kind::DatabaseLog => {}
            Kind::LooseCode => discovery.loose_code.push(file),
            Kind::Viewer(name) => viewer_folders.add_file(name, file),
            Kind::Sheet => viewer_folders.add_sheet(file),
        }
    }
    impostors.into_iter().for_each(|(file, prefix)| add_impostor(&file, prefix, &mut families, discovery));

    let mut captures = families.0.into_values().flat_map(runs).collect();
    discovery.passed_over += viewer_folders.attach(&mut captures);
    let (mut captures, code_only): (Vec<_>, Vec<_>) =
        captures.into_iter().partition(|capture| capture.files().next().is_some());
    for family in code_only {
        discovery.loose_code.extend(family.code_objects.into_values());
        discovery.problems.extend(family.problems);
    }
    attach_machines(machines, &mut captures);
    attach_noted_dumps(&mut captures, &discovery.loose_code);
    for capture in &mut captures {
        capture.records.sort_by_key(|record| record.format.rank());
        let flaws = capture.files().filter_map(|file| discovery.flawed_inputs.get(&file.location));
        capture.problems.extend(flaws.dedup().cloned().chain(lacking(capture, &discovery.unread)).collect_vec());
    }
    discovery.captures = captures;
}

/// About the files that are named as the capture's, and were not read.
fn lacking(capture: &Capture, unread: &BTreeMap<PathBuf, Vec<InputFile>>) -> impl Iterator<Item = Diagnostic> {
    let is_own = |file: &&InputFile| {
        let name = file.name();
        name.strip_prefix(&capture.prefix).is_some_and(|rest| capture.prefix.is_empty() || rest.starts_with('_'))
    };
    let beside = unread.get(&capture.folder).into_iter().flatten().filter(is_own);
    let decoded = capture.viewer_folders.iter().filter_map(|folder| unread.get(&folder.path)).flatten();
    beside.chain(decoded).map(|file| file.problem(DiagnosticKind::MissingFile, "is left out of its capture"))
}

/// Other programs write `*_results.json` too, so such a file counts as damaged only beside the rest of a capture.
fn add_impostor(file: &InputFile, prefix: String, families: &mut Families, discovery: &mut Discovery) {
    let is_zeros = file.head().is_ok_and(|head| head.iter().all(|&byte| byte == 0));
    let problem = match file.size {
        0 => file.problem(DiagnosticKind::EmptyFile, "the file is empty"),
        _ if is_zeros => file.problem(DiagnosticKind::ZeroFilledFile, "the file starts with nothing but zeros"),
        _ => file.problem(DiagnosticKind::ForeignFile, "is named like rocprof's output, but does not start like it"),
    };
    match families.0.get_mut(&(file.folder.clone(), prefix)) {
        Some(family) => family.problems.push(problem),
        None if file.named || is_zeros => discovery.problems.push(problem),
        None => discovery.passed_over += 1,
    }
}

/// Splits a family's traces by run. Its other files were overwritten by the last run, which therefore gets them.
fn runs(mut family: Capture) -> Vec<Capture> {
    let mut traces = std::mem::take(&mut family.traces);
    traces.sort_by_key(|trace| trace.agent);
    for trace in &mut traces {
        trace.dispatch_id = trace.dispatch_id.or(family.kernel_note.as_ref().map(|note| note.dispatch_id));
    }
    let in_order = |run: &[TraceFile]| {
        run.iter().cloned().sorted_by_key(|trace| (trace.dispatch_id, trace.shader_engine)).collect_vec()
    };
    let runs = traces.chunk_by(|a, b| names::same_process(a.agent, b.agent)).flat_map(|close| {
        // The GPUs of one process never share a dispatch number.
        let is_one_process = close.iter().map(|trace| (trace.dispatch_id, trace.shader_engine)).all_unique();
        close.chunk_by(move |a, b| is_one_process || a.agent == b.agent).map(in_order)
    });
    let mut runs = runs.sorted_by_key(|run| run.iter().map(|trace| trace.file.modified).max()).collect_vec();

    family.shares_code_objects = runs.len() > 1;
    let last = runs.pop().unwrap_or_default();
    let earlier =
        runs.into_iter().map(|traces| Capture { traces, records: Vec::new(), problems: Vec::new(), ..family.clone() });
    let mut captures = earlier.collect_vec();
    captures.push(Capture { traces: last, ..family });
    captures
}

/// A description of the machine serves the captures in its folder and below, or all if the user named it.
/// One that serves none is a capture itself.
fn attach_machines(machines: Vec<RecordFile>, captures: &mut Vec<Capture>) {
    let mut lone = Vec::new();
    for machine in machines {
        let mut served = captures
            .iter_mut()
            .filter(|capture| machine.file.named || capture.folder.starts_with(&machine.file.folder))
            .peekable();
        if served.peek().is_none() {
            let (folder, prefix) = (machine.file.folder.clone(), machine.file.stem());
            lone.push(Capture { folder, prefix, records: vec![machine.clone()], ..Capture::default() });
        }
        served.for_each(|capture| capture.records.push(machine.clone()));
    }
    captures.extend(lone);
}

/// rocprofv2's dumps have no id in their names. Its note lists them.
fn attach_noted_dumps(captures: &mut [Capture], loose_code: &[InputFile]) {
    let loose: HashMap<_, _> = loose_code.iter().map(|file| ((&file.folder, file.name()), file)).collect();
    for capture in captures {
        for (load, name) in capture.kernel_note.iter().flat_map(|note| &note.code_objects) {
            if let Some(&file) = loose.get(&(&capture.folder, name.clone())) {
                capture.code_objects.insert(load.id, file.clone());
            }
        }
    }
}
