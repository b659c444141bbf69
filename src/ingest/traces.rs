//! Decodes a capture's traces in parallel.
//!
//! The traces are divided into parts by size alone, and each part has its own files. So no writer is shared, and
//! what is stored does not depend on the number of threads.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::Progress;
use super::capture::Store;
use super::dispatch_totals::DispatchTotals;
use super::trace_rows::{PartTables, TraceRows};
use crate::analysis::{BatchFindings, Rollup, TraceTotals};
use crate::discover::TraceFile;
use crate::model::{CodeId, Diagnostic, Function, Launch, Pc, Program, TraceBatch, TraceReader};
use crate::tables::TraceRow;
use crate::trace::Decoder;

/// Smaller parts would make files that cost more to open than to read.
const SMALLEST_PART_BYTES: u64 = 2 << 20;
const MOST_PARTS: u64 = 64;

/// What is left of a trace once its rows are written.
pub struct Traced {
    pub row: TraceRow,
    pub entries: BTreeMap<Pc, EntryUse>,
    pub launches: Vec<Launch>,
    /// Those that were hit.
    pub functions: Vec<Arc<Function>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// How much ran from an entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct EntryUse {
    pub kernel_id: Option<i64>,
    pub instructions: i64,
    pub stays: i64,
}

/// The results are in the order of the traces.
pub fn store(store: &Store, progress: &dyn Progress) -> Result<Vec<Traced>> {
    let totals = Mutex::new(DispatchTotals::new(
        store.attempt,
        store.traces.iter().map(|trace| trace.dispatch_id),
        Default::default(),
    ));
    let store_part = |(part, trace_ids): (u32, Vec<usize>)| {
        let mut tables = PartTables::new(store.attempt, part, !store.job.options.rollups_only);
        let mut traced = Vec::new();
        for trace_id in trace_ids {
            let (trace, trace_totals) = decode(store, trace_id, &mut tables, progress)?;
            totals.lock().unwrap_or_else(PoisonError::into_inner).add(trace.row.dispatch_id, trace_totals)?;
            traced.push(trace);
        }
        tables.finish()?;
        Ok(traced)
    };
    // Taking the parts in order keeps few dispatches unfinished.
    let parts: Vec<_> = (0..).zip(parts(store.traces)).par_bridge().map(store_part).collect::<Result<_>>()?;
    totals.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;

    let mut traced: Vec<_> = parts.into_iter().flatten().collect();
    traced.sort_by_key(|trace| trace.row.trace_id);
    Ok(traced)
}

fn parts(traces: &[&TraceFile]) -> Vec<Vec<usize>> {
    let total: u64 = traces.iter().map(|trace| trace.file.size).sum();
    let part_bytes = (total / MOST_PARTS).max(SMALLEST_PART_BYTES);
    let mut parts = Vec::<Vec<usize>>::new();
    let mut filled = 0;
    for (trace_id, trace) in traces.iter().enumerate() {
        filled += trace.file.size;
        match parts.last_mut() {
            Some(part) if filled <= part_bytes => part.push(trace_id),
            _ => {
                parts.push(vec![trace_id]);
                filled = trace.file.size;
            }
        }
    }
    parts
}

fn decode(
    store: &Store,
    trace_id: usize,
    tables: &mut PartTables,
    progress: &dyn Progress,
) -> Result<(Traced, TraceTotals)> {
    let trace = store.traces[trace_id];
    let contents = trace.file.contents()?;
    let mut decoder = Decoder::new(&contents, store.code).map_err(|error| trace.file.blame(error))?;
    let mut rows = TraceRows::new(trace_id as i64, trace, store.code, tables);
    let (mut rollup, mut batch, mut findings) = (Rollup::default(), TraceBatch::default(), BatchFindings::default());

    let mut done = 0;
    while decoder.read(&mut batch) {
        rollup.add(decoder.program(), &batch, &mut findings);
        rows.add(decoder.program(), &batch, &findings)?;
        let position = decoder.position();
        contents.release(done..position);
        progress.advance((position - done) as u64)?;
        done = position;
    }
    progress.advance((contents.len() - done) as u64)?;
    rows.add_occupancy_slices()?;

    let totals = rollup.finish(decoder.program());
    let functions = functions_hit(decoder.program(), &totals);
    let unplaced = totals.iter().find(|(code_id, _)| code_id.is_none()).map_or(0, |(_, totals)| totals.costs.hits);
    Ok((rows.finish(decoder.finish(), functions, unplaced), totals))
}

fn functions_hit(program: &Program, totals: &TraceTotals) -> Vec<Arc<Function>> {
    let mut hit: Vec<CodeId> = totals.iter().filter_map(|&(code_id, _)| code_id).collect();
    hit.sort_unstable();
    let was_hit = |function: &&Arc<Function>| {
        let first = hit.get(hit.partition_point(|&code_id| code_id < function.first_code_id));
        first.is_some_and(|code_id| code_id - function.first_code_id < function.instructions.len() as i64)
    };
    program.functions().iter().map(|(_, function)| function).filter(was_hit).cloned().collect()
}
