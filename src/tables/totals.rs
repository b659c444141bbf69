//! Sums that ingest computes, so that most questions need not read a row for each execution.

use super::declare::tables;
use crate::analysis::Reason;

tables! {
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
        /// PC samples that landed on it.
        samples: Option<i64> [Samples],
    }

    /// The cycles of an `instruction_stats` row that had one reason. They add up to its `latency + idle`,
    /// except that on gfx10 and gfx11 the gap after `s_barrier` moves to the barrier.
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
}
