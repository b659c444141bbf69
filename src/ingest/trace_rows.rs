//! Turns a trace's batches into rows.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;

use super::analysis_rows::{TraceAnalyses, TraceIds, phase_columns};
use super::kernels::Kernels;
use super::marker_rows::{MarkerRows, MarkerTables};
use super::queue_rows::{QueueRows, QueueTables};
use super::rows::Rows;
use super::streams::Stream;
use super::traced::{EntryUse, Traced};
use crate::analysis::{BatchFindings, Residency, TraceTotals, WaveTotals};
use crate::dataset::Attempt;
use crate::model::{
    Cycles, Diagnostic, Executed, Function, Pc, Program, StateSpan, Stay, TraceBatch, TraceSummary, Wave, WaveEnd,
    WaveOrdinal,
};
use crate::tables::{
    ClockRow, Clocks, Instructions, Occupancy, OccupancyRow, OccupancySliceRow, OccupancySlices, TraceCounterRow,
    TraceCounters, TraceRow, WaveRow, WaveStates, Waves,
};

/// The files of one part.
pub struct PartTables {
    instructions: Rows<Instructions>,
    states: Rows<WaveStates>,
    analyses: TraceAnalyses,
    waves: Rows<Waves>,
    occupancy: Rows<Occupancy>,
    slices: Rows<OccupancySlices>,
    counters: Rows<TraceCounters>,
    markers: MarkerTables,
    queues: QueueTables,
    clocks: Rows<Clocks>,
}

impl PartTables {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self {
            instructions: Rows::new(attempt, part),
            states: Rows::new(attempt, part),
            analyses: TraceAnalyses::new(attempt, part),
            waves: Rows::new(attempt, part),
            occupancy: Rows::new(attempt, part),
            slices: Rows::new(attempt, part),
            counters: Rows::new(attempt, part),
            markers: MarkerTables::new(attempt, part),
            queues: QueueTables::new(attempt, part),
            clocks: Rows::new(attempt, part),
        }
    }

    pub fn finish(self) -> Result<()> {
        self.instructions.finish()?;
        self.states.finish()?;
        self.analyses.finish()?;
        self.waves.finish()?;
        self.occupancy.finish()?;
        self.slices.finish()?;
        self.counters.finish()?;
        self.markers.finish()?;
        self.queues.finish()?;
        self.clocks.finish()
    }
}

pub struct TraceRows<'a> {
    trace_id: i64,
    trace: &'a Stream<'a>,
    kernels: &'a Kernels<'a>,
    tables: &'a mut PartTables,
    /// For each open wave, when its next state begins.
    state_times: HashMap<WaveOrdinal, Cycles>,
    entries: BTreeMap<Pc, EntryUse>,
    without_entry: EntryUse,
    /// By kernel.
    residency: BTreeMap<Option<i64>, Residency>,
    tally: Tally,
    counter_names: OnceCell<Vec<String>>,
    markers: MarkerRows<'a>,
    queues: QueueRows,
}

#[derive(Default)]
struct Tally {
    begin_time: Option<Cycles>,
    end_time: Option<Cycles>,
    launched_waves: i64,
    traced_waves: i64,
    complete_waves: i64,
    instructions: i64,
}

impl<'a> TraceRows<'a> {
    pub fn new(trace_id: i64, trace: &'a Stream<'a>, kernels: &'a Kernels, tables: &'a mut PartTables) -> Self {
        Self {
            trace_id,
            trace,
            kernels,
            counter_names: OnceCell::new(),
            markers: MarkerRows::new(trace_id, trace, kernels),
            queues: QueueRows::new(trace_id, trace.dispatch_id),
            tables,
            state_times: HashMap::default(),
            entries: BTreeMap::new(),
            without_entry: EntryUse::default(),
            residency: BTreeMap::new(),
            tally: Tally::default(),
        }
    }

