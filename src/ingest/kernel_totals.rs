//! One row for each kernel of a capture and for each of its launch sizes, with what it takes to compare runs.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::kernels::Kernels;
use super::traces::Traced;
use crate::model::{Cycles, Stay, Wave, WaveEnd};
use crate::tables::{DispatchRow, KernelTotalsRow, SizeTotalsRow};

/// What the waves from one entry point did in one trace.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaveSums {
    complete_waves: i64,
    life: f64,
    cycles: f64,
    instructions: f64,
    /// The first start and the last end, on any compute unit.
    span: Option<(Cycles, Cycles)>,
    /// A wave lacks its start or its end, so the kernel ran for longer than the span.
    is_cut: bool,
}

impl WaveSums {
    pub fn add_wave(&mut self, wave: &Wave, end: &WaveEnd, instructions: i64, cycles: Cycles) {
        // An engine with instruction tracing off still has waves, which would pass for ones that did nothing.
        if end.complete && instructions > 0 {
            let life = end.time as f64 - wave.begin as f64;
            let (cycles, instructions) = (cycles as f64, instructions as f64);
            self.add(Self { complete_waves: 1, life, cycles, instructions, ..Self::default() });
        }
    }

    pub fn add_stay(&mut self, stay: &Stay) {
        let span = stay.begin.zip(stay.end);
        self.add(Self { span, is_cut: span.is_none(), ..Self::default() });
    }

    fn add(&mut self, other: Self) {
        self.complete_waves += other.complete_waves;
        self.life += other.life;
        self.cycles += other.cycles;
        self.instructions += other.instructions;
        self.span = self.span.into_iter().chain(other.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.is_cut |= other.is_cut;
    }
}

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

fn times(launches: &[&DispatchRow], serialized: bool) -> impl Iterator<Item = (Size, f64)> {
    launches.iter().filter(move |launch| launch.serialized == serialized).filter_map(|launch| {
        let ns = launch.end_ns?.checked_sub(launch.start_ns?).filter(|&ns| ns > 0)?;
        Some((size_of(launch), ns as f64))
    })
}

fn size_rows(kernel_id: Option<i64>, Totals { launches, spans, .. }: &Totals) -> Vec<SizeTotalsRow> {
    let mut sizes = BTreeMap::<Size, [Vec<f64>; 3]>::new();
    times(launches, false).for_each(|(size, ns)| sizes.entry(size).or_default()[0].push(ns));
    times(launches, true).for_each(|(size, ns)| sizes.entry(size).or_default()[1].push(ns));
    spans.iter().for_each(|&(size, cycles)| sizes.entry(size).or_default()[2].push(cycles));
    let rows = sizes.into_iter().map(|((grid_size, workgroup_size), [plain, serialized, spans])| SizeTotalsRow {
        kernel_id,
        grid_size,
        workgroup_size,
        plain_calls: plain.len() as i64,
        mean_plain_ns: mean(&plain),
        stddev_plain_ns: standard_deviation(&plain),
        serialized_calls: serialized.len() as i64,
        mean_serialized_ns: mean(&serialized),
        stddev_serialized_ns: standard_deviation(&serialized),
        spans: spans.len() as i64,
        mean_span: mean(&spans),
        stddev_span: standard_deviation(&spans),
    });
    rows.collect()
}

fn row(kernel_id: Option<i64>, Totals { launches, waves, spans, traced_cus, samples }: &Totals) -> KernelTotalsRow {
    let [plain, serialized] =
        [false, true].map(|serialized| times(launches, serialized).map(|(_, ns)| ns).collect_vec());
    let spans = &spans.iter().map(|&(_, cycles)| cycles).collect_vec();
    let grids = || launches.iter().filter_map(|launch| launch.grid_size);
    let per_wave = |sum: f64| (waves.complete_waves > 0).then(|| sum / waves.complete_waves as f64);
    KernelTotalsRow {
        kernel_id,
        calls: launches.len() as i64,
        plain_calls: plain.len() as i64,
        mean_plain_ns: mean(&plain),
        stddev_plain_ns: standard_deviation(&plain),
        serialized_calls: serialized.len() as i64,
        mean_serialized_ns: mean(&serialized),
        stddev_serialized_ns: standard_deviation(&serialized),
        spans: spans.len() as i64,
        mean_span: mean(spans),
        stddev_span: standard_deviation(spans),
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
