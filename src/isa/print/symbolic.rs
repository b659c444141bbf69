//! Immediates that LLVM spells out: wait counts, hardware registers, messages and swizzles.

use super::{Printer, name};
use crate::isa::encoding::Field;
use crate::isa::operand::Names;
use crate::model::Generation;

const REGISTER_FIRST_BIT: Field = Field::new(6, 5);
const REGISTER_BITS_LESS_ONE: Field = Field::new(11, 5);

const MESSAGE_ID: Field = Field::new(0, 4);
const MESSAGE_OPERATION: Field = Field::new(4, 3);
const MESSAGE_STREAM: Field = Field::new(8, 2);
const MESSAGE_BITS: u32 = 0x37f;
/// Since gfx11 a message is only a number.
const PLAIN_MESSAGE_BITS: u32 = 0xff;

const SWIZZLE_AND: Field = Field::new(0, 5);
const SWIZZLE_OR: Field = Field::new(5, 5);
const SWIZZLE_XOR: Field = Field::new(10, 5);
const SWIZZLE_DIRECTION: Field = Field::new(10, 1);
const SWIZZLE_QUAD: [Field; 4] = [Field::new(0, 2), Field::new(2, 2), Field::new(4, 2), Field::new(6, 2)];

impl Printer<'_> {
    pub(super) fn counts(&mut self, counts: &[(&str, Field)]) {
        let words = self.words;
        let waits = |field: Field| words.get(field) != (1 << field.width()) - 1;
        let any = counts.iter().any(|&(_, field)| waits(field));
        for (index, &(name, field)) in counts.iter().filter(|&&(_, field)| !any || waits(field)).enumerate() {
            self.out.text(if index == 0 { "" } else { " " }).text(name).text("(").decimal(words.get(field)).text(")");
        }
    }

    pub(super) fn hardware_register(&mut self, field: Field, names: Names) {
        let number = self.words.get(field);
        self.out.text("hwreg(");
        match name(names, number) {
            Some(name) => self.out.text(name),
            None => self.out.decimal(number),
        };
        let (first, bits) = (self.words.get(REGISTER_FIRST_BIT), self.words.get(REGISTER_BITS_LESS_ONE) + 1);
        if (first, bits) != (0, 32) {
            self.out.text(", ").decimal(first).text(", ").decimal(bits);
        }
        self.out.text(")");
    }

    pub(super) fn message(&mut self, field: Field, names: Names) {
        let value = self.words.get(field);
        let has_operations = matches!(self.family.generation, Generation::Gfx9 | Generation::Gfx10);
        let used = if has_operations { MESSAGE_BITS } else { PLAIN_MESSAGE_BITS };
        if let Some(name) = name(names, value & used) {
            self.out.text(name);
        } else if value & !used == 0 && !has_operations {
            self.out.text("sendmsg(").decimal(value).text(", 0, 0)");
        } else if value & !used == 0 {
            self.out.text("sendmsg(").decimal(self.words.get(MESSAGE_ID));
            self.arguments(", ", &[MESSAGE_OPERATION, MESSAGE_STREAM]);
        } else {
            self.out.decimal(value);
        }
    }

    pub(super) fn swizzle(&mut self, field: Field) {
        let (mode, arguments): (_, &[Field]) = match self.words.get(field) {
            0 => return,
            1..0x8000 => return self.mask_swizzle(),
            0x8000..0x8100 => ("QUAD_PERM", &SWIZZLE_QUAD),
            0xc000..0xe000 => ("ROTATE", &[SWIZZLE_DIRECTION, SWIZZLE_OR]),
            0xe000.. => ("FFT", &[SWIZZLE_AND]),
            reserved => {
                self.out.text("offset:").decimal(reserved);
                return;
            }
        };
        self.out.text("offset:swizzle(").text(mode);
        self.arguments(",", arguments);
    }

    /// Each lane reads from lane `(own & and | or) ^ xor`.
    fn mask_swizzle(&mut self) {
        let [and, or, xor] = [SWIZZLE_AND, SWIZZLE_OR, SWIZZLE_XOR].map(|field| self.words.get(field));
        let group = 32 - and;
        self.out.text("offset:swizzle(");
        if (and, or) == (31, 0) && xor.is_power_of_two() {
            self.out.text("SWAP,").decimal(xor);
        } else if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() {
            self.out.text("REVERSE,").decimal(xor + 1);
        } else if group > 1 && group.is_power_of_two() && or < group && xor == 0 {
            self.out.text("BROADCAST,").decimal(group).text(",").decimal(or);
        } else {
            self.out.text("BITMASK_PERM,\"");
            for bit in (0..5).rev() {
                self.out.text(match [or ^ xor, (and | or) ^ xor].map(|result| result >> bit & 1) {
                    [0, 0] => "0",
                    [1, 1] => "1",
                    [0, _] => "p",
                    _ => "i",
                });
            }
            self.out.text("\"");
        }
        self.out.text(")");
    }

    fn arguments(&mut self, separator: &str, fields: &[Field]) {
        for &field in fields {
            self.out.text(separator).decimal(self.words.get(field));
        }
        self.out.text(")");
    }
}
