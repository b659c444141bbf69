//! What `results.json` and rocpd have in common: rocprofiler-sdk's records, and how they become `model` types.

use foldhash::HashMap;
use serde::Deserialize;

use super::InputFile;
use crate::model::{
    Agent, AgentRef, CodeObjectId, Diagnostic, DiagnosticKind, Enumeration, InstructionType, KernelResources,
    KernelSymbol, LoadedCodeObject, Pipe, Run, Sample, SampleBatch, Site, StallReason, WaveSnapshot, limits,
};

pub const PRODUCER: &str = "rocprofv3";

/// How many samples go into a batch.
pub const BATCH_SAMPLES: usize = 8192;

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Handle {
    pub handle: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AgentRecord {
    pub id: Option<Handle>,
    #[serde(rename = "type")]
    pub kind: u32,
    pub node_id: Option<i64>,
    pub logical_node_id: Option<i64>,
    pub logical_node_type_id: Option<i64>,
    pub gpu_index: Option<i64>,
    pub name: String,
    pub product_name: String,
    pub cu_count: u32,
    pub wave_front_size: u32,
    pub max_engine_clk_fcompute: u32,
    pub lds_size_in_kb: u32,
    pub caches: Vec<Cache>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Cache {
    level: u32,
    /// In KiB.
    size: u32,
    cache_line_size: u32,
    #[serde(rename = "type")]
    kind: CacheKind,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct CacheKind {
    instruction: u8,
}

impl AgentRecord {
    pub const GPU: u32 = 2;

    pub fn gpu(self) -> Option<Agent> {
        let known = |number: u32| (number > 0).then_some(i64::from(number));
        // The driver lists the vector cache before the scalar and shared ones of the same level.
        let cache = |level| self.caches.iter().find(|cache| cache.level == level && cache.kind.instruction == 0);
        let bytes = |kib| Some(known(kib)? * 1024);
        let names = [
            self.node_id.map(AgentRef::Node),
            self.logical_node_id.map(AgentRef::LogicalNode),
            self.logical_node_type_id.or(self.gpu_index).map(AgentRef::Gpu),
            self.id.map(|id| AgentRef::Handle(id.handle)),
        ];
        (self.kind == Self::GPU).then(|| Agent {
            names: names.into_iter().flatten().collect(),
            product: text(&self.product_name),
            target: text(&self.name),
            compute_units: known(self.cu_count),
            wave_size: known(self.wave_front_size),
            clock_mhz: known(self.max_engine_clk_fcompute),
            lds_bytes: bytes(self.lds_size_in_kb),
            l1_bytes: cache(1).and_then(|cache| bytes(cache.size)),
            l2_bytes: cache(2).and_then(|cache| bytes(cache.size)),
            cache_line_bytes: cache(1).and_then(|cache| known(cache.cache_line_size)),
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SymbolRecord {
    pub kernel_id: i64,
    pub code_object_id: CodeObjectId,
    pub kernel_name: String,
    pub formatted_kernel_name: String,
    pub kernel_object: u64,
    pub kernel_code_entry_byte_offset: Option<i64>,
    pub group_segment_size: Option<u32>,
    pub private_segment_size: Option<u32>,
    pub sgpr_count: Option<u32>,
    pub arch_vgpr_count: Option<u32>,
    pub accum_vgpr_count: Option<u32>,
}

/// Fills in the kernels of a run that has its code objects. Returns the position of each kernel id.
pub fn add_kernels(run: &mut Run, symbols: &[SymbolRecord]) -> HashMap<i64, usize> {
    let deltas: HashMap<_, _> = run.code_objects.iter().map(|object| (object.id, object.load_delta)).collect();
    let loaded = symbols.iter().filter(|symbol| symbol.kernel_id != 0);
    run.kernels = loaded.clone().map(|symbol| symbol.kernel(deltas.get(&symbol.code_object_id).copied())).collect();
    loaded.map(|symbol| symbol.kernel_id).zip(0..).collect()
}

impl SymbolRecord {
    fn kernel(&self, load_delta: Option<i64>) -> KernelSymbol {
        let shown = if self.formatted_kernel_name.is_empty() { &self.kernel_name } else { &self.formatted_kernel_name };
        let entry = || {
            let address = self.kernel_object.checked_add_signed(self.kernel_code_entry_byte_offset?)?;
            Some((self.code_object_id, address.checked_sub_signed(load_delta?)?))
        };
        KernelSymbol {
            name: without_descriptor(shown).to_owned(),
            symbol: text(without_descriptor(&self.kernel_name)),
            entry: entry(),
            resources: KernelResources {
                vgprs: self.arch_vgpr_count.map(|vgprs| vgprs.saturating_add(self.accum_vgpr_count.unwrap_or(0))),
                agprs: self.accum_vgpr_count,
                sgprs: self.sgpr_count,
                static_lds_bytes: self.group_segment_size,
                scratch_bytes: self.private_segment_size,
                ..KernelResources::default()
            },
        }
    }
}

pub fn without_descriptor(name: &str) -> &str {
    [".kd", " [clone .kd]", " (.kd)"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

#[inline]
pub fn stall_reason(name: &str) -> Option<StallReason> {
    named(name, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_")
}

#[inline]
pub fn instruction_type(name: &str) -> Option<InstructionType> {
    named(name, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_")
}

/// `None` for a name that a later release added.
#[inline(always)]
fn named<T: Enumeration>(name: &str, prefix: &str) -> Option<T> {
    let in_other_case = || name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix));
    T::from_name(name.strip_prefix(prefix).or_else(|| Some(in_other_case()?.1)).unwrap_or(name))
}

/// Lists are padded with placeholders, whose id is 0.
pub fn is_loaded(object: &LoadedCodeObject) -> bool {
    object.id != 0
}

pub fn text(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// The profiler writes 0 for an id or a time that it does not have.
pub fn nonzero(number: i64) -> Option<i64> {
    (number != 0).then_some(number)
}

pub fn note_if_empty(run: &mut Run, file: &InputFile) {
    if !run.has_records() && run.trace_files.is_empty() {
        let message = "holds no dispatches, counters or PC samples; record some with --kernel-trace or --pmc";
        run.diagnostics.push(file.problem(DiagnosticKind::NoRecords, message));
    }
}

/// Each process becomes a capture, for which the file is read again.
pub fn check_processes(file: &InputFile, count: usize) -> Result<(), Diagnostic> {
    if count > limits::PROCESSES {
        return Err(file.unreadable(format!("it holds more processes than the limit of {}", limits::PROCESSES)));
    }
    Ok(())
}

pub fn unknown_process(file: &InputFile) -> Diagnostic {
    file.unreadable("it does not hold the process that was asked for")
}

pub type SampleSink<'a> = dyn FnMut(&SampleBatch) -> anyhow::Result<()> + 'a;

/// Gathers samples into batches, in which each site is described once.
pub struct Batches<'a, 'b> {
    batch: SampleBatch,
    sites: HashMap<(CodeObjectId, u64, i64), u32>,
    sink: &'a mut SampleSink<'b>,
}

impl<'a, 'b> Batches<'a, 'b> {
    pub fn new(sink: &'a mut SampleSink<'b>) -> Self {
        Self { batch: SampleBatch::default(), sites: HashMap::default(), sink }
    }

    /// `listed` tells apart what the file says of one address. `describe` gives that text and source.
    pub fn push<'t>(
        &mut self,
        sample: Sample,
        pc: Option<(CodeObjectId, u64)>,
        listed: i64,
        describe: impl FnOnce() -> (&'t str, &'t str),
    ) -> anyhow::Result<()> {
        let (id, offset) = pc.unwrap_or_default();
        let site = *self.sites.entry((id, offset, listed)).or_insert_with(|| {
            let (instruction, source) = describe();
            // Where there is no instruction, the comment is a complaint and not a source.
            let text = text(instruction.trim());
            let source = if text.is_some() { source.to_owned() } else { String::new() };
            self.batch.sites.push(Site { pc, text, source });
            self.batch.sites.len() as u32 - 1
        });
        self.batch.samples.push(Sample { site, ..sample });
        if self.batch.samples.len() >= BATCH_SAMPLES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> anyhow::Result<()> {
        if !self.batch.samples.is_empty() {
            (self.sink)(&self.batch)?;
        }
        self.batch.samples.clear();
        self.batch.sites.clear();
        self.sites.clear();
        Ok(())
    }
}

/// One of a sample's `arb_state_*` flags.
#[derive(Clone, Copy)]
pub enum ArbiterBit {
    Issue(Pipe),
    Stall(Pipe),
}

impl ArbiterBit {
    #[inline]
    pub fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("arb_state_")?;
        match name.strip_prefix("issue_") {
            Some(pipe) => Pipe::from_name(pipe).map(Self::Issue),
            None => Pipe::from_name(name.strip_prefix("stall_")?).map(Self::Stall),
        }
    }

    #[inline]
    pub fn set(self, snapshot: &mut WaveSnapshot, value: bool) {
        let arbiter = snapshot.arbiter.get_or_insert_default();
        let (bits, pipe) = match self {
            Self::Issue(pipe) => (&mut arbiter.issue, pipe),
            Self::Stall(pipe) => (&mut arbiter.stall, pipe),
        };
        *bits |= u16::from(value) << pipe.index();
    }
}
