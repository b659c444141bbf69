//! What one shader engine's thread trace holds, in the batches in which it streams.

use std::ops::Range;

use super::{CodeObjectId, Cycles, Diagnostic, Generation, LineIndex, LoadAddress, Pc, Program, enumeration};

/// A thread trace that is read a batch at a time, so that memory stays flat.
pub trait TraceReader {
    /// Replaces the batch's content with the next records. Returns false, with the batch empty, once there are none.
    fn read(&mut self, batch: &mut TraceBatch) -> bool;

    /// Covers every line of the batches read so far.
    fn program(&self) -> &Program;

    fn finish(self) -> TraceSummary;
}

#[derive(Clone, Debug, Default)]
pub struct TraceBatch {
    /// One for each wave that is open or has ended since the last batch, even if it has no new records.
    pub runs: Vec<WaveRun>,
    pub instructions: Vec<Executed>,
    pub states: Vec<StateSpan>,
    pub stays: Vec<Stay>,
    pub counter_samples: Vec<CounterSample>,
    pub markers: Vec<Marker>,
    pub clocks: Vec<ClockPair>,
    pub other_simd: Vec<OtherSimdIssue>,
    /// False if every [`Executed::queued`] is unknown, as in most traces.
    pub has_queued: bool,
    /// No wave or instruction of a later batch starts before this. On the last batch it is [`Cycles::MAX`].
    pub settled_until: Cycles,
}

impl TraceBatch {
    pub fn clear(&mut self) {
        self.runs.clear();
        self.instructions.clear();
        self.states.clear();
        self.stays.clear();
        self.counter_samples.clear();
        self.markers.clear();
        self.clocks.clear();
        self.other_simd.clear();
        self.has_queued = false;
    }
}

/// The next records of one wave. They are final.
#[derive(Clone, Debug)]
pub struct WaveRun {
    pub wave: Wave,
    /// A range of [`TraceBatch::instructions`].
    pub instructions: Range<usize>,
    /// A range of [`TraceBatch::states`].
    pub states: Range<usize>,
    /// Set on a wave's last run.
    pub end: Option<WaveEnd>,
}

/// Counts the waves of a trace from 0, in the order in which they began.
pub type WaveOrdinal = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wave {
    pub ordinal: WaveOrdinal,
    pub place: Place,
    pub begin: Cycles,
    pub entry: Option<Pc>,
    /// Work-items that were active at launch.
    pub lanes: Option<u8>,
    /// A hardware tag that the waves of a workgroup share. Later workgroups reuse it.
    pub workgroup: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveEnd {
    pub time: Cycles,
    /// The trace holds the wave's start and end, and lost nothing in between.
    pub complete: bool,
    pub context_switches: u32,
}

/// A wave slot within a shader engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
}

/// One execution of an instruction by a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Executed {
    /// The first attempt to issue.
    pub time: Cycles,
    pub stall: Cycles,
    /// Includes the stall.
    pub duration: Cycles,
    pub line: LineIndex,
    pub category: Category,
    pub queued: Queued,
}

impl Executed {
    #[inline]
    pub fn end(&self) -> Cycles {
        self.time + self.duration
    }
}

/// The cycles from an instruction's issue until its unit reported it executed. It fits into the padding of an [`Executed`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queued([u8; 3]);

impl Queued {
    pub const UNKNOWN: Self = Self([u8::MAX; 3]);

    /// What does not fit is unknown.
    #[inline]
    pub fn new(cycles: Cycles) -> Self {
        let [low, middle, high, ..] = (cycles as u64).min(0xff_ffff).to_le_bytes();
        Self([low, middle, high])
    }

    #[inline]
    pub fn get(self) -> Option<Cycles> {
        let [low, middle, high] = self.0;
        (self != Self::UNKNOWN).then(|| u32::from_le_bytes([low, middle, high, 0]).into())
    }
}

/// A memory instruction of the SIMD that shares its paths to LDS and memory with the traced one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OtherSimdIssue {
    pub time: Cycles,
    /// How long it nominally keeps the path busy.
    pub cycles: Cycles,
    pub category: Category,
}

enumeration! {
    /// What the hardware reports of an instruction, with AMD's names and in AMD's order.
    pub enum Category {
        None = "none",
        Smem = "smem",
        Salu = "salu",
        Vmem = "vmem",
        Flat = "flat",
        Lds = "lds",
        Valu = "valu",
        Jump = "jump",
        Next = "next",
        Immed = "immed",
        Context = "context",
        Message = "message",
        Bvh = "bvh",
    }
}

impl Category {
    /// Whether it is that of an ALU or a memory access.
    pub fn is_from_a_unit(self) -> bool {
        (Self::Smem..=Self::Valu).contains(&self)
    }
}

/// A wave's states follow each other without gaps, from its begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateSpan {
    pub state: WaveState,
    pub duration: Cycles,
}

enumeration! {
    /// With AMD's names and in AMD's order.
    pub enum WaveState {
        Empty = "empty",
        Idle = "idle",
        Exec = "exec",
        Wait = "wait",
        Stall = "stall",
    }
}

/// A wave's stay on any CU. An end that lies outside the trace is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stay {
    pub place: Place,
    pub begin: Option<Cycles>,
    pub end: Option<Cycles>,
    pub entry: Option<Pc>,
}

/// The counts of four streamed counters since their previous sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CounterSample {
    pub time: Cycles,
    pub cu: u8,
    /// Bank 0 is the capture's counters 0 to 3, and bank 1 its counters 4 to 7.
    pub bank: u8,
    pub values: [u16; 4],
}

/// A value that `s_ttracedata` sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub time: Cycles,
    pub place: Place,
    /// `None` off the traced CU.
    pub wave: Option<WaveOrdinal>,
    pub value: u32,
    /// When the sender's stay began, and at which entry point, as far as the trace says.
    pub launched: Option<Cycles>,
    pub entry: Option<Pc>,
    /// How often the trace had lost data before it. Markers on two sides of a loss do not belong together.
    pub losses: i64,
}

/// The shader clock and the constant-rate clock at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockPair {
    pub time: Cycles,
    pub realtime_ticks: i64,
}

/// A kernel launch, as the dispatch registers describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    pub time: Cycles,
    pub entry: Pc,
    pub workgroup_size: [u32; 3],
    /// In allocation units, whose size depends on the chip. Dynamic LDS is included.
    pub lds_granules: u32,
}

/// A code object that the trace announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CodeObjectLoad {
    pub id: CodeObjectId,
    pub address: LoadAddress,
    pub size: u64,
}

/// What is known once the whole trace is read.
#[derive(Clone, Debug)]
pub struct TraceSummary {
    pub generation: Generation,
    pub traced_cu: Option<u8>,
    /// Of launches that differ only in their time, the first.
    pub launches: Vec<Launch>,
    pub realtime_hz: Option<i64>,
    pub counter_interval: Option<Cycles>,
    /// Waves whose records contradicted their code, open ones included. Nothing that follows lost data counts.
    pub mismatched_waves: i64,
    pub diagnostics: Vec<Diagnostic>,
}
