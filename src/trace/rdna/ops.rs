//! What the op code of an instruction token means, and the nominal cycles that AMD's decoder 0.1.6 gives it.

use super::pipes::Pipe;
use crate::model::Category::{self, Bvh, Context, Flat, Immed, Jump, Lds, Message, Next, Salu, Smem, Valu, Vmem};
use crate::model::Cycles;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Issue,
    /// An issue after which the new address is sent.
    Leap,
    Immediate,
    /// An issue by the SIMD that shares the paths to LDS and memory with the traced one.
    OtherSimd,
    Trap,
    Resume,
    /// A memory instruction faulted, and will issue again.
    Replay,
    /// The first half of a scaled matrix instruction.
    ScalePrefix,
    Nothing,
}

/// What the header multiplies an op's cycles by.
#[derive(Clone, Copy, Debug)]
enum Rate {
    Fixed,
    Double,
    Derated,
    Transcendental,
}

#[derive(Clone, Copy, Debug)]
pub struct Rates([Cycles; 4]);

impl Rates {
    /// Takes the header's fields of these names.
    pub fn new(double_rate: u64, derate: u64, fast_transcendentals: u64) -> Self {
        let double = 1 << double_rate.saturating_sub(1);
        Self([1, double, double << derate, 2 >> fast_transcendentals])
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub effect: Effect,
    pub category: Category,
    /// Where it queues after its issue.
    pub pipe: Option<Pipe>,
    rate: Rate,
    cycles: u16,
}

impl Op {
    #[inline(always)]
    pub fn cycles(self, rates: &Rates) -> Cycles {
        Cycles::from(self.cycles) * rates.0[self.rate as usize]
    }

