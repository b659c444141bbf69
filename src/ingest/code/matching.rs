//! Gathers a capture's code objects, and matches those without an id to the ones that its traces name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::candidates::Given;
use super::object_file::ObjectFile;
use super::{Candidates, CodeBook};
use crate::discover::{Capture, InputFile};
use crate::model::{
    Category, CodeObjectId, CodeObjectLoad, Diagnostic, DiagnosticKind, LineIndex, LoadAddress, Pc, TraceBatch,
    TraceReader,
};
use crate::trace::{self, Decoder};

/// A trial stops after this many instructions. Wrong code shows within a few dozen, unless it differs only at the end.
const LONGEST_TRIAL: usize = 4 << 20;

pub fn assemble<'a>(capture: &'a Capture, candidates: &Candidates, diagnostics: &mut Vec<Diagnostic>) -> CodeBook<'a> {
    let mut book = CodeBook::new(capture);
    for (&id, file) in &capture.code_objects {
        shelve_dump(&mut book, id, file, diagnostics);
    }
    if candidates.is_empty() {
        return book;
    }

    let needs = Needs::of(capture);
    for given in &candidates.given {
        shelve_given(&mut book, given, &needs);
    }
    let lacking = needs.entries.iter().filter(|(entry, _)| book.resolve(**entry).is_none());
    let wanted = lacking.filter_map(|(&entry, &file)| match entry {
        Pc::InObject(id, vaddr) => Some((id, (vaddr, file))),
        Pc::Loaded(_) => None,
    });
    for (id, uses) in wanted.into_group_map().into_iter().sorted_by_key(|&(id, _)| id) {
        if let Some(load) = needs.loads.get(&id) {
            diagnostics.extend(match_loose(&mut book, load, &uses, candidates));
        }
    }
    if needs.entries.keys().any(|&entry| book.resolve(entry).is_none()) {
        diagnostics.extend(candidates.problems(capture));
    }
    book
}

fn shelve_dump(book: &mut CodeBook, id: CodeObjectId, file: &InputFile, diagnostics: &mut Vec<Diagnostic>) {
    let mut noted = book.capture.kernel_note.iter().flat_map(|note| &note.code_objects);
    let address = noted.find(|(load, _)| load.id == id).map(|(load, _)| load.address);
    match ObjectFile::read_some(file).map(|mut objects| objects.swap_remove(0)) {
        Ok(dump) if dump.object.target().is_some() => book.shelve(id, dump, address),
        Ok(dump) => {
            let message = format!("is built for {}, which wavelake cannot disassemble", dump.object.target_name());
            book.unusable.insert(id, file.problem(DiagnosticKind::MissingCodeObject, message));
        }
        // rocprofv3 can leave the dump of a code object empty. That matters only if its code ran.
        Err(problem) if problem.kind == DiagnosticKind::EmptyFile => _ = book.unusable.insert(id, problem),
        Err(problem) => {
            diagnostics.push(problem.clone());
            book.unusable.insert(id, problem);
        }
    }
}

/// What a capture's traces say of their code.
struct Needs<'a> {
    loads: BTreeMap<CodeObjectId, CodeObjectLoad>,
    /// Each entry point, with the first trace in which a traced wave starts there.
    entries: BTreeMap<Pc, &'a InputFile>,
}

impl<'a> Needs<'a> {
    fn of(capture: &'a Capture) -> Self {
        // A trace that cannot be read is reported when it is decoded.
        let survey = |file: &'a InputFile| Some((file, trace::survey(&file.contents().ok()?, |_| {}).ok()?));
        let surveys: Vec<_> = capture.traces.par_iter().filter_map(|trace| survey(&trace.file)).collect();
        let mut needs = Self { loads: BTreeMap::new(), entries: BTreeMap::new() };
        for (file, survey) in surveys.into_iter().rev() {
            needs.loads.extend(survey.loads.into_iter().map(|load| (load.id, load)));
            needs.entries.extend(survey.entries.into_iter().map(|entry| (entry, file)));
        }
        needs
    }
}

