//! What is known of a dispatch's instructions apart from its waves: a listing's totals, and counts of PC samples.

use std::collections::BTreeMap;

use crate::analysis::Reason;
use crate::import::listing::ListedTotals;
use crate::model::{CodeId, Cycles, Operation};
use crate::tables::{CycleReasonRow, InstructionStatsRow};

pub type UntracedTotals = BTreeMap<Option<i64>, Untraced>;

/// A dispatch's rows of `instruction_stats`, by `code_id`. The ids in the rows are filled in last.
pub type StatsRows = BTreeMap<Option<CodeId>, InstructionStatsRow>;

#[derive(Debug, Default)]
pub struct Untraced {
    pub listed: Vec<(CodeId, ListedTotals, Operation)>,
    /// An instruction can have several entries.
    pub samples: Vec<(Option<CodeId>, i64)>,
}

impl Untraced {
    pub fn listed_hits(&self) -> i64 {
        self.listed.iter().fold(0, |sum, (_, totals, _)| sum.saturating_add(totals.hits))
    }

    /// Puts the listing's totals in place of the waves'. What only waves can tell stays.
    pub fn replace_totals(&self, rows: &mut StatsRows) {
        let has_waves = !rows.is_empty();
        rows.values_mut().for_each(|row| (row.hits, row.latency, row.stall, row.idle) = Default::default());
        for &(code_id, ListedTotals { hits, latency, stall, idle }, _) in &self.listed {
            let row = rows.entry(Some(code_id)).or_default();
            (row.hits, row.latency, row.stall, row.idle) = (Some(hits), Some(latency), stall, idle);
            if !has_waves {
                row.blamed = Some(latency.saturating_add(idle.unwrap_or(0)));
            }
        }
    }

    pub fn add_samples(&self, rows: &mut StatsRows) {
        for &(code_id, samples) in &self.samples {
            let total = rows.entry(code_id).or_default().samples.get_or_insert(0);
            *total = total.saturating_add(samples);
        }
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
