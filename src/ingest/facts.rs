//! What a capture's files of records say, with each fact taken once, from its best source.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::agents::Agents;
use crate::discover::{Capture, RecordFile};
use crate::import::kernel_txt::KernelNote;
use crate::model::{
    CodeObjectId, Diagnostic, DiagnosticKind, Dispatch, Extent, KernelSymbol, LoadedCodeObject, Pc, Run,
};

/// Two files of one run time a launch alike. A file that an earlier run left under the same prefix does not.
const SAME_LAUNCH_NS: u64 = 1_000_000_000;

/// With no launch in common, their records still lie close together in time.
const SAME_RUN_NS: i64 = 60_000_000_000;

#[derive(Clone, Debug)]
pub struct Source {
    pub record: RecordFile,
    pub run: Run,
    /// When its records were taken, as far as is known without reading all its samples.
    period_ns: Option<(i64, i64)>,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// The best first. Their kernels and dispatches have moved to the fields below.
    pub sources: Vec<Source>,
    /// The positions in `sources` of those that hold records.
    pub measured: Vec<usize>,
    pub agents: Agents,
    pub code_objects: BTreeMap<CodeObjectId, LoadedCodeObject>,
    pub kernels: Vec<KernelSymbol>,
    pub dispatches: Vec<Dispatch>,
    /// The position in `kernels` of the one that rocprofv2 says it traced.
    pub noted_kernel: Option<usize>,
}

impl Facts {
    /// One for each process, and at least one. Files that share a prefix nearly always come from a single process.
    pub fn read(capture: &Capture, diagnostics: &mut Vec<Diagnostic>) -> Vec<Self> {
        let read: Vec<_> =
            capture.records.par_iter().map(|record| (record, record.format.runs(&record.file))).collect();
        let mut sources = Vec::new();
        for (record, runs) in read {
            let runs = runs.map_err(|problem| diagnostics.push(problem)).unwrap_or_default();
            sources.extend(runs.into_iter().map(|run| Source::new(record, run, capture.records.len() > 1)));
        }
        sources.sort_by_key(|source| source.has(DiagnosticKind::CutFile));

        let (measured, shared): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| source.run.has_records());
        let mut processes = vec![Vec::<Source>::new()];
        for source in measured {
            match processes.iter_mut().find(|process| process.iter().all(|other| other.agrees_with(&source))) {
                Some(process) => process.push(source),
                None => processes.push(vec![source]),
            }
        }
        let merge = |own: Vec<Source>| {
            let shared =
                shared.iter().filter(|source| own.iter().all(|other| other.agrees_with(source))).cloned().collect_vec();
            Self::merge(own.into_iter().chain(shared).collect(), capture.kernel_note.as_ref())
        };
        processes.into_iter().map(merge).collect()
    }

    fn merge(mut sources: Vec<Source>, note: Option<&KernelNote>) -> Self {
        let measured = sources.iter().positions(|source| source.run.has_records()).collect();
        let agents = Agents::merge(sources.iter().map(|source| &source.run.agents));
        let mut facts = Self { measured, agents, ..Self::default() };
        for Source { run, .. } in &mut sources {
            for object in std::mem::take(&mut run.code_objects) {
                facts.code_objects.entry(object.id).or_insert(object);
            }
            facts.add_launches(std::mem::take(&mut run.kernels), std::mem::take(&mut run.dispatches));
        }
        if let Some(note) = note {
            facts.add_note(note);
        }
        Self { sources, ..facts }
    }

    /// A launch that a better source has gives only what that one lacks.
    fn add_launches(&mut self, kernels: Vec<KernelSymbol>, dispatches: Vec<Dispatch>) {
        let named: HashMap<_, _> =
            self.kernels.iter().enumerate().map(|(position, kernel)| (kernel.name.clone(), position)).collect();
        let mut add_kernel = |kernel: KernelSymbol| {
            named.get(&kernel.name).copied().unwrap_or_else(|| {
                self.kernels.push(kernel);
                self.kernels.len() - 1
            })
        };
        let positions = kernels.into_iter().map(&mut add_kernel).collect_vec();

        // ROCm 6.2's kernel trace has no dispatch ids.
        let numbered = self.dispatches.iter().chain(&dispatches).all(|dispatch| dispatch.id.is_some());
        let key = |dispatch: &Dispatch| if numbered { dispatch.id } else { dispatch.correlation_id };
        let known: HashMap<_, _> = self
            .dispatches
            .iter()
            .enumerate()
            .filter_map(|(position, dispatch)| Some((key(dispatch)?, position)))
            .collect();
        for mut dispatch in dispatches {
            dispatch.kernel = dispatch.kernel.and_then(|kernel| positions.get(kernel).copied());
            match key(&dispatch).and_then(|key| self.dispatches.get_mut(*known.get(&key)?)) {
                Some(better) => *better = completed(*better, dispatch),
                None => self.dispatches.push(dispatch),
            }
        }
    }

    fn add_note(&mut self, note: &KernelNote) {
        let kernel =
            KernelSymbol { name: note.symbol.clone(), symbol: Some(note.symbol.clone()), ..KernelSymbol::default() };
        self.add_launches(
            vec![kernel],
            vec![Dispatch { id: Some(note.dispatch_id), kernel: Some(0), ..Dispatch::default() }],
        );
        self.noted_kernel = self.kernels.iter().position(|kernel| kernel.name == note.symbol);
        for (load, name) in &note.code_objects {
            let (id, load_base, load_size) = (load.id, load.address, load.size);
            let object = LoadedCodeObject {
                id,
                load_base,
                load_delta: load_base as i64,
                load_size,
                uri: Some(name.clone()),
                ..Default::default()
            };
            self.code_objects.entry(id).or_insert(object);
        }
    }

    /// The process, if a file holds several.
    pub fn process(&self) -> Option<&str> {
        self.sources.iter().find_map(|source| source.run.process.as_deref())
    }

    /// Turns a sample's offset from the load base into an address.
    pub fn sampled_pc(&self, (id, offset): (CodeObjectId, u64)) -> Pc {
        let lowest_vaddr =
            self.code_objects.get(&id).map_or(0, |object| object.load_base.wrapping_sub(object.load_delta as u64));
        if id == 0 { Pc::Loaded(offset) } else { Pc::InObject(id, offset.wrapping_add(lowest_vaddr)) }
    }
}

