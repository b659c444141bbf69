//! Decodes a capture's traces in parallel.
//!
//! The traces are divided into parts by size alone, and each part has its own files. So no writer is shared, and
//! what is stored does not depend on the number of threads.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::Progress;
use super::dispatch_totals::DispatchTotals;
use super::kernels::Kernels;
use super::pass::Pass;
use super::store::Store;
use super::streams::{LastFolder, Stream};
use super::trace_rows::{PartTables, TraceRows};
use super::traced::Traced;
use super::untraced::UntracedTotals;
use crate::model::Diagnostic;

/// Smaller parts would make files that cost more to open than to read.
const SMALLEST_PART_BYTES: u64 = 16 << 20;
const MOST_PARTS: u64 = 64;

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
