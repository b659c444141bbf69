//! The size, text and behaviour of AMDGPU instructions, from their bytes.

mod counters;
mod describe;

pub use describe::describe;

use crate::model::{Class, Generation, Instruction, Operation, Unit, Vaddr};

/// A chip whose code we can disassemble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(&'static str);

impl Target {
    pub fn from_name(name: &str) -> Option<Self> {
        ["gfx908", "gfx90a", "gfx942", "gfx950"].into_iter().find(|&known| known == name).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn generation(self) -> Generation {
        Generation::Gfx9
    }
}

/// The instructions in `bytes`, the first of which lies at `vaddr`.
pub fn disassemble(target: Target, mut bytes: &[u8], mut vaddr: Vaddr) -> impl Iterator<Item = Instruction> {
    std::iter::from_fn(move || {
        let mut text = Vec::new();
        let size = write_instruction(target, bytes, &mut text)?;
        let unit = shape(bytes).1;
        let text = String::from_utf8_lossy(&text).into_owned();
        let instruction = Instruction { vaddr, size, operation: Operation::plain(Class::Other, unit), text };
        bytes = &bytes[usize::from(size)..];
        vaddr = vaddr.wrapping_add(size.into());
        Some(instruction)
    })
}

/// Appends the ASCII text of the first instruction in `bytes` to `out`, and returns its size, which is at least 1 and
/// at most `bytes.len()`. Returns `None` if `bytes` is empty. Allocates only to grow `out`.
pub fn write_instruction(_target: Target, bytes: &[u8], out: &mut Vec<u8>) -> Option<u8> {
    out.extend_from_slice(b".long");
    (!bytes.is_empty()).then(|| shape(bytes).0.min(bytes.len()) as u8)
}

fn shape(bytes: &[u8]) -> (usize, Unit) {
    let word = bytes.first_chunk().map_or(0, |&word| u32::from_le_bytes(word));
    let size = |long: bool| if long { 8 } else { 4 };
    let (first, second) = (word & 255 == 255, word >> 8 & 255 == 255);
    match word >> 23 {
        0..0x100 => {
            (size(matches!(word & 511, 249 | 250 | 255) || matches!(word >> 25, 23 | 24 | 36 | 37)), Unit::Vector)
        }
        0x17f => (4, Unit::Sequencer),
        0x17d => (size(first), Unit::Scalar),
        0x160..0x17d => (size(word >> 23 == 0x174), Unit::Scalar),
        0x100..0x180 => (size(first || second), Unit::Scalar),
        0x180..0x188 => (8, Unit::ScalarMemory),
        0x1a0..0x1a8 => (if word >> 16 == 0xd3ac { 16 } else { 8 }, Unit::Vector),
        0x1b0..0x1b8 => (8, Unit::Lds),
        0x1b8..0x1e8 => (8, Unit::VectorMemory),
        _ => (4, Unit::Unknown),
    }
}
