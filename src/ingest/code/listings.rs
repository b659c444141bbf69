//! A capture's listings as one, which stands in for code objects that are missing.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::discover::{Capture, InputFile, ViewerFolder};
use crate::import::listing::{self, ListingRow};
use crate::import::{csv, viewer};
use crate::isa;
use crate::model::{
    CodeObjectId, CodeSource, Diagnostic, DiagnosticKind, Frame, Function, Generation, Instruction, Pc, Vaddr,
};

/// A larger step between two rows is a gap in the listing.
const LONGEST_INSTRUCTION: u64 = 20;

/// Code in no known code object has the id 0, and load addresses.
type Place = (CodeObjectId, Vaddr);

#[derive(Default)]
pub struct Listings {
    rows: BTreeMap<Place, ListingRow>,
    functions: BTreeMap<Place, Arc<Function>>,
    from_rocprofv2: bool,
    /// The first file that lists each code object.
    pub files: BTreeMap<CodeObjectId, InputFile>,
    pub problems: Vec<Diagnostic>,
}

impl Listings {
    pub fn read(capture: &Capture, generation: Generation) -> Self {
        let mut listings = Self { from_rocprofv2: capture.kernel_note.is_some(), ..Self::default() };
        let mut labels = BTreeMap::new();
        for folder in &capture.viewer_folders {
            let Some(file) = folder.code_json().or(folder.sheet.as_ref()) else { continue };
            for row in listing_rows(folder, capture, &mut listings.problems) {
                let Some(place) = row.vaddr.map(|vaddr| (row.code_object_id, vaddr)) else { continue };
                listings.files.entry(row.code_object_id).or_insert_with(|| file.clone());
                match row.label() {
                    Some(symbol) => _ = labels.insert(place, symbol.to_owned()),
                    None if listings.rows.get(&place).is_some_and(ListingRow::ran) => {}
                    None => _ = listings.rows.insert(place, row),
                }
            }
        }
        listings.functions = listings.split_into_functions(&labels, generation);
        listings
    }

    pub fn frames(&self, id: CodeObjectId, vaddr: Vaddr) -> Vec<Frame> {
        self.rows.get(&(id, vaddr)).map(|row| listing::frames(&row.source)).unwrap_or_default()
    }

    /// The address and text of each instruction that ran.
    pub fn ran(&self) -> impl Iterator<Item = (CodeObjectId, Vaddr, &str)> {
        self.rows.iter().filter(|(_, row)| row.ran()).map(|(&(id, vaddr), row)| (id, vaddr, row.text.as_str()))
    }

    /// rocprofv2 lists only what ran, and so does rocprofv3 where it finds no symbol.
    pub fn is_whole(&self, function: &Function) -> bool {
        function.symbol.is_some() && function.code_object_id != 0 && !self.from_rocprofv2
    }

    /// A label starts a function, and a gap ends one that is listed whole.
    fn split_into_functions(
        &self,
        labels: &BTreeMap<Place, String>,
        generation: Generation,
    ) -> BTreeMap<Place, Arc<Function>> {
        let mut functions = Vec::<(Place, Function)>::new();
        for (code_id, (&place, row)) in (0..).zip(&self.rows) {
            let (code_object_id, vaddr) = place;
            let open = functions.last_mut().map(|(_, function)| function);
            let open = open.filter(|open| open.code_object_id == code_object_id && !labels.contains_key(&place));
            if !open.is_some_and(|open| size_last_instruction(open, vaddr) || !self.is_whole(open)) {
                let symbol = labels.get(&place).cloned();
                functions.push((
                    place,
                    Function { code_object_id, first_code_id: code_id, symbol, instructions: Vec::new() },
                ));
            }
            if let Some((_, function)) = functions.last_mut() {
                let operation = isa::describe(generation, &row.text);
                function.instructions.push(Instruction { vaddr, size: 4, operation, text: row.text.clone() });
            }
        }
        functions.into_iter().map(|(place, function)| (place, Arc::new(function))).collect()
    }
}

/// A listing has no sizes, but the next row's address tells. Returns false at a gap.
fn size_last_instruction(function: &mut Function, next: Vaddr) -> bool {
    let adjoining = function.instructions.last_mut().filter(|last| next - last.vaddr <= LONGEST_INSTRUCTION);
    adjoining.map(|last| last.size = (next - last.vaddr) as u8).is_some()
}

impl CodeSource for Listings {
    fn locate(&self, pc: Pc) -> Option<(Arc<Function>, usize)> {
        let (id, vaddr) = match pc {
            Pc::InObject(id, vaddr) => (id, vaddr),
            Pc::Loaded(address) => (0, address),
        };
        let (_, function) = self.functions.range((id, 0)..=(id, vaddr)).next_back()?;
        Some((Arc::clone(function), function.position(vaddr)?))
    }
}

/// A dispatch's listing: its `code.json`, or the same as CSV if that cannot be read.
pub fn listing_rows(folder: &ViewerFolder, capture: &Capture, problems: &mut Vec<Diagnostic>) -> Vec<ListingRow> {
    let (mut rows, flaw) = folder.files.listing().as_deref().map(read_json).unwrap_or_default();
    if let Some(sheet) = folder.sheet.as_ref().filter(|_| rows.is_empty() || flaw.is_some()) {
        let (listed, findings) = csv::listing(sheet).unwrap_or_else(|problem| (Vec::new(), vec![problem]));
        problems.extend(findings);
        rows = std::cmp::max_by_key(listed, rows, Vec::len);
    }
    problems.extend(flaw);
    // rocprofv2 lists load addresses, and notes elsewhere what was loaded there.
    let loads = capture.kernel_note.iter().flat_map(|note| &note.code_objects).map(|(load, _)| load);
    for row in rows.iter_mut().filter(|row| row.code_object_id == 0) {
        let inside = loads
            .clone()
            .find_map(|load| Some((load.id, row.vaddr?.checked_sub(load.address).filter(|&vaddr| vaddr < load.size)?)));
        if let Some((id, vaddr)) = inside {
            (row.code_object_id, row.vaddr) = (id, Some(vaddr));
        }
    }
    rows
}

fn read_json(listing: &viewer::Listing) -> (Vec<ListingRow>, Option<Diagnostic>) {
    let (rows, flaw) = listing.read().clone();
    let message = "lists no code: rocprofv3 placed no instruction of this dispatch";
    let flaw = flaw.or_else(|| rows.is_empty().then(|| listing.file.problem(DiagnosticKind::NoRecords, message)));
    (rows, flaw)
}
