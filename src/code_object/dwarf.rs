//! Source lines and inline frames, from DWARF.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use gimli::{EndianArcSlice, LittleEndian, SectionId};
use object::read::elf::ElfSection64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

use super::elf::{Elf, Image};
use super::error::Allowance;
use super::{Error, demangle};
use crate::model::{Frame, Vaddr, limits};

type Reader = EndianArcSlice<LittleEndian>;

/// The relocations that debug sections use, each with its width in bytes.
const ABSOLUTE_RELOCATIONS: [(u32, usize); 2] = [(3, 8), (6, 4)];

pub struct DebugInfo {
    /// `addr2line` parses each unit on first use, through a shared reference that is not `Sync`.
    symbolizer: Option<Mutex<Symbolizer>>,
    error: OnceLock<Error>,
}

struct Symbolizer {
    context: addr2line::Context<Reader>,
    /// Demangling costs far more than finding a frame, and few names recur at every instruction.
    demangled: HashMap<String, String>,
}

impl DebugInfo {
    pub fn read(image: &Image) -> Self {
        let error = OnceLock::new();
        let context = load(image).and_then(|mut dwarf| {
            dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
            // `addr2line` passes over a unit that it cannot read, and says nothing.
            for header in dwarf.units() {
                match header.and_then(|header| excess(dwarf.unit(header)?.unit_ref(&dwarf))) {
                    Ok(excess) => excess.map_or(Ok(()), Err)?,
                    Err(cause) => _ = error.set(damaged(cause)),
                }
            }
            addr2line::Context::from_dwarf(dwarf).map_err(damaged)
        });
        let context = context.map_err(|cause| error.set(cause)).ok();
        let symbolizer = context.map(|context| Mutex::new(Symbolizer { context, demangled: HashMap::default() }));
        Self { symbolizer, error }
    }

    /// `symbol` is that of the function at `vaddr`.
    pub fn frames(&self, vaddr: Vaddr, symbol: Option<&str>) -> Vec<Frame> {
        let Some(symbolizer) = &self.symbolizer else { return Vec::new() };
        let frames = symbolizer.lock().unwrap_or_else(PoisonError::into_inner).frames(vaddr, symbol);
        frames.unwrap_or_else(|cause| {
            self.error.get_or_init(|| damaged(cause));
            Vec::new()
        })
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.get()
    }
}

impl Symbolizer {
    fn frames(&mut self, vaddr: Vaddr, symbol: Option<&str>) -> gimli::Result<Vec<Frame>> {
        let mut frames = Vec::new();
        let mut found = self.context.find_frames(vaddr).skip_all_loads()?;
        while let Some(frame) = found.next()? {
            let location = frame.location.as_ref();
            frames.push(Frame {
                function: frame.function.map(|function| function.raw_name().map(String::from)).transpose()?,
                file: location.and_then(|location| location.file).map(str::to_owned),
                line: location.and_then(|location| location.line),
                column: location.and_then(|location| location.line.and(location.column)).filter(|&column| column > 0),
            });
        }
        // With line tables alone, DWARF has a function's bare name or none. The symbol has all of it.
        if let (Some(outermost), Some(symbol)) = (frames.last_mut(), symbol) {
            outermost.function = Some(symbol.to_owned());
        }
        for frame in &mut frames {
            let name = frame.function.take();
            frame.function =
                name.map(|name| self.demangled.entry(name).or_insert_with_key(|raw| demangle(raw)).clone());
        }
        Ok(frames)
    }
}

fn damaged(cause: impl ToString) -> Error {
    Error::damaged("debug information", cause)
}

fn load(image: &Image) -> Result<gimli::Dwarf<Reader>, Error> {
    let file = image.file()?;
    let mut allowance = Allowance::of(&image.bytes);
    gimli::Dwarf::load(|id| {
        // The locations of variables are large, and frames do not need them.
        let needed = !matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists);
        let Some(section) = file.section_by_name(id.name()).filter(|_| needed) else {
            return Ok(Reader::new(Arc::default(), LittleEndian));
        };
        let stored = section.compressed_data().map_err(damaged)?;
        allowance.draw(stored.uncompressed_size)?;
        let mut data = stored.decompress().map_err(damaged)?;
        if image.is_relocatable {
            relocate(image, &file, &section, data.to_mut()).ok_or_else(|| damaged("a relocation is out of range"))?;
        }
        Ok(Reader::new(data.into(), LittleEndian))
    })
}

/// The limit that a unit passes. `addr2line` follows inlining by recursion, and copies a folder's name for each file.
fn excess(unit: gimli::UnitRef<Reader>) -> gimli::Result<Option<Error>> {
    let headers = unit.line_program.iter().map(|program| program.header());
    let names = headers.flat_map(|header| {
        header.include_directories().iter().cloned().chain(header.file_names().iter().map(|file| file.path_name()))
    });
    let mut paths = names.filter_map(|name| unit.attr_string(name).ok()).chain(unit.comp_dir.clone());
    if paths.any(|path| path.len() > limits::PATH_BYTES) {
        return Ok(Some(Error::LongPath));
    }

    // The depth in the tree of each inlined function around the current entry.
    let (mut entries, mut inlined) = (unit.entries_raw(None)?, Vec::new());
    while !entries.is_empty() {
        let depth = entries.next_depth();
        let Some(abbreviation) = entries.read_abbreviation()? else { continue };
        entries.skip_attributes(abbreviation.attributes())?;
        inlined.truncate(inlined.partition_point(|&outer| outer < depth));
        if abbreviation.tag() == gimli::DW_TAG_inlined_subroutine {
            inlined.push(depth);
        }
        if inlined.len() > limits::INLINE_DEPTH {
            return Ok(Some(Error::DeepInlining));
        }
    }
    Ok(None)
}

/// Fills in the addresses and offsets that a file leaves to the linker.
fn relocate(image: &Image, file: &Elf, section: &ElfSection64<object::LittleEndian>, data: &mut [u8]) -> Option<()> {
    for (offset, relocation) in section.relocations() {
        let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) =
            (relocation.flags(), relocation.target())
        else {
            continue;
        };
        let Some(&(_, width)) = ABSOLUTE_RELOCATIONS.iter().find(|&&(known, _)| known == r_type.0) else { continue };
        let symbol = file.symbol_by_index(index).ok()?;
        let value = image.code_address(&symbol).unwrap_or(symbol.address()).wrapping_add_signed(relocation.addend());
        data.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..width)?.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    Some(())
}
