//! Finds a capture's code by address, and disassembles each function when it is first entered.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use itertools::Itertools;

use super::listings::Listings;
use super::object_file::ObjectFile;
use crate::analysis::LoopCache;
use crate::code_object::MarkerNames;
use crate::dataset::FileDigest;
use crate::discover::Capture;
use crate::model::{
    Class, CodeId, CodeObjectId, CodeSource, Cycles, Diagnostic, Frame, Function, Generation, Instruction,
    KernelResources, LoadAddress, Pc, Vaddr,
};
use crate::{isa, trace};

/// A code id is a shelf's number above these bits, and a position below. Shelf 0 is the listings.
const POSITION_BITS: u32 = 32;

pub struct CodeBook<'a> {
    pub(super) capture: &'a Capture,
    generation: Generation,
    recorded_chip: Option<String>,
    shelves: BTreeMap<CodeObjectId, Shelf>,
    /// Why a code object that was among the inputs cannot be used.
    pub(super) unusable: BTreeMap<CodeObjectId, Diagnostic>,
    /// They stand in for missing code objects, so they are read only when one is.
    listings: OnceLock<Listings>,
    pub loops: LoopCache,
}

struct Shelf {
    number: i64,
    file: Arc<ObjectFile>,
    /// For traces that announce no code objects.
    address: Option<LoadAddress>,
    functions: Mutex<HashMap<Vaddr, Option<Arc<Function>>>>,
}

impl<'a> CodeBook<'a> {
    /// `chip` is the one that the capture's records name.
    pub(super) fn new(capture: &'a Capture, chip: Option<&str>) -> Self {
        let traced = || capture.traces.iter().find_map(|trace| trace::identify(&trace.file.head().ok()?));
        let decoded = || capture.viewer_folders.iter().find_map(|folder| folder.index().generation());
        let of_chip = || Some(isa::Target::from_name(chip?)?.generation());
        Self {
            capture,
            generation: traced().or_else(of_chip).or_else(decoded).unwrap_or(Generation::Gfx9),
            recorded_chip: chip.map(str::to_owned),
            shelves: BTreeMap::new(),
            unusable: BTreeMap::new(),
            listings: OnceLock::new(),
            loops: LoopCache::default(),
        }
    }

    /// With no code and no listings, for a trial.
    pub(super) fn blank(&self) -> Self {
        let (shelves, unusable, listings) = (BTreeMap::new(), BTreeMap::new(), Listings::default().into());
        let (capture, generation, loops) = (self.capture, self.generation, LoopCache::default());
        Self { capture, generation, recorded_chip: None, shelves, unusable, listings, loops }
    }

    /// Adds a code object, in place of any other with that id.
    pub(super) fn shelve(&mut self, id: CodeObjectId, file: Arc<ObjectFile>, address: Option<LoadAddress>) {
        let number = self.shelves.get(&id).map_or(self.shelves.len() as i64 + 1, |shelf| shelf.number);
        self.shelves.insert(id, Shelf { number, file, address, functions: Mutex::default() });
    }

    pub(super) fn object(&self, id: CodeObjectId) -> Option<&ObjectFile> {
        self.shelves.get(&id).map(|shelf| &*shelf.file)
    }

    pub(super) fn address(&self, id: CodeObjectId) -> Option<LoadAddress> {
        self.shelves.get(&id)?.address
    }

    pub fn marker_names(&self, pc: Pc) -> Option<MarkerNames> {
        self.object(self.resolve(pc)?.0)?.object.marker_names()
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

    /// Where nothing names it, gfx9 is assumed. It then decides only which counters a listed instruction uses.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// In a listing, a kernel is a function that can end a wave.
    pub fn is_kernel(&self, function: &Function) -> bool {
        match self.object(function.code_object_id) {
            Some(file) => file.object.function_at(function.start()).is_some_and(|span| span.is_kernel),
            None => function.instructions.iter().any(|instruction| instruction.operation.class == Class::End),
        }
    }

    pub fn resources(&self, function: &Function) -> Option<KernelResources> {
        let object = &self.object(function.code_object_id)?.object;
        object.resources(object.function_at(function.start())?)
    }

    /// `None` if a listing has only the instructions that ran.
    pub fn function_hash(&self, function: &Function) -> Option<i64> {
        if self.object(function.code_object_id).is_none() && !self.listings().is_whole(function) {
            return None;
        }
        // rocprofv3 lists a word of the padding that follows a function.
        let is_padding = |instruction: &&Instruction| Instruction::is_padding(&instruction.text);
        let length = function.instructions.len() - function.instructions.iter().rev().take_while(is_padding).count();
        let texts = function.instructions[..length].iter().map(|instruction| instruction.text.as_str());
        let digest = blake3::hash(function.symbol.as_deref().into_iter().chain(texts).join("\n").as_bytes());
        // Like an id, it has to survive a trip through a double.
        Some((u64::from_le_bytes(*digest.as_bytes().first_chunk()?) >> (u64::BITS - f64::MANTISSA_DIGITS)) as i64)
    }

    pub fn chip_at(&self, pc: Pc) -> Option<&str> {
        Some(self.object(self.resolve(pc)?.0)?.object.target_name())
    }

    /// The chip that the capture's records name, or else the one that all of its code objects were built for.
    pub fn chip(&self) -> Option<&str> {
        let built_for = || self.shelves.values().map(|shelf| shelf.file.object.target_name()).all_equal_value().ok();
        self.recorded_chip.as_deref().or_else(built_for)
    }

    pub fn matrix_cycles(&self, function: &Function, instruction: &Instruction) -> Option<Cycles> {
        let chip = self.chip_at(Pc::InObject(function.code_object_id, instruction.vaddr)).or(self.chip());
        isa::matrix_cycles(chip, self.generation, &instruction.text)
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

    pub(super) fn listings(&self) -> &Listings {
        self.listings.get_or_init(|| Listings::read(self.capture, self.generation))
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
