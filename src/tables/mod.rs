//! Each table, declared once. Arrow schemas, builders, `docs/tables.md` and the shell's help all come from here.

mod column;
mod declare;
mod manual;

mod analyses;
mod captures;
mod code;
mod executions;
mod hardware;
mod samples;
mod totals;

pub use analyses::*;
pub use captures::*;
pub use code::*;
pub use column::{ColumnType, Numbers, Timestamp};
pub use declare::{CAPTURE_ID, Column, Columns, Role, Table, Unit};
pub use executions::*;
pub use hardware::*;
pub use manual::manual;
pub use samples::*;
pub use totals::*;

/// Every table of a dataset, in the order of the manual.
pub const ALL: &[&Table] = &[
    Captures::TABLE,
    Labels::TABLE,
    Diagnostics::TABLE,
    Agents::TABLE,
    Dispatches::TABLE,
    Traces::TABLE,
    CodeObjects::TABLE,
    Kernels::TABLE,
    Code::TABLE,
    SourceMappings::TABLE,
    SourceLines::TABLE,
    Waves::TABLE,
    Instructions::TABLE,
    OtherSimdInstructions::TABLE,
    WaveStates::TABLE,
    Occupancy::TABLE,
    TraceCounters::TABLE,
    Markers::TABLE,
    Clocks::TABLE,
    PcSamples::TABLE,
    Counters::TABLE,
    KernelTotals::TABLE,
    SizeTotals::TABLE,
    InstructionStats::TABLE,
    CycleReasons::TABLE,
    QueueStats::TABLE,
    RegionStats::TABLE,
    Loops::TABLE,
    LoopIterations::TABLE,
    LoopStats::TABLE,
    WaveRounds::TABLE,
    SimdStats::TABLE,
    WaitBlame::TABLE,
    BarrierReleases::TABLE,
    BarrierStats::TABLE,
    SampleStats::TABLE,
    PipeStats::TABLE,
    OccupancySlices::TABLE,
];

pub fn named(name: &str) -> Option<&'static Table> {
    ALL.iter().copied().find(|table| table.name == name)
}