    pub fn add(&mut self, program: &Program, batch: &TraceBatch, findings: &BatchFindings) -> Result<()> {
        let mut idle = findings.idle.as_slice();
        for (run, totals) in batch.runs.iter().zip(&findings.waves) {
            let wave_id = self.ids().wave_id(run.wave.ordinal);
            let (records, spans) = (&batch.instructions[run.instructions.clone()], &batch.states[run.states.clone()]);
            let gaps = idle.split_off(..records.len()).unwrap_or_default();
            let first_seq = totals.costs.hits - records.len() as i64;
            self.tables.instructions.append(records.len(), |columns| {
                add_instructions(columns, wave_id, first_seq, records, gaps, program);
                add_queued(columns, records, batch.has_queued);
            })?;
            let time = self.state_times.entry(run.wave.ordinal).or_insert(run.wave.begin);
            self.tables.states.append(spans.len(), |columns| add_states(columns, wave_id, time, spans))?;
            if let Some(end) = &run.end {
                self.add_wave(&run.wave, end, totals)?;
            }
        }
        batch.stays.iter().try_for_each(|stay| self.add_stay(stay))?;
        self.tables.analyses.add_batch(self.ids(), findings)?;
        self.queues.add(program, batch, &mut self.tables.queues)?;
        self.add_side_records(batch)
    }

    pub fn add_totals(&mut self, totals: &TraceTotals) -> Result<()> {
        self.tables.analyses.add_totals(self.ids(), totals, |entry| self.kernels.at_entry(entry))
    }

    /// Call it after the last batch.
    pub fn add_sums(&mut self) -> Result<()> {
        self.markers.add_regions(&mut self.tables.markers)?;
        self.queues.add_sums(&mut self.tables.queues)?;
        self.residency.iter().try_for_each(|(&kernel_id, residency)| {
            self.tables.slices.extend((0..).zip(residency.slices()).map(|(slice, sums)| OccupancySliceRow {
                trace_id: self.trace_id,
                dispatch_id: self.trace.dispatch_id,
                kernel_id,
                slice,
                begin_time: sums.begin,
                end_time: sums.end,
                wave_cycles: sums.wave_cycles,
                finished_cycles: sums.finished_cycles,
                simds: residency.simds() as i64,
                peak_waves: residency.peak() as i64,
            }))
        })
    }

    pub fn finish(self, summary: TraceSummary, functions: Vec<Arc<Function>>, unplaced_instructions: i64) -> Traced {
        let file = self.trace.path().to_string_lossy();
        let blame = |problem: Diagnostic| if problem.file.is_some() { problem } else { problem.in_file(file.as_ref()) };
        let Tally { begin_time, end_time, launched_waves, traced_waves, complete_waves, instructions } = self.tally;
        Traced {
            row: TraceRow {
                trace_id: self.trace_id,
                dispatch_id: self.trace.dispatch_id,
                shader_engine: self.trace.shader_engine,
                file: file.to_string(),
                generation: summary.generation,
                traced_cu: summary.traced_cu.map(i64::from),
                begin_time,
                end_time,
                launched_waves,
                traced_waves,
                complete_waves,
                instructions,
                unplaced_instructions,
                realtime_hz: summary.realtime_hz,
                counter_interval: summary.counter_interval,
            },
            agent: self.trace.agent,
            entries: self.entries,
            without_entry: self.without_entry.sums,
            launches: summary.launches,
            functions,
            diagnostics: summary.diagnostics.into_iter().map(blame).collect(),
        }
    }

    fn ids(&self) -> TraceIds {
        TraceIds { trace_id: self.trace_id, dispatch_id: self.trace.dispatch_id }
    }

    /// Counts a use of an entry point, and gives its kernel.
    fn enter(&mut self, entry: Option<Pc>, count: impl FnOnce(&mut EntryUse)) -> Option<i64> {
        let Some(entry) = entry else {
            count(&mut self.without_entry);
            return None;
        };
        let unused = || EntryUse { kernel_id: self.kernels.at_entry(entry), ..EntryUse::default() };
        let used = self.entries.entry(entry).or_insert_with(unused);
        count(used);
        used.kernel_id
    }

