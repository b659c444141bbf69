//! Tells what a file is. Content decides; a name supplies ids, and says what a damaged file was meant to be.

use super::InputFile;
use super::names::{self, TraceName};
use crate::import::records::Format;
use crate::import::{csv, kernel_txt, rocpd, viewer};
use crate::model::CodeObjectId;
use crate::{code_object, trace};

pub const SNAPSHOTS_JSON: &str = "snapshots.json";

#[derive(Debug)]
pub enum Kind {
    Trace(TraceName),
    /// A code object that rocprofv3 dumped, with its prefix and id.
    DumpedCode(String, CodeObjectId),
    LooseCode,
    /// With its prefix.
    KernelNote(String),
    Records(Format),
    /// Named as a file of records, with this prefix, but not one.
    Impostor(String),
    /// Part of a `ui_output_*` folder, under this name.
    Viewer(String),
    /// A listing with totals, as CSV.
    Sheet,
    /// What SQLite had not yet moved into the database of the same name.
    DatabaseLog,
}

/// `None` for a file that is no input.
pub fn kind(file: &InputFile, head: &[u8]) -> Option<Kind> {
    let name = file.name();
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    let named_as = |suffixes: &[&str]| suffixes.iter().any(|suffix| names::without_suffix(&name, suffix).is_some());
    if let Some(name) = viewer_name(file, &text) {
        Some(Kind::Viewer(name))
    } else if let Some((prefix, id)) = names::code_object(&name) {
        Some(Kind::DumpedCode(prefix, id))
    } else if named_as(&[".att"]) || starts_like_trace(head) {
        Some(Kind::Trace(names::trace(&file.stem())))
    } else if code_object::may_hold_code(head) || named_as(&[".hsaco", ".co"]) {
        Some(Kind::LooseCode)
    } else if rocpd::is_log(head) {
        Some(Kind::DatabaseLog)
    } else if let Some(prefix) =
        names::without_suffix(&name, "_kernel.txt").filter(|_| kernel_txt::read(&text).is_some())
    {
        Some(Kind::KernelNote(prefix.to_owned()))
    } else {
        match Format::recognise(head, &text) {
            Some(Format::Csv(csv::Format::Derived)) => None,
            Some(Format::Csv(csv::Format::Listing)) => Some(Kind::Sheet),
            Some(format) => Some(Kind::Records(format)),
            None if names::is_source_copy(&name) => Some(Kind::Viewer(name)),
            None => names::records_prefix(&name).map(Kind::Impostor),
        }
    }
}

/// These files refer to each other by name, so the name gives each its part.
fn viewer_name(file: &InputFile, text: &str) -> Option<String> {
    let name = file.name().to_ascii_lowercase();
    let belongs = match name.as_str() {
        viewer::LISTING => text.contains("\"code\"") || names::viewer_folder(&file.folder).is_some(),
        SNAPSHOTS_JSON | viewer::INDEX => true,
        name => viewer::is_measurement(name),
    };
    belongs.then_some(name)
}

/// Stricter than the decoder, which also takes headers that many other binary files begin with.
fn starts_like_trace(head: &[u8]) -> bool {
    head.first().is_some_and(|byte| byte & 0x7F == 0x11) && trace::identify(head).is_some()
}
