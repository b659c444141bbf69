//! Writes an instruction's operands as LLVM does. A function returns `None` where the bits name no operand.

mod output;
mod source;
mod symbolic;

pub use output::Output;

use super::banks::Banks;
use super::encoding::{Encoding, Field, Opcode, Words};
use super::operand::{Constants, Names, Operand, Style};
use super::target::Family;

pub struct Printer<'a> {
    pub out: Output<'a>,
    pub words: &'a Words,
    pub family: &'a Family,
    /// The index of the word after the instruction proper.
    pub literal_at: u8,
    pub banks: Banks,
}

impl Printer<'_> {
    pub fn instruction(&mut self, encoding: &Encoding, opcode: Option<&Opcode>) -> Option<()> {
        let opcode = opcode?;
        self.banks.enter(encoding, opcode);
        self.out.text(opcode.mnemonic);
        self.list(" ", ", ", opcode.operands)?;
        self.list(" ", " ", opcode.modifiers)
    }

    /// Puts `opening` before the first operand that prints anything, and `separator` before the others.
    #[inline(always)]
    fn list(&mut self, opening: &str, separator: &str, operands: &[Operand]) -> Option<()> {
        let empty = self.out.len();
        for operand in operands {
            let before = self.out.len();
            // Text of a length that is known here is copied without a call.
            let start = if before == empty { self.out.text(opening) } else { self.out.text(separator) }.len();
            self.operand(operand)?;
            if self.out.len() == start {
                self.out.truncate(before);
            }
        }
        Some(())
    }

    fn operand(&mut self, operand: &Operand) -> Option<()> {
        match *operand {
            Operand::Register(ref registers) => self.registers(registers)?,
            Operand::Text(text) => _ = self.out.text(text),
            Operand::NonZero(_, field, _) if self.words.get(field) == 0 => {}
            Operand::Number(prefix, field, style) | Operand::NonZero(prefix, field, style) => {
                self.out.text(prefix);
                self.number(self.words.get(field), field.width(), style);
            }
            Operand::Literal(style) => self.number(self.words.word(self.literal_at), 32, style),
            Operand::WideLiteral => self.wide_literal(Constants::F64),
            Operand::Named(field, names) => _ = self.out.text(name(names, self.words.get(field)).unwrap_or_default()),
            Operand::Lanes(name, lanes, default) => self.lanes(name, lanes, default),
            Operand::Choice(field, cases, default) => {
                let value = self.words.get(field);
                self.operand(cases.iter().find(|case| case.0 == value).map_or(default, |case| &case.1))?;
            }
            Operand::Prefixed(prefix, operand) => self.list(prefix, "", std::slice::from_ref(operand))?,
            Operand::Joined(separator, parts) => self.list("", separator, parts)?,
            Operand::Counts(counts) => self.counts(counts),
            Operand::HardwareRegister(field, names) => self.hardware_register(field, names),
            Operand::Message(field, names) => self.message(field, names),
            Operand::Swizzle(field) => self.swizzle(field),
        }
        Some(())
    }

    fn number(&mut self, value: u32, width: u8, style: Style) {
        let signed = (value << (32 - width)) as i32 >> (32 - width);
        match style {
            Style::Decimal => self.out.decimal(value),
            Style::Signed => self.out.signed(signed),
            Style::SignedHex if signed < 0 => self.out.text("-").hex(signed.unsigned_abs()),
            Style::HexAbove(limit) if value <= limit => self.out.decimal(value),
            Style::Hex | Style::SignedHex | Style::HexAbove(_) => self.out.hex(value),
            Style::Inline => self.inline_or_hex(value, signed),
        };
    }

    fn lanes(&mut self, name: &str, lanes: &[Field], default: Option<u32>) {
        if lanes.iter().all(|&lane| Some(self.words.get(lane)) == default) {
            return;
        }
        self.out.text(name).text(":");
        for (index, &lane) in lanes.iter().enumerate() {
            self.out.text(if index == 0 { "[" } else { "," }).decimal(self.words.get(lane));
        }
        self.out.text("]");
    }
}

fn name(names: Names, value: u32) -> Option<&'static str> {
    names.iter().find(|name| name.0 == value).map(|name| name.1)
}
