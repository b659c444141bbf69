//! Tables of what the profiler sampled or counted, without tracing.

use super::declare::tables;

tables! {
    /// One wave at one moment.
    pc_samples: PcSamples of PcSampleRow {
        /// When it was taken, on the host's boot clock.
        time_ns: i64 [Nanoseconds],
        /// The launch that the wave belongs to.
        dispatch_id: Option<i64>,
        /// The instruction that the wave was at.
        code_id: Option<i64>,
        /// A bit for each active lane.
        exec_mask: u64,
        /// The bits set in `exec_mask`.
        active_lanes: i64 [Count],
        /// Whether the wave issued in that cycle.
        issued: Option<bool>,
        /// Why it did not issue.
        stall_reason: Option<String>,
    }

    /// A hardware counter's total over a launch.
    counters: Counters of CounterRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The counter.
        name: String,
        /// Summed over the counter's instances.
        value: f64 [Count],
    }
}
