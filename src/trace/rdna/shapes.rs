//! The kinds, lengths and time deltas of each RDNA generation's tokens.
//!
//! A trace is one little-endian string of bits, and a token's first 8 bits identify it.

use crate::trace::field::{ABSENT, Field, bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Padding,
    Time,
    /// An instruction with an op code.
    Instruction,
    /// An ordinary vector instruction.
    Vector,
    /// A wave finished an instruction that needs no pipe.
    Immediate,
    Immediates,
    /// Waves want to issue, but cannot.
    Ready,
    AluExecuted,
    MemoryExecuted,
    Misc,
    Timestamp,
    Header,
    NewPc,
    Launch,
    Register,
    Start,
    LongStart,
    End,
    Data,
    ShortData,
    /// Of use only for the time that it passes.
    Unused,
    Unassigned,
}

/// A prefix with its first bit on the right, the length in bits, the time delta, and what is added to that.
type Form = (Kind, &'static str, u8, Field, u8);

#[rustfmt::skip]
mod forms {
    use super::{ABSENT, Form, Kind::*, bits};

    pub const ALL: &[Form] = &[
        (Header,         "0010001",  64, ABSENT,      0),
        (Launch,         "1110001",  64, bits(7, 9),  0),
        (Register,       "1001",     64, bits(4, 6),  0),
        (Immediates,     "00100",    24, bits(5, 7),  0),
        (Ready,          "10100",    24, bits(5, 7),  0),
        (Start,          "01100",    32, bits(5, 6),  0),
        (MemoryExecuted, "1111",      8, bits(4, 5),  0),
        (Unused,         "01100001", 24, bits(8, 10), 0), // pipeline event
        (Unused,         "11100001", 32, bits(8, 10), 0), // its synchronisation
    ];
    pub const UP_TO_GFX12: &[Form] = &[
        (Padding,        "0000",      4, ABSENT,      0),
        (Time,           "1000",      8, bits(4, 7),  4),
        (Misc,           "1010001",  24, bits(7, 15), 0),
        (Vector,         "011",      12, bits(3, 5),  0),
        (Immediate,      "1101",     12, bits(4, 6),  0),
        (End,            "10101",    20, bits(5, 7),  0),
        (AluExecuted,    "1110",      8, bits(4, 5),  0),
    ];
    pub const UP_TO_GFX11: &[Form] = &[
        (NewPc,          "0100001",  64, bits(8, 10), 0),
        (Instruction,    "010",      20, bits(4, 6),  0),
        (LongStart,      "11100",    48, bits(5, 6),  0),
        (Data,           "00110",    52, bits(5, 7),  0),
        (ShortData,      "10110",    28, bits(5, 7),  0),
        (Unused,         "00101",    20, bits(5, 7),  0), // slot allocation
    ];
    pub const FROM_GFX12: &[Form] = &[
        (Timestamp,      "0000001",  64, ABSENT,      0),
        (NewPc,          "0100001",  72, bits(8, 10), 0),
        (LongStart,      "11100",    40, bits(5, 6),  0),
        (Data,           "0000110",  56, bits(7, 9),  0),
        (ShortData,      "1000110",  32, bits(7, 9),  0),
        (Unused,         "0110001",  48, bits(7, 8),  0), // utilisation
        (Unused,         "00101",    24, bits(5, 7),  0), // slot allocation
        (Unused,         "1100110",  24, bits(7, 9),  0), // a count of active lanes
        (Unused,         "010110",   48, bits(6, 8),  0), // three of them
    ];
    pub const GFX10: &[Form] = &[
        (Timestamp,      "0000001",  64, ABSENT,      0),
        (Unused,         "0110001",  64, bits(7, 8),  0), // utilisation
    ];
    pub const GFX11: &[Form] = &[
        (Timestamp,      "0000001",  48, ABSENT,      0),
        (Unused,         "0110001",  48, bits(7, 8),  0), // utilisation
    ];
    pub const GFX12: &[Form] = &[
        (Instruction,    "010",      20, bits(3, 5),  0),
    ];
    pub const GFX1250: &[Form] = &[
        (Padding,        "0000",      8, ABSENT,      0),
        (Time,           "1110",      8, bits(4, 7),  1),
        (Time,           "1000",      8, bits(4, 7),  1),
        (Time,           "10100110", 16, bits(8, 15), 0),
        (Instruction,    "0010",     24, bits(4, 5),  0),
        (Vector,         "011",       8, ABSENT,      0),
        (Immediate,      "1101",     16, bits(7, 9),  0),
        (End,            "1000001",  24, bits(7, 9),  0),
        (Misc,           "1010001",  24, bits(7, 9),  0),
        (Unused,         "00100110", 24, bits(8, 9),  0), // LDS configuration
    ];
}

/// Of gfx1250.
pub mod vector {
    use super::*;

    pub const CODE: Field = bits(4, 7);
    /// For each code, how many other waves have issued vector work since this one did, and the cycles that pass.
    #[rustfmt::skip]
    pub const CODES: [(u8, u8); 16] = [
        (0, 1), (0, 2), (0, 3), (0, 4), (1, 1), (1, 2), (1, 3), (1, 4),
        (2, 1), (2, 2), (2, 3), (2, 4), (3, 1), (3, 2), (4, 1), (4, 2),
    ];
}

/// How to read the tokens that start with some byte.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub struct Shape {
    pub kind: Kind,
    pub bits: u8,
    /// Cycles that pass whatever the delta.
    pub least_cycles: u8,
    delta_first: u8,
    delta_max: u16,
}

