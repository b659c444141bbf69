//! Adds up the totals of a dispatch's traces, and writes them as soon as the dispatch is whole.

use std::collections::BTreeMap;

use anyhow::Result;

use super::analysis_rows::DispatchAnalyses;
use super::rows::Rows;
use super::untraced::{StatsRows, Untraced, UntracedTotals};
use crate::analysis::{CodeSums, CodeTotals, Costs, ReasonCycles};
use crate::dataset::Attempt;
use crate::model::{CodeId, Diagnostic, DiagnosticKind};
use crate::tables::{CycleReasonRow, CycleReasons, InstructionStats, InstructionStatsRow};

pub struct DispatchTotals {
    unwritten: BTreeMap<Option<i64>, Dispatch>,
    stats: Rows<InstructionStats>,
    reasons: Rows<CycleReasons>,
    analyses: DispatchAnalyses,
    diagnostics: Vec<Diagnostic>,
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
            diagnostics: Vec::new(),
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
            let (dispatch_id, Dispatch { sums, untraced, .. }) = first.remove_entry();
            self.write(dispatch_id, sums, &untraced)?;
        }
        Ok(())
    }

    fn write(&mut self, dispatch_id: Option<i64>, mut sums: CodeSums, untraced: &Untraced) -> Result<()> {
        self.analyses.add(dispatch_id, &sums)?;
        let placed_hits = sums.instructions.range(Some(CodeId::MIN)..).map(|(_, totals)| totals.costs.hits).sum();
        let listed_hits = untraced.listed_hits();
        if placed_hits == 0 && listed_hits > 0 {
            sums = CodeSums::default();
            self.reasons.extend(untraced.reason_rows(dispatch_id))?;
        }
        for (&code_id, totals) in &sums.instructions {
            self.reasons.extend(totals.reasons().map(|(reason, ReasonCycles { cycles, exposed })| CycleReasonRow {
                dispatch_id,
                code_id,
                reason,
                cycles,
                exposed: Some(exposed),
            }))?;
        }

        let mut rows = stats_rows(&sums);
        if listed_hits > placed_hits {
            untraced.replace_totals(&mut rows);
            self.diagnostics
                .extend((placed_hits > 0).then(|| some_waves_missing(dispatch_id, listed_hits, placed_hits)));
        }
        untraced.add_samples(&mut rows);
        self.stats.extend(rows.into_iter().map(|(code_id, row)| InstructionStatsRow { dispatch_id, code_id, ..row }))
    }

    pub fn finish(mut self) -> Result<Vec<Diagnostic>> {
        self.write_whole_dispatches()?;
        self.stats.finish()?;
        self.reasons.finish()?;
        self.analyses.finish()?;
        Ok(self.diagnostics)
    }
}

fn stats_rows(sums: &CodeSums) -> StatsRows {
    let row = |totals: &CodeTotals| {
        let Costs { hits, latency, stall, idle, max_stall } = totals.costs;
        InstructionStatsRow {
            hits: Some(hits),
            latency: Some(latency),
            stall: Some(stall),
            idle: Some(idle),
            max_stall: Some(max_stall),
            exposed: Some(totals.exposed()),
            blamed: Some(latency + idle),
            ..InstructionStatsRow::default()
        }
    };
    let mut rows: StatsRows = sums.instructions.iter().map(|(&code_id, totals)| (code_id, row(totals))).collect();
    for (blamed, totals) in &sums.blame {
        let Some((operation, _)) = blamed.operation else { continue };
        for (code_id, cycles) in [(blamed.wait, -totals.cycles), (operation, totals.cycles)] {
            *rows.entry(Some(code_id)).or_default().blamed.get_or_insert(0) += cycles;
        }
    }
    rows
}

fn some_waves_missing(dispatch_id: Option<i64>, listed_hits: i64, placed_hits: i64) -> Diagnostic {
    let dispatch = dispatch_id.map_or("the dispatch".to_owned(), |id| format!("dispatch {id}"));
    let message = format!(
        "the listing of {dispatch} counts {listed_hits} executions, and the waves at hand hold {placed_hits}. Hits, \
         latency, stall and idle are the listing's; reasons, blame, loops and exposed cycles cover only those waves"
    );
    Diagnostic::new(DiagnosticKind::MissingWaves, message).counting(listed_hits - placed_hits)
}
