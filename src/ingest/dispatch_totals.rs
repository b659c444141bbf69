//! Adds up the totals of a dispatch's traces, and writes them as soon as the dispatch is whole.

use std::collections::BTreeMap;

use anyhow::Result;

use super::rows::Rows;
use crate::analysis::{CodeTotals, TraceTotals};
use crate::dataset::Attempt;
use crate::model::CodeId;
use crate::tables::{CycleReasonRow, CycleReasons, InstructionStats, InstructionStatsRow};

pub struct DispatchTotals {
    unwritten: BTreeMap<Option<i64>, Dispatch>,
    stats: Rows<InstructionStats>,
    reasons: Rows<CycleReasons>,
}

#[derive(Default)]
struct Dispatch {
    traces_to_come: usize,
    totals: BTreeMap<Option<CodeId>, CodeTotals>,
}

impl DispatchTotals {
    /// Takes the dispatch of each trace that is to come.
    pub fn new(attempt: &Attempt, dispatch_ids: impl Iterator<Item = Option<i64>>) -> Self {
        let mut unwritten = BTreeMap::<_, Dispatch>::new();
        dispatch_ids.for_each(|dispatch_id| unwritten.entry(dispatch_id).or_default().traces_to_come += 1);
        Self { unwritten, stats: Rows::new(attempt, 0), reasons: Rows::new(attempt, 0) }
    }

    pub fn add(&mut self, dispatch_id: Option<i64>, trace: TraceTotals) -> Result<()> {
        let dispatch = self.unwritten.entry(dispatch_id).or_default();
        dispatch.traces_to_come -= 1;
        for (code_id, totals) in trace {
            *dispatch.totals.entry(code_id).or_default() += totals;
        }
        // Writing in the order of the ids keeps the files the same on any number of threads.
        while let Some(first) = self.unwritten.first_entry().filter(|first| first.get().traces_to_come == 0) {
            let (dispatch_id, dispatch) = first.remove_entry();
            dispatch.totals.iter().try_for_each(|(&code_id, totals)| self.write(dispatch_id, code_id, totals))?;
        }
        Ok(())
    }

    fn write(&mut self, dispatch_id: Option<i64>, code_id: Option<CodeId>, totals: &CodeTotals) -> Result<()> {
        let costs = totals.costs;
        self.stats.push(InstructionStatsRow {
            dispatch_id,
            code_id,
            hits: Some(costs.hits),
            latency: Some(costs.latency),
            stall: Some(costs.stall),
            idle: Some(costs.idle),
            max_stall: Some(costs.max_stall),
            samples: None,
        })?;
        self.reasons.extend(totals.reasons().map(|(reason, cycles)| CycleReasonRow {
            dispatch_id,
            code_id,
            reason,
            cycles,
        }))
    }

    pub fn finish(self) -> Result<()> {
        self.stats.finish()?;
        self.reasons.finish()
    }
}
