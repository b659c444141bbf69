//! The headers of an ELF file: whether it is whole, and where its code lies.

use std::ops::Range;

use bytes::Bytes;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind};

use super::error::{Error, part};
use crate::model::{Vaddr, limits};

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub const MAGIC: &[u8] = b"\x7fELF";
/// The magic, then 64 bits and little-endian.
const MAGIC_64_BIT: &[u8] = b"\x7fELF\x02\x01";
const WHAT: &str = "ELF file";
/// Every instruction starts at a multiple of this.
pub const WORD_BYTES: u64 = 4;

pub fn is_amdgpu(bytes: &[u8]) -> bool {
    header(bytes).is_ok_and(|header| header.e_machine(LittleEndian) == elf::EM_AMDGPU)
}

fn header(bytes: &[u8]) -> Result<&FileHeader64<LittleEndian>, Error> {
    if !bytes.starts_with(MAGIC) {
        return Err(Error::unrecognised(bytes));
    }
    if !part(WHAT, bytes, 0, MAGIC_64_BIT.len() as u64)?.starts_with(MAGIC_64_BIT) {
        return Err(Error::OtherMachine);
    }
    FileHeader64::parse(part(WHAT, bytes, 0, size_of::<FileHeader64<LittleEndian>>() as u64)?).map_err(damaged)
}

/// Parses a 64-bit ELF file for any machine.
pub fn open(bytes: &[u8]) -> Result<Elf<'_>, Error> {
    let header = header(bytes)?;
    let section_table = u64::from(header.e_shnum(LittleEndian)) * size_of::<SectionHeader64<LittleEndian>>() as u64;
    let segment_table = u64::from(header.e_phnum(LittleEndian)) * size_of::<ProgramHeader64<LittleEndian>>() as u64;
    part(WHAT, bytes, header.e_shoff(LittleEndian), section_table)?;
    part(WHAT, bytes, header.e_phoff(LittleEndian), segment_table)?;
    let file = Elf::parse(bytes).map_err(damaged)?;
    for (offset, size) in file.elf_section_table().iter().filter_map(|section| section.file_range(LittleEndian)) {
        part(WHAT, bytes, offset, size)?;
    }
    Ok(file)
}

pub fn damaged(cause: impl ToString) -> Error {
    Error::damaged(WHAT, cause)
}

/// An AMDGPU ELF file whose headers are sound.
pub struct Image {
    pub bytes: Bytes,
    pub flags: u32,
    pub loaded_size: u64,
    pub has_dwarf: bool,
    /// Not linked yet, so that symbols count from the start of their section.
    pub is_relocatable: bool,
    /// By address, without overlaps.
    pub regions: Vec<CodeRegion>,
}

/// An executable section, or an executable segment of a file without sections.
pub struct CodeRegion {
    pub range: Range<Vaddr>,
    section: Option<SectionIndex>,
    bytes: Bytes,
}

impl Image {
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        let header = header(&bytes)?;
        if header.e_machine(LittleEndian) != elf::EM_AMDGPU {
            return Err(Error::OtherMachine);
        }
        let file = open(&bytes)?;
        check_sizes(&file, bytes.len())?;
        let is_relocatable = header.e_type(LittleEndian) == elf::ET_REL;
        Ok(Self {
            flags: header.e_flags(LittleEndian).0,
            loaded_size: loaded_size(&file),
            has_dwarf: file.section_by_name(".debug_info").is_some_and(|section| section.size() > 0),
            regions: code_regions(&file, &bytes, is_relocatable)?,
            is_relocatable,
            bytes,
        })
    }

    pub fn file(&self) -> Result<Elf<'_>, Error> {
        Elf::parse(&*self.bytes).map_err(damaged)
    }

    pub fn code(&self, range: &Range<Vaddr>) -> Option<&[u8]> {
        let region = self.regions.get(self.regions.partition_point(|region| region.range.end <= range.start))?;
        let offset = |vaddr: Vaddr| usize::try_from(vaddr.checked_sub(region.range.start)?).ok();
        region.bytes.get(offset(range.start)?..offset(range.end)?)
    }

    /// The address of a symbol that names code.
    pub fn code_address<'a>(&self, symbol: &impl ObjectSymbol<'a>) -> Option<Vaddr> {
        if !self.is_relocatable {
            return symbol.section_index().map(|_| symbol.address());
        }
        // The regions of such a file are in the order of their sections.
        let section = Some(symbol.section_index()?.0);
        let position = self.regions.binary_search_by_key(&section, |region| region.section.map(|index| index.0));
        self.regions.get(position.ok()?)?.range.start.checked_add(symbol.address())
    }
}

