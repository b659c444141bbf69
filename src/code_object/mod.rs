//! AMDGPU code objects: their functions, kernel resources and inline frames, and the bundles that hold them.
//!
//! A profiler dumps every code object that a process loaded, and few of them run. So parsing reads only the headers,
//! and everything else is read on first use.

mod bundle;
mod chip;
mod demangle;
mod descriptor;
mod dwarf;
mod elf;
mod error;
mod functions;
mod marker_names;
mod metadata;

use std::sync::OnceLock;

use bytes::Bytes;
use object::{Object, ObjectSection};

pub use bundle::{Embedded, embedded, extract, may_hold_code};
pub use demangle::{base_name, demangle, demangle_as_gnu};
pub use error::Error;
pub use functions::{FunctionSpan, PRELOAD_PROLOGUE_BYTES};
pub use marker_names::{MarkerMeaning, MarkerNames};

use crate::isa;
use crate::model::{Frame, Instruction, KernelResources, Vaddr};
use chip::Chip;
use dwarf::DebugInfo;
use elf::Image;
use functions::Functions;
use metadata::Metadata;

/// One AMDGPU ELF file.
pub struct CodeObject {
    image: Image,
    chip: Chip,
    functions: OnceLock<Functions>,
    metadata: OnceLock<Metadata>,
    debug_info: OnceLock<DebugInfo>,
}

impl CodeObject {
    pub fn parse(bytes: Bytes) -> Result<Self, Error> {
        let image = Image::parse(bytes)?;
        Ok(Self {
            chip: Chip::from_elf_flags(image.flags),
            image,
            functions: OnceLock::new(),
            metadata: OnceLock::new(),
            debug_info: OnceLock::new(),
        })
    }

    pub fn bytes(&self) -> &Bytes {
        &self.image.bytes
    }

    /// As in `-mcpu`, such as `gfx942` or `gfx11-generic`.
    pub fn target_name(&self) -> &str {
        self.chip.name()
    }

    /// `None` for a chip that the disassembler does not know.
    pub fn target(&self) -> Option<isa::Target> {
        isa::Target::from_name(self.target_name())
    }

    /// The size in the GPU's memory, which is what a trace announces.
    pub fn loaded_size(&self) -> u64 {
        self.image.loaded_size
    }

    pub fn has_dwarf(&self) -> bool {
        self.image.has_dwarf
    }

    /// Whether a wave can begin at this address.
    pub fn is_entry_point(&self, vaddr: Vaddr) -> bool {
        self.index().is_entry_point(vaddr)
    }

    /// Every such address, in ascending order.
    pub fn entry_points(&self) -> impl Iterator<Item = Vaddr> {
        self.index().entry_points()
    }

    /// `None` if the code is not instrumented.
    pub fn marker_names(&self) -> Option<MarkerNames> {
        let text = self.image.file().ok()?.section_by_name(marker_names::SECTION)?.data().ok()?;
        Some(MarkerNames::parse(&String::from_utf8_lossy(text)))
    }

    /// By address. Together they cover every executable byte once, the padding between functions included.
    pub fn functions(&self) -> &[FunctionSpan] {
        &self.index().spans
    }

    pub fn function_at(&self, vaddr: Vaddr) -> Option<&FunctionSpan> {
        let spans = self.functions();
        spans.get(spans.partition_point(|span| span.range.end <= vaddr)).filter(|span| span.range.contains(&vaddr))
    }

    /// The machine code of a function.
    pub fn code(&self, function: &FunctionSpan) -> Option<&[u8]> {
        self.image.code(&function.range)
    }

    /// `None` if there is no [`Self::target`].
    pub fn disassemble(&self, function: &FunctionSpan) -> Option<Vec<Instruction>> {
        Some(isa::disassemble(self.target()?, self.code(function)?, function.range.start).collect())
    }

    /// What the compiler reported for a kernel. Without that, register counts are the descriptor's rounded allocations.
    pub fn resources(&self, function: &FunctionSpan) -> Option<KernelResources> {
        let metadata = self.metadata.get_or_init(|| Metadata::read(&self.image));
        let reported = function.symbol.as_deref().and_then(|symbol| metadata.resources(symbol));
        let allocated = self.index().descriptor(function.range.start).map(|found| found.resources(&self.chip));
        let cu_mode = allocated.is_some_and(|allocated| allocated.cu_mode);
        reported.or(allocated).map(|resources| KernelResources { cu_mode, ..resources })
    }

    /// Innermost first. There are none where the debug information has a gap, or is damaged: see [`Self::dwarf_error`].
    pub fn frames(&self, vaddr: Vaddr) -> Vec<Frame> {
        if !self.has_dwarf() {
            return Vec::new();
        }
        let symbol = self.function_at(vaddr).and_then(|function| function.symbol.as_deref());
        self.debug_info.get_or_init(|| DebugInfo::read(&self.image)).frames(vaddr, symbol)
    }

    /// The first damage that [`Self::frames`] has met so far.
    pub fn dwarf_error(&self) -> Option<&Error> {
        self.debug_info.get()?.error()
    }

    fn index(&self) -> &Functions {
        self.functions.get_or_init(|| Functions::read(&self.image))
    }
}

impl std::fmt::Debug for CodeObject {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "CodeObject({}, {} bytes)", self.target_name(), self.bytes().len())
    }
}
