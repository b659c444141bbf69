//! What an instruction does, as far as stitching and the analyses need to know.

use super::{Enumeration, enumeration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub class: Class,
    pub unit: Unit,
    pub flow: Flow,
    pub reporting: Reporting,
    pub counters: CounterUse,
}

impl Operation {
    /// One that falls through, is traced as usual and touches no counter.
    pub const fn plain(class: Class, unit: Unit) -> Self {
        Self { class, unit, flow: Flow::Next, reporting: Reporting::Usual, counters: CounterUse::None }
    }
}

enumeration! {
    /// The kind of work, from the opcode.
    pub enum Class {
        Valu = "valu",
        Matrix = "matrix",
        Salu = "salu",
        Branch = "branch",
        Load = "load",
        Store = "store",
        Atomic = "atomic",
        Wait = "wait",
        Barrier = "barrier",
        Nop = "nop",
        End = "end",
        Other = "other",
    }
}

enumeration! {
    /// The part of the chip that takes an instruction.
    pub enum Unit {
        Vector = "vector",
        Scalar = "scalar",
        ScalarMemory = "scalar_memory",
        /// Buffer, global, scratch and image accesses.
        VectorMemory = "vector_memory",
        /// An access that goes to LDS or to memory, depending on its address.
        Flat = "flat",
        Lds = "lds",
        Bvh = "bvh",
        Export = "export",
        /// Waits, barriers, messages and the like, which occupy no pipe.
        Sequencer = "sequencer",
        /// Not an instruction of any known encoding.
        Unknown = "unknown",
    }
}

/// Where a wave can go after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    /// `offset` counts bytes from the branch's own address.
    Branch {
        offset: i32,
        conditional: bool,
    },
    /// A call, which comes back to the next instruction. Only the trace says where it goes.
    Call,
    /// A return or computed jump. Only the trace says where it goes.
    Indirect,
    End,
}

/// How an instruction shows in a thread trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporting {
    /// One record, of its unit's category.
    Usual,
    /// No record.
    Silent,
    /// A message token: `s_sendmsg`, `s_ttracedata`, `s_wakeup`, `s_barrier_signal` and the like.
    Message,
    /// `v_mfma_scale_*` is two operations, and the first sends no token.
    ScaledMatrix,
    /// `s_barrier_wait`, whose token a gfx12 capture can suppress.
    BarrierWait,
}

enumeration! {
    /// A hardware counter of operations in flight.
    pub enum Counter {
        Vm = "vmcnt",
        Lgkm = "lgkmcnt",
        Export = "expcnt",
        Vs = "vscnt",
        Load = "loadcnt",
        Store = "storecnt",
        Sample = "samplecnt",
        Bvh = "bvhcnt",
        Ds = "dscnt",
        Km = "kmcnt",
        Tensor = "tensorcnt",
        Async = "asynccnt",
    }
}

impl Counter {
    pub const COUNT: usize = Self::ALL.len();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CounterUse {
    None,
    /// Counts on `counter`, and on `also` if it is a flat access, until it completes.
    Raises {
        counter: Counter,
        also: Option<Counter>,
        in_order: bool,
    },
    Awaits(WaitLimits),
}

/// How many operations a wait lets stay in flight on each counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitLimits([u8; Counter::COUNT]);

impl WaitLimits {
    const UNLIMITED: u8 = u8::MAX;
    pub const NONE: Self = Self([Self::UNLIMITED; Counter::COUNT]);
    pub const ALL_ZERO: Self = Self([0; Counter::COUNT]);

    pub fn with(mut self, counter: Counter, limit: u8) -> Self {
        self.0[counter.index()] = limit;
        self
    }

    /// The counters that are waited on, with their limits.
    pub fn iter(&self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL.iter().copied().zip(self.0).filter(|&(_, limit)| limit != Self::UNLIMITED)
    }
}
