//! One row for each kernel of a capture and for each of its launch sizes, with what it takes to compare runs.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::kernels::Kernels;
use super::traced::{Traced, WaveSums};
use crate::tables::{DispatchRow, KernelTotalsRow, SizeTotalsRow};

/// The work-items of a launch and of its workgroups.
type Size = (Option<i64>, Option<i64>);

fn size_of(launch: &DispatchRow) -> Size {
    (launch.grid_size, launch.workgroup_size)
}

#[derive(Default)]
struct Totals<'a> {
    launches: Vec<&'a DispatchRow>,
    waves: WaveSums,
    spans: Vec<(Size, f64)>,
    traced_cus: Vec<i64>,
    samples: Option<i64>,
}

/// `samples` is by kernel.
pub fn rows(
    dispatches: &[DispatchRow],
    traced: &[Traced],
    samples: BTreeMap<Option<i64>, i64>,
    kernels: &mut Kernels,
) -> (Vec<KernelTotalsRow>, Vec<SizeTotalsRow>) {
    let mut totals = BTreeMap::<Option<i64>, Totals>::new();
    dispatches.iter().for_each(|launch| totals.entry(launch.kernel_id).or_default().launches.push(launch));
    samples.into_iter().for_each(|(kernel_id, samples)| totals.entry(kernel_id).or_default().samples = Some(samples));

    let launched: HashMap<_, _> = dispatches.iter().map(|launch| (launch.dispatch_id, launch)).collect();
    for trace in traced {
        let launch = launched.get(&trace.row.dispatch_id).copied();
        let launched = launch.and_then(|launch| launch.kernel_id);
        let placed = trace.entries.values().map(|used| (used.kernel_id.map(|id| kernels.settle(id)), used.sums));
        let mut by_kernel = BTreeMap::<_, WaveSums>::new();
        placed.chain([(None, trace.without_entry)]).for_each(|(id, sums)| by_kernel.entry(id).or_default().add(sums));
        // Waves of unknown code are taken for the launch's, unless its own are known: then they are a neighbour's.
        if !by_kernel.contains_key(&launched) {
            let unknown = by_kernel.remove(&None);
            by_kernel.extend(unknown.map(|sums| (launched, sums)));
        }
        for (kernel_id, sums) in
            by_kernel.into_iter().filter(|(_, sums)| sums.span.is_some() || sums.complete_waves > 0)
        {
            let kernel = totals.entry(kernel_id).or_default();
            kernel.waves.add(sums);
            let size = launch.filter(|_| kernel_id == launched).map(size_of).unwrap_or_default();
            let span = sums.span.filter(|_| !sums.is_cut);
            kernel.spans.extend(span.map(|(begin, end)| (size, end as f64 - begin as f64)));
            kernel.traced_cus.extend(trace.row.traced_cu);
        }
    }
    let by_kernel = totals.iter().map(|(&kernel_id, totals)| row(kernel_id, totals));
    (by_kernel.collect(), totals.iter().flat_map(|(&kernel_id, totals)| size_rows(kernel_id, totals)).collect())
}

/// The values from which both tables take their times and spans.
#[derive(Default)]
struct Timings {
    plain_ns: Vec<f64>,
    serialized_ns: Vec<f64>,
    spans: Vec<f64>,
}

impl Timings {
    /// Keeps apart those whose launch sizes have different keys.
    fn by<K: Ord>(Totals { launches, spans, .. }: &Totals, key: impl Fn(Size) -> K) -> BTreeMap<K, Self> {
        let mut groups = BTreeMap::<K, Self>::new();
        for launch in launches {
            let ns = launch.end_ns.zip(launch.start_ns).and_then(|(end, start)| end.checked_sub(start));
            let Some(ns) = ns.filter(|&ns| ns > 0) else { continue };
            let group = groups.entry(key(size_of(launch))).or_default();
            if launch.serialized { &mut group.serialized_ns } else { &mut group.plain_ns }.push(ns as f64);
        }
        spans.iter().for_each(|&(size, cycles)| groups.entry(key(size)).or_default().spans.push(cycles));
        groups
    }

    fn row(&self, kernel_id: Option<i64>, (grid_size, workgroup_size): Size) -> SizeTotalsRow {
        let Self { plain_ns, serialized_ns, spans } = self;
        SizeTotalsRow {
            kernel_id,
            grid_size,
            workgroup_size,
            plain_calls: plain_ns.len() as i64,
            mean_plain_ns: mean(plain_ns),
            stddev_plain_ns: standard_deviation(plain_ns),
            serialized_calls: serialized_ns.len() as i64,
            mean_serialized_ns: mean(serialized_ns),
            stddev_serialized_ns: standard_deviation(serialized_ns),
            spans: spans.len() as i64,
            mean_span: mean(spans),
            stddev_span: standard_deviation(spans),
        }
    }
}

fn size_rows(kernel_id: Option<i64>, totals: &Totals) -> impl Iterator<Item = SizeTotalsRow> + use<> {
    Timings::by(totals, |size| size).into_iter().map(move |(size, timings)| timings.row(kernel_id, size))
}

fn row(
    kernel_id: Option<i64>,
    totals @ Totals { launches, waves, traced_cus, samples, .. }: &Totals,
) -> KernelTotalsRow {
    let any_size = Timings::by(totals, |_| ()).remove(&()).unwrap_or_default().row(kernel_id, Size::default());
    let grids = || launches.iter().filter_map(|launch| launch.grid_size);
    let per_wave = |sum: f64| (waves.complete_waves > 0).then(|| sum / waves.complete_waves as f64);
    KernelTotalsRow {
        kernel_id,
        calls: launches.len() as i64,
        plain_calls: any_size.plain_calls,
        mean_plain_ns: any_size.mean_plain_ns,
        stddev_plain_ns: any_size.stddev_plain_ns,
        serialized_calls: any_size.serialized_calls,
        mean_serialized_ns: any_size.mean_serialized_ns,
        stddev_serialized_ns: any_size.stddev_serialized_ns,
        spans: any_size.spans,
        mean_span: any_size.mean_span,
        stddev_span: any_size.stddev_span,
        complete_waves: waves.complete_waves,
        mean_wave_life: per_wave(waves.life),
        cycles_per_wave: per_wave(waves.cycles),
        instructions_per_wave: per_wave(waves.instructions),
        samples: *samples,
        min_grid_size: grids().min(),
        max_grid_size: grids().max(),
        workgroup_size: launches.iter().filter_map(|launch| launch.workgroup_size).all_equal_value().ok(),
        traced_cu: traced_cus.iter().copied().all_equal_value().ok(),
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn standard_deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    Some((values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt())
}
