//! What is known of a dispatch's instructions apart from its waves: a listing's totals, and counts of PC samples.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use crate::analysis::Reason;
use crate::import::listing::ListedTotals;
use crate::model::{CodeId, Cycles, Operation};
use crate::tables::{CycleReasonRow, InstructionStatsRow};

pub type UntracedTotals = BTreeMap<Option<i64>, Untraced>;

#[derive(Debug, Default)]
pub struct Untraced {
    pub listed: Vec<(CodeId, ListedTotals, Operation)>,
    pub samples: HashMap<Option<CodeId>, i64>,
}

impl Untraced {
    /// Whether the listing covers more than the waves at hand do, and so takes the place of their totals.
    /// If not, it is dropped.
    pub fn supersedes(&mut self, placed_hits: i64) -> bool {
        let listed_hits = self.listed.iter().fold(0, |sum: i64, (_, totals, _)| sum.saturating_add(totals.hits));
        if listed_hits <= placed_hits {
            self.listed.clear();
        }
        !self.listed.is_empty()
    }

    pub fn reason_rows(&self, dispatch_id: Option<i64>) -> impl Iterator<Item = CycleReasonRow> {
        self.listed.iter().flat_map(move |&(code_id, totals, operation)| {
            let row = move |(reason, cycles)| CycleReasonRow {
                dispatch_id,
                code_id: Some(code_id),
                reason,
                cycles,
                ..Default::default()
            };
            reasons(totals, operation).into_iter().filter(|&(_, cycles)| cycles != 0).map(row)
        })
    }

    /// The rows of the listing, and those of the samples that no other row has taken.
    pub fn into_stats_rows(mut self, dispatch_id: Option<i64>) -> Vec<InstructionStatsRow> {
        let row = |code_id, samples| InstructionStatsRow { dispatch_id, code_id, samples, ..Default::default() };
        let listed = self.listed.iter().map(|&(code_id, ListedTotals { hits, latency, stall, idle }, _)| {
            let samples = self.samples.remove(&Some(code_id));
            InstructionStatsRow { hits: Some(hits), latency: Some(latency), stall, idle, ..row(Some(code_id), samples) }
        });
        let mut rows = listed.collect_vec();
        rows.extend(self.samples.into_iter().sorted().map(|(code_id, samples)| row(code_id, Some(samples))));
        rows
    }
}

/// With no order of execution to replay, what a wait waited for stays unknown.
fn reasons(totals: ListedTotals, operation: Operation) -> [(Reason, Cycles); 3] {
    let (stalled, otherwise) = Reason::of(operation.class, operation.unit);
    let (stall, otherwise) = match totals.stall {
        _ if stalled == otherwise => (0, otherwise),
        Some(stall) => (stall, otherwise),
        None => (0, Reason::BusyOrIssue),
    };
    [(stalled, stall), (otherwise, totals.latency.saturating_sub(stall)), (Reason::Idle, totals.idle.unwrap_or(0))]
}
