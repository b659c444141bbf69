//! Tables that say what was recorded, where, and how well.

use super::Timestamp;
use super::declare::tables;
use crate::isa::Limiter;
use crate::model::{DiagnosticKind, Generation, Severity, enumeration};

enumeration! {
    pub enum Health {
        Ok = "ok",
        Partial = "partial",
    }
}

tables! {
    /// What one profiled process wrote in one run.
    captures: Captures of CaptureRow as Indexed {
        /// The folder and file prefix of its inputs.
        name: String,
        /// The chip, such as `gfx950`, or its generation if nothing names the chip.
        gpu: Option<String>,
        /// When this revision was written.
        ingested_at: Timestamp,
        /// When its newest measurement file was last modified.
        recorded_at: Option<Timestamp>,
        /// BLAKE3 digest of the names and digests of its measurement files.
        input_digest: String,
        /// The tool that wrote it, judged by its files.
        producer: Option<String>,
        /// The version that ingested it.
        wavelake_version: String,
        /// The rules that the timings of its traces follow. Null if it has none.
        timing_rules: Option<String>,
        /// `partial` if `diagnostics` has a warning or an error for it.
        health: Health,
    }

    /// A `--label` of a capture.
    labels: Labels of LabelRow as Indexed {
        /// The text before the `=`.
        key: String,
        /// The text after it.
        value: String,
    }

    /// Something that was lost, cut, unmatched or missing.
    diagnostics: Diagnostics of DiagnosticRow {
        /// An error is a file that could not be read, and a warning means that answers lack something.
        severity: Severity,
        /// What happened.
        kind: DiagnosticKind,
        /// The cause, and what to do.
        message: String,
        /// The input that it concerns.
        file: Option<String>,
        /// How many waves, records or rows it concerns.
        affected: Option<i64> [Count],
    }

    /// A GPU.
    agents: Agents of AgentRow {
        /// Names the GPU.
        agent_id: i64,
        /// The product name.
        name: Option<String>,
        /// The chip, such as `gfx950`.
        target: Option<String>,
        /// Compute units.
        compute_units: Option<i64> [Count],
        /// Work-items in a wave.
        wave_size: Option<i64> [Count],
        /// The highest shader clock.
        clock_mhz: Option<i64> [Megahertz],
        /// LDS of one compute unit.
        lds_bytes: Option<i64> [Bytes],
        /// One vector L1 cache.
        l1_bytes: Option<i64> [Bytes],
        /// One L2 cache.
        l2_bytes: Option<i64> [Bytes],
        /// A cache line.
        cache_line_bytes: Option<i64> [Bytes],
    }

    /// A kernel launch.
    dispatches: Dispatches of DispatchRow {
        /// The profiler's number for the launch. Null if the files do not give it.
        dispatch_id: Option<i64>,
        /// The kernel that was launched.
        kernel_id: Option<i64>,
        /// The GPU that ran it.
        agent_id: Option<i64>,
        /// The profiler's number for the queue.
        queue_id: Option<i64>,
        /// The profiler's number for the call that launched it.
        correlation_id: Option<i64>,
        /// Work-items of the whole grid.
        grid_size: Option<i64> [Count],
        /// Work-items of a workgroup.
        workgroup_size: Option<i64> [Count],
        /// Work-items of the grid along x.
        grid_x: Option<i64> [Count],
        /// Work-items of the grid along y.
        grid_y: Option<i64> [Count],
        /// Work-items of the grid along z.
        grid_z: Option<i64> [Count],
        /// Work-items of a workgroup along x.
        workgroup_x: Option<i64> [Count],
        /// Work-items of a workgroup along y.
        workgroup_y: Option<i64> [Count],
        /// Work-items of a workgroup along z.
        workgroup_z: Option<i64> [Count],
        /// When it started, on the host's boot clock.
        start_ns: Option<i64> [Nanoseconds],
        /// When it ended, on the same clock.
        end_ns: Option<i64> [Nanoseconds],
        /// LDS of a workgroup, dynamic LDS included.
        lds_bytes: Option<i64> [Bytes],
        /// It ran under counters or a thread trace, which run kernels one at a time. Do not pool its time with others'.
        serialized: bool,
        /// Its traces hold instructions of other kernels too. What has no kernel of its own is then credited to none.
        shares_trace: bool,
        /// The most of its waves that a SIMD can hold. Null if something that is not known could lower it.
        wave_limit: Option<i64> [Count],
        /// What sets that limit. Where several do, the first of these.
        limiter: Option<Limiter>,
        /// The next higher limit at which another workgroup fits. Null if the hardware has no room for one.
        next_wave_limit: Option<i64> [Count],
        /// The vector registers to save for that, together with the next two.
        vgprs_to_save: Option<i64> [Count],
        /// The scalar registers to save for that.
        sgprs_to_save: Option<i64> [Count],
        /// The LDS of a workgroup to save for that.
        lds_bytes_to_save: Option<i64> [Bytes],
    }

    /// One shader engine's thread trace, with its own clock.
    traces: Traces of TraceRow {
        /// Names the trace.
        trace_id: i64,
        /// The launch that was traced.
        dispatch_id: Option<i64>,
        /// The engine, from the file's name.
        shader_engine: Option<i64>,
        /// The input file, or the viewer folder.
        file: String,
        /// The format of the stream.
        generation: Generation,
        /// The one compute unit whose instructions were recorded.
        traced_cu: Option<i64>,
        /// The first wave start on any compute unit.
        begin_time: Option<i64> [Cycles],
        /// The last wave end on any compute unit.
        end_time: Option<i64> [Cycles],
        /// Waves that started on any compute unit.
        launched_waves: i64 [Count],
        /// Its rows of `waves`.
        traced_waves: i64 [Count],
        /// Those of them that are `complete`.
        complete_waves: i64 [Count],
        /// Instructions that they executed.
        instructions: i64 [Count],
        /// Those of the instructions that have no `code_id`.
        unplaced_instructions: i64 [Count],
        /// The rate of `clocks.realtime_ticks`.
        realtime_hz: Option<i64> [Hertz],
        /// The time between samples of `trace_counters`.
        counter_interval: Option<i64> [Cycles],
    }
}
