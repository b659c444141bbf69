//! What the traces say of their dispatches.

use std::collections::BTreeMap;

use super::CodeBook;
use super::traces::Traced;
use crate::model::{Generation, Launch, Pc};
use crate::tables::DispatchRow;

/// `traced` is in the order of the dispatches.
pub fn rows(code: &CodeBook, traced: &[Traced]) -> Vec<DispatchRow> {
    traced.chunk_by(|a, b| a.row.dispatch_id == b.row.dispatch_id).map(|traces| row(code, traces)).collect()
}

fn row(code: &CodeBook, traces: &[Traced]) -> DispatchRow {
    let entry = main_entry(traces);
    let launch = traces.iter().find_map(|trace| {
        let launch = trace.launches.iter().rfind(|launch| Some(launch.entry) == entry)?;
        Some((launch, trace.row.generation))
    });
    let workgroup =
        |axis: usize| launch.map(|(launch, _)| i64::from(launch.workgroup_size[axis])).filter(|&size| size > 0);
    DispatchRow {
        dispatch_id: traces.first().and_then(|trace| trace.row.dispatch_id),
        kernel_id: entry.and_then(|entry| code.kernel_id(entry)),
        agent_id: None,
        queue_id: None,
        correlation_id: None,
        grid_size: None,
        workgroup_size: None,
        serialized: true,
        grid_x: None,
        grid_y: None,
        grid_z: None,
        workgroup_x: workgroup(0),
        workgroup_y: workgroup(1),
        workgroup_z: workgroup(2),
        start_ns: None,
        end_ns: None,
        lds_bytes: launch
            .and_then(|(launch, generation)| lds_bytes(launch, generation, code.chip_at(launch.entry).or(code.chip()))),
    }
}

/// A trace can catch waves of neighbouring dispatches too. The one that it is named for ran most.
fn main_entry(traces: &[Traced]) -> Option<Pc> {
    let mut totals = BTreeMap::<Pc, (i64, i64)>::new();
    for (&entry, used) in traces.iter().flat_map(|trace| &trace.entries) {
        let (instructions, stays) = totals.entry(entry).or_default();
        *instructions += used.instructions;
        *stays += used.stays;
    }
    totals.into_iter().max_by_key(|&(_, total)| total).map(|(entry, _)| entry)
}

/// The granule differs within gfx9, and a trace's header does not name the chip.
fn lds_bytes(launch: &Launch, generation: Generation, chip: Option<&str>) -> Option<i64> {
    let granule = match (generation, chip) {
        (Generation::Gfx9, Some("gfx950")) => 1280,
        (Generation::Gfx9, None) if launch.lds_granules > 0 => return None,
        (Generation::Gfx1250, _) => 1024,
        _ => 512,
    };
    Some(i64::from(launch.lds_granules) * granule)
}
