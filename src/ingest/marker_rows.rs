//! Names a trace's markers, and sums the regions between them.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;

use super::kernels::Kernels;
use super::rows::Rows;
use super::streams::Stream;
use crate::analysis::{Region, Regions};
use crate::code_object::MarkerNames;
use crate::dataset::Attempt;
use crate::import::code_json;
use crate::model::{CodeObjectId, Pc, TraceBatch, WaveOrdinal};
use crate::tables::{MarkerRow, Markers, RegionStats, RegionStatsRow};

pub struct MarkerTables {
    markers: Rows<Markers>,
    regions: Rows<RegionStats>,
}

impl MarkerTables {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self { markers: Rows::new(attempt, part), regions: Rows::new(attempt, part) }
    }

    pub fn finish(self) -> Result<()> {
        self.markers.finish()?;
        self.regions.finish()
    }
}

pub struct MarkerRows<'a> {
    trace_id: i64,
    trace: &'a Stream<'a>,
    kernels: &'a Kernels<'a>,
    /// For each entry point, its kernel and the names of its markers.
    entries: HashMap<Option<Pc>, (Option<i64>, MarkerNames)>,
    /// Those in the dispatch's listing stand in for a missing code object.
    listed: OnceCell<BTreeMap<CodeObjectId, MarkerNames>>,
    regions: Regions,
}

impl<'a> MarkerRows<'a> {
    pub fn new(trace_id: i64, trace: &'a Stream<'a>, kernels: &'a Kernels) -> Self {
        Self {
            trace_id,
            trace,
            kernels,
            entries: HashMap::default(),
            listed: OnceCell::new(),
            regions: Regions::default(),
        }
    }

    pub fn add(
        &mut self,
        batch: &TraceBatch,
        wave_id: impl Fn(WaveOrdinal) -> i64,
        tables: &mut MarkerTables,
    ) -> Result<()> {
        if batch.markers.is_empty() {
            return Ok(());
        }
        let waves: HashMap<_, _> = batch.runs.iter().map(|run| (run.wave.ordinal, run.wave.entry)).collect();
        for marker in &batch.markers {
            let entry = marker.entry.or_else(|| *waves.get(&marker.wave?)?);
            if !self.entries.contains_key(&entry) {
                let names = entry.and_then(|entry| self.names_at(entry)).unwrap_or_default();
                self.entries.insert(entry, (entry.and_then(|entry| self.kernels.at_entry(entry)), names));
            }
            let name = self.entries.get(&entry).and_then(|(kernel, names)| self.regions.add(marker, *kernel, names));
            tables.markers.push(MarkerRow {
                trace_id: self.trace_id,
                wave_id: marker.wave.map(&wave_id),
                time: marker.time,
                cu: marker.place.cu.into(),
                simd: marker.place.simd.into(),
                slot: marker.place.slot.into(),
                value: marker.value.into(),
                name,
            })?;
        }
        Ok(())
    }

    fn names_at(&self, entry: Pc) -> Option<MarkerNames> {
        self.kernels.code.marker_names(entry).or_else(|| {
            let (Pc::InObject(id, _), Some(file)) = (entry, self.trace.folder?.code_json()) else { return None };
            self.listed.get_or_init(|| code_json::marker_names(file)).get(&id).cloned()
        })
    }

    /// Call it after the last batch.
    pub fn add_regions(&self, tables: &mut MarkerTables) -> Result<()> {
        tables.regions.extend(self.regions.totals.iter().map(|(Region { kernel_id, kind, name }, sums)| {
            RegionStatsRow {
                trace_id: self.trace_id,
                dispatch_id: self.trace.dispatch_id,
                kernel_id: *kernel_id,
                kind: *kind,
                name: name.clone(),
                passes: sums.passes,
                cycles: sums.cycles,
                own_cycles: sums.own_cycles,
                min_cycles: sums.min_cycles,
                max_cycles: sums.max_cycles,
            }
        }))
    }
}
