//! The tokens of each RDNA generation and their fields.
//!
//! A trace is one little-endian string of bits, and a token's first 8 bits identify it.

use super::ops::{self, Ops};
use crate::model::{Generation, Place};
use crate::trace::field::{ABSENT, Field, bit, bits};
use crate::trace::registers::Queue;

/// The GPU writes a trace in blocks of this many bytes.
pub const BLOCK: usize = 32;
/// Masks of waves reach only the first 16.
pub const SLOTS: usize = 32;

/// Those up to [`Kind::LAST_COMMON`] make up nearly all of a trace, and are at most 24 bits long.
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

impl Kind {
    pub const LAST_COMMON: Self = Self::Misc;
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

const fn shapes(lists: &[&[Form]]) -> [Shape; 256] {
    let mut shapes = [Shape { kind: Kind::Unassigned, bits: 4, least_cycles: 0, delta_first: 0, delta_max: 0 }; 256];
    let mut lists = lists;
    while let [list, rest @ ..] = lists {
        let mut forms = *list;
        while let [(kind, prefix, bits, delta, least_cycles), others @ ..] = forms {
            let (delta_first, delta_max) = (delta.first() as u8, delta.max() as u16);
            let Ok(mut byte) = usize::from_str_radix(prefix, 2) else { panic!("a prefix is binary") };
            while byte < shapes.len() {
                shapes[byte] = Shape { kind: *kind, bits: *bits, least_cycles: *least_cycles, delta_first, delta_max };
                byte += 1 << prefix.len();
            }
            forms = others;
        }
        lists = rest;
    }
    shapes
}

#[derive(Clone, Copy, Debug)]
pub struct PlaceFields {
    pub array: Field,
    pub simd: Field,
    pub wgp: Field,
    pub slot: Field,
}

impl PlaceFields {
    /// The CUs of the second shader array count from here.
    const SECOND_ARRAY: u64 = 128;

    const fn new(array: u32, simd: u32, wgp: Field, slot: u32) -> Self {
        Self { array: bit(array), simd: bits(simd, simd + 1), wgp, slot: bits(slot, slot + 4) }
    }

    pub fn get(self, word: u64) -> Place {
        let cu = self.wgp.get(word) + Self::SECOND_ARRAY * self.array.get(word);
        Place { cu: cu as u8, simd: self.simd.get(word) as u8, slot: self.slot.get(word) as u8 }
    }

