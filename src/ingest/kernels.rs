//! Gives each kernel one id, whether it is known by its code, by the profiler's name for it, or by both.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::CodeBook;
use super::facts::Facts;
use crate::code_object::{PRELOAD_PROLOGUE_BYTES, base_name, demangle};
use crate::model::{CodeSource, Function, KernelResources, KernelSymbol, Pc};
use crate::tables::KernelRow;

/// A kernel with code has the code id of its first instruction. One with only a name has this plus its position in
/// [`Facts::kernels`].
const FIRST_NAMED_ID: i64 = 1 << 52;

pub struct Kernels<'a> {
    facts: &'a Facts,
    pub code: &'a CodeBook<'a>,
    named_at: HashMap<Pc, i64>,
    /// The code of named kernels.
    linked: HashMap<i64, Arc<Function>>,
    /// Those that get a row, each with the profiler's description of it.
    used: BTreeMap<i64, (Option<Arc<Function>>, Option<&'a KernelSymbol>)>,
}

impl<'a> Kernels<'a> {
    pub fn new(facts: &'a Facts, code: &'a CodeBook) -> Self {
        let entries = |past: u64| {
            let entry = move |(id, kernel): (i64, &KernelSymbol)| {
                kernel.entry.map(|(object, vaddr)| (Pc::InObject(object, vaddr.wrapping_add(past)), id))
            };
            (FIRST_NAMED_ID..).zip(&facts.kernels).filter_map(entry)
        };
        // A kernel's own address outranks its neighbour's preload entry.
        let named_at = entries(PRELOAD_PROLOGUE_BYTES).chain(entries(0)).collect();
        Self { facts, code, named_at, linked: HashMap::default(), used: BTreeMap::new() }
    }

    /// The id of a kernel of [`Facts::kernels`], until [`Self::settle`] gives its last one.
    pub fn named(position: usize) -> i64 {
        FIRST_NAMED_ID + position as i64
    }

    pub fn at_entry(&self, entry: Pc) -> Option<i64> {
        let located = self.code.locate(entry).map(|(function, _)| function.first_code_id);
        located.or_else(|| self.named_at.get(&entry).copied()).or(self.facts.noted_kernel.map(Self::named))
    }

    /// Notes that waves started there.
    pub fn enter(&mut self, entry: Pc) {
        match self.code.locate(entry) {
            Some((function, _)) => self.add(function),
            None => _ = self.at_entry(entry).map(|id| self.settle(id)),
        }
    }

    pub fn add(&mut self, function: Arc<Function>) {
        let (code, _) = self.used.entry(function.first_code_id).or_default();
        *code = Some(function);
    }

    /// A dispatch's trace or listing shows the code of the kernel that the profiler names for it. With several
    /// dispatches in one trace it may be another's, so the names have to agree.
    pub fn link(&mut self, named: i64, coded: i64) {
        let function = self.used.get(&coded).and_then(|(function, _)| function.as_ref());
        if let Some((kernel, function)) = self.description(named).zip(function)
            && function.symbol.as_deref().is_none_or(|symbol| base_name(symbol) == base_name(&kernel.name))
        {
            self.linked.insert(named, Arc::clone(function));
        }
    }

    /// The id under which a kernel is stored. It then gets a row.
    pub fn settle(&mut self, id: i64) -> i64 {
        let Some(kernel) = self.description(id) else { return id };
        let located = || Some(self.code.locate(kernel.entry.map(|(object, vaddr)| Pc::InObject(object, vaddr))?)?.0);
        let function = self.linked.get(&id).cloned().or_else(located);
        let id = function.as_ref().map_or(id, |function| function.first_code_id);
        self.used.insert(id, (function, Some(kernel)));
        id
    }

    fn description(&self, id: i64) -> Option<&'a KernelSymbol> {
        self.facts.kernels.get(usize::try_from(id - FIRST_NAMED_ID).ok()?)
    }

    pub fn contains(&self, function: &Function) -> bool {
        self.used.contains_key(&function.first_code_id)
    }

    pub fn rows(&self) -> Vec<KernelRow> {
        self.used.iter().map(|(&id, (function, named))| self.row(id, function.as_deref(), *named)).collect()
    }

    fn row(&self, kernel_id: i64, function: Option<&Function>, named: Option<&KernelSymbol>) -> KernelRow {
        let symbol = function.and_then(|function| function.symbol.clone()).or_else(|| named?.symbol.clone());
        let name = symbol.as_deref().or(named.map(|kernel| kernel.name.as_str())).map(demangle);
        let resources = self.resources(kernel_id);
        let code_object_id = function.map(|function| function.code_object_id).or_else(|| Some(named?.entry?.0));
        KernelRow {
            kernel_id,
            name: name.unwrap_or_else(|| format!("kernel at {:#x}", function.map_or(0, Function::start))),
            symbol,
            code_object_id: code_object_id.and_then(super::code::stored_id),
            function_hash: function.and_then(|function| self.code.function_hash(function)),
            vgprs: resources.vgprs.map(i64::from),
            agprs: resources.agprs.map(i64::from),
            sgprs: resources.sgprs.map(i64::from),
            static_lds_bytes: resources.static_lds_bytes.map(i64::from),
            scratch_bytes: resources.scratch_bytes.map(i64::from),
            wave_size: resources.wave_size.map(i64::from),
        }
    }

    /// Of a settled kernel.
    pub fn resources(&self, id: i64) -> KernelResources {
        let Some((function, named)) = self.used.get(&id) else { return KernelResources::default() };
        let compiled = function.as_ref().and_then(|function| self.code.resources(function));
        compiled.or(named.map(|kernel| self.reported_resources(kernel))).unwrap_or_default()
    }

    /// The chip that a settled kernel ran on.
    pub fn chip(&self, id: Option<i64>) -> Option<&'a str> {
        let function = id.and_then(|id| self.used.get(&id)?.0.as_ref());
        let built_for = || self.code.chip_at(function.map(|code| Pc::InObject(code.code_object_id, code.start()))?);
        self.facts.agents.chip().or_else(built_for).or_else(|| self.code.chip())
    }

    /// On gfx950 and gfx1250, some releases of rocprofv3 report half of the vector registers, and its files do not
    /// name their release. On gfx908 the profilers report one number for both register files, which do not add up.
    fn reported_resources(&self, kernel: &KernelSymbol) -> KernelResources {
        let from_rocprofv3 = self.facts.sources.iter().any(|source| source.run.producer == Some("rocprofv3"));
        let reported = kernel.resources;
        match self.facts.agents.chip().or(self.code.chip()) {
            Some("gfx950" | "gfx1250") if from_rocprofv3 => KernelResources { vgprs: None, agprs: None, ..reported },
            Some("gfx908") => {
                let agprs = reported.agprs.unwrap_or(0);
                let vgprs = reported.vgprs.map(|both| both.saturating_sub(agprs).max(agprs));
                KernelResources { vgprs, agprs: None, ..reported }
            }
            _ => reported,
        }
    }
}
