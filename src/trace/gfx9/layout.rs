//! The tokens of a gfx9 trace and their fields.

use crate::model::{Category, Cycles, Place};
use crate::trace::field::{Field, bit, bits};
use crate::trace::registers::Queue;

/// The cycles in one unit of a time delta, which is also how often a SIMD gets its turn to issue.
pub const TICK: Cycles = 4;
pub const SIMDS: usize = 4;
pub const SLOTS: usize = 10;
/// The GPU writes the data after the header in blocks of this many bytes.
pub const BLOCK: usize = 32;

/// Of the file header.
pub const TRACED_SIMDS: Field = bits(16, 19);
pub const TRACED_CU: Field = bits(20, 24);

pub const TYPE: Field = bits(0, 3);
/// In every token but [`MISC`].
pub const DELTA: Field = bit(4);

pub const MISC: u64 = 0;
pub const TIMESTAMP: u64 = 1;
pub const REGISTER: u64 = 2;
pub const WAVE_START: u64 = 3;
pub const WAVE_ALLOC: u64 = 4;
pub const COMPUTE_REGISTER: u64 = 5;
pub const WAVE_END: u64 = 6;
pub const INSTRUCTION: u64 = 10;
pub const NEW_PC: u64 = 11;
pub const SHADER_DATA: u64 = 12;
pub const ISSUE: u64 = 13;
pub const COUNTERS: u64 = 14;
pub const PRIVILEGED_COMPUTE_REGISTER: u64 = 15;

/// In bytes.
pub const fn length(word: u64) -> usize {
    match TYPE.get(word) {
        WAVE_START | ISSUE => 4,
        COMPUTE_REGISTER | PRIVILEGED_COMPUTE_REGISTER | SHADER_DATA => 6,
        TIMESTAMP | REGISTER | NEW_PC | COUNTERS => 8,
        _ => 2,
    }
}

pub const fn delta_field(word: u64) -> Field {
    if TYPE.get(word) == MISC { misc::DELTA } else { DELTA }
}

/// This and the next two take a token's first pair of bytes.
#[inline(always)]
pub const fn only_passes_time(pair: u16) -> bool {
    pair & (TYPE.put(u64::MAX) | misc::SUBTYPE.put(u64::MAX)) as u16 == MISC as u16
}

#[inline(always)]
pub const fn is_issue(pair: u16) -> bool {
    TYPE.of_pair(pair) == ISSUE as u16
}

/// Its slot must exist.
#[inline(always)]
pub const fn is_instruction(pair: u16) -> bool {
    TYPE.of_pair(pair) == INSTRUCTION as u16 && instruction::SLOT.of_pair(pair) < SLOTS as u16
}

pub mod misc {
    use super::*;

    pub const DELTA: Field = bits(4, 11);
    pub const SUBTYPE: Field = bits(13, 15);

    pub const TIME_RESET: u64 = 1;
    pub const LOST_DATA: u64 = 2;
    pub const STALL_BEGINS: u64 = 4;
    pub const STALL_ENDS: u64 = 5;
    pub const CONTEXT_SAVE: u64 = 6;
}

pub mod timestamp {
    use super::*;

    pub const CLOCK: Field = bits(16, 63);
}

pub mod register {
    use super::*;

    pub const PIPE: Field = bits(5, 6);
    /// One more than the engine of a wave start.
    pub const ENGINE_CODE: Field = bits(7, 8);
    pub const IS_WRITE: Field = bit(15);
    pub const ADDRESS: Field = bits(16, 31);
    pub const VALUE: Field = bits(32, 63);
    pub const COMPUTE_NUMBER: Field = bits(9, 15);
    pub const COMPUTE_VALUE: Field = bits(16, 47);

    pub fn queue(word: u64) -> Queue {
        Queue::new(ENGINE_CODE.get(word) + 1, PIPE.get(word))
    }
}

/// Of wave starts, allocations and ends, and of shader data.
pub mod place {
    use super::*;

    pub const ARRAY: Field = bit(5);
    pub const CU: Field = bits(6, 9);
    pub const SLOT: Field = bits(10, 13);
    pub const SIMD: Field = bits(14, 15);

