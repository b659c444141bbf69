//! A capture's launches, from the profiler's records, its traces and its listings.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::facts::completed;
use super::kernels::Kernels;
use super::store::Store;
use super::traced::Traced;
use super::wave_limit;
use crate::model::{AgentRef, Dispatch, Extent, Generation, Launch, Pc};
use crate::tables::DispatchRow;

/// A launch that was traced. Its `kernel` is in `kernel_id`.
pub struct TracedLaunch {
    pub dispatch: Dispatch,
    pub kernel_id: Option<i64>,
}

/// `traced` is in the order of the dispatches. `listed` has the launches that come with a listing's totals.
pub fn rows(store: &Store, traced: &[Traced], listed: Vec<TracedLaunch>, kernels: &mut Kernels) -> Vec<DispatchRow> {
    let mut launches: BTreeMap<_, _> = listed.into_iter().map(|launch| (launch.dispatch.id, launch)).collect();
    let mut sharing = BTreeSet::new();
    for traces in traced.chunk_by(|a, b| a.row.dispatch_id == b.row.dispatch_id) {
        let mut launch = traced_launch(store, traces, kernels);
        let executed = traces.iter().flat_map(|trace| &trace.entries).filter(|(_, used)| used.instructions > 0);
        if !executed.map(|(&entry, used)| used.kernel_id.ok_or(entry)).all_equal() {
            sharing.insert(launch.dispatch.id);
        }
        launch.kernel_id = launch.kernel_id.or_else(|| launches.get(&launch.dispatch.id)?.kernel_id);
        launches.insert(launch.dispatch.id, launch);
    }

    let counted = store.facts.sources.iter().any(|source| source.run.has_counters);
    let mut merged = Vec::with_capacity(store.facts.dispatches.len());
    for &recorded in &store.facts.dispatches {
        let named = recorded.kernel.map(Kernels::named);
        let launch = recorded.id.and_then(|id| launches.remove(&Some(id)));
        let coded = launch.as_ref().and_then(|launch| launch.kernel_id);
        if let Some((named, coded)) = named.zip(coded) {
            kernels.link(named, coded);
        }
        let dispatch = launch.as_ref().map_or(recorded, |launch| completed(recorded, launch.dispatch));
        merged.push((dispatch, named.or(coded), counted || launch.is_some()));
    }
    merged.extend(launches.into_values().map(|launch| (launch.dispatch, launch.kernel_id, true)));

    // Settling can mean a search for code, so it is done once for each kernel.
    let settled: BTreeMap<_, _> =
        merged.iter().filter_map(|&(_, id, _)| id).unique().map(|id| (id, kernels.settle(id))).collect();
    merged.sort_by_key(|(dispatch, ..)| dispatch.id);
    let row = |(dispatch, id, serialized): (Dispatch, Option<i64>, _)| {
        let id = id.and_then(|id| settled.get(&id).copied());
        let mut row = row(store, &dispatch, id, serialized);
        row.shares_trace = sharing.contains(&dispatch.id);
        wave_limit::fill(&mut row, kernels.chip(id), &id.map(|id| kernels.resources(id)).unwrap_or_default());
        row
    };
    merged.into_iter().map(row).collect()
}

fn row(store: &Store, dispatch: &Dispatch, kernel_id: Option<i64>, serialized: bool) -> DispatchRow {
    let axes = |extent: Extent| extent.axes.map_or([None; 3], |axes| axes.map(Some));
    let ([grid_x, grid_y, grid_z], [workgroup_x, workgroup_y, workgroup_z]) =
        (axes(dispatch.grid), axes(dispatch.workgroup));
    DispatchRow {
        dispatch_id: dispatch.id,
        kernel_id,
        agent_id: store.facts.agents.id(dispatch.agent),
        queue_id: dispatch.queue_id,
        correlation_id: dispatch.correlation_id,
        grid_size: dispatch.grid.total,
        workgroup_size: dispatch.workgroup.total,
        grid_x,
        grid_y,
        grid_z,
        workgroup_x,
        workgroup_y,
        workgroup_z,
        start_ns: dispatch.start_ns,
        end_ns: dispatch.end_ns,
        lds_bytes: dispatch.lds_bytes,
        serialized,
        ..DispatchRow::default()
    }
}

fn traced_launch(store: &Store, traces: &[Traced], kernels: &Kernels) -> TracedLaunch {
    let entry = main_entry(traces);
    let launch = traces.iter().find_map(|trace| {
        let launch = trace.launches.iter().rfind(|launch| Some(launch.entry) == entry)?;
        Some((launch, trace.row.generation))
    });
    let workgroup = launch.map(|(launch, _)| launch.workgroup_size.map(i64::from)).filter(|axes| !axes.contains(&0));
    let dispatch = Dispatch {
        id: traces.first().and_then(|trace| trace.row.dispatch_id),
        agent: traces.first().and_then(|trace| trace.agent).map(AgentRef::Handle),
        workgroup: workgroup.map(Extent::from_axes).unwrap_or_default(),
        lds_bytes: launch.and_then(|(launch, generation)| {
            lds_bytes(launch, generation, store.code.chip_at(launch.entry).or(kernels.chip(None)))
        }),
        ..Dispatch::default()
    };
    TracedLaunch { dispatch, kernel_id: entry.and_then(|entry| kernels.at_entry(entry)) }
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
