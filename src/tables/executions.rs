//! Tables with a row for each thing that happened. They grow with the length of the recording.

use super::declare::tables;
use crate::model::{Category, WaveState};

tables! {
    /// A wave on the traced compute unit.
    waves: Waves of WaveRow {
        /// Names the wave. Within a trace it rises with `begin_time`.
        wave_id: i64,
        /// The trace that holds it.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The kernel at its entry point.
        kernel_id: Option<i64>,
        /// Its shader engine.
        shader_engine: Option<i64>,
        /// Its compute unit.
        cu: i64,
        /// Its SIMD in the compute unit.
        simd: i64,
        /// Its slot in the SIMD.
        slot: i64,
        /// When it started.
        begin_time: i64 [Cycles],
        /// When it ended, or just after its last record if the trace stops first.
        end_time: i64 [Cycles],
        /// The trace holds its start and its end, and lost nothing in between.
        complete: bool,
        /// A hardware tag that the waves of a workgroup share. Later workgroups reuse it.
        workgroup: Option<i64>,
        /// Work-items that were active at launch.
        lanes: Option<i64> [Count],
        /// How often it was saved and restored.
        context_switches: i64 [Count],
        /// Instructions that it executed.
        instruction_count: i64 [Count],
        /// The sum of their `duration`. The time of one with no `code_id` counts once: as the `idle` of the next that
        /// has one, if there is such a one.
        total_latency: i64 [Cycles],
        /// The sum of their `stall`.
        total_stall: i64 [Cycles],
        /// The sum of their `idle`.
        total_idle: i64 [Cycles],
        /// Its time before its first loop, or all of it if it entered none. This and the next three add up to its
        /// life, and are null unless it is complete, has instructions, and all their addresses are certain.
        before_loops: Option<i64> [Cycles],
        /// Its time in any loop.
        in_loops: Option<i64> [Cycles],
        /// Its time after one loop and before another.
        between_loops: Option<i64> [Cycles],
        /// Its time after its last loop.
        after_loops: Option<i64> [Cycles],
    }

    /// One execution of an instruction by one wave.
    instructions: Instructions of InstructionRow as Detail {
        /// The wave.
        wave_id: i64,
        /// Its position in the wave, from 0.
        seq: i64,
        /// The first attempt to issue. It issued at `time + stall`.
        time: i64 [Cycles],
        /// The instruction. Null if its address is not certain.
        code_id: Option<i64>,
        /// What the hardware reported.
        category: Category,
        /// The part of `duration` before it issued.
        stall: i64 [Cycles],
        /// The stall, plus the time to issue (gfx9) or to execute (later chips).
        duration: i64 [Cycles],
        /// The gap before it. Where it has a `code_id`, the gap since the last instruction that has one.
        idle: i64 [Cycles],
        /// From its issue until its unit reported it executed. Only RDNA traces with execution tokens have it.
        queued: Option<i64> [Cycles],
    }

    /// A memory instruction of the SIMD that shares its paths to LDS and memory with the traced one, on gfx11 and later.
    other_simd_instructions: OtherSimdInstructions of OtherSimdInstructionRow as Detail {
        /// The trace that holds it.
        trace_id: i64,
        /// When it issued.
        time: i64 [Cycles],
        /// `lds`, `flat` or `vmem`.
        category: Category,
        /// How long it nominally keeps the path busy.
        duration: i64 [Cycles],
    }

    /// A stretch of time that a wave spent in one state.
    wave_states: WaveStates of WaveStateRow as Detail {
        /// The wave.
        wave_id: i64,
        /// When the stretch began.
        time: i64 [Cycles],
        /// `wait` is inside a wait instruction, and `stall` is held back from issuing.
        state: WaveState,
        /// How long it lasted.
        duration: i64 [Cycles],
    }

    /// A wave's stay on any compute unit of a traced engine.
    occupancy: Occupancy of OccupancyRow {
        /// The trace that holds it.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// Its shader engine.
        shader_engine: Option<i64>,
        /// Its compute unit.
        cu: i64,
        /// Its SIMD in the compute unit.
        simd: i64,
        /// Its slot in the SIMD.
        slot: i64,
        /// When it started. Null if that was before the trace.
        begin_time: Option<i64> [Cycles],
        /// When it ended. Null if that was after the trace.
        end_time: Option<i64> [Cycles],
        /// The kernel at its entry point.
        kernel_id: Option<i64>,
    }

    /// A sample of a counter that was streamed into a trace. The hardware leaves out samples that are all zero.
    trace_counters: TraceCounters of TraceCounterRow {
        /// The trace that holds it.
        trace_id: i64,
        /// When it was read.
        time: i64 [Cycles],
        /// The compute unit that counted.
        cu: i64,
        /// The counter's position, from 0, among those that were asked for.
        counter: i64,
        /// Its name, if the capture has a viewer folder.
        name: Option<String>,
        /// Events since the previous sample.
        value: i64 [Count],
    }

    /// A value that `s_ttracedata` sent.
    markers: Markers of MarkerRow {
        /// The trace that holds it.
        trace_id: i64,
        /// The wave that sent it. Null off the traced compute unit.
        wave_id: Option<i64>,
        /// When it was sent.
        time: i64 [Cycles],
        /// The sender's compute unit.
        cu: i64,
        /// The sender's SIMD.
        simd: i64,
        /// The sender's slot.
        slot: i64,
        /// The 32 bits that were sent.
        value: i64,
        /// From `.sqtt_funcmap`: the point, or the scope that it enters or else leaves. `#` and the id if that has no name.
        name: Option<String>,
    }

    /// The shader clock and the constant-rate clock at one moment.
    clocks: Clocks of ClockRow {
        /// The trace that holds it.
        trace_id: i64,
        /// The trace's shader clock.
        time: i64 [Cycles],
        /// The clock that all engines share. `traces.realtime_hz` is its rate.
        realtime_ticks: i64 [Ticks],
    }
}
