//! Registers, and the constants that can stand in their place.

use std::ops::RangeInclusive;

use super::{Output, Printer};
use crate::isa::encoding::{LITERAL, WIDE_LITERAL};
use crate::isa::operand::{Constants, Half, Registers, Switch};

const ZERO: u32 = 128;
const FIRST_FLOAT: u32 = 240;
const FIRST_VGPR: u32 = 256;
const BANK_SIZE: u32 = 256;
const HIGH_HALF: u32 = 128;
const INLINE_INTEGERS: RangeInclusive<i32> = -16..=64;

/// An inline constant, and its bits in each type. Those of `f64` are the high half.
struct Float {
    text: &'static str,
    f16: u32,
    f32: u32,
    f64: u32,
}

/// In the order of their source codes.
const FLOATS: [Float; 9] = [
    Float { text: "0.5", f16: 0x3800, f32: 0x3f00_0000, f64: 0x3fe0_0000 },
    Float { text: "-0.5", f16: 0xb800, f32: 0xbf00_0000, f64: 0xbfe0_0000 },
    Float { text: "1.0", f16: 0x3c00, f32: 0x3f80_0000, f64: 0x3ff0_0000 },
    Float { text: "-1.0", f16: 0xbc00, f32: 0xbf80_0000, f64: 0xbff0_0000 },
    Float { text: "2.0", f16: 0x4000, f32: 0x4000_0000, f64: 0x4000_0000 },
    Float { text: "-2.0", f16: 0xc000, f32: 0xc000_0000, f64: 0xc000_0000 },
    Float { text: "4.0", f16: 0x4400, f32: 0x4080_0000, f64: 0x4010_0000 },
    Float { text: "-4.0", f16: 0xc400, f32: 0xc080_0000, f64: 0xc010_0000 },
    Float { text: "0.15915494", f16: 0x3118, f32: 0x3e22_f983, f64: 0x3fc4_5f30 },
];

/// The only inline constant that is not exact in every type.
const INVERSE_TWO_PI: usize = 8;

impl<'a> Printer<'a> {
    pub(super) fn registers(&mut self, registers: &Registers) -> Option<()> {
        let first = if self.is_on(registers.vector) { FIRST_VGPR } else { 0 };
        let code =
            first + self.words.get(registers.field) * u32::from(registers.scale) + u32::from(self.is_on(registers.odd));
        let (open, close) = match (self.is_on(registers.neg), self.is_on(registers.abs)) {
            (false, false) if self.is_on(registers.sext) => ("sext(", ")"),
            (false, false) => return self.source(code, registers),
            (false, true) => ("|", "|"),
            (true, true) => ("-|", "|"),
            // A minus sign would read as part of the constant.
            (true, false) if matches!(code, ZERO..=208 | FIRST_FLOAT..=248 | LITERAL) => ("neg(", ")"),
            (true, false) => ("-", ""),
        };
        self.out.text(open);
        self.source(code, registers)?;
        self.out.text(close);
        Some(())
    }

    fn is_on(&self, switch: Switch) -> bool {
        match switch {
            Switch::Off => false,
            Switch::On => true,
            Switch::If(bit) => self.words.bit(bit),
            Switch::Unless(bit) => !self.words.bit(bit),
        }
    }

    fn source(&mut self, code: u32, registers: &Registers) -> Option<()> {
        let count = u32::from(registers.count);
        match code {
            FIRST_VGPR.. if code + count > FIRST_VGPR + self.family.vgprs => return None,
            FIRST_VGPR.. if self.is_on(registers.accumulator) => self.run("a", code - FIRST_VGPR, count),
            FIRST_VGPR.. => self.vgprs(code - FIRST_VGPR, registers),
            ZERO..=192 => _ = self.out.decimal(code - ZERO),
            193..=208 => _ = self.out.text("-").decimal(code - 192),
            FIRST_FLOAT..=248 => self.float((code - FIRST_FLOAT) as usize, registers.constants)?,
            LITERAL => self.literal(registers.constants),
            WIDE_LITERAL if self.family.has_wide_literals => self.wide_literal(registers.constants),
            _ => self.scalar(code, count)?,
        }
        Some(())
    }

