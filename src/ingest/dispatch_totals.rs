//! Adds up the totals of a dispatch's traces, and writes them as soon as the dispatch is whole.

use std::collections::BTreeMap;

use anyhow::Result;

use super::analysis_rows::DispatchAnalyses;
use super::rows::Rows;
use super::untraced::{Untraced, UntracedTotals};
use crate::analysis::{CodeSums, CodeTotals, ReasonCycles};
use crate::dataset::Attempt;
use crate::model::CodeId;
use crate::tables::{CycleReasonRow, CycleReasons, InstructionStats, InstructionStatsRow};

pub struct DispatchTotals {
    unwritten: BTreeMap<Option<i64>, Dispatch>,
    stats: Rows<InstructionStats>,
    reasons: Rows<CycleReasons>,
    analyses: DispatchAnalyses,
}

#[derive(Default)]
struct Dispatch {
    traces_to_come: usize,
    untraced: Untraced,
    sums: CodeSums,
}

impl DispatchTotals {
    /// Takes the dispatch of each trace that is to come.
    pub fn new(attempt: &Attempt, dispatch_ids: impl Iterator<Item = Option<i64>>, untraced: UntracedTotals) -> Self {
        let dispatch = |(dispatch_id, untraced)| (dispatch_id, Dispatch { untraced, ..Dispatch::default() });
        let mut unwritten: BTreeMap<_, _> = untraced.into_iter().map(dispatch).collect();
        dispatch_ids.for_each(|dispatch_id| unwritten.entry(dispatch_id).or_default().traces_to_come += 1);
        Self {
            unwritten,
            stats: Rows::new(attempt, 0),
            reasons: Rows::new(attempt, 0),
            analyses: DispatchAnalyses::new(attempt),
        }
    }

    pub fn add(&mut self, dispatch_id: Option<i64>, trace: CodeSums) -> Result<()> {
        let dispatch = self.unwritten.entry(dispatch_id).or_default();
        dispatch.traces_to_come -= 1;
        dispatch.sums.merge(trace);
        self.write_whole_dispatches()
    }

    /// Writing in the order of the ids keeps the files the same on any number of threads.
    fn write_whole_dispatches(&mut self) -> Result<()> {
        while let Some(first) = self.unwritten.first_entry().filter(|first| first.get().traces_to_come == 0) {
            let (dispatch_id, Dispatch { sums, mut untraced, .. }) = first.remove_entry();
            let totals = &sums.instructions;
            let placed_hits = totals.range(Some(CodeId::MIN)..).map(|(_, totals)| totals.costs.hits).sum();
            if !untraced.supersedes(placed_hits) {
                for (&code_id, totals) in totals {
                    self.write(dispatch_id, code_id, totals, untraced.samples.remove(&code_id))?;
                }
            }
            self.analyses.add(dispatch_id, &sums)?;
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
            exposed: Some(totals.exposed()),
            samples,
        })?;
        self.reasons.extend(totals.reasons().map(|(reason, ReasonCycles { cycles, exposed })| CycleReasonRow {
            dispatch_id,
            code_id,
            reason,
            cycles,
            exposed: Some(exposed),
        }))
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_whole_dispatches()?;
        self.stats.finish()?;
        self.reasons.finish()?;
        self.analyses.finish()
    }
}