impl Source {
    fn new(record: &RecordFile, run: Run, has_siblings: bool) -> Self {
        let times = run.dispatches.iter().flat_map(|dispatch| [dispatch.start_ns, dispatch.end_ns]).flatten();
        let mut period_ns = times.minmax().into_option();
        if period_ns.is_none() && has_siblings && !run.sample_methods.is_empty() {
            // The error only stops the reader. What is wrong with the samples is reported when they are stored.
            let _ = record.format.samples(&record.file, &run, &mut |batch| {
                period_ns = batch.samples.iter().map(|sample| sample.time_ns).minmax().into_option();
                anyhow::bail!("one batch is enough")
            });
        }
        let mut source = Self { record: record.clone(), run, period_ns };
        if source.has(DiagnosticKind::RoundedNumbers) {
            source
                .run
                .dispatches
                .iter_mut()
                .filter(|dispatch| is_too_coarse(dispatch))
                .for_each(|dispatch| dispatch.end_ns = None);
        }
        source
    }

    fn has(&self, kind: DiagnosticKind) -> bool {
        self.run.diagnostics.iter().any(|diagnostic| diagnostic.kind == kind)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        if self.run.process.as_ref().zip(other.run.process.as_ref()).is_some_and(|(ours, theirs)| ours != theirs) {
            return false;
        }
        let same_launch = self.run.dispatches.iter().take(16).find_map(|ours| {
            let theirs = other.run.dispatches.iter().find(|theirs| theirs.id.is_some() && theirs.id == ours.id)?;
            ours.start_ns.zip(theirs.start_ns)
        });
        let rounded = self.has(DiagnosticKind::RoundedNumbers) || other.has(DiagnosticKind::RoundedNumbers);
        let gap = self.period_ns.zip(other.period_ns).map(|(a, b)| a.0.max(b.0).saturating_sub(a.1.min(b.1)));
        match same_launch {
            _ if rounded => true,
            Some((ours, theirs)) => ours.abs_diff(theirs) < SAME_LAUNCH_NS,
            None => gap.is_none_or(|gap| gap < SAME_RUN_NS),
        }
    }
}

/// Whether both times are so round that their difference says nothing, as after a spreadsheet.
fn is_too_coarse(dispatch: &Dispatch) -> bool {
    let Some((start, end)) = dispatch.start_ns.zip(dispatch.end_ns) else { return false };
    let step = (0..18).map(|digits| 10_i64.pow(digits)).take_while(|step| start % step == 0 && end % step == 0).last();
    end.saturating_sub(start) < 10 * step.unwrap_or(1)
}

pub fn completed(better: Dispatch, other: Dispatch) -> Dispatch {
    let extent = |better: Extent, other: Extent| Extent {
        axes: better.axes.or(other.axes),
        total: better.total.or(other.total),
    };
    let (start_ns, end_ns) =
        if better.start_ns.is_some() { (better.start_ns, better.end_ns) } else { (other.start_ns, other.end_ns) };
    Dispatch {
        id: better.id.or(other.id),
        kernel: better.kernel.or(other.kernel),
        agent: better.agent.or(other.agent),
        queue_id: better.queue_id.or(other.queue_id),
        correlation_id: better.correlation_id.or(other.correlation_id),
        grid: extent(better.grid, other.grid),
        workgroup: extent(better.workgroup, other.workgroup),
        start_ns,
        end_ns,
        lds_bytes: better.lds_bytes.or(other.lds_bytes),
    }
}
