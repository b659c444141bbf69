//! The columns that rocprof's files have, under each name that a release gave them.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::{Enumeration, enumeration};

enumeration! {
    /// Each with its names, as [`plain`] leaves them.
    pub enum Column {
        Guid = "guid",
        ProcessId = "processid pid",
        DispatchId = "dispatchid",
        Index = "index",
        CorrelationId = "correlationid",
        AgentId = "agentid",
        GpuId = "gpuid",
        QueueId = "queueid",
        Chiplet = "xccindex",
        KernelId = "kernelid",
        KernelName = "kernelname",
        Start = "starttimestamp beginns",
        End = "endtimestamp endns",
        Grid = "gridsize grd",
        GridX = "gridsizex",
        GridY = "gridsizey",
        GridZ = "gridsizez",
        Workgroup = "workgroupsize wgr",
        WorkgroupX = "workgroupsizex",
        WorkgroupY = "workgroupsizey",
        WorkgroupZ = "workgroupsizez",
        Lds = "groupsegmentsize ldsperworkgroup lds",
        LdsBlock = "ldsblocksize",
        Scratch = "privatesegmentsize scratchsize scratchperworkitem scr",
        Vgprs = "vgprcount archvgpr vgpr",
        Agprs = "accumvgprcount accumvgpr",
        Sgprs = "sgprcount sgpr",
        WaveSize = "wavesize wavefrontsize",
        CounterName = "countername",
        CounterValue = "countervalue",
        Unused = "tid threadid queueindex streamid kind sig obj fbar dispatchns completens durationns duration",

        SampleTime = "sampletimestamp",
        ExecMask = "execmask",
        Issued = "waveissuedinstruction",
        InstructionType = "instructiontype",
        StallReason = "stallreason",
        WaveCount = "wavecount",
        Instruction = "instruction",
        Source = "instructioncomment source sourcereference creference",

        CodeObject = "codeobj",
        Vaddr = "vaddr",
        LoadAddress = "addr",
        Line = "line",
        Hits = "hitcount",
        Latency = "latency cycles",
        Stall = "stall",
        Idle = "idle",

        NodeId = "nodeid",
        LogicalNodeId = "logicalnodeid",
        AgentType = "agenttype",
        Name = "name",
        Architecture = "gpuarch",
        Product = "productname gpumodel",
        ComputeUnits = "cucount cupergpu",
        ClockMhz = "maxengineclkfcompute maxsclk",
        LdsKib = "ldssizeinkb",
        L1Kib = "gpul1",
        L2Kib = "gpul2",

        Calls = "calls",
        Timestamp = "timestamp",
    }
}

static BY_NAME: LazyLock<HashMap<&str, Column>> = LazyLock::new(|| {
    Column::ALL.iter().flat_map(|&column| column.name().split(' ').map(move |name| (name, column))).collect()
});

impl Column {
    pub fn called(name: &str) -> Option<Self> {
        // Any file's first line is tried as a header, and may be thousands of numbers.
        name.contains(char::is_alphabetic).then(|| BY_NAME.get(plain(name).as_str()).copied())?
    }
}

/// The usual spelling of a hardware counter's name, such as `TCC_HIT_sum`. `None` for any other name.
pub fn hardware_counter(name: &str) -> Option<String> {
    const BLOCKS: [&str; 13] =
        ["CPC", "CPF", "GL1C", "GL2C", "GRBM", "SPI", "SQ", "SQC", "TA", "TCA", "TCC", "TCP", "TD"];
    let (block, _) = name.split_once(['_', ' '])?;
    BLOCKS.iter().find(|known| known.eq_ignore_ascii_case(block))?;
    let upper = name.to_ascii_uppercase().replace(' ', "_");
    Some(match upper.rsplit_once('_') {
        Some((stem, end @ ("SUM" | "AVR" | "MIN" | "MAX"))) => format!("{stem}_{}", end.to_ascii_lowercase()),
        _ => upper,
    })
}

/// `Kernel_Name`, `KernelName` and `kernel name` are one name.
fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}