    fn vgprs(&mut self, number: u32, registers: &Registers) {
        let (first, high) = match registers.half {
            Half::Whole => (number, None),
            Half::InNumber => (number % HIGH_HALF, Some(number >= HIGH_HALF)),
            Half::HighIf(bit) => (number, Some(self.words.bit(bit))),
        };
        self.run("v", first, registers.count.into());
        if let Some(high) = high {
            self.out.text(if high { ".h" } else { ".l" });
        }
        if let Some(bank @ 1..) = self.banks.of(registers.field)
            && first + bank * BANK_SIZE + u32::from(registers.count) <= self.family.vgprs
        {
            self.out.text(" /*");
            self.run("v", first + bank * BANK_SIZE, registers.count.into());
            self.out.text("*/");
        }
    }

    #[inline(always)]
    fn run(&mut self, file: &str, first: u32, count: u32) {
        self.out.text(file);
        if count == 1 {
            self.out.decimal(first);
        } else {
            self.out.text("[").decimal(first).text(":").decimal(first + count - 1).text("]");
        }
    }

    fn scalar(&mut self, code: u32, count: u32) -> Option<()> {
        if let Some((codes, file)) = self.family.scalar_files.iter().find(|(codes, _)| codes.contains(&code)) {
            // The hardware ignores the low bits of a misaligned run.
            let alignment = count.next_power_of_two().min(4);
            self.run(file, (code - codes.start) & !(alignment - 1), count);
        } else {
            let &(_, single, pair) = self.family.special_register(code)?;
            self.out.text(if count == 1 { single } else { pair? });
        }
        Some(())
    }

    fn float(&mut self, index: usize, constants: Constants) -> Option<()> {
        let float = FLOATS.get(index)?;
        match constants {
            Constants::I16 => self.out.hex(float.f16),
            Constants::NeverInline => self.out.hex(float.f32),
            Constants::I64 | Constants::F64 if index == INVERSE_TWO_PI => self.out.text("0.15915494309189532"),
            _ => self.out.text(float.text),
        };
        Some(())
    }

    fn literal(&mut self, constants: Constants) {
        let value = self.words.word(self.literal_at);
        let exact_double = || FLOATS.iter().take(INVERSE_TWO_PI).find(|float| float.f64 == value);
        match constants {
            _ if could_be_inline(value, constants) => self.out.text("lit(").hex(value).text(")"),
            Constants::NeverInline if INLINE_INTEGERS.contains(&(value as i32)) => self.out.signed(value as i32),
            Constants::F64 if value == 0 => self.out.decimal(0),
            Constants::F64 if let Some(float) = exact_double() => self.out.text(float.text),
            Constants::I16 | Constants::F16 => self.out.hex(value & 0xffff),
            _ => self.out.hex(value),
        };
    }

    pub(super) fn wide_literal(&mut self, constants: Constants) {
        match [self.literal_at + 1, self.literal_at].map(|index| self.words.word(index)) {
            [0, low] => self.out.text("lit64(").hex(low).text(")"),
            [high, 0] if constants == Constants::F64 => self.out.hex(high),
            [high, low] => self.out.hex(high).hex_digits(low, 8),
        };
    }

    pub(super) fn inline_or_hex(&mut self, value: u32, signed: i32) -> &mut Output<'a> {
        match FLOATS.iter().find(|float| float.f32 == value) {
            Some(float) => self.out.text(float.text),
            None if INLINE_INTEGERS.contains(&signed) => self.out.signed(signed),
            None => self.out.hex(value),
        }
    }
}

/// Whether an assembler would encode this value inline, were it not marked as a literal.
fn could_be_inline(literal: u32, constants: Constants) -> bool {
    let inline = |integer: i32, bits: u32, pattern: fn(&Float) -> u32| {
        INLINE_INTEGERS.contains(&integer) || FLOATS.iter().any(|float| pattern(float) == bits)
    };
    let (whole, half) = (literal as i32, i32::from(literal as i16));
    match constants {
        Constants::B32 | Constants::I16 => inline(whole, literal, |float| float.f32),
        Constants::F16 => inline(half, literal & 0xffff, |float| float.f16),
        Constants::Bf16 => inline(half, literal & 0xffff, |float| float.f32 >> 16),
        Constants::PairF16 => inline(whole, literal, |float| float.f16),
        Constants::PairBf16 => inline(whole, literal, |float| float.f32 >> 16),
        Constants::I64 => literal <= 64,
        Constants::F64 | Constants::NeverInline => false,
    }
}
