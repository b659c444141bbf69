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
use super::kernel_totals::WaveSums;
use super::kernels::Kernels;
use super::pass::Pass;
use super::streams::{LastFolder, Stream};
use super::trace_rows::{PartTables, TraceRows};
use super::untraced::UntracedTotals;
use crate::model::{Diagnostic, Function, Launch, Pc};
use crate::tables::TraceRow;

/// Smaller parts would make files that cost more to open than to read.
const SMALLEST_PART_BYTES: u64 = 16 << 20;
const MOST_PARTS: u64 = 64;

/// What is left of a trace once its rows are written.
pub struct Traced {
    pub row: TraceRow,
    pub agent: Option<u64>,
    pub entries: BTreeMap<Pc, EntryUse>,
    /// Of the waves whose entry point is unknown.
    pub without_entry: WaveSums,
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
    pub sums: WaveSums,
}

/// The results are in the order of the traces.
pub fn store(
    store: &Store,
    kernels: &Kernels,
    untraced: UntracedTotals,
    progress: &dyn Progress,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<Traced>> {
    let dispatch_ids = store.streams.iter().map(|stream| stream.dispatch_id);
    let totals = Mutex::new(DispatchTotals::new(store.attempt, dispatch_ids, untraced));
    let store_part = |(part, trace_ids): (u32, Vec<usize>)| {
        let mut tables = PartTables::new(store.attempt, part);
        let (mut traced, mut last_folder) = (Vec::new(), LastFolder::default());
        for trace_id in trace_ids {
            let stream = &store.streams[trace_id];
            let rows = TraceRows::new(trace_id as i64, stream, kernels, &mut tables);
            let (trace, trace_totals) = Pass { stream, rows, code: store.code, progress }.over(&mut last_folder)?;
            totals.lock().unwrap_or_else(PoisonError::into_inner).add(trace.row.dispatch_id, trace_totals.code)?;
            traced.push(trace);
        }
        tables.finish()?;
        Ok(traced)
    };
    // Taking the parts in order keeps few dispatches unfinished.
    let parts: Vec<_> = (0..).zip(parts(store.streams)).par_bridge().map(store_part).collect::<Result<_>>()?;
    diagnostics.extend(totals.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?);

    let mut traced: Vec<_> = parts.into_iter().flatten().collect();
    traced.sort_by_key(|trace| trace.row.trace_id);
    Ok(traced)
}

fn parts(traces: &[Stream]) -> Vec<Vec<usize>> {
    let total: u64 = traces.iter().map(|trace| trace.bytes).sum();
    let part_bytes = (total / MOST_PARTS).max(SMALLEST_PART_BYTES);
    let mut parts = Vec::<Vec<usize>>::new();
    let mut filled = 0;
    for (trace_id, trace) in traces.iter().enumerate() {
        filled += trace.bytes;
        match parts.last_mut() {
            Some(part) if filled <= part_bytes => part.push(trace_id),
            _ => {
                parts.push(vec![trace_id]);
                filled = trace.bytes;
            }
        }
    }
    parts
}
