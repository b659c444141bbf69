//! The size, text and behaviour of AMDGPU instructions, from their bytes.
//!
//! An instruction's first word picks an `encoding`, whose opcode field picks a row of the `tables`. The row lists
//! `operand`s, which `print` writes as LLVM 22 does. `describe` then classes the text.

mod banks;
mod counters;
mod describe;
mod encoding;
mod matrix;
mod occupancy;
mod operand;
mod print;
mod tables;
mod target;
mod text;

pub use describe::describe;
pub use matrix::{MATRIX_FAMILIES, MatrixFamily, MatrixTiming, matrix_cycles};
pub use occupancy::{Limiter, NextLevel, OccupancyLimit, occupancy_limit};
pub use target::Target;

use crate::model::{Instruction, Unit, Vaddr};
use banks::Banks;
use encoding::{Encoding, Words};
use print::{Output, Printer};

/// The instructions in `bytes`, the first of which lies at `vaddr`. Together they cover every byte.
pub fn disassemble(target: Target, mut bytes: &[u8], mut vaddr: Vaddr) -> impl Iterator<Item = Instruction> {
    let (mut writer, mut buffer) = (Writer::new(target), Vec::new());
    std::iter::from_fn(move || {
        buffer.clear();
        let Written { size, data_for } = writer.write(bytes, &mut buffer)?;
        let text = String::from_utf8_lossy(&buffer).into_owned();
        let operation = data_for.map_or_else(|| describe(target.generation(), &text), describe::unnamed);
        let instruction = Instruction { vaddr, size, operation, text };
        bytes = bytes.get(usize::from(size)..)?;
        vaddr = vaddr.wrapping_add(size.into());
        Some(instruction)
    })
}

/// Writes the instructions of one function, in their order.
pub struct Writer {
    target: Target,
    banks: Banks,
}

struct Written {
    size: u8,
    /// If it was written as data, the unit that its encoding belongs to.
    data_for: Option<Unit>,
}

impl Writer {
    pub fn new(target: Target) -> Self {
        Self { target, banks: Banks::default() }
    }

    /// Appends the ASCII text of the first instruction in `bytes` to `out`, and returns its size, which is at least 1
    /// and at most `bytes.len()`. Returns `None` if `bytes` is empty. Allocates only to grow `out`.
    pub fn write_instruction(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Option<u8> {
        self.write(bytes, out).map(|written| written.size)
    }

    fn write(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Option<Written> {
        let (Target { family, chip, .. }, mut out) = (self.target, Output(out));
        if bytes.len() < 4 {
            let data = bytes.iter().map(|&byte| u32::from(byte));
            return (!bytes.is_empty()).then(|| write_data(&mut out, ".byte ", 1, data, Unit::Unknown));
        }
        let words = Words::read(bytes);
        let data = |out: &mut Output, size: u8, unit| {
            Some(write_data(out, ".long ", 4, (0..size / 4).map(|index| words.word(index)), unit))
        };
        let Some(encoding) = family.encodings.find(&words, chip) else {
            return data(&mut out, 4, Unit::Unknown);
        };
        let look_up = |encoding: &'static Encoding| (encoding, encoding.opcode(&words, chip));
        let size_of = |(encoding, opcode): (&Encoding, _)| encoding.size_of(&words, opcode, family.has_wide_literals);
        let (first, second) = (look_up(encoding), encoding.second.map(look_up));
        let size = size_of(first).max(second.map_or(0, size_of));
        if usize::from(size) > bytes.len() {
            return data(&mut out, 4, Unit::Unknown);
        }
        let start = out.len();
        let mut printer = Printer { out, words: &words, family, literal_at: encoding.size / 4, banks: self.banks };
        let printed = printer.instruction(encoding, first.1).and_then(|()| {
            let Some((encoding, opcode)) = second else { return Some(()) };
            printer.out.text(" :: ");
            printer.instruction(encoding, opcode)
        });
        if printed.is_none() {
            printer.out.truncate(start);
            return data(&mut printer.out, size, encoding.unit);
        }
        self.banks = self.banks.after(&words, &printer.out.0[start..]);
        Some(Written { size, data_for: None })
    }
}

fn write_data(out: &mut Output, directive: &str, width: u8, values: impl Iterator<Item = u32>, unit: Unit) -> Written {
    let mut size = 0;
    for value in values {
        out.text(if size == 0 { directive } else { ", " }).padded_hex(value, 2 * u32::from(width));
        size += width;
    }
    Written { size, data_for: Some(unit) }
}
