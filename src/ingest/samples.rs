//! Streams a capture's PC samples and counters into their tables, each kind from its best source.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;

use super::Progress;
use super::capture::Store;
use super::code::{HitCode, Placed, Unlisted};
use super::kernels::Kernels;
use super::rows::Rows;
use super::sample_rows;
use super::sample_totals::SampleTotals;
use crate::model::{Diagnostic, DiagnosticKind, Pc, Sample, SampleBatch, Site};
use crate::tables::{CounterRow, Counters, PcSamples};

pub fn store_samples(
    store: &Store,
    hit: &mut HitCode,
    totals: &mut SampleTotals,
    progress: &dyn Progress,
) -> Result<Vec<Diagnostic>> {
    let mut placer = Placer::new(store, hit);
    let mut table = Rows::<PcSamples>::new(store.attempt, 0);
    let mut diagnostics = Vec::new();
    let mut taken = BTreeSet::new();
    for source in &store.facts.sources {
        let methods = &source.run.sample_methods - &taken;
        if methods.is_empty() {
            continue;
        }
        let (mut wanted, mut code_ids) = (Vec::new(), Vec::new());
        let mut add = |batch: &SampleBatch| {
            wanted.clear();
            wanted.extend(batch.samples.iter().filter(|sample| methods.contains(&sample.method())));
            code_ids.clear();
            placer.start_batch(batch.sites.len());
            for sample in &wanted {
                let (placed, kernel_id) = placer.place(sample, &batch.sites);
                code_ids.push(placed.map(|placed| placed.code_id));
                totals.add(sample, kernel_id, placed.map(|placed| placed.code_id));
            }
            table.append(wanted.len(), |columns| sample_rows::add(columns, &wanted, &code_ids))?;
            progress.advance(0)
        };
        diagnostics.extend(source.record.format.samples(&source.record.file, &source.run, &mut add)?);
        diagnostics.extend(placer.take_problems().map(|problem| source.record.file.blame(problem)));
        taken.extend(methods);
    }
    table.finish()?;
    Ok(diagnostics)
}

/// Returns how many there are.
pub fn store_counters(store: &Store, diagnostics: &mut Vec<Diagnostic>) -> Result<i64> {
    let Some(source) = store.facts.sources.iter().find(|source| source.run.has_counters) else { return Ok(0) };
    let mut table = Rows::<Counters>::new(store.attempt, 0);
    let mut count = 0;
    diagnostics.extend(source.record.format.counters(&source.record.file, &source.run, &mut |counter| {
        count += 1;
        table.push(CounterRow { dispatch_id: counter.dispatch_id, name: counter.name.to_owned(), value: counter.value })
    })?);
    table.finish()?;
    Ok(count)
}

/// Finds the instruction and the kernel of each sample.
struct Placer<'a, 'code> {
    store: &'a Store<'a>,
    hit: &'a mut HitCode<'code>,
    kernel_of_dispatch: HashMap<i64, i64>,
    /// For each site of the batch, its instruction in the kernel that it was last seen in.
    known: Vec<Option<(Option<i64>, Placed)>>,
    /// Samples with no instruction text, by code object. 0 is none.
    unresolved: BTreeMap<u64, i64>,
}

impl<'a, 'code> Placer<'a, 'code> {
    fn new(store: &'a Store, hit: &'a mut HitCode<'code>) -> Self {
        let launches = store.facts.dispatches.iter();
        let kernel_of_dispatch =
            launches.filter_map(|dispatch| dispatch.id.zip(dispatch.kernel.map(Kernels::named))).collect();
        Self { store, hit, kernel_of_dispatch, known: Vec::new(), unresolved: Default::default() }
    }

    fn start_batch(&mut self, sites: usize) {
        self.known.clear();
        self.known.resize(sites, None);
    }

    fn place(&mut self, sample: &Sample, sites: &[Site]) -> (Option<Placed>, Option<i64>) {
        let launched = sample.dispatch_id.and_then(|id| self.kernel_of_dispatch.get(&id).copied());
        let site = sites.get(sample.site as usize);
        let placed = site.filter(|site| site.pc.is_some() || site.text.is_some()).map(|site| {
            let known = &mut self.known[sample.site as usize];
            known.take_if(|(kernel_id, _)| *kernel_id != launched);
            let (_, placed) = known.get_or_insert_with(|| {
                let pc = site.pc.map(|pc| self.store.facts.sampled_pc(pc));
                // With no address, the kernel is all that tells equal instructions apart.
                let kernel_id = launched.filter(|_| !matches!(pc, Some(Pc::InObject(..))));
                let describe =
                    || Unlisted { pc, index: None, text: site.text.clone(), source: site.source.clone(), kernel_id };
                (launched, self.hit.place(pc, describe))
            });
            *placed
        });
        if !placed.is_some_and(|placed| placed.has_text) {
            *self.unresolved.entry(site.and_then(|site| site.pc).map_or(0, |(id, _)| id)).or_default() += 1;
        }
        (placed, launched.or_else(|| placed?.kernel_id))
    }

    fn take_problems(&mut self) -> impl Iterator<Item = Diagnostic> + use<> {
        std::mem::take(&mut self.unresolved).into_iter().map(|(id, count)| {
            let problem = match id {
                0 => Diagnostic::new(DiagnosticKind::UnknownAddresses, format!("{count} of its samples lie in no known code object")),
                _ => Diagnostic::new(
                    DiagnosticKind::MissingCodeObject,
                    format!("{count} of its samples have an address in code object {id}, but no instruction. Pass --code-object {id}=FILE"),
                ),
            };
            problem.counting(count)
        })
    }
}
