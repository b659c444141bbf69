//! Sums that ingest computes, so that most questions need not read a row for each execution.

use super::declare::tables;
use crate::analysis::{Reason, RegionKind};

tables! {
    /// What a kernel did in a capture, in the measures that compare between runs. Spreads are sample standard
    /// deviations, and null with fewer than two values.
    kernel_totals: KernelTotals of KernelTotalsRow as Indexed {
        /// The kernel. The row with null sums what belongs to no known one.
        kernel_id: Option<i64>,
        /// Its launches, timed or not.
        calls: i64 [Count],
        /// The timed launches that were not `serialized`.
        plain_calls: i64 [Count],
        /// Their mean time.
        mean_plain_ns: Option<f64> [Nanoseconds],
        /// The spread of their times.
        stddev_plain_ns: Option<f64> [Nanoseconds],
        /// The timed launches that were `serialized`.
        serialized_calls: i64 [Count],
        /// Their mean time.
        mean_serialized_ns: Option<f64> [Nanoseconds],
        /// The spread of their times.
        stddev_serialized_ns: Option<f64> [Nanoseconds],
        /// The traces that hold the start and the end of each of its waves. Each gives a span, from the first start
        /// to the last end on any compute unit of the engine.
        spans: i64 [Count],
        /// Their mean length.
        mean_span: Option<f64> [Cycles],
        /// The spread of their lengths.
        stddev_span: Option<f64> [Cycles],
        /// Its traced waves that are `complete` and have instructions. An engine can trace waves without them.
        complete_waves: i64 [Count],
        /// Their mean time from start to end. It depends on which compute unit was traced.
        mean_wave_life: Option<f64> [Cycles],
        /// Their mean `total_latency + total_idle`.
        cycles_per_wave: Option<f64> [Cycles],
        /// Their mean `instruction_count`.
        instructions_per_wave: Option<f64> [Count],
        /// Its PC samples.
        samples: Option<i64> [Samples],
        /// Work-items of its smallest launch.
        min_grid_size: Option<i64> [Count],
        /// Work-items of its largest launch.
        max_grid_size: Option<i64> [Count],
        /// Work-items of a workgroup. Null if its launches differ.
        workgroup_size: Option<i64> [Count],
        /// The compute unit whose instructions were recorded. Null if its traces differ.
        traced_cu: Option<i64>,
    }

    /// The times and spans of `kernel_totals` for each launch size, since only launches of one size compare.
    size_totals: SizeTotals of SizeTotalsRow as Indexed {
        /// The kernel. Null for what belongs to no known one.
        kernel_id: Option<i64>,
        /// Work-items of a launch. Null if that is not known.
        grid_size: Option<i64> [Count],
        /// Work-items of a workgroup. Null if that is not known.
        workgroup_size: Option<i64> [Count],
        /// The timed launches that were not `serialized`.
        plain_calls: i64 [Count],
        /// Their mean time.
        mean_plain_ns: Option<f64> [Nanoseconds],
        /// The spread of their times.
        stddev_plain_ns: Option<f64> [Nanoseconds],
        /// The timed launches that were `serialized`.
        serialized_calls: i64 [Count],
        /// Their mean time.
        mean_serialized_ns: Option<f64> [Nanoseconds],
        /// The spread of their times.
        stddev_serialized_ns: Option<f64> [Nanoseconds],
        /// The whole spans of engines.
        spans: i64 [Count],
        /// Their mean length.
        mean_span: Option<f64> [Cycles],
        /// The spread of their lengths.
        stddev_span: Option<f64> [Cycles],
    }

    /// The totals of a `code` row in a launch, over all traced waves. Waves overlap, so these are not elapsed time.
    instruction_stats: InstructionStats of InstructionStatsRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The instruction. The row with null sums the executions whose address is not certain.
        code_id: Option<i64>,
        /// Executions, counted for each wave and not for each lane.
        hits: Option<i64> [Count],
        /// The sum of their `duration`, stall included.
        latency: Option<i64> [Cycles],
        /// The sum of their `stall`.
        stall: Option<i64> [Cycles],
        /// The sum of the gaps before them. `latency + idle` is the instruction's whole cost.
        idle: Option<i64> [Cycles],
        /// The longest stall of one execution.
        max_stall: Option<i64> [Cycles],
        /// Its share of the cycles in which a SIMD did no work, because waves were held at it or in the gap before it.
        exposed: Option<i64> [Cycles],
        /// `latency + idle`, with the time of each wait moved to the operations that it is blamed on.
        blamed: Option<i64> [Cycles],
        /// PC samples that landed on it.
        samples: Option<i64> [Samples],
    }

    /// The cycles of an `instruction_stats` row that had one reason. They add up to its `latency + idle`,
    /// except that on gfx10 and gfx11 the time held after `s_barrier` moves to the barrier.
    cycle_reasons: CycleReasons of CycleReasonRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The instruction. Null for executions whose address is not certain.
        code_id: Option<i64>,
        /// What the waves were doing. A wait is classed by the operations that it waited for.
        reason: Reason,
        /// Summed over all traced waves.
        cycles: i64 [Cycles],
        /// The part of `instruction_stats.exposed` that had this reason.
        exposed: Option<i64> [Cycles],
    }

    /// The `instructions.queued` of a `code` row in one trace.
    queue_stats: QueueStats of QueueStatsRow {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The instruction. Null for executions whose address is not certain.
        code_id: Option<i64>,
        /// Executions whose time in the queue is known.
        hits: i64 [Count],
        /// The sum of those times.
        queued: i64 [Cycles],
        /// The longest of them.
        max_queued: i64 [Cycles],
    }

    /// The stretches between two `markers` of a wave that have the same name, in one trace.
    region_stats: RegionStats of RegionStatsRow {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The kernel at the waves' entry point.
        kernel_id: Option<i64>,
        /// A scope lasts from its entry to its exit, and an interval from one point marker to the next.
        kind: RegionKind,
        /// The scope's name, or those of the two points. After 4,096 in a trace, new ones are `(others)`.
        name: String,
        /// How often a wave went through it.
        passes: i64 [Count],
        /// The sum over those passes.
        cycles: i64 [Cycles],
        /// The same without the scopes inside a scope.
        own_cycles: i64 [Cycles],
        /// The shortest pass.
        min_cycles: i64 [Cycles],
        /// The longest pass.
        max_cycles: i64 [Cycles],
    }
}
