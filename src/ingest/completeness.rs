//! Checks a capture against the list of files that its `results.json` says were written.

use foldhash::HashSet;

use super::facts::Facts;
use crate::discover::Capture;
use crate::model::{Diagnostic, DiagnosticKind};

/// Files that are there but damaged are reported by their readers.
pub fn missing_files(capture: &Capture, facts: &Facts) -> Vec<Diagnostic> {
    let Some(index) = facts.sources.first().map(|source| &source.record.file) else { return Vec::new() };
    let missing =
        |name: &str| index.problem(DiagnosticKind::MissingFile, format!("names {name}, which is not beside it"));

    let traces: HashSet<_> = capture.traces.iter().map(|trace| trace.file.name()).collect();
    let named = facts.sources.iter().flat_map(|source| &source.run.trace_files);
    let mut problems: Vec<_> = named.filter(|&name| !traces.contains(name)).map(|name| missing(name)).collect();

    for object in facts.code_objects.values() {
        let Some(name) = &object.dump else { continue };
        let from_memory = object.uri.as_deref().is_some_and(|uri| uri.starts_with("memory:"));
        match capture.code_objects.get(&object.id) {
            None => problems.push(missing(name)),
            Some(dump) if dump.size == 0 && from_memory => {
                let message = "the code object is empty. It was loaded from memory, so no other file has it";
                problems.push(dump.problem(DiagnosticKind::EmptyFile, message));
            }
            Some(_) => {}
        }
    }
    problems
}
