//! A row in each table that explains cycles, so that every query has something to say of a fixture.

use wavelake::analysis::Reason;
use wavelake::dataset::Attempt;
use wavelake::tables::*;

use super::fixture::write;

/// All of them are about the first instruction.
pub fn write_analyses(attempt: &Attempt, dispatch_id: Option<i64>) {
    let (kernel_id, cycles) = (Some(1), 800);
    write::<Loops>(attempt, [LoopRow { kernel_id, depth: 1, ..Default::default() }]);
    let passes = LoopStatsRow { passes: 3, cycles, matrix_cycles: Some(96), ..Default::default() };
    write::<LoopStats>(attempt, [LoopStatsRow { dispatch_id, entries: 1, trips: 3, ..passes }]);
    let blame = WaitBlameRow { code_id: Some(0), reason: Reason::WaitLds, awaited: 3, cycles, ..Default::default() };
    write::<WaitBlame>(attempt, [WaitBlameRow { dispatch_id, ..blame }]);
    let releases = BarrierStatsRow { dispatch_id, releases: 3, waiting_cycles: cycles, ..Default::default() };
    write::<BarrierStats>(attempt, [releases]);
    let simd = SimdStatsRow { dispatch_id, resident_cycles: 5000, dead_cycles: 4000, ..Default::default() };
    write::<SimdStats>(attempt, [simd]);
    let slice = OccupancySliceRow { end_time: 300, wave_cycles: cycles, simds: 1, peak_waves: 4, ..Default::default() };
    write::<OccupancySlices>(attempt, [OccupancySliceRow { dispatch_id, kernel_id, ..slice }]);
}