/// An id or an address is the user's word, and needs no trial, except to choose among the members of a bundle.
fn shelve_given(book: &mut CodeBook, given: &Given, needs: &Needs) {
    let announced = || needs.loads.values().find(|load| Some(load.address) == given.address).map(|load| load.id);
    let taken: BTreeSet<_> = book.ids().chain(needs.loads.keys().copied()).collect();
    let unused = || given.address.and((1..).find(|id| !taken.contains(id)));
    let Some(id) = given.id.or_else(announced).or_else(unused) else { return };

    let stitches = |file: &&Arc<ObjectFile>| {
        let trial = Trial::new(book.capture, id, file, given.address);
        needs.entries.iter().any(|(&entry, trace)| trial.covers(entry) && trial.stitches(trace))
    };
    let chosen = match given.objects.as_slice() {
        [only] => Some(only),
        several => several.iter().find(stitches),
    };
    if let Some(file) = chosen {
        book.shelve(id, Arc::clone(file), given.address);
    }
}

/// `uses` are the entry points in the wanted code object, each with a trace that has it.
fn match_loose(
    book: &mut CodeBook,
    load: &CodeObjectLoad,
    uses: &[(u64, &InputFile)],
    candidates: &Candidates,
) -> Vec<Diagnostic> {
    let id = load.id;
    let unplaced = candidates.given.iter().filter(|given| given.id.is_none() && given.address.is_none());
    let given = unplaced.flat_map(|given| given.objects.iter().cloned()).collect();
    let mut rejected = Vec::new();
    for tier in [given].into_iter().chain(candidates.loose_of_size(load.size, book.capture)) {
        let plausible = tier.iter().filter(|file| uses.iter().all(|&(vaddr, _)| file.object.is_entry_point(vaddr)));
        let (fitting, failing): (Vec<_>, Vec<_>) = plausible.unique_by(|file| file.digest()).partition(|file| {
            let trial = Trial::new(book.capture, id, file, None);
            uses.iter().all(|(_, trace)| trial.stitches(trace))
        });
        let wrong = format!("was not used for code object {id}: its instructions are not those that ran");
        rejected.extend(failing.iter().map(|file| file.file.problem(DiagnosticKind::UnusedCodeObject, &wrong)));
        match fitting.as_slice() {
            [] => {}
            [only] => {
                book.shelve(id, Arc::clone(only), None);
                return vec![
                    only.file
                        .problem(DiagnosticKind::MatchedCodeObject, format!("fits, and is used as code object {id}")),
                ];
            }
            several => {
                let files = several.iter().map(|file| file.file.path.display()).join(", ");
                let message =
                    format!("several files fit code object {id}: {files}. Choose one with --code-object {id}=FILE");
                return vec![Diagnostic::new(DiagnosticKind::AmbiguousCodeObject, message)];
            }
        }
    }
    rejected
}

/// Tries one code object alone.
struct Trial<'a>(CodeBook<'a>);

impl<'a> Trial<'a> {
    fn new(capture: &'a Capture, id: CodeObjectId, file: &Arc<ObjectFile>, address: Option<LoadAddress>) -> Self {
        let mut book = CodeBook::new(capture).without_listings();
        book.shelve(id, Arc::clone(file), address);
        Self(book)
    }

    fn covers(&self, entry: Pc) -> bool {
        self.0.resolve(entry).is_some()
    }

    /// Every complete wave that starts in it must stitch to its end. Waves that were cut must mostly stitch.
    fn stitches(&self, trace: &InputFile) -> bool {
        let Ok(contents) = trace.contents() else { return false };
        let Ok(mut decoder) = Decoder::new(&contents, &self.0) else { return false };
        let mut batch = TraceBatch::default();
        let mut unplaced_by_wave = HashMap::<_, usize>::default();
        let (mut total, mut unplaced) = (0, 0);
        while total < LONGEST_TRIAL && decoder.read(&mut batch) {
            for run in batch.runs.iter().filter(|run| run.wave.entry.is_some_and(|entry| self.covers(entry))) {
                let records = &batch.instructions[run.instructions.clone()];
                let missed = records
                    .iter()
                    .filter(|record| record.line == LineIndex::UNKNOWN && record.category != Category::Context)
                    .count();
                let missed_by_wave = unplaced_by_wave.entry(run.wave.ordinal).or_default();
                *missed_by_wave += missed;
                if *missed_by_wave > 0 && run.end.is_some_and(|end| end.complete) {
                    return false;
                }
                total += records.len();
                unplaced += missed;
            }
        }
        2 * unplaced <= total
    }
}
