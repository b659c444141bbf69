//! Adds up the totals of a dispatch's traces, and writes them as soon as the dispatch is whole.

use std::collections::BTreeMap;

use anyhow::Result;

use super::rows::Rows;
use super::untraced::{Untraced, UntracedTotals};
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
    untraced: Untraced,
    totals: BTreeMap<Option<CodeId>, CodeTotals>,
}

impl DispatchTotals {
    /// Takes the dispatch of each trace that is to come.
    pub fn new(attempt: &Attempt, dispatch_ids: impl Iterator<Item = Option<i64>>, untraced: UntracedTotals) -> Self {
        let dispatch = |(dispatch_id, untraced)| (dispatch_id, Dispatch { untraced, ..Dispatch::default() });
        let mut unwritten: BTreeMap<_, _> = untraced.into_iter().map(dispatch).collect();
        dispatch_ids.for_each(|dispatch_id| unwritten.entry(dispatch_id).or_default().traces_to_come += 1);
        Self { unwritten, stats: Rows::new(attempt, 0), reasons: Rows::new(attempt, 0) }
    }

    pub fn add(&mut self, dispatch_id: Option<i64>, trace: TraceTotals) -> Result<()> {
        let dispatch = self.unwritten.entry(dispatch_id).or_default();
        dispatch.traces_to_come -= 1;
        for (code_id, totals) in trace {
            *dispatch.totals.entry(code_id).or_default() += totals;
        }
        self.write_whole_dispatches()
    }

    /// Writing in the order of the ids keeps the files the same on any number of threads.
    fn write_whole_dispatches(&mut self) -> Result<()> {
        while let Some(first) = self.unwritten.first_entry().filter(|first| first.get().traces_to_come == 0) {
            let (dispatch_id, Dispatch { totals, mut untraced, .. }) = first.remove_entry();
            let placed_hits = totals.range(Some(CodeId::MIN)..).map(|(_, totals)| totals.costs.hits).sum();
            if !untraced.supersedes(placed_hits) {
                for (&code_id, totals) in &totals {
                    self.write(dispatch_id, code_id, totals, untraced.samples.remove(&code_id))?;
                }
            }
            self.reasons.extend(untraced.reason_rows(dispatch_id))?;
            self.stats.extend(untraced.into_stats_rows(dispatch_id))?;
        }
        Ok(())
    }

    fn write(
        &mut self,
        dispatch_id: Option<i64>,
        code_id: Option<CodeId>,
        totals: &CodeTotals,
        samples: Option<i64>,
    ) -> Result<()> {
        let costs = totals.costs;
        self.stats.push(InstructionStatsRow {
            dispatch_id,
            code_id,
            hits: Some(costs.hits),
            latency: Some(costs.latency),
            stall: Some(costs.stall),
            idle: Some(costs.idle),
            max_stall: Some(costs.max_stall),
            exposed: None,
            samples,
        })?;
        self.reasons.extend(totals.reasons().map(|(reason, cycles)| CycleReasonRow {
            dispatch_id,
            code_id,
            reason,
            cycles,
            exposed: None,
        }))
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_whole_dispatches()?;
        self.stats.finish()?;
        self.reasons.finish()
    }
}
