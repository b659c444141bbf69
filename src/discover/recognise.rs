//! Tells what a file is. Content decides; a name supplies ids, and says what a damaged file was meant to be.

use std::io::Read;

use super::InputFile;
use super::names::{self, TraceName};
use crate::import::kernel_txt::{self, KernelNote};
use crate::model::{CodeObjectId, Diagnostic, DiagnosticKind};
use crate::{code_object, trace};

#[derive(Debug)]
pub enum Kind {
    Trace(TraceName),
    /// A code object that rocprofv3 dumped, with its prefix and id.
    DumpedCode(String, CodeObjectId),
    LooseCode,
    /// With its prefix.
    KernelNote(String, KernelNote),
    Listing,
    Snapshots,
    SourceCopy,
}

/// rocprofv2 writes a line for each code object, and a process loads thousands at most.
const LONGEST_KERNEL_NOTE: u64 = 16 << 20;

/// `None` for a file that is no input.
pub fn kind(file: &InputFile) -> Result<Option<Kind>, Diagnostic> {
    let name = file.name();
    if let Some(kind) = by_role(&name) {
        return Ok(Some(kind));
    }
    if let Some(prefix) = names::without_suffix(&name, "_kernel.txt") {
        let mut text = String::new();
        file.text()?.take(LONGEST_KERNEL_NOTE).read_to_string(&mut text).map_err(|error| file.unreadable(error))?;
        if let Some(note) = kernel_txt::read(&text) {
            return Ok(Some(Kind::KernelNote(prefix.to_owned(), note)));
        }
    }

    let head = file.head()?;
    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy();
    let named_as = |suffixes: &[&str]| suffixes.iter().any(|suffix| names::without_suffix(&name, suffix).is_some());
    if named_as(&[".att"]) || starts_like_trace(&head) {
        Ok(Some(Kind::Trace(names::trace(&stem))))
    } else if code_object::may_hold_code(&head) || named_as(&[".hsaco", ".co"]) {
        Ok(Some(Kind::LooseCode))
    } else if !file.named {
        Ok(None)
    } else if head.is_empty() {
        Err(file.problem(DiagnosticKind::EmptyFile, "the file is empty"))
    } else {
        Err(file.problem(DiagnosticKind::ForeignFile, "not a thread trace, a code object or another file of rocprof's"))
    }
}

/// Files whose name gives them their part in a capture.
fn by_role(name: &str) -> Option<Kind> {
    match name.to_ascii_lowercase().as_str() {
        "code.json" => Some(Kind::Listing),
        "snapshots.json" => Some(Kind::Snapshots),
        name if name.strip_prefix("source_").is_some_and(|rest| rest.starts_with(char::is_numeric)) => {
            Some(Kind::SourceCopy)
        }
        _ => names::code_object(name).map(|(prefix, id)| Kind::DumpedCode(prefix, id)),
    }
}

/// Stricter than the decoder, which also takes headers that many other binary files begin with.
fn starts_like_trace(head: &[u8]) -> bool {
    head.first().is_some_and(|byte| byte & 0x7F == 0x11) && trace::identify(head).is_some()
}
