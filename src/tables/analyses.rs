//! What ingest finds by walking through time: loops, waits, barriers and idle SIMDs. `docs/measures.md` defines each.

use super::declare::tables;
use crate::analysis::Reason;
use crate::model::Counter;

tables! {
    /// A loop in the control flow of a function that was hit, whether or not a wave entered it.
    loops: Loops of LoopRow {
        /// Names the loop. It equals `code_id`.
        loop_id: i64,
        /// The loop around it in the same function.
        parent_loop_id: Option<i64>,
        /// 1 for an outermost loop.
        depth: i64,
        /// Numbers the loops of a capture, each before those inside it.
        nest_order: i64,
        /// The loops inside it are those with a `nest_order` above its own, up to this one.
        last_nest_order: i64,
        /// The kernel that holds it. Null in a device function.
        kernel_id: Option<i64>,
        /// Its header: the instruction at which each pass begins.
        code_id: i64,
        /// Its instruction with the lowest address.
        first_code_id: i64,
        /// Its instruction with the highest address. `code.loop_id` tells which of those between belong to it.
        last_code_id: i64,
        /// Its instructions, those of inner loops included.
        instruction_count: i64 [Count],
        /// It can be entered only at its header.
        reducible: bool,
        /// The source file of the innermost function that holds all of it.
        file: Option<String>,
        /// The lowest line of that file among its instructions.
        first_line: Option<i64>,
        /// The highest such line.
        last_line: Option<i64>,
    }

    /// One wave's pass through a loop. A pass whose beginning or end is not certain has no row.
    loop_iterations: LoopIterations of LoopIterationRow as Detail {
        /// The loop.
        loop_id: i64,
        /// The wave.
        wave_id: i64,
        /// How often the wave had entered the loop before.
        entry: i64,
        /// Its position among the passes of that entry, from 0.
        iteration: i64,
        /// The `time` of its first instruction.
        begin_time: i64 [Cycles],
        /// Until the next pass, or the first instruction after the loop. Inner loops and calls are included.
        cycles: i64 [Cycles],
        /// The nominal time of its matrix instructions. Null if that of one is not known.
        matrix_cycles: Option<i64> [Cycles],
        /// It ran from the header to the header. The last pass of an entry does not.
        full_circle: bool,
    }

    /// The totals of a loop that was entered in a launch. A circle is a pass from the header to the header.
    loop_stats: LoopStats of LoopStatsRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The loop.
        loop_id: i64,
        /// Traced waves that were in it.
        waves: i64 [Count],
        /// Times that a wave was followed from entering it to leaving it.
        entries: i64 [Count],
        /// The passes of those entries.
        trips: i64 [Count],
        /// The fewest passes of one entry.
        min_trips: Option<i64> [Count],
        /// The most passes of one entry.
        max_trips: Option<i64> [Count],
        /// All its passes: its rows in `loop_iterations`.
        passes: i64 [Count],
        /// The sum of their `cycles`.
        cycles: i64 [Cycles],
        /// The sum of their `matrix_cycles`. Null if one is.
        matrix_cycles: Option<i64> [Cycles],
        /// The sum, over each of their cycles, of the traced waves then on the SIMD, the wave itself included.
        /// Divided by `cycles`, it is the mean number of co-resident waves.
        resident_wave_cycles: i64 [Cycles],
        /// Passes with `full_circle`.
        circles: i64 [Count],
        /// The sum of their `cycles`.
        circle_cycles: i64 [Cycles],
        /// The sum of the squares of their `cycles`, for the standard deviation.
        circle_squares: f64 [SquareCycles],
        /// The shortest circle.
        min_circle: Option<i64> [Cycles],
        /// The longest circle.
        max_circle: Option<i64> [Cycles],
        /// The sum of their `matrix_cycles`. Null if one is.
        circle_matrix_cycles: Option<i64> [Cycles],
        /// The part of `resident_wave_cycles` that lies in circles.
        circle_resident_wave_cycles: i64 [Cycles],
    }

    /// The complete waves of one kernel and launch round in a trace, less those with no instructions. The four phases
    /// add up to `cycles`, and are null if one of the waves ran an instruction whose address is not certain.
    wave_rounds: WaveRounds of WaveRoundRow {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The kernel at the waves' entry point.
        kernel_id: Option<i64>,
        /// 1 more than the highest round of the kernel that had ended on the SIMD when the wave began, so 1 at first.
        /// 16 stands for all later rounds too.
        launch_round: i64,
        /// How many.
        waves: i64 [Count],
        /// The sum of their lives, from `begin_time` to `end_time`.
        cycles: i64 [Cycles],
        /// The shortest life.
        min_cycles: i64 [Cycles],
        /// The longest life.
        max_cycles: i64 [Cycles],
        /// Before a wave's first loop. All its life if it entered none.
        before_loops: Option<i64> [Cycles],
        /// In any loop.
        in_loops: Option<i64> [Cycles],
        /// After one loop and before another.
        between_loops: Option<i64> [Cycles],
        /// After its last loop.
        after_loops: Option<i64> [Cycles],
    }

    /// A SIMD on which traced waves ran.
    simd_stats: SimdStats of SimdStatsRow {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// Its compute unit.
        cu: i64,
        /// Its number in the compute unit.
        simd: i64,
        /// Traced waves that ran on it.
        waves: i64 [Count],
        /// The most that were resident at once.
        max_waves: i64 [Count],
        /// Cycles in which at least one was resident.
        resident_cycles: i64 [Cycles],
        /// The sum of their lives. Divided by `resident_cycles`, it is the mean number of resident waves.
        wave_cycles: i64 [Cycles],
        /// Resident cycles in which no pipe was at work. Those of a launch add up to its `instruction_stats.exposed`.
        dead_cycles: i64 [Cycles],
        /// Resident cycles in which the matrix unit was at work. Null if the time of a matrix instruction is not
        /// known, or the address of a vector instruction is not.
        matrix_busy_cycles: Option<i64> [Cycles],
    }

    /// A wait instruction and an operation that it waited for, in a launch. The `cycles` of a wait's rows add up to
    /// its `duration` in `instructions`.
    wait_blame: WaitBlame of WaitBlameRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The wait: a `code` row of class `wait`.
        wait_code_id: i64,
        /// The operation. The row with null holds the executions of the wait that had nothing known to wait for.
        code_id: Option<i64>,
        /// The counter that ties them. A flat access has a row for each of its two.
        counter: Option<Counter>,
        /// The wait's row in `cycle_reasons` that holds these cycles.
        reason: Reason,
        /// Executions of the operation that the wait waited for. With no operation, executions of the wait.
        awaited: i64 [Count],
        /// How many of those set the time: the youngest on an in-order counter, and any that can complete out of order.
        youngest: i64 [Count],
        /// The cycles of the wait that are blamed on it. An operation that never set the time has 0.
        cycles: i64 [Cycles],
        /// The cycles blamed on the whole group, each time that it was in one. These overlap between rows.
        group_cycles: i64 [Cycles],
        /// The sum, over `awaited`, of the time from its issue to the end of the wait: an upper bound on its latency.
        issue_to_completion: Option<i64> [Cycles],
    }

    /// Traced waves that left a barrier together. They need not have been at the same instruction.
    barrier_releases: BarrierReleases of BarrierReleaseRow as Detail {
        /// The trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// When the first of them went on.
        time: i64 [Cycles],
        /// How many.
        waves: i64 [Count],
        /// When the first arrived.
        first_arrival: i64 [Cycles],
        /// When the last arrived.
        last_arrival: i64 [Cycles],
        /// The sum of the time that each was held.
        waiting_cycles: i64 [Cycles],
        /// The wave that arrived last.
        wave_id: i64,
        /// The barrier instruction at which it arrived.
        code_id: i64,
        /// Where it came from: its first instruction after the barrier before, or else its very first.
        /// Null if an address since then is not certain.
        from_code_id: Option<i64>,
    }

    /// The `barrier_releases` of a launch whose last wave came through the same stretch of code.
    barrier_stats: BarrierStats of BarrierStatsRow {
        /// The launch.
        dispatch_id: Option<i64>,
        /// The barrier instruction at which the last wave arrived, and so the end of the stretch.
        code_id: i64,
        /// The beginning of the stretch. In a loop it can lie after the end. Null if it is not certain.
        from_code_id: Option<i64>,
        /// How many releases.
        releases: i64 [Count],
        /// The sum of their `waves`.
        arrivals: i64 [Count],
        /// Those releases whose waves were not all at the same barrier instruction.
        mixed_releases: i64 [Count],
        /// The sum of their `waiting_cycles`.
        waiting_cycles: i64 [Cycles],
        /// The sum of `last_arrival - first_arrival`.
        spread_cycles: i64 [Cycles],
        /// The largest `last_arrival - first_arrival`.
        max_spread: i64 [Cycles],
        /// The sum of the time that the last wave took for the stretch.
        stretch_cycles: i64 [Cycles],
    }
}