    fn add_wave(&mut self, wave: &Wave, end: &WaveEnd, totals: &WaveTotals) -> Result<()> {
        let (totals, [before_loops, in_loops, between_loops, after_loops]) =
            (totals.costs, phase_columns(totals.phases));
        self.state_times.remove(&wave.ordinal);
        self.tally.traced_waves += 1;
        self.tally.complete_waves += i64::from(end.complete);
        self.tally.instructions += totals.hits;
        let kernel_id = self.enter(wave.entry, |used| {
            used.instructions += totals.hits;
            used.sums.add_wave(wave, end, totals.hits, totals.latency + totals.idle);
        });
        self.tables.waves.push(WaveRow {
            wave_id: self.ids().wave_id(wave.ordinal),
            trace_id: self.trace_id,
            dispatch_id: self.trace.dispatch_id,
            kernel_id,
            shader_engine: self.trace.shader_engine,
            cu: wave.place.cu.into(),
            simd: wave.place.simd.into(),
            slot: wave.place.slot.into(),
            begin_time: wave.begin,
            end_time: end.time,
            complete: end.complete,
            workgroup: wave.workgroup.map(i64::from),
            lanes: wave.lanes.map(i64::from),
            context_switches: end.context_switches.into(),
            instruction_count: totals.hits,
            total_latency: totals.latency,
            total_stall: totals.stall,
            total_idle: totals.idle,
            before_loops,
            in_loops,
            between_loops,
            after_loops,
        })
    }

    fn add_stay(&mut self, stay: &Stay) -> Result<()> {
        self.tally.launched_waves += i64::from(stay.begin.is_some());
        self.tally.begin_time = self.tally.begin_time.into_iter().chain(stay.begin).min();
        self.tally.end_time = self.tally.end_time.max(stay.end);
        let kernel_id = self.enter(stay.entry, |used| {
            used.stays += 1;
            used.sums.add_stay(stay);
        });
        // A stay with no end lasted at least until the latest that is known.
        if let Some((begin, end)) = stay.begin.zip(stay.end.or(self.tally.end_time)) {
            self.residency.entry(kernel_id).or_default().add(stay.place, begin, end);
        }
        self.tables.occupancy.push(OccupancyRow {
            trace_id: self.trace_id,
            dispatch_id: self.trace.dispatch_id,
            shader_engine: self.trace.shader_engine,
            cu: stay.place.cu.into(),
            simd: stay.place.simd.into(),
            slot: stay.place.slot.into(),
            begin_time: stay.begin,
            end_time: stay.end,
            kernel_id,
        })
    }

    fn add_side_records(&mut self, batch: &TraceBatch) -> Result<()> {
        let trace_id = self.trace_id;
        for sample in &batch.counter_samples {
            let listed_names =
                || self.trace.folder.map(|folder| folder.index().counter_names().to_vec()).unwrap_or_default();
            let names = self.counter_names.get_or_init(listed_names);
            let counters = (i64::from(sample.bank) * sample.values.len() as i64..).zip(sample.values);
            self.tables.counters.extend(counters.map(|(counter, value)| TraceCounterRow {
                trace_id,
                time: sample.time,
                cu: sample.cu.into(),
                counter,
                name: names.get(counter as usize).cloned(),
                value: value.into(),
            }))?;
        }
        let ids = self.ids();
        self.markers.add(batch, |ordinal| ids.wave_id(ordinal), &mut self.tables.markers)?;
        let clocks = batch.clocks.iter();
        self.tables.clocks.extend(clocks.map(|pair| ClockRow {
            trace_id,
            time: pair.time,
            realtime_ticks: pair.realtime_ticks,
        }))
    }
}

fn add_instructions(
    columns: &mut Instructions,
    wave_id: i64,
    first_seq: i64,
    records: &[Executed],
    idle: &[Cycles],
    program: &Program,
) {
    columns.wave_id.extend(repeat_n(wave_id, records.len()));
    columns.seq.extend(first_seq..first_seq + records.len() as i64);
    columns.time.extend(records.iter().map(|record| record.time));
    columns.code_id.extend(records.iter().map(|record| Some(program.line(record.line)?.code_id)));
    columns.category.extend(records.iter().map(|record| record.category));
    columns.stall.extend(records.iter().map(|record| record.stall));
    columns.duration.extend(records.iter().map(|record| record.duration));
    columns.idle.extend_from_slice(idle);
}

fn add_queued(columns: &mut Instructions, records: &[Executed], has_queued: bool) {
    if has_queued {
        columns.queued.extend(records.iter().map(|record| record.queued.get()));
    } else {
        columns.queued.push_nulls(records.len());
    }
}

fn add_states(columns: &mut WaveStates, wave_id: i64, time: &mut Cycles, spans: &[StateSpan]) {
    columns.wave_id.extend(repeat_n(wave_id, spans.len()));
    columns.time.extend(spans.iter().map(|span| std::mem::replace(time, *time + span.duration)));
    columns.state.extend(spans.iter().map(|span| span.state));
    columns.duration.extend(spans.iter().map(|span| span.duration));
}
