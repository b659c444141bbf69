//! What a generated trace is to show.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use crate::model::{CodeObjectLoad, Cycles, Generation, Vaddr};

/// Times count from the launch. Start from [`Plan::new`] or [`Plan::on`] and change what matters.
#[derive(Clone, Debug)]
pub struct Plan {
    pub seed: u64,
    pub generation: Generation,
    /// 64, or on RDNA 32.
    pub wave_size: u8,
    /// Where waves start. With the load address it must make a multiple of 256.
    pub entry: Vaddr,
    pub code_object: CodeObjectLoad,
    /// Whether the trace has code object records.
    pub announce: bool,

    /// How many run on the traced CU.
    pub workgroups: u32,
    pub waves_per_workgroup: u8,
    /// How many workgroups run at a time.
    pub resident_workgroups: u8,
    pub simds: u8,
    pub lds_granules: u32,
    pub traced_cu: u8,
    /// CUs whose waves start and end with those of the traced one.
    pub other_cus: Vec<u8>,

    /// How often each loop runs, unless `branches` says otherwise.
    pub trips: u32,
    /// The chance that a conditional branch is taken, if it controls no loop and is not in `branches`.
    pub taken_chance: f64,
    /// By the branch's address.
    pub branches: BTreeMap<Vaddr, Branch>,
    /// The destination of each call and computed jump. A jump that is not listed returns from the last call.
    pub destinations: BTreeMap<Vaddr, Vaddr>,
    /// A wave that runs more instructions than this is taken to loop for ever.
    pub longest_wave: u64,
    pub latencies: Latencies,

    /// The value that the `s_ttracedata` at each address sends. Others send 0.
    pub markers: BTreeMap<Vaddr, u32>,
    /// The chance of a trap before each instruction.
    pub trap_chance: f64,
    /// When all waves are saved, to be restored a little later. In ascending order.
    pub context_switches: Vec<Cycles>,
    /// A stretch whose tokens are dropped.
    pub lost: Option<Range<Cycles>>,
    /// On gfx9, streams four counters: the vector, scalar, vector memory and LDS instructions issued.
    pub counter_interval: Option<Cycles>,
    /// Samples a 100 MHz clock at the start and the end, against a shader clock of 2 GHz.
    pub clocks: bool,
    /// Adds RDNA's execution tokens, this long after the issue of scalar, vector, LDS and vector memory instructions.
    pub queued: Option<[Cycles; 4]>,
    pub barrier_waits: BarrierWaits,

    /// Whether the truth lists every execution, which takes 16 bytes each.
    pub keep_steps: bool,
}

impl Plan {
    /// For gfx9.
    pub fn new(entry: Vaddr) -> Self {
        Self::on(Generation::Gfx9, entry)
    }

    pub fn on(generation: Generation, entry: Vaddr) -> Self {
        let (wave_size, simds) = if generation == Generation::Gfx9 { (64, 4) } else { (32, 1) };
        Self {
            seed: 0,
            generation,
            wave_size,
            entry,
            code_object: CodeObjectLoad { id: 1, address: 0x7f00_0000_0000, size: 1 << 20 },
            announce: true,
            workgroups: 2,
            waves_per_workgroup: 4,
            resident_workgroups: 2,
            simds,
            lds_granules: 0,
            traced_cu: 1,
            other_cus: Vec::new(),
            trips: 4,
            taken_chance: 0.0,
            branches: BTreeMap::new(),
            destinations: BTreeMap::new(),
            longest_wave: 100_000_000,
            latencies: Latencies::default(),
            markers: BTreeMap::new(),
            trap_chance: 0.0,
            context_switches: Vec::new(),
            lost: None,
            counter_interval: None,
            clocks: true,
            queued: None,
            barrier_waits: BarrierWaits::Suppressed,
            keep_steps: true,
        }
    }
}

/// How `s_barrier_wait` shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierWaits {
    Reported,
    /// Not at all, as under rocprofv3. Only gfx12 can do this.
    Suppressed,
    /// As an immediate, although the header says that it is suppressed.
    Immediate,
}

/// When a conditional branch is taken. Each wave counts its own visits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Branch {
    /// On all but every n-th visit, as at the bottom of a loop of n trips.
    Repeats(u32),
    /// On every n-th visit, as when it leaves a loop of n trips.
    Leaves(u32),
    /// At random. 0 is never and 1 is always.
    Chance(f64),
}

/// In cycles. Each access draws its own from the range.
#[derive(Clone, Debug)]
pub struct Latencies {
    /// From a wave's start to its first instruction.
    pub startup: RangeInclusive<Cycles>,
    pub scalar_memory: RangeInclusive<Cycles>,
    pub vector_memory: RangeInclusive<Cycles>,
    pub lds: RangeInclusive<Cycles>,
    /// The gap after a taken branch.
    pub fetch: Cycles,
    /// How long an instruction keeps others out of its pipe. The SIMDs share the last two.
    pub matrix_pipe: Cycles,
    pub vector_memory_pipe: Cycles,
    pub lds_pipe: Cycles,
}

impl Default for Latencies {
    fn default() -> Self {
        Self {
            startup: 200..=600,
            scalar_memory: 100..=400,
            vector_memory: 500..=1500,
            lds: 64..=128,
            fetch: 16,
            matrix_pipe: 32,
            vector_memory_pipe: 16,
            lds_pipe: 4,
        }
    }
}
