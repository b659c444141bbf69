//! PC samples, in the batches in which they stream.

use super::{CodeObjectId, enumeration};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SampleBatch {
    /// The places that the batch's samples are at, and maybe others.
    pub sites: Vec<Site>,
    /// This many of the first sites are those of the batch before.
    pub kept_sites: usize,
    pub samples: Vec<Sample>,
}

/// A sampled instruction, as far as the file describes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    /// A code object and an offset from its load base. With the id 0, the offset is a load address.
    pub pc: Option<(CodeObjectId, u64)>,
    pub text: Option<String>,
    /// Inline frames, as rocprofv3 writes them. Empty if there are none.
    pub source: String,
}

/// One wave at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub time_ns: i64,
    pub exec_mask: u64,
    /// `None` if the profiler could not match it to a launch.
    pub dispatch_id: Option<i64>,
    pub correlation_id: Option<i64>,
    /// The profiling tool's own value, often a pointer.
    pub external_correlation_id: Option<i64>,
    /// A position in [`SampleBatch::sites`].
    pub site: u32,
    /// `None` for a host-trap sample.
    pub snapshot: Option<WaveSnapshot>,
    pub hardware: Option<HardwarePlace>,
    /// The workgroup's position in the grid.
    pub workgroup: Option<[u32; 3]>,
    pub wave_in_workgroup: Option<u32>,
}

impl Sample {
    pub fn method(&self) -> SampleMethod {
        if self.snapshot.is_some() { SampleMethod::Stochastic } else { SampleMethod::HostTrap }
    }
}

/// What the hardware adds to a stochastic sample, as the file has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveSnapshot {
    pub issued: bool,
    /// It means something only if the wave issued.
    pub instruction_type: Option<InstructionType>,
    /// It means something only if the wave did not issue.
    pub stall_reason: Option<StallReason>,
    /// Waves on the whole CU.
    pub wave_count: Option<u16>,
    pub arbiter: Option<Arbiter>,
    pub dual_issue: Option<bool>,
    pub lock_error: Option<bool>,
    pub memory_counters: Option<MemoryCounters>,
}

/// What the whole SIMD's pipes did in the sampled cycle. Bit n stands for the n-th [`Pipe`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arbiter {
    pub issue: u16,
    pub stall: u16,
}

/// The wave's operations in flight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryCounters {
    pub load: u8,
    pub store: u8,
    pub bvh: u8,
    pub sample: u8,
    pub ds: u8,
    pub km: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HardwarePlace {
    pub chiplet: Option<u8>,
    pub shader_engine: Option<u8>,
    pub shader_array: Option<u8>,
    pub cu: Option<u8>,
    pub simd: Option<u8>,
    pub slot: Option<u8>,
    pub workgroup_slot: Option<u8>,
    pub microengine: Option<u8>,
    pub pipe: Option<u8>,
    pub queue: Option<u8>,
    pub vm: Option<u8>,
}

enumeration! {
    pub enum SampleMethod {
        HostTrap = "host_trap",
        Stochastic = "stochastic",
    }
}

enumeration! {
    /// With the suffixes of AMD's names, and in AMD's order.
    pub enum StallReason {
        None = "none",
        NoInstructionAvailable = "no_instruction_available",
        AluDependency = "alu_dependency",
        Waitcnt = "waitcnt",
        InternalInstruction = "internal_instruction",
        BarrierWait = "barrier_wait",
        ArbiterNotWin = "arbiter_not_win",
        ArbiterWinExStall = "arbiter_win_ex_stall",
        OtherWait = "other_wait",
        SleepWait = "sleep_wait",
    }
}

enumeration! {
    /// With the suffixes of AMD's names, and in AMD's order.
    pub enum InstructionType {
        None = "none",
        Valu = "valu",
        Matrix = "matrix",
        Scalar = "scalar",
        Tex = "tex",
        Lds = "lds",
        LdsDirect = "lds_direct",
        Flat = "flat",
        Export = "export",
        Message = "message",
        Barrier = "barrier",
        BranchNotTaken = "branch_not_taken",
        BranchTaken = "branch_taken",
        Jump = "jump",
        Other = "other",
        NoInst = "no_inst",
        DualValu = "dual_valu",
    }
}

enumeration! {
    /// With AMD's names.
    pub enum Pipe {
        Valu = "valu",
        Matrix = "matrix",
        Lds = "lds",
        LdsDirect = "lds_direct",
        Scalar = "scalar",
        VmemTex = "vmem_tex",
        Flat = "flat",
        Export = "exp",
        Misc = "misc",
        BranchMessage = "brmsg",
    }
}
