//! What the profiler notes about a process: its GPUs, code objects, kernels and launches.

use std::collections::BTreeSet;

use super::{CodeObjectId, Diagnostic, KernelResources, LoadAddress, SampleMethod, Vaddr};

/// What one file says of one process. Samples and counters can be many, so they are streamed apart from it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Tells apart the processes of a file that holds several. `None` if it holds one.
    pub process: Option<String>,
    pub producer: Option<&'static str>,
    /// GPUs only.
    pub agents: Vec<Agent>,
    pub code_objects: Vec<LoadedCodeObject>,
    pub kernels: Vec<KernelSymbol>,
    /// Each launch once.
    pub dispatches: Vec<Dispatch>,
    /// The names of the thread traces that the process wrote.
    pub trace_files: Vec<String>,
    /// Those of which the file holds any sample.
    pub sample_methods: BTreeSet<SampleMethod>,
    pub has_counters: bool,
    pub diagnostics: Vec<Diagnostic>,
}

impl Run {
    /// Whether it holds anything that another run on the same machine would not.
    pub fn has_records(&self) -> bool {
        !self.dispatches.is_empty() || !self.sample_methods.is_empty() || self.has_counters
    }
}

/// One of the ways in which the profiler's files name a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AgentRef {
    /// The driver's index, which counts CPUs too.
    Node(i64),
    /// A dense index over the usable nodes.
    LogicalNode(i64),
    /// An index among the GPUs.
    Gpu(i64),
    /// A number that holds only within the process.
    Handle(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Agent {
    /// Every way of naming it that the file gives.
    pub names: Vec<AgentRef>,
    pub product: Option<String>,
    pub target: Option<String>,
    pub compute_units: Option<i64>,
    pub wave_size: Option<i64>,
    pub clock_mhz: Option<i64>,
    pub lds_bytes: Option<i64>,
    pub l1_bytes: Option<i64>,
    pub l2_bytes: Option<i64>,
    pub cache_line_bytes: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadedCodeObject {
    pub id: CodeObjectId,
    pub agent: Option<AgentRef>,
    pub uri: Option<String>,
    /// Where its lowest segment landed.
    pub load_base: LoadAddress,
    /// A load address minus its ELF address.
    pub load_delta: i64,
    pub load_size: u64,
    /// The name of the file that the profiler dumped it to.
    pub dump: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelSymbol {
    /// As the file shows it, without `.kd` in any of its spellings. It can be mangled.
    pub name: String,
    /// Mangled, without `.kd`.
    pub symbol: Option<String>,
    pub entry: Option<(CodeObjectId, Vaddr)>,
    /// As the profiler reports them: rounded up, and for some releases wrong.
    pub resources: KernelResources,
}

/// A launch's size in work-items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub axes: Option<[i64; 3]>,
    /// Some files give only this.
    pub total: Option<i64>,
}

impl Extent {
    pub fn from_axes(axes: [i64; 3]) -> Self {
        Self { axes: Some(axes), total: axes.into_iter().try_fold(1, i64::checked_mul) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dispatch {
    pub id: Option<i64>,
    /// A position in [`Run::kernels`].
    pub kernel: Option<usize>,
    pub agent: Option<AgentRef>,
    pub queue_id: Option<i64>,
    pub correlation_id: Option<i64>,
    pub grid: Extent,
    pub workgroup: Extent,
    pub start_ns: Option<i64>,
    pub end_ns: Option<i64>,
    /// `None` if the file leaves out dynamic LDS.
    pub lds_bytes: Option<i64>,
}

/// A hardware counter's total over a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CounterValue<'a> {
    pub dispatch_id: Option<i64>,
    pub name: &'a str,
    pub value: f64,
}
