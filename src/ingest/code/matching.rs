//! Gathers a capture's code objects, and matches those without an id to the ones that ran.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::candidates::Given;
use super::evidence::{self, Evidence, Surveys, Trial};
use super::object_file::ObjectFile;
use super::{Candidates, CodeBook, placing};
use crate::discover::{Capture, InputFile};
use crate::ingest::facts::Facts;
use crate::model::{CodeObjectId, Diagnostic, DiagnosticKind, LoadAddress, Pc};

pub fn assemble<'a>(
    capture: &'a Capture,
    facts: &Facts,
    candidates: &Candidates,
    diagnostics: &mut Vec<Diagnostic>,
) -> CodeBook<'a> {
    let mut book = CodeBook::new(capture, facts.agents.chip());
    let mut doubtful = BTreeMap::new();
    for (&id, file) in &capture.code_objects {
        match read_dump(file, diagnostics) {
            Ok(dump) if capture.shares_code_objects => _ = doubtful.insert(id, dump),
            Ok(dump) => {
                book.shelve(id, dump, facts.code_objects.get(&id).map(|object| object.load_delta as LoadAddress))
            }
            Err(problem) => _ = book.unusable.insert(id, problem),
        }
    }
    if !candidates.concern(capture) && doubtful.is_empty() {
        return book;
    }

    let surveys = Surveys::of(capture);
    for given in &candidates.given {
        if let Some(id) = given_id(&book, given, &surveys) {
            diagnostics.extend(shelve_given(&mut book, id, given, &surveys));
        }
    }
    let unplaced = candidates.given.iter().filter(|given| given.id.is_none() && given.address.is_none());
    let given = unplaced.flat_map(|given| given.objects.iter().cloned()).collect_vec();

    let worth_sampling =
        |size| !given.is_empty() || candidates.loose_for(capture, Some(size)).iter().any(|tier| !tier.is_empty());
    for (id, evidence) in evidence::gather(&book, &surveys, facts, worth_sampling) {
        let tiers = [given.clone(), doubtful.get(&id).cloned().into_iter().collect()].into_iter();
        diagnostics.extend(choose(
            &mut book,
            id,
            None,
            tiers.chain(candidates.loose_for(capture, evidence.size)),
            &evidence,
        ));
        if book.object(id).is_none() {
            diagnostics.extend(candidates.problems(capture));
        }
    }
    diagnostics.extend(placing::infer_addresses(&mut book, candidates, &surveys));
    book
}

/// A damaged dump is reported at once. One that is only of no use is reported if its code ran.
fn read_dump(file: &InputFile, diagnostics: &mut Vec<Diagnostic>) -> Result<Arc<ObjectFile>, Diagnostic> {
    // rocprofv3 can leave the dump of a code object empty.
    let is_damage = |problem: &&Diagnostic| problem.kind != DiagnosticKind::EmptyFile;
    let dump = ObjectFile::read_some(file)
        .inspect_err(|problem| diagnostics.extend(Some(problem).filter(is_damage).cloned()))?
        .swap_remove(0);
    if dump.object.target().is_none() {
        let message = format!("is built for {}, which wavelake cannot disassemble", dump.object.target_name());
        return Err(file.problem(DiagnosticKind::MissingCodeObject, message));
    }
    Ok(dump)
}

/// `None` if the user gave neither an id nor an address.
fn given_id(book: &CodeBook, given: &Given, surveys: &Surveys) -> Option<CodeObjectId> {
    let announced = || surveys.loads.values().find(|load| Some(load.address) == given.address).map(|load| load.id);
    given.id.or_else(announced).or_else(|| given.address.map(|_| surveys.free_id(book)))
}

/// An id or an address is the user's word, and needs no trial, except to choose among the members of a bundle.
fn shelve_given(book: &mut CodeBook, id: CodeObjectId, given: &Given, surveys: &Surveys) -> Vec<Diagnostic> {
    if let [only] = given.objects.as_slice() {
        book.shelve(id, Arc::clone(only), given.address);
        return Vec::new();
    }
    let largest = given.objects.iter().map(|file| file.object.loaded_size()).max().unwrap_or(0);
    let is_inside = |entry: Pc| match entry {
        Pc::InObject(its, _) => its == id,
        Pc::Loaded(at) => {
            given.address.and_then(|address| at.checked_sub(address)).is_some_and(|vaddr| vaddr < largest)
        }
    };
    let entries =
        surveys.entries.iter().map(|(&entry, &trace)| (entry, trace)).filter(|&(entry, _)| is_inside(entry)).collect();
    choose(book, id, given.address, [given.objects.clone()], &Evidence { entries, ..Evidence::default() })
}

/// Shelves the one candidate that fits, from the first tier that has any.
fn choose(
    book: &mut CodeBook,
    id: CodeObjectId,
    address: Option<LoadAddress>,
    tiers: impl IntoIterator<Item = Vec<Arc<ObjectFile>>>,
    evidence: &Evidence,
) -> Vec<Diagnostic> {
    let mut rejected = Vec::new();
    for tier in tiers {
        let mut fitting = Vec::new();
        for file in tier.iter().filter(|file| file.can_run_on(book.chip())).unique_by(|file| file.digest()) {
            let trial = Trial::new(book, id, file, address);
            if !evidence.entries.iter().all(|&(entry, _)| trial.has_entry(entry)) {
                continue;
            }
            if trial.bears_out(evidence) {
                fitting.push(file);
            } else {
                let message = format!("was not used for code object {id}: its instructions are not those that ran");
                rejected.push(file.file.problem(DiagnosticKind::UnusedCodeObject, message));
            }
        }
        match fitting.as_slice() {
            [] => {}
            [only] => {
                book.shelve(id, Arc::clone(only), address);
                return vec![
                    only.file
                        .problem(DiagnosticKind::MatchedCodeObject, format!("fits, and is used as code object {id}")),
                ];
            }
            several => return vec![ambiguity(id, several)],
        }
    }
    rejected
}

fn ambiguity(id: CodeObjectId, fitting: &[&Arc<ObjectFile>]) -> Diagnostic {
    let names =
        fitting.iter().map(|file| format!("{} ({})", file.file.path.display(), file.object.target_name())).join(", ");
    let unbundle = if fitting.iter().map(|file| &file.file.path).all_unique() {
        ""
    } else {
        "Unbundle it with clang-offload-bundler. "
    };
    let message = format!("several fit code object {id}: {names}. {unbundle}Choose one with --code-object {id}=FILE");
    Diagnostic::new(DiagnosticKind::AmbiguousCodeObject, message)
}
