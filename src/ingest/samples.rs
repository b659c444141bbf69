//! Streams a capture's PC samples and counters into their tables, each kind from its best source.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::Progress;
use super::code::{HitCode, Unlisted};
use super::kernels::Kernels;
use super::rows::Rows;
use super::sample_rows;
use super::sample_totals::{SampleTotals, Spot};
use super::store::Store;
use crate::model::{CodeId, Diagnostic, DiagnosticKind, Pc, Sample, SampleBatch, SampleMethod, Site};
use crate::tables::{CounterRow, Counters, PcSamples};

pub fn store_samples(
    store: &Store,
    hit: &mut HitCode,
    totals: &mut SampleTotals,
    progress: &dyn Progress,
) -> Result<Vec<Diagnostic>> {
    let mut placer = Placer::new(store, hit, totals);
    let mut table = Rows::<PcSamples>::new(store.attempt, 0);
    let mut diagnostics = Vec::new();
    let mut taken = BTreeSet::new();
    for source in &store.facts.sources {
        let methods = &source.run.sample_methods - &taken;
        if methods.is_empty() {
            continue;
        }
        let mut code_ids = Vec::new();
        let mut add = |batch: &SampleBatch| {
            let wanted = of_methods(&batch.samples, &methods);
            code_ids.clear();
            placer.start_batch(batch);
            code_ids.extend(wanted.iter().map(|sample| placer.count(sample, &batch.sites)));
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

fn of_methods<'a>(samples: &'a [Sample], methods: &BTreeSet<SampleMethod>) -> Cow<'a, [Sample]> {
    let is_wanted = |sample: &Sample| methods.contains(&sample.method());
    if samples.iter().map(Sample::method).dedup().all(|method| methods.contains(&method)) {
        samples.into()
    } else {
        samples.iter().copied().filter(is_wanted).collect()
    }
}

/// Returns how many there are.
pub fn store_counters(store: &Store, diagnostics: &mut Vec<Diagnostic>) -> Result<i64> {
    let Some(source) = store.facts.sources.iter().find(|source| source.run.has_counters) else { return Ok(0) };
    let mut table = Rows::<Counters>::new(store.attempt, 0);
    let (mut count, mut no_numbers) = (0, 0);
    diagnostics.extend(source.record.format.counters(&source.record.file, &source.run, &mut |counter| {
        // Parquet's statistics pass over NaN, so a filter would find such a row only now and then.
        if !counter.value.is_finite() {
            no_numbers += 1;
            return Ok(());
        }
        count += 1;
        table.push(CounterRow { dispatch_id: counter.dispatch_id, name: counter.name.to_owned(), value: counter.value })
    })?);
    if no_numbers > 0 {
        let message = "counter values that are no numbers (NaN or infinite) were left out";
        diagnostics.push(source.record.file.problem(DiagnosticKind::DamagedFile, message).counting(no_numbers));
    }
    table.finish()?;
    Ok(count)
}

/// Finds the instruction and the kernel of each sample, and counts it there.
struct Placer<'a, 'code> {
    store: &'a Store<'a>,
    hit: &'a mut HitCode<'code>,
    totals: &'a mut SampleTotals,
    kernel_of_dispatch: HashMap<i64, i64>,
    /// For each site of the batch, where it was last seen.
    known: Vec<Option<Sighting>>,
    /// Samples with no instruction text, by code object. 0 is none.
    unresolved: BTreeMap<u64, i64>,
}

/// A site in the kernel that was launched.
#[derive(Clone, Copy)]
struct Sighting {
    launched: Option<i64>,
    code_id: Option<CodeId>,
    spot: Spot,
    has_text: bool,
}

impl<'a, 'code> Placer<'a, 'code> {
    fn new(store: &'a Store, hit: &'a mut HitCode<'code>, totals: &'a mut SampleTotals) -> Self {
        let launches = store.facts.dispatches.iter();
        let kernel_of_dispatch =
            launches.filter_map(|dispatch| dispatch.id.zip(dispatch.kernel.map(Kernels::named))).collect();
        Self { store, hit, totals, kernel_of_dispatch, known: Vec::new(), unresolved: Default::default() }
    }

    fn start_batch(&mut self, batch: &SampleBatch) {
        self.known.truncate(batch.kept_sites);
        self.known.resize(batch.sites.len(), None);
    }

    #[inline]
    fn count(&mut self, sample: &Sample, sites: &[Site]) -> Option<CodeId> {
        let launched = sample.dispatch_id.and_then(|id| self.kernel_of_dispatch.get(&id).copied());
        let position = sample.site as usize;
        let Sighting { code_id, spot, has_text, .. } = match self.known[position] {
            Some(sighting) if sighting.launched == launched => sighting,
            _ => {
                let sighting = self.sight(&sites[position], launched);
                *self.known[position].insert(sighting)
            }
        };
        if !has_text {
            *self.unresolved.entry(sites[position].pc.map_or(0, |(id, _)| id)).or_default() += 1;
        }
        self.totals.add(sample, spot);
        code_id
    }

    #[cold]
    fn sight(&mut self, site: &Site, launched: Option<i64>) -> Sighting {
        let pc = site.pc.map(|pc| self.store.facts.sampled_pc(pc));
        // With no address, the kernel is all that tells equal instructions apart.
        let kernel_id = launched.filter(|_| !matches!(pc, Some(Pc::InObject(..))));
        let describe = || Unlisted { pc, index: None, text: site.text.clone(), source: site.source.clone(), kernel_id };
        let placed = (pc.is_some() || site.text.is_some()).then(|| self.hit.place(pc, describe));
        let code_id = placed.map(|placed| placed.code_id);
        let spot = self.totals.spot(launched.or_else(|| placed?.kernel_id), code_id);
        Sighting { launched, code_id, spot, has_text: placed.is_some_and(|placed| placed.has_text) }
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
