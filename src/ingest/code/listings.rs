//! A capture's `code.json` files as one listing, which stands in for code objects that are missing.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::discover::{Capture, InputFile};
use crate::import::code_json;
use crate::import::listing::{self, ListingRow};
use crate::model::{
    CodeObjectId, CodeSource, Diagnostic, DiagnosticKind, Frame, Function, Generation, Instruction, Pc, Vaddr,
};
use crate::{isa, trace};

/// A larger step between two rows is a gap in the listing.
const LONGEST_INSTRUCTION: u64 = 20;

/// Code in no known code object has the id 0, and load addresses.
type Place = (CodeObjectId, Vaddr);

#[derive(Default)]
pub struct Listings {
    rows: BTreeMap<Place, ListingRow>,
    functions: BTreeMap<Place, Arc<Function>>,
    /// The first file that lists each code object.
    pub files: BTreeMap<CodeObjectId, InputFile>,
    pub problems: Vec<Diagnostic>,
}

impl Listings {
    pub fn read(capture: &Capture) -> Self {
        let mut listings = Self::default();
        let mut labels = BTreeMap::new();
        for file in capture.viewer_folders.iter().filter_map(|folder| folder.listing.as_ref()) {
            for row in read_rows(file).map_err(|problem| listings.problems.push(problem)).unwrap_or_default() {
                let Some(place) = row.vaddr.map(|vaddr| (row.code_object_id, vaddr)) else { continue };
                listings.files.entry(row.code_object_id).or_insert_with(|| file.clone());
                match row.label() {
                    Some(symbol) => _ = labels.insert(place, symbol.to_owned()),
                    None => _ = listings.rows.insert(place, row),
                }
            }
        }
        let generation = capture.traces.iter().find_map(|trace| trace::identify(&trace.file.head().ok()?));
        if let Some(generation) = generation {
            listings.functions = functions(&listings.rows, &labels, generation);
        }
        listings
    }

    pub fn frames(&self, id: CodeObjectId, vaddr: Vaddr) -> Vec<Frame> {
        self.rows.get(&(id, vaddr)).map(|row| listing::frames(&row.source)).unwrap_or_default()
    }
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

fn read_rows(file: &InputFile) -> Result<Vec<ListingRow>, Diagnostic> {
    let damaged = |error| file.problem(DiagnosticKind::DamagedFile, format!("is not a whole listing: {error}"));
    let rows = code_json::read(&file.contents()?).map_err(damaged)?;
    if rows.is_empty() {
        return Err(file.problem(
            DiagnosticKind::NoInstructions,
            "lists no code: rocprofv3 placed no instruction of this dispatch",
        ));
    }
    Ok(rows)
}

/// A label starts a function, and a gap ends it. Code with no label lists only what ran, so it can have gaps.
fn functions(
    rows: &BTreeMap<Place, ListingRow>,
    labels: &BTreeMap<Place, String>,
    generation: Generation,
) -> BTreeMap<Place, Arc<Function>> {
    let mut functions = Vec::<(Place, Function)>::new();
    for (code_id, (&place, row)) in (0..).zip(rows) {
        let (code_object_id, vaddr) = place;
        let open = functions.last_mut().map(|(_, function)| function);
        let continued = open
            .filter(|open| open.code_object_id == code_object_id && !labels.contains_key(&place))
            .is_some_and(|open| {
                let previous =
                    open.instructions.last_mut().filter(|previous| vaddr - previous.vaddr <= LONGEST_INSTRUCTION);
                let adjoins = previous.map(|previous| previous.size = (vaddr - previous.vaddr) as u8).is_some();
                adjoins || open.symbol.is_none()
            });
        if !continued {
            let symbol = labels.get(&place).cloned();
            functions
                .push((place, Function { code_object_id, first_code_id: code_id, symbol, instructions: Vec::new() }));
        }
        if let Some((_, function)) = functions.last_mut() {
            let operation = isa::describe(generation, &row.text);
            function.instructions.push(Instruction { vaddr, size: 4, operation, text: row.text.clone() });
        }
    }
    functions.into_iter().map(|(place, function)| (place, Arc::new(function))).collect()
}
