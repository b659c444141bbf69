//! Sums of PC samples, so that canned queries need not read them.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::code::Placed;
use super::kernels::Kernels;
use super::rows::write_table;
use super::sample_rows::stall_reason;
use super::untraced::UntracedTotals;
use crate::dataset::Attempt;
use crate::import::listing::ListedSamples;
use crate::model::{Arbiter, CodeId, Enumeration, Pipe, Sample, SampleMethod, StallReason};
use crate::tables::{PipeStats, PipeStatsRow, SampleStats, SampleStatsRow};

/// Few enough to stay in the cache.
const MOST_RECENT: usize = 14_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Group {
    kernel_id: Option<i64>,
    code_id: Option<CodeId>,
    method: SampleMethod,
    issued: Option<bool>,
    stall_reason: Option<StallReason>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    samples: i64,
    /// The total and the most. A listing has neither.
    lanes: Option<(i64, i64)>,
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.lanes = self.lanes.into_iter().chain(other.lanes).reduce(|a, b| (a.0 + b.0, a.1.max(b.1)));
    }
}

#[derive(Default)]
pub struct SampleTotals {
    groups: HashMap<Group, Sums>,
    /// By dispatch and instruction. There can be millions of pairs, so only the latest are in a map.
    recent: HashMap<(Option<i64>, Option<CodeId>), i64>,
    by_dispatch: HashMap<Option<i64>, Vec<(Option<CodeId>, i64)>>,
    /// How often each kernel's samples saw each state of the pipes.
    arbiters: HashMap<(Option<i64>, u16, u16), i64>,
}

impl SampleTotals {
    pub fn add(&mut self, sample: &Sample, kernel_id: Option<i64>, code_id: Option<CodeId>) {
        let issued = sample.snapshot.map(|snapshot| snapshot.issued);
        let group = Group { kernel_id, code_id, method: sample.method(), issued, stall_reason: stall_reason(sample) };
        let lanes = sample.exec_mask.count_ones().into();
        self.count(sample.dispatch_id, group, Sums { samples: 1, lanes: Some((lanes, lanes)) });
        if let Some(Arbiter { issue, stall }) = sample.snapshot.and_then(|snapshot| snapshot.arbiter) {
            *self.arbiters.entry((kernel_id, issue, stall)).or_default() += 1;
        }
    }

    pub fn add_listed(&mut self, dispatch_id: Option<i64>, at: &Placed, counts: &ListedSamples) {
        let stalled =
            StallReason::ALL.iter().zip(counts.stalled).map(|(&reason, samples)| (Some(false), Some(reason), samples));
        for (issued, stall_reason, samples) in
            [(None, None, counts.unexplained), (Some(true), None, counts.issued)].into_iter().chain(stalled)
        {
            let method = if issued.is_some() { SampleMethod::Stochastic } else { SampleMethod::HostTrap };
            let group = Group { kernel_id: at.kernel_id, code_id: Some(at.code_id), method, issued, stall_reason };
            if samples > 0 {
                self.count(dispatch_id, group, Sums { samples, lanes: None });
            }
        }
    }

    fn count(&mut self, dispatch_id: Option<i64>, group: Group, sums: Sums) {
        self.groups.entry(group).or_default().add(sums);
        let samples = self.recent.entry((dispatch_id, group.code_id)).or_default();
        *samples = samples.saturating_add(sums.samples);
        if self.recent.len() == MOST_RECENT {
            self.put_away_recent();
        }
    }

    fn put_away_recent(&mut self) {
        for ((dispatch_id, code_id), samples) in self.recent.drain() {
            let counts = self.by_dispatch.entry(dispatch_id).or_default();
            // Merging only when the list would have to grow keeps both time and memory in proportion.
            if counts.len() == counts.capacity() {
                counts.sort_unstable();
                let merged = counts
                    .drain(..)
                    .coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) });
                *counts = merged.collect();
                counts.reserve_exact(counts.len() / 2 + 1);
            }
            counts.push((code_id, samples));
        }
    }

    /// Hands over the counts for each dispatch and instruction.
    pub fn move_counts(&mut self, untraced: &mut UntracedTotals) {
        self.put_away_recent();
        for (dispatch_id, counts) in self.by_dispatch.drain() {
            untraced.entry(dispatch_id).or_default().samples = counts;
        }
    }

    pub fn samples(&self) -> i64 {
        self.groups.values().fold(0, |total, sums| total.saturating_add(sums.samples))
    }

    /// Returns the samples of each kernel.
    pub fn store(self, attempt: &Attempt, kernels: &mut Kernels) -> Result<BTreeMap<Option<i64>, i64>> {
        let ids = self.groups.keys().filter_map(|group| group.kernel_id).unique().collect_vec();
        let settled: HashMap<_, _> = ids.into_iter().map(|id| (id, kernels.settle(id))).collect();
        let settled = |id: Option<i64>| settled.get(&id?).copied();

        let mut groups = BTreeMap::<Group, Sums>::new();
        for (group, sums) in self.groups {
            groups.entry(Group { kernel_id: settled(group.kernel_id), ..group }).or_default().add(sums);
        }
        let by_kernel = groups.iter().map(|(group, sums)| (group.kernel_id, sums.samples)).into_grouping_map();
        let by_kernel = by_kernel.reduce(|total, _, samples| total.saturating_add(samples));
        write_table::<SampleStats>(attempt, groups.into_iter().map(|(group, sums)| stats_row(group, sums)))?;

        let mut pipes = BTreeMap::new();
        for (((kernel_id, issue, stall), samples), &pipe) in self.arbiters.into_iter().cartesian_product(Pipe::ALL) {
            let kernel_id = settled(kernel_id);
            let row =
                pipes.entry((kernel_id, pipe)).or_insert(PipeStatsRow { kernel_id, pipe, ..PipeStatsRow::default() });
            let is_set = |bits: u16| bits >> pipe.index() & 1 == 1;
            row.samples += samples;
            row.accepted += samples * i64::from(is_set(issue) && !is_set(stall));
            row.refused += samples * i64::from(is_set(stall));
        }
        write_table::<PipeStats>(attempt, pipes.into_values())?;
        Ok(by_kernel.into_iter().collect())
    }
}

fn stats_row(Group { kernel_id, code_id, method, issued, stall_reason }: Group, sums: Sums) -> SampleStatsRow {
    let (total_active_lanes, max_active_lanes) = sums.lanes.unzip();
    SampleStatsRow {
        kernel_id,
        code_id,
        method,
        issued,
        stall_reason,
        samples: sums.samples,
        total_active_lanes,
        max_active_lanes,
    }
}
