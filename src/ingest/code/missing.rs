//! Says which code a capture lacks, and how to supply it.

use std::collections::BTreeMap;

use super::CodeBook;
use crate::ingest::traced::Traced;
use crate::model::{CodeObjectId, CodeSource, Diagnostic, DiagnosticKind, Pc};

pub fn diagnostics(book: &CodeBook, traced: &[Traced]) -> Vec<Diagnostic> {
    let mut lacking = BTreeMap::<(DiagnosticKind, String), i64>::new();
    for (&entry, used) in traced.iter().flat_map(|trace| &trace.entries) {
        if used.instructions > 0 && book.locate(entry).is_none() {
            *lacking.entry(explain(book, entry)).or_default() += used.instructions;
        }
    }
    let listing_problems = book.listings_in_use().into_iter().flat_map(|listings| listings.problems.iter().cloned());
    let lacking = lacking.into_iter().map(|((kind, message), count)| Diagnostic::new(kind, message).counting(count));
    listing_problems.chain(lacking).collect()
}

fn explain(book: &CodeBook, entry: Pc) -> (DiagnosticKind, String) {
    const EFFECT: &str = "so its instructions have timings but no addresses";
    if let Some((id, vaddr, file)) = book.resolve(entry).and_then(|(id, vaddr)| Some((id, vaddr, book.object(id)?))) {
        let (path, chip) = (file.file.path.display(), file.object.target_name());
        let cause = match file.object.target() {
            Some(_) => format!("has no instruction at the entry point {vaddr:#x}"),
            None => format!("is built for {chip}, which wavelake cannot disassemble"),
        };
        return (DiagnosticKind::WrongCodeObject, format!("{path}, used as code object {id}, {cause}, {EFFECT}"));
    }
    let message = match entry {
        Pc::InObject(id, _) => match book.unusable.get(&id) {
            Some(cause) => format!("code object {id} cannot be used ({cause}), {EFFECT}. Pass --code-object {id}=FILE"),
            None => format!(
                "code object {id} is missing, {EFFECT}. Add {} to the inputs, or pass --code-object {id}=FILE",
                usual_name(book, id)
            ),
        },
        Pc::Loaded(address) => format!(
            "the trace names no code object for the kernel at {address:#x}, {EFFECT}. Pass --code-object FILE@LOAD_ADDRESS"
        ),
    };
    (DiagnosticKind::MissingCodeObject, message)
}

fn usual_name(book: &CodeBook, id: CodeObjectId) -> String {
    let mut noted = book.capture.kernel_note.iter().flat_map(|note| &note.code_objects);
    if let Some((_, name)) = noted.find(|(load, _)| load.id == id) {
        return name.clone();
    }
    format!("{}_{}_code_object_id_{id}.out", book.capture.prefix, book.chip().unwrap_or("gfx*"))
}
