//! Finds a capture's code by address, and disassembles each function when it is first entered.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::listings::Listings;
use super::object_file::ObjectFile;
use crate::dataset::FileDigest;
use crate::discover::Capture;
use crate::model::{CodeId, CodeObjectId, CodeSource, Diagnostic, Frame, Function, LoadAddress, Pc, Vaddr};

/// A code id is a shelf's number above these bits, and a position below. Shelf 0 is the listings.
const POSITION_BITS: u32 = 32;

/// The id of a kernel that is known only by the name in rocprofv2's note. It is above every code id.
pub(super) const NOTED_KERNEL_ID: i64 = 1 << 52;

pub struct CodeBook<'a> {
    pub(super) capture: &'a Capture,
    shelves: BTreeMap<CodeObjectId, Shelf>,
    /// Why a code object that was among the inputs cannot be used.
    pub(super) unusable: BTreeMap<CodeObjectId, Diagnostic>,
    /// They stand in for missing code objects, so they are read only when one is.
    listings: OnceLock<Listings>,
}

struct Shelf {
    number: i64,
    file: Arc<ObjectFile>,
    /// For traces that announce no code objects.
    address: Option<LoadAddress>,
    functions: Mutex<HashMap<Vaddr, Option<Arc<Function>>>>,
}

impl<'a> CodeBook<'a> {
    pub(super) fn new(capture: &'a Capture) -> Self {
        Self { capture, shelves: BTreeMap::new(), unusable: BTreeMap::new(), listings: OnceLock::new() }
    }

    /// Adds a code object, in place of any other with that id.
    pub(super) fn shelve(&mut self, id: CodeObjectId, file: Arc<ObjectFile>, address: Option<LoadAddress>) {
        let number = self.shelves.get(&id).map_or(self.shelves.len() as i64 + 1, |shelf| shelf.number);
        self.shelves.insert(id, Shelf { number, file, address, functions: Mutex::default() });
    }

    /// Without the listings, so that a trial shows what the code objects alone can do.
    pub(super) fn without_listings(self) -> Self {
        Self { listings: OnceLock::from(Listings::default()), ..self }
    }

    pub(super) fn object(&self, id: CodeObjectId) -> Option<&ObjectFile> {
        self.shelves.get(&id).map(|shelf| &*shelf.file)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = CodeObjectId> {
        self.shelves.keys().copied()
    }

    /// The code object at hand that an address lies in.
    pub(super) fn resolve(&self, pc: Pc) -> Option<(CodeObjectId, Vaddr)> {
        match pc {
            Pc::InObject(id, vaddr) => self.shelves.contains_key(&id).then_some((id, vaddr)),
            Pc::Loaded(address) => self.shelves.iter().find_map(|(&id, shelf)| {
                let vaddr = address.checked_sub(shelf.address?)?;
                (vaddr < shelf.file.object.loaded_size()).then_some((id, vaddr))
            }),
        }
    }

    /// A kernel's id is the code id of its first instruction.
    pub fn kernel_id(&self, entry: Pc) -> Option<i64> {
        let located = self.locate(entry).map(|(function, _)| function.first_code_id);
        located.or(self.capture.kernel_note.as_ref().map(|_| NOTED_KERNEL_ID))
    }

    pub fn chip_at(&self, pc: Pc) -> Option<&str> {
        Some(self.object(self.resolve(pc)?.0)?.object.target_name())
    }

    /// The chip that all of the code objects were built for.
    pub fn chip(&self) -> Option<&str> {
        let mut chips = self.shelves.values().map(|shelf| shelf.file.object.target_name());
        chips.next().filter(|&first| chips.all(|chip| chip == first))
    }

    pub fn digests(&self) -> impl Iterator<Item = FileDigest> {
        self.shelves.iter().map(|(id, shelf)| {
            let place = shelf.address.map(|address| format!(" at {address:#x}")).unwrap_or_default();
            FileDigest { name: format!("code object {id}{place}"), digest: shelf.file.digest().to_owned() }
        })
    }

    pub(super) fn frames(&self, function: &Function, vaddr: Vaddr) -> Vec<Frame> {
        match self.object(function.code_object_id) {
            Some(file) => file.object.frames(vaddr),
            None => self.listings().frames(function.code_object_id, vaddr),
        }
    }

    /// `None` if nothing has needed them.
    pub(super) fn listings_in_use(&self) -> Option<&Listings> {
        self.listings.get()
    }

    fn listings(&self) -> &Listings {
        self.listings.get_or_init(|| Listings::read(self.capture))
    }
}

impl CodeSource for CodeBook<'_> {
    fn locate(&self, pc: Pc) -> Option<(Arc<Function>, usize)> {
        let Some((id, vaddr)) = self.resolve(pc) else { return self.listings().locate(pc) };
        let function = self.shelves.get(&id)?.function_at(id, vaddr)?;
        let position = function.position(vaddr)?;
        Some((function, position))
    }
}

impl Shelf {
    fn function_at(&self, code_object_id: CodeObjectId, vaddr: Vaddr) -> Option<Arc<Function>> {
        let object = &self.file.object;
        let span = object.function_at(vaddr)?;
        let disassemble = || {
            // No instruction is shorter than a word, so the ids of neighbouring functions cannot meet.
            let position = u32::try_from(span.range.start / 4).ok()?;
            let first_code_id: CodeId = self.number << POSITION_BITS | i64::from(position);
            let (symbol, instructions) = (span.symbol.clone(), object.disassemble(span)?);
            Some(Arc::new(Function { code_object_id, first_code_id, symbol, instructions }))
        };
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        functions.entry(span.range.start).or_insert_with(disassemble).clone()
    }
}