    /// The CUs of a second shader array count from 128, as on RDNA.
    pub fn of(word: u64) -> Place {
        Place {
            cu: (CU.get(word) + 128 * ARRAY.get(word)) as u8,
            simd: SIMD.get(word) as u8,
            slot: SLOT.get(word) as u8,
        }
    }
}

pub mod wave_start {
    use super::*;

    pub const PIPE: Field = bits(16, 17);
    pub const ENGINE: Field = bits(18, 19);
    pub const LANES: Field = bits(22, 28);
    pub const WORKGROUP: Field = bits(29, 31);

    /// More lanes than this mark a context save or restore.
    pub const MOST_LANES: u64 = 64;

    pub fn queue(word: u64) -> Queue {
        Queue::new(ENGINE.get(word), PIPE.get(word))
    }

    pub fn is_context_switch(word: u64) -> bool {
        LANES.get(word) > MOST_LANES
    }
}

/// Of instruction and new-PC tokens.
pub mod instruction {
    use super::*;

    pub const SLOT: Field = bits(5, 8);
    pub const SIMD: Field = bits(9, 10);
    /// The two above as one number.
    pub const SEAT: Field = bits(5, 10);
    pub const KIND: Field = bits(11, 15);
    /// The address divided by 4.
    pub const PC: Field = bits(16, 63);
}

pub mod issue {
    use super::*;

    pub const SIMD: Field = bits(5, 6);
    /// Two bits for each slot.
    pub const STATUSES: Field = bits(8, 27);

    pub const STALLED: u64 = 1;
    pub const ISSUED: u64 = 2;
    /// A wait or another instruction that the sequencer handles itself has completed.
    pub const IMMEDIATE: u64 = 3;
}

pub mod shader_data {
    use super::*;

    pub const VALUE: Field = bits(16, 47);
}

pub mod counters {
    use super::*;

    pub const BANK: Field = bits(10, 11);
    pub const VALUES: [Field; 4] = [bits(12, 24), bits(25, 37), bits(38, 50), bits(51, 63)];
}

/// What an instruction token says was issued.
pub mod kind {
    use super::*;

    pub const SCALAR_READ: u64 = 0;
    pub const SALU_32: u64 = 1;
    pub const BUFFER_READ: u64 = 2;
    pub const BUFFER_WRITE: u64 = 3;
    pub const FLAT_WRITE: u64 = 4;
    pub const VALU_32: u64 = 5;
    pub const LDS: u64 = 6;
    pub const PC_WRITE: u64 = 7;
    pub const BRANCH_TAKEN: u64 = 12;
    pub const BRANCH_NOT_TAKEN: u64 = 13;
    pub const FLAT_READ: u64 = 14;
    pub const MESSAGE: u64 = 15;
    pub const SCALAR_WRITE: u64 = 16;
    pub const SALU_64: u64 = 17;
    pub const VALU_64: u64 = 18;
    pub const FIRST_REPLAY: u64 = 19;
    pub const MATRIX: u64 = 28;
    pub const TRAP: u64 = 29;

    /// The kinds that [`FIRST_REPLAY`] and those after it replay.
    pub const REPLAYED: [u64; 6] = [SCALAR_READ, SCALAR_WRITE, BUFFER_READ, BUFFER_WRITE, FLAT_WRITE, FLAT_READ];

    /// The record's category, and the cycles that the unit takes to report. Other kinds leave no record.
    pub const fn report(kind: u64) -> (Category, u8) {
        match kind {
            SCALAR_READ | SCALAR_WRITE => (Category::Smem, 5),
            SALU_32 | SALU_64 => (Category::Salu, 5),
            BUFFER_READ | BUFFER_WRITE => (Category::Vmem, 0),
            FLAT_READ | FLAT_WRITE => (Category::Flat, 0),
            VALU_32 | VALU_64 | MATRIX => (Category::Valu, 2),
            LDS => (Category::Lds, 1),
            PC_WRITE => (Category::Salu, 0),
            BRANCH_TAKEN => (Category::Jump, 1),
            BRANCH_NOT_TAKEN => (Category::Next, 1),
            TRAP => (Category::Context, 0),
            _ => (Category::None, 0),
        }
    }
}
