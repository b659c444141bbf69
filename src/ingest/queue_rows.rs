//! What only RDNA traces tell: the time that instructions spent queued, and the other SIMD's memory instructions.

use std::collections::BTreeMap;

use anyhow::Result;

use super::rows::Rows;
use crate::dataset::Attempt;
use crate::model::{CodeId, Cycles, Program, TraceBatch};
use crate::tables::{OtherSimdInstructionRow, OtherSimdInstructions, QueueStats, QueueStatsRow};

pub struct QueueTables {
    stats: Rows<QueueStats>,
    other_simd: Rows<OtherSimdInstructions>,
}

impl QueueTables {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self { stats: Rows::new(attempt, part), other_simd: Rows::new(attempt, part) }
    }

    pub fn finish(self) -> Result<()> {
        self.stats.finish()?;
        self.other_simd.finish()
    }
}

#[derive(Default)]
struct Sums {
    hits: i64,
    queued: Cycles,
    max_queued: Cycles,
}

pub struct QueueRows {
    trace_id: i64,
    dispatch_id: Option<i64>,
    sums: foldhash::HashMap<Option<CodeId>, Sums>,
}

impl QueueRows {
    pub fn new(trace_id: i64, dispatch_id: Option<i64>) -> Self {
        Self { trace_id, dispatch_id, sums: Default::default() }
    }

    pub fn add(&mut self, program: &Program, batch: &TraceBatch, tables: &mut QueueTables) -> Result<()> {
        let records = if batch.has_queued { batch.instructions.as_slice() } else { &[] };
        for (record, queued) in records.iter().filter_map(|record| Some((record, record.queued.get()?))) {
            let sums = self.sums.entry(program.line(record.line).map(|line| line.code_id)).or_default();
            *sums = Sums { hits: sums.hits + 1, queued: sums.queued + queued, max_queued: sums.max_queued.max(queued) };
        }
        tables.other_simd.extend(batch.other_simd.iter().map(|issue| OtherSimdInstructionRow {
            trace_id: self.trace_id,
            time: issue.time,
            category: issue.category,
            duration: issue.cycles,
        }))
    }

    /// Call it after the last batch.
    pub fn add_sums(&mut self, tables: &mut QueueTables) -> Result<()> {
        let (trace_id, dispatch_id) = (self.trace_id, self.dispatch_id);
        tables.stats.extend(BTreeMap::from_iter(self.sums.drain()).into_iter().map(|(code_id, sums)| {
            let Sums { hits, queued, max_queued } = sums;
            QueueStatsRow { trace_id, dispatch_id, code_id, hits, queued, max_queued }
        }))
    }
}