    const fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    const fn in_lds(self) -> Self {
        Self { pipe: Some(Pipe::Lds), ..self }
    }
}

const fn op(category: Category, cycles: u16) -> Op {
    let pipe = match category {
        Salu | Smem => Some(Pipe::Scalar),
        Valu => Some(Pipe::Vector),
        Lds => Some(Pipe::Lds),
        Vmem | Flat | Bvh => Some(Pipe::Memory),
        _ => None,
    };
    Op { effect: Effect::Issue, category, pipe, rate: Rate::Fixed, cycles }
}

const fn valu(rate: Rate, cycles: u16) -> Op {
    Op { rate, ..op(Valu, cycles) }
}

const fn other(category: Category, cycles: u16) -> Op {
    op(category, cycles).with(Effect::OtherSimd)
}

const fn only(effect: Effect) -> Op {
    op(Category::None, 0).with(effect)
}

pub type Ops = [Op; 512];

/// The first and last op code, the first one's meaning, and the cycles that each further one adds.
type Row = (usize, usize, Op, u16);

/// Later rows replace earlier ones.
const fn table(mut lists: &[&[Row]]) -> Ops {
    let mut ops = [only(Effect::Nothing); 512];
    while let [list, rest @ ..] = lists {
        let mut rows = *list;
        while let [(first, last, op, step), others @ ..] = rows {
            let mut code = *first;
            while code <= *last {
                ops[code] = Op { cycles: op.cycles + *step * (code - *first) as u16, ..*op };
                code += 1;
            }
            rows = others;
        }
        lists = rest;
    }
    ops
}

/// The op codes that the generator writes. An access is a read and a write.
pub mod code {
    pub const SALU: u64 = 0;
    pub const SCALAR_ACCESS: [u64; 2] = [1, 2];
    pub const BRANCH_TAKEN: u64 = 3;
    pub const BRANCH_NOT_TAKEN: u64 = 4;
    pub const LEAP: u64 = 5;
    pub const TRAP: u64 = 6;
    pub const MESSAGE: u64 = 9;
    pub const VALU: u64 = 10;
    pub const BARRIER: u64 = 19;
    pub const FLAT_ACCESS: [u64; 2] = [28, 29];
    pub const GFX10_FLAT_ACCESS: [u64; 2] = [30, 31];
    pub const GLOBAL_ACCESS: [u64; 2] = [33, 36];
    pub const GFX10_GLOBAL_ACCESS: [u64; 2] = [35, 37];
    pub const LDS_ACCESS: [u64; 2] = [41, 43];
    pub const RAY: u64 = 103;
    pub const RESUME: u64 = 117;
    pub const BARRIER_SIGNAL: u64 = 122;
}

pub static GFX10: Ops = table(&[ALL, ONLY_GFX10]);
pub static GFX11: Ops = table(&[ALL, FROM_GFX11, ONLY_GFX11]);
pub static GFX12: Ops = table(&[ALL, FROM_GFX11, FROM_GFX12, ONLY_GFX12]);
pub static GFX1250: Ops = table(&[ALL, FROM_GFX11, FROM_GFX12, ONLY_GFX1250]);

#[rustfmt::skip]
const ALL: &[Row] = &[
    (  0,   0, op(Salu, 1), 0),
    (  1,   2, op(Smem, 1), 0),
    (  3,   3, op(Jump, 1), 0),
    (  4,   4, op(Next, 1), 0),
    (  5,   5, op(Salu, 1).with(Effect::Leap), 0),
    (  6,   6, only(Effect::Trap), 0),
    (  7,   7, op(Salu, 1), 0),
    (  8,   8, op(Context, 1), 0),                       // fatal halt
    (  9,   9, op(Message, 1), 0),
    ( 10,  10, op(Valu, 1), 0),
    ( 11,  11, valu(Rate::Transcendental, 2), 0),
    ( 18,  18, op(Valu, 1), 0),                          // interpolation
    ( 19,  19, op(Immed, 1).with(Effect::Immediate), 0), // barrier
    ( 41,  41, op(Lds, 1), 0),                           // read
    ( 42,  46, op(Lds, 1), 1),                           // writes and atomics
    ( 47,  48, op(Vmem, 1), 1),                          // buffer reads
    ( 49,  54, op(Vmem, 1), 1),                          // buffer writes
    ( 55,  66, op(Vmem, 1), 1),                          // image samples
    ( 68,  71, op(Vmem, 1), 1),                          // image reads
    ( 72,  78, op(Vmem, 2), 1),                          // image writes
    (103, 104, op(Bvh, 8), 1),
    (105, 106, op(Bvh, 11), 1),
    (110, 111, op(Lds, 1), 0),                           // direct and parameter loads
    (117, 117, only(Effect::Resume), 0),
];

#[rustfmt::skip]
const ONLY_GFX10: &[Row] = &[
    ( 12,  13, valu(Rate::Double, 1), 1),
    ( 14,  15, valu(Rate::Double, 4), 12),
    ( 16,  17, valu(Rate::Double, 1), 0),
    ( 30,  34, op(Flat, 1), 1),
    ( 35,  35, op(Vmem, 1), 0),                          // global read
    ( 36,  40, op(Vmem, 1), 1),                          // global writes
    (112, 113, op(Salu, 1), 0),                          // sub-vector loops
];

#[rustfmt::skip]
const FROM_GFX11: &[Row] = &[
    ( 12,  12, op(Valu, 1), 0),
    ( 13,  14, op(Valu, 2), 2),                          // 64-bit shift, multiply-add
    ( 28,  32, op(Flat, 2), 1),
    ( 33,  34, op(Vmem, 1), 1),                          // global reads
    ( 35,  40, op(Vmem, 1), 1),                          // global writes
    ( 80,  84, other(Lds, 1), 1),
    ( 85,  89, other(Flat, 2), 1),
    (114, 114, op(Salu, 1), 0),                          // scalar write to EXEC
    (115, 116, op(Valu, 1), 1),                          // vector writes to EXEC
    (119, 119, other(Lds, 6), 0),
];

#[rustfmt::skip]
const ONLY_GFX11: &[Row] = &[
    ( 15,  15, valu(Rate::Double, 1), 0),                // 0.1.6 says 16 cycles, at any rate
    ( 16,  17, op(Valu, 1), 0),
    ( 90, 101, other(Vmem, 1), 1),
    (112, 113, op(Salu, 1), 0),                          // sub-vector loops
    (118, 118, op(Lds, 6), 0),                           // ds_bvh_stack
];

#[rustfmt::skip]
const FROM_GFX12: &[Row] = &[
    ( 15,  15, op(Valu, 16), 0),
    (120, 120, other(Lds, 10), 0),
    (122, 122, op(Message, 1), 0),                       // barrier signal
    (135, 137, op(Salu, 1), 0),                          // dynamic registers, locks
    (138, 138, op(Message, 1), 0),                       // barrier join
    (150, 151, op(Smem, 1), 0),                          // prefetches
    (152, 152, op(Salu, 3), 0),                          // floating point
    (153, 153, op(Valu, 1), 0),                          // scalar transcendental
    (155, 156, op(Salu, 2), 3),                          // multiplications
    (188, 221, other(Vmem, 1), 1),
    (222, 511, op(Vmem, 1), 1),                          // block stores
];

#[rustfmt::skip]
const ONLY_GFX12: &[Row] = &[
    (118, 118, op(Bvh, 6).in_lds(), 0),                  // ds_bvh_stack
    (121, 121, op(Bvh, 10).in_lds(), 0),
    (140, 141, op(Valu, 8), 8),                          // matrix
    (142, 143, op(Valu, 32), 32),
    (146, 146, valu(Rate::Double, 1), 0),
    (147, 147, valu(Rate::Derated, 1), 0),
];

#[rustfmt::skip]
const ONLY_GFX1250: &[Row] = &[
    ( 16,  16, op(Valu, 32), 0),
    ( 17,  17, op(Valu, 8), 0),
    ( 26,  27, op(Flat, 1), 1),
    ( 79,  79, only(Effect::Replay), 0),
    (157, 158, op(Vmem, 1), 0),                          // multicast loads
    (159, 160, op(Vmem, 1), 1),                          // asynchronous loads
    (161, 162, op(Vmem, 2), 1),                          // asynchronous stores
    (163, 163, op(Vmem, 5), 0),
    (169, 169, op(Valu, 1), 0),
    (170, 171, op(Vmem, 1), 0),                          // prefetch, tensor move
    (173, 173, op(Lds, 1), 0),                           // asynchronous barrier
    (174, 174, op(Message, 1), 0),                       // cluster barrier
    (175, 176, op(Valu, 16), 16),
    (177, 177, op(Valu, 16), 0),                         // matrix
    (178, 179, op(Valu, 8), 8),                          // matrix
    (180, 181, op(Valu, 1), 3),
    (182, 182, op(Valu, 2), 0),
    (183, 183, only(Effect::ScalePrefix), 0),
    (184, 184, op(Valu, 4), 0),                          // matrix
    (187, 187, op(Valu, 32), 0),
];