/// Sections and names can share their bytes, so a small file could stand for any amount of them.
fn check_sizes(file: &Elf, file_bytes: usize) -> Result<(), Error> {
    /// A name can be in both symbol tables, and end a few others.
    const MOST_USES: usize = 16;
    let sections = file.elf_section_table().iter().filter_map(|section| section.file_range(LittleEndian));
    if sections.map(|(_, size)| u128::from(size)).sum::<u128>() > file_bytes as u128 {
        return Err(damaged("its sections overlap"));
    }
    let mut name_bytes = 0;
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let length = symbol.name_bytes().map_err(damaged)?.len();
        name_bytes += length;
        if length > limits::NAME_BYTES {
            return Err(Error::LongSymbol);
        } else if name_bytes / MOST_USES > file_bytes {
            return Err(damaged("the names of its symbols overlap"));
        }
    }
    Ok(())
}

fn loadable<'a>(file: &Elf<'a>) -> impl Iterator<Item = &'a ProgramHeader64<LittleEndian>> + use<'a> {
    file.elf_program_headers().iter().filter(|segment| segment.p_type(LittleEndian) == elf::PT_LOAD)
}

/// The loader allocates from address 0 to the end of the last segment, and does not round up.
fn loaded_size(file: &Elf) -> u64 {
    let ends =
        loadable(file).map(|segment| segment.p_vaddr(LittleEndian).saturating_add(segment.p_memsz(LittleEndian)));
    ends.max().unwrap_or(0)
}

fn code_regions(file: &Elf, bytes: &Bytes, is_relocatable: bool) -> Result<Vec<CodeRegion>, Error> {
    let region = |start: Vaddr, section, (offset, size): (u64, u64)| {
        let end = start.checked_add(size).ok_or_else(|| damaged("its code ends past the last address"))?;
        Ok(CodeRegion { range: start..end, section, bytes: bytes.slice_ref(part(WHAT, bytes, offset, size)?) })
    };
    let mut regions: Vec<CodeRegion> = Vec::new();
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        // Unlinked sections all claim address 0, so they are laid end to end.
        let start = if is_relocatable {
            regions.last().map_or(0, |last| last.range.end.next_multiple_of(WORD_BYTES))
        } else {
            section.address()
        };
        regions.push(region(start, Some(section.index()), section.file_range().unwrap_or_default())?);
    }
    if regions.is_empty() {
        for segment in loadable(file).filter(|segment| segment.p_flags(LittleEndian).contains(elf::PF_X)) {
            regions.push(region(segment.p_vaddr(LittleEndian), None, segment.file_range(LittleEndian))?);
        }
    }
    regions.retain(|region| !region.range.is_empty());
    regions.sort_by_key(|region| region.range.start);
    if regions.iter().any(|region| !region.range.start.is_multiple_of(WORD_BYTES)) {
        return Err(damaged("its code is not aligned"));
    }
    let total: u64 = regions.iter().map(|region| region.bytes.len() as u64).sum();
    if total > bytes.len() as u64 || !regions.is_sorted_by(|left, right| left.range.end <= right.range.start) {
        return Err(damaged("its code sections overlap"));
    }
    Ok(regions)
}