impl Shape {
    #[inline(always)]
    pub const fn delta(self) -> Field {
        Field::at(self.delta_first as u32, self.delta_max as u64)
    }
}

pub struct Shapes {
    by_first_byte: [Shape; 256],
    /// For each kind that has just one.
    sole: [Option<Shape>; Kind::Unassigned as usize],
}

pub const GFX10: Shapes = Shapes::new(&[forms::ALL, forms::UP_TO_GFX12, forms::UP_TO_GFX11, forms::GFX10]);
pub const GFX11: Shapes = Shapes::new(&[forms::ALL, forms::UP_TO_GFX12, forms::UP_TO_GFX11, forms::GFX11]);
pub const GFX12: Shapes = Shapes::new(&[forms::ALL, forms::UP_TO_GFX12, forms::FROM_GFX12, forms::GFX12]);
pub const GFX1250: Shapes = Shapes::new(&[forms::ALL, forms::FROM_GFX12, forms::GFX1250]).with_coded_vectors();

impl Shapes {
    const fn new(mut lists: &[&[Form]]) -> Self {
        let unassigned = Shape { kind: Kind::Unassigned, bits: 4, least_cycles: 0, delta_first: 0, delta_max: 0 };
        let mut shapes = Self { by_first_byte: [unassigned; _], sole: [None; _] };
        let mut seen = [false; Kind::Unassigned as usize];
        while let [list, rest @ ..] = lists {
            let mut forms = *list;
            while let &[(kind, prefix, bits, delta, least_cycles), ref others @ ..] = forms {
                let shape =
                    Shape { kind, bits, least_cycles, delta_first: delta.first() as u8, delta_max: delta.max() as u16 };
                let Ok(mut byte) = usize::from_str_radix(prefix, 2) else { panic!("a prefix is binary") };
                while byte < shapes.by_first_byte.len() {
                    shapes.by_first_byte[byte] = shape;
                    byte += 1 << prefix.len();
                }
                shapes.sole[kind as usize] = if seen[kind as usize] { None } else { Some(shape) };
                seen[kind as usize] = true;
                forms = others;
            }
            lists = rest;
        }
        shapes
    }

    /// In a vector token of gfx1250, the code gives the cycles as well as the wave.
    const fn with_coded_vectors(mut self) -> Self {
        let mut byte = 0;
        while byte < self.by_first_byte.len() {
            if matches!(self.by_first_byte[byte].kind, Kind::Vector) {
                self.by_first_byte[byte].least_cycles = vector::CODES[vector::CODE.get(byte as u64) as usize].1;
            }
            byte += 1;
        }
        self.sole[Kind::Vector as usize] = None;
        self
    }

    /// That of the token with which `word` starts.
    #[inline(always)]
    pub fn of(&self, word: u64) -> Shape {
        self.by_first_byte[usize::from(word as u8)]
    }

    #[inline(always)]
    pub fn sole(&self, kind: Kind) -> Option<Shape> {
        *self.sole.get(kind as usize)?
    }
}
