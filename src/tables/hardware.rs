//! How full the hardware was.

use super::declare::tables;

tables! {
    /// The sums of `occupancy` over a sixteenth of the time from a kernel's first wave start to its last wave end in a
    /// trace. A stay with no start is left out, and one with no end counts until the trace's last.
    occupancy_slices: OccupancySlices of OccupancySliceRow {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The kernel at the waves' entry point.
        kernel_id: Option<i64>,
        /// Its position in time, from 0 to 15.
        slice: i64,
        /// When it began.
        begin_time: i64 [Cycles],
        /// When it ended.
        end_time: i64 [Cycles],
        /// The time that waves were resident, summed over the waves.
        wave_cycles: i64 [Cycles],
        /// The time after a SIMD's last wave of the kernel had ended, summed over the SIMDs.
        finished_cycles: i64 [Cycles],
        /// SIMDs that held a wave of the kernel in any slice.
        simds: i64 [Count],
        /// The most waves that one of them held at once in any slice.
        peak_waves: i64 [Count],
    }
}
