//! Tables of what the profiler sampled or counted, without tracing.

use super::declare::tables;
use crate::model::{InstructionType, Pipe, SampleMethod, StallReason};

tables! {
    /// One wave at one moment. Counts of samples estimate time spent, not executions.
    pc_samples: PcSamples of PcSampleRow as Detail {
        /// When it was taken, on the host's boot clock.
        time_ns: i64 [Nanoseconds],
        /// A host-trap sample can land up to two instructions after the cause, and has no reason.
        method: SampleMethod,
        /// The launch that the wave belongs to.
        dispatch_id: Option<i64>,
        /// The instruction that the wave was at. Null if the file gives neither an address nor a text.
        code_id: Option<i64>,
        /// A bit for each active lane.
        exec_mask: u64,
        /// The bits set in `exec_mask`.
        active_lanes: i64 [Count],
        /// Whether the wave issued in that cycle.
        issued: Option<bool>,
        /// Why it did not issue. Null if it did.
        stall_reason: Option<StallReason>,
        /// What it issued. It means something only if `issued` is true.
        instruction_type: Option<InstructionType>,
        /// Waves on the whole compute unit.
        wave_count: Option<i64> [Count],
        /// The profiler's number for the call that launched the kernel.
        correlation_id: Option<i64>,
        /// The profiling tool's own value for that call.
        external_correlation_id: Option<i64>,
        /// Its workgroup's position in the grid along x.
        workgroup_x: Option<i64>,
        /// The same along y.
        workgroup_y: Option<i64>,
        /// The same along z.
        workgroup_z: Option<i64>,
        /// Its position in the workgroup.
        wave_in_workgroup: Option<i64>,
        /// Its chiplet (XCD).
        chiplet: Option<i64>,
        /// Its shader engine.
        shader_engine: Option<i64>,
        /// Its shader array.
        shader_array: Option<i64>,
        /// Its compute unit or workgroup processor.
        cu: Option<i64>,
        /// Its SIMD.
        simd: Option<i64>,
        /// Its slot in the SIMD.
        slot: Option<i64>,
        /// Its workgroup's slot in the compute unit.
        workgroup_slot: Option<i64>,
        /// The command processor's engine that launched it.
        microengine_id: Option<i64>,
        /// The pipe of that engine.
        pipe_id: Option<i64>,
        /// The hardware queue of that pipe.
        hardware_queue_id: Option<i64>,
        /// Its address space.
        vm_id: Option<i64>,
        /// A bit for each pipe of the SIMD that was offered work, in the order of `pipe_stats.pipe`.
        arbiter_issue: Option<i64>,
        /// A bit for each pipe that refused it.
        arbiter_stall: Option<i64>,
        /// The SIMD issued two vector instructions.
        dual_issue: Option<bool>,
        /// AMD's `lck_err` flag.
        lock_error: Option<bool>,
        /// The wave's vector loads in flight.
        load_count: Option<i64> [Count],
        /// Its vector stores in flight.
        store_count: Option<i64> [Count],
        /// Its ray intersections in flight.
        bvh_count: Option<i64> [Count],
        /// Its image samples in flight.
        sample_count: Option<i64> [Count],
        /// Its LDS accesses in flight.
        ds_count: Option<i64> [Count],
        /// Its scalar memory accesses in flight.
        km_count: Option<i64> [Count],
    }

    /// The PC samples of a kernel that agree in instruction, method and reason.
    sample_stats: SampleStats of SampleStatsRow {
        /// The kernel that was launched, or else the one that holds the instruction.
        kernel_id: Option<i64>,
        /// The instruction.
        code_id: Option<i64>,
        /// How they were taken.
        method: SampleMethod,
        /// Whether the waves issued.
        issued: Option<bool>,
        /// Why they did not.
        stall_reason: Option<StallReason>,
        /// How many there are.
        samples: i64 [Samples],
        /// The sum of their `active_lanes`. Null if the file has only totals.
        total_active_lanes: Option<i64> [Count],
        /// The most active lanes of any of them.
        max_active_lanes: Option<i64> [Count],
    }

    /// What a pipe of the sampled SIMDs did, over a kernel's samples that have arbiter bits.
    pipe_stats: PipeStats of PipeStatsRow {
        /// The kernel of the sampled waves.
        kernel_id: Option<i64>,
        /// The pipe.
        pipe: Pipe,
        /// How many such samples there are.
        samples: i64 [Samples],
        /// Those in which it took work.
        accepted: i64 [Samples],
        /// Those in which it refused work. In the rest it was offered none.
        refused: i64 [Samples],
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
