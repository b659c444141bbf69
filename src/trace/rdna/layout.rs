//! The fields of each RDNA generation's tokens.

use super::ops::{self, Ops, Rates};
use super::shapes::{self, Shapes};
use crate::model::{Generation, Place};
use crate::trace::field::{ABSENT, Field, bit, bits};
use crate::trace::registers::Queue;

/// The GPU writes a trace in blocks of this many bytes.
pub const BLOCK: usize = 32;
/// Masks of waves reach only the first 16.
pub const SLOTS: usize = 32;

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
    pub shapes: Shapes,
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

impl Layout {
    pub fn rates(&self, header: u64) -> Rates {
        Rates::new(self.double_rate.get(header), self.derate.get(header), self.fast_transcendentals.get(header))
    }
}

pub const GFX10: Layout = Layout {
    generation: Generation::Gfx10,
    shapes: shapes::GFX10,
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
    shapes: shapes::GFX11,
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
    shapes: shapes::GFX12,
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
    shapes: shapes::GFX1250,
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

/// `None` for gfx9.
pub fn of(generation: Generation) -> Option<&'static Layout> {
    [&GFX10, &GFX11, &GFX12, &GFX1250].into_iter().find(|layout| layout.generation == generation)
}

/// Inlines `work` once for each generation, so that the fields of the layout become constants in it.
#[inline(always)]
pub fn specialised<T>(layout: &Layout, work: impl FnOnce(&Layout) -> T) -> T {
    match layout.generation {
        Generation::Gfx11 => work(&GFX11),
        Generation::Gfx12 => work(&GFX12),
        Generation::Gfx1250 => work(&GFX1250),
        _ => work(&GFX10),
    }
}

/// Of ready tokens and those for several immediates: a bit for each slot.
pub const WAVES: Field = bits(8, 23);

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