    pub fn put(self, Place { cu, simd, slot }: Place) -> u64 {
        let cu = self.wgp.put(cu.into()) | self.array.put(u64::from(cu) / Self::SECOND_ARRAY);
        cu | self.simd.put(simd.into()) | self.slot.put(slot.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct QueueFields {
    engine: Field,
    pipe: Field,
}

impl QueueFields {
    pub fn get(self, word: u64) -> Queue {
        Queue::new(self.engine.get(word), self.pipe.get(word))
    }
}

/// What a timestamp token means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Advance,
    /// It advances the clock too.
    LostData,
    Realtime,
    Nothing,
}

/// All in which the generations differ. What a generation lacks is [`ABSENT`].
pub struct Layout {
    pub generation: Generation,
    /// By a token's first byte.
    pub shapes: [Shape; 256],
    pub ops: &'static Ops,
    /// A ready token tells of the cycle before the one in which it is written.
    pub ready_is_late: bool,

    // The header.
    pub version: u64,
    pub target: PlaceFields,
    pub double_rate: Field,
    pub derate: Field,
    pub fast_transcendentals: Field,
    pub silent_barrier_waits: Field,

    pub instruction_slot: Field,
    pub instruction_wave64: Field,
    pub op: Field,
    /// Absent where [`super::recent::RecentSlots`] takes its place.
    pub vector_slot: Field,
    pub vector_wave64: Field,
    pub immediate_slot: Field,

    pub start_place: PlaceFields,
    pub start_queue: QueueFields,
    /// Of a long start. Where it exists, bytes can follow the token.
    pub workgroup: Field,
    pub end_place: PlaceFields,

    pub data_place: PlaceFields,
    pub data: Field,
    pub short_data: Field,
    /// Set in data and in short data that is no marker, but a count of lanes or the trap handler's.
    pub not_a_marker: [Field; 2],

    pub stamp_kind: Field,
    pub stamps: [Stamp; 4],
    pub stamp_value: Field,

    // The flags of a misc token.
    pub lost_data: Field,
    pub context_save: Field,
    pub stall_begins: Field,
    pub stall_ends: Field,
}

pub const GFX10: Layout = Layout {
    generation: Generation::Gfx10,
    shapes: shapes(&[forms::ALL, forms::UP_TO_GFX12, forms::UP_TO_GFX11, forms::GFX10]),
    ops: &ops::GFX10,
    ready_is_late: true,
    version: 2,
    target: PlaceFields { array: bit(19), simd: bits(13, 14), wgp: bits(15, 17), slot: ABSENT },
    double_rate: bits(28, 31),
    derate: bits(33, 35),
    fast_transcendentals: ABSENT,
    silent_barrier_waits: ABSENT,
    instruction_slot: bits(8, 12),
    instruction_wave64: bit(7),
    op: bits(13, 19),
    vector_slot: bits(7, 11),
    vector_wave64: bit(6),
    immediate_slot: bits(7, 11),
    start_place: PlaceFields::new(7, 8, bits(10, 12), 13),
    start_queue: QueueFields { engine: bit(23), pipe: bits(21, 22) },
    workgroup: ABSENT,
    end_place: PlaceFields::new(8, 9, bits(11, 13), 15),
    data_place: PlaceFields::new(8, 9, bits(11, 13), 15),
    data: bits(20, 51),
    short_data: bits(20, 27),
    not_a_marker: [ABSENT; 2],
    stamp_kind: bits(14, 15),
    stamps: [Stamp::Nothing, Stamp::Advance, Stamp::Realtime, Stamp::Nothing],
    stamp_value: bits(16, 63),
    lost_data: bit(16),
    context_save: bit(19),
    stall_begins: bit(20),
    stall_ends: bit(21),
};

pub const GFX11: Layout = Layout {
    generation: Generation::Gfx11,
    shapes: shapes(&[forms::ALL, forms::UP_TO_GFX12, forms::UP_TO_GFX11, forms::GFX11]),
    ops: &ops::GFX11,
    version: 3,
    double_rate: bits(28, 30),
    not_a_marker: [bit(14); 2],
    stamp_kind: bits(8, 9),
    stamps: [Stamp::Advance, Stamp::LostData, Stamp::Realtime, Stamp::Nothing],
    stamp_value: bits(12, 47),
    lost_data: ABSENT,
    ..GFX10
};

pub const GFX12: Layout = Layout {
    generation: Generation::Gfx12,
    shapes: shapes(&[forms::ALL, forms::UP_TO_GFX12, forms::FROM_GFX12, forms::GFX12]),
    ops: &ops::GFX12,
    ready_is_late: false,
    version: 4,
    silent_barrier_waits: bit(59),
    instruction_slot: bits(7, 11),
    instruction_wave64: bit(6),
    op: bits(12, 19),
    start_place: PlaceFields::new(7, 8, bits(10, 13), 15),
    start_queue: QueueFields { engine: bit(22), pipe: bits(20, 21) },
    workgroup: bits(33, 37),
    end_place: PlaceFields::new(8, 9, bits(11, 14), 15),
    data_place: PlaceFields::new(10, 11, bits(13, 16), 17),
    data: bits(22, 53),
    short_data: bits(22, 29),
    not_a_marker: [bits(54, 55), bits(30, 31)],
    stamp_kind: bits(7, 8),
    stamps: [Stamp::Advance, Stamp::Realtime, Stamp::LostData, Stamp::Nothing],
    stamp_value: bits(12, 63),
    ..GFX11
};

pub const GFX1250: Layout = Layout {
    generation: Generation::Gfx1250,
    shapes: with_recent_slots(shapes(&[forms::ALL, forms::FROM_GFX12, forms::GFX1250])),
    ops: &ops::GFX1250,
    version: 5,
    target: PlaceFields { wgp: bits(15, 18), ..GFX12.target },
    fast_transcendentals: bit(60),
    silent_barrier_waits: ABSENT,
    instruction_wave64: ABSENT,
    op: bits(12, 20),
    vector_slot: ABSENT,
    vector_wave64: ABSENT,
    immediate_slot: bits(10, 14),
    end_place: PlaceFields::new(10, 11, bits(13, 16), 17),
    context_save: bit(12),
    stall_begins: bit(13),
    stall_ends: bit(14),
    ..GFX12
};

/// In a vector token of gfx1250, the code gives the cycles as well as the wave.
const fn with_recent_slots(mut shapes: [Shape; 256]) -> [Shape; 256] {
    let mut byte = 0;
    while byte < shapes.len() {
        if matches!(shapes[byte].kind, Kind::Vector) {
            shapes[byte].least_cycles = vector::CODES[vector::CODE.get(byte as u64) as usize].1;
        }
        byte += 1;
    }
    shapes
}

/// `None` for gfx9.
pub fn of(generation: Generation) -> Option<&'static Layout> {
    [&GFX10, &GFX11, &GFX12, &GFX1250].into_iter().find(|layout| layout.generation == generation)
}

/// Of ready tokens and those for several immediates: a bit for each slot.
pub const WAVES: Field = bits(8, 23);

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

pub mod executed {
    use super::*;

    pub const SCALAR: Field = bit(6);
    pub const VECTOR: Field = bit(7);
    pub const OTHER_SIMD: Field = bit(6);
    /// Else LDS.
    pub const VECTOR_MEMORY: Field = bit(7);
}

pub mod new_pc {
    use super::*;

    pub const SLOT: Field = bits(11, 15);
    /// The address divided by 4. Like an entry point, it is cut to 48 bits.
    pub const PC: Field = bits(16, 61);
}

pub mod start {
    use std::ops::RangeInclusive;

    use super::*;

    pub const COUNT: Field = bits(25, 31);
    /// Of a long start.
    pub const LACKS_WORKGROUP: Field = bit(32);

    /// These counts are no launch.
    pub const CONTEXT_SWITCH: RangeInclusive<u64> = 66..=89;
    pub const SAVES: [u64; 4] = [66, 67, 70, 71];
    pub const RESTORES: [u64; 6] = [68, 69, 72, 73, 74, 75];
    /// A wave32 launch counts its lanes from here.
    pub const NO_LANES: u64 = 95;
}

pub mod register {
    use super::*;

    pub const QUEUE: QueueFields = QueueFields { engine: bits(9, 10), pipe: bits(7, 8) };
    pub const IS_COMPUTE: Field = bit(15);
    pub const ADDRESS: Field = bits(16, 31);
    pub const VALUE: Field = bits(32, 63);
}

pub mod launch {
    use super::*;

    pub const QUEUE: QueueFields = QueueFields { engine: bits(16, 17), pipe: bits(14, 15) };
    pub const KIND: Field = bits(18, 19);
    /// The kind whose value is the dispatch initiator.
    pub const DISPATCH: u64 = 2;
    pub const VALUE: Field = bits(20, 51);
}
