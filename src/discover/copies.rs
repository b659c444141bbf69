//! Leaves out files that only repeat another input under a name of their own, and would make a second capture.

use foldhash::HashSet;
use itertools::Itertools;

use super::recognise::Kind;
use super::{Discovery, InputFile, names};
use crate::import::records::Format;
use crate::import::{csv, rocpd};
use crate::model::DiagnosticKind;

pub fn without_copies(mut files: Vec<(InputFile, Kind)>, discovery: &mut Discovery) -> Vec<(InputFile, Kind)> {
    let holds_records = |kind: &Kind| matches!(kind, Kind::Trace(_) | Kind::Records(_));
    let originals = files.iter().filter(|(file, kind)| holds_records(kind) && has_usual_name(file));
    let originals = originals.map(|(file, _)| file.clone()).into_group_map_by(|file| (file.folder.clone(), file.size));
    let is_backup = |file: &InputFile| {
        let mut alike = originals.get(&(file.folder.clone(), file.size)).into_iter().flatten();
        !has_usual_name(file) && alike.any(|original| same_bytes(file, original))
    };
    let databases = files.iter().filter(|(_, kind)| matches!(kind, Kind::Records(Format::Rocpd)));
    let guids: HashSet<_> = databases.flat_map(|(file, _)| rocpd::guids(file)).collect();
    let is_converted = |file: &InputFile| {
        !guids.is_empty() && csv::guids(file).is_some_and(|its| its.iter().all(|guid| guids.contains(guid)))
    };

    files.retain(|(file, kind)| {
        let cause = match kind {
            Kind::Records(Format::Csv(_)) if is_converted(file) => "was converted from a database among the inputs",
            _ if holds_records(kind) && is_backup(file) => "is a copy of a file beside it",
            _ => return true,
        };
        discovery.problems.push(file.problem(DiagnosticKind::Copy, format!("{cause}, and was left out")));
        false
    });
    files
}

fn has_usual_name(file: &InputFile) -> bool {
    names::without_suffix(&file.name(), ".att").is_some() || names::records_prefix(&file.name()).is_some()
}

fn same_bytes(a: &InputFile, b: &InputFile) -> bool {
    a.digest().is_some_and(|digest| b.digest() == Some(digest))
}
