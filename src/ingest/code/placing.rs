//! Finds where a code object was loaded, for a trace that announces none: a wave's entry point must be some kernel's.

use std::sync::Arc;

use itertools::Itertools;

use super::evidence::{Evidence, Surveys, Trial};
use super::object_file::ObjectFile;
use super::{Candidates, CodeBook};
use crate::discover::InputFile;
use crate::model::{CodeObjectId, Diagnostic, DiagnosticKind, LoadAddress, Pc};

/// Each kernel costs a trial. The more there are, the likelier that several fit anyway.
const MOST_KERNELS: usize = 256;
const MOST_NAMED: usize = 5;

/// A code object, with the id that the user gave it.
type Candidate = (Option<CodeObjectId>, Arc<ObjectFile>);

pub fn infer_addresses(book: &mut CodeBook, candidates: &Candidates, surveys: &Surveys) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for (&entry, &trace) in &surveys.entries {
        let (Pc::Loaded(address), None) = (entry, book.resolve(entry)) else { continue };
        let unplaced = candidates.given.iter().filter(|given| given.address.is_none());
        let given = unplaced.flat_map(|given| given.objects.iter().map(|file| (given.id, Arc::clone(file)))).collect();
        let [beside, _] = candidates.loose_for(book.capture, None);
        let tiers = [given, beside.into_iter().map(|file| (None, file)).collect()];
        diagnostics.extend(place(book, tiers, address, trace, surveys));
    }
    diagnostics
}

/// Shelves the code object with the one kernel that stitches, from the first tier that has any.
fn place(
    book: &mut CodeBook,
    tiers: [Vec<Candidate>; 2],
    entry: LoadAddress,
    trace: &InputFile,
    surveys: &Surveys,
) -> Vec<Diagnostic> {
    let free_id = surveys.free_id(book);
    let evidence = Evidence { entries: vec![(Pc::Loaded(entry), trace)], ..Evidence::default() };
    let undecided = |cause: String| {
        let message = format!("the trace names no code object for the kernel at {entry:#x}, and {cause}");
        vec![Diagnostic::new(DiagnosticKind::AmbiguousCodeObject, message)]
    };
    let mut rejected = Vec::new();
    for tier in &tiers {
        let can_run = |file: &ObjectFile| {
            file.can_run_on(book.chip())
                && file.object.target().is_some_and(|chip| chip.generation() == book.generation())
        };
        let files = tier.iter().filter(|(_, file)| can_run(file)).unique_by(|(_, file)| file.digest()).collect_vec();
        let placements = files.iter().flat_map(|&(id, file)| {
            file.object.entry_points().filter_map(move |vaddr| Some((*id, file, entry.checked_sub(vaddr)?)))
        });
        let mut placements = placements.collect_vec();
        if placements.len() > MOST_KERNELS {
            return undecided(format!("there are more than {MOST_KERNELS} kernels to try"));
        }
        placements.retain(|&(_, file, address)| Trial::new(book, free_id, file, Some(address)).bears_out(&evidence));
        match placements[..] {
            [] => rejected.extend(files.iter().map(|(_, file)| {
                let message = format!("was not used for the kernel at {entry:#x}: none of its kernels fits the trace");
                file.file.problem(DiagnosticKind::UnusedCodeObject, message)
            })),
            [(id, file, address)] => {
                // A file that ran at two addresses is two code objects.
                let is_placed = |id| book.address(id).is_some();
                book.shelve(id.filter(|&id| !is_placed(id)).unwrap_or(free_id), Arc::clone(file), Some(address));
                let message = format!("fits, and is taken to have been loaded at {address:#x}");
                return vec![file.file.problem(DiagnosticKind::MatchedCodeObject, message)];
            }
            _ => {
                let choices = placements.iter().take(MOST_NAMED).map(|&(_, file, address)| {
                    let symbol = file.object.function_at(entry - address).and_then(|kernel| kernel.symbol.as_deref());
                    format!("{}@{address:#x} for {}", file.file.path.display(), symbol.unwrap_or("a kernel"))
                });
                let (count, choices) = (placements.len(), choices.format(", or "));
                return undecided(format!("{count} kernels fit. Choose one with --code-object, such as {choices}"));
            }
        }
    }
    rejected
}
