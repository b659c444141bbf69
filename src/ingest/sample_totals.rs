//! Sums of PC samples, so that canned queries need not read them.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::code::Placed;
use super::kernels::Kernels;
use super::rows::write_table;
use super::sample_rows::stall_reason;
use super::untraced::UntracedTotals;
use crate::dataset::Attempt;
use crate::import::listing::ListedSamples;
use crate::model::{Arbiter, CodeId, Enumeration, Pipe, Sample, SampleMethod, StallReason};
use crate::tables::{PipeStats, PipeStatsRow, SampleStats, SampleStatsRow};

/// An instruction in a kernel, numbered so that counting a sample hashes nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot(u32);

struct SpotTotals {
    kernel_id: Option<i64>,
    code_id: Option<CodeId>,
    /// The dispatch of its latest samples, and how many those are.
    dispatch_id: Option<i64>,
    latest: i64,
    by_state: [Sums; State::COUNT],
}

/// What a sampled wave was doing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    /// `None` for a host-trap sample.
    issued: Option<bool>,
    stall_reason: Option<StallReason>,
}

impl State {
    const COUNT: usize = 3 + StallReason::ALL.len();

    fn all() -> impl Iterator<Item = Self> {
        let plain = [None, Some(true), Some(false)].map(|issued| Self { issued, stall_reason: None });
        plain.into_iter().chain(StallReason::ALL.iter().map(|&reason| Self::stalled(reason)))
    }

    fn stalled(reason: StallReason) -> Self {
        Self { issued: Some(false), stall_reason: Some(reason) }
    }

    /// Its position in [`Self::all`].
    #[inline]
    fn index(self) -> usize {
        self.issued.map_or(0, |issued| 2 - usize::from(issued))
            + self.stall_reason.map_or(0, |reason| 1 + reason.index())
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    samples: i64,
    total_lanes: i64,
    /// A listing has no lanes.
    most_lanes: Option<u32>,
}

impl Sums {
    #[inline]
    fn add(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.total_lanes += other.total_lanes;
        self.most_lanes = self.most_lanes.max(other.most_lanes);
    }
}

#[derive(Default)]
pub struct SampleTotals {
    numbers: HashMap<(Option<i64>, Option<CodeId>), Spot>,
    spots: Vec<SpotTotals>,
    /// There can be millions of pairs of a dispatch and a spot, so they are not in a map.
    by_dispatch: HashMap<Option<i64>, Vec<(Spot, i64)>>,
    /// How often each kernel's samples saw each state of the pipes.
    arbiters: HashMap<(Option<i64>, u16, u16), i64>,
}

impl SampleTotals {
    pub fn spot(&mut self, kernel_id: Option<i64>, code_id: Option<CodeId>) -> Spot {
        *self.numbers.entry((kernel_id, code_id)).or_insert_with(|| {
            self.spots.push(SpotTotals {
                kernel_id,
                code_id,
                dispatch_id: None,
                latest: 0,
                by_state: Default::default(),
            });
            Spot(self.spots.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn add(&mut self, sample: &Sample, spot: Spot) {
        let issued = sample.snapshot.map(|snapshot| snapshot.issued);
        let state = State { issued, stall_reason: stall_reason(sample) };
        let lanes = sample.exec_mask.count_ones();
        let sums = Sums { samples: 1, total_lanes: lanes.into(), most_lanes: Some(lanes) };
        self.count(sample.dispatch_id, spot, state, sums);
        if let Some(Arbiter { issue, stall }) = sample.snapshot.and_then(|snapshot| snapshot.arbiter) {
            *self.arbiters.entry((self.spots[spot.0 as usize].kernel_id, issue, stall)).or_default() += 1;
        }
    }

    pub fn add_listed(&mut self, dispatch_id: Option<i64>, at: &Placed, counts: &ListedSamples) {
        let plain = [(None, counts.unexplained), (Some(true), counts.issued)];
        let plain = plain.map(|(issued, samples)| (State { issued, stall_reason: None }, samples));
        let stalled = StallReason::ALL.iter().map(|&reason| State::stalled(reason)).zip(counts.stalled);
        for (state, samples) in plain.into_iter().chain(stalled).filter(|&(_, samples)| samples > 0) {
            let spot = self.spot(at.kernel_id, Some(at.code_id));
            self.count(dispatch_id, spot, state, Sums { samples, ..Sums::default() });
        }
    }

    #[inline(always)]
    fn count(&mut self, dispatch_id: Option<i64>, spot: Spot, state: State, sums: Sums) {
        if self.spots[spot.0 as usize].dispatch_id != dispatch_id {
            self.put_away_latest(spot);
        }
        let totals = &mut self.spots[spot.0 as usize];
        (totals.dispatch_id, totals.latest) = (dispatch_id, totals.latest.saturating_add(sums.samples));
        totals.by_state[state.index()].add(sums);
    }

    fn put_away_latest(&mut self, spot: Spot) {
        let totals = &mut self.spots[spot.0 as usize];
        if totals.latest == 0 {
            return;
        }
        let counts = self.by_dispatch.entry(totals.dispatch_id).or_default();
        // Merging only when the list would have to grow keeps both time and memory in proportion.
        if counts.len() == counts.capacity() {
            merge(counts);
            counts.reserve_exact(counts.len() + 1);
        }
        counts.push((spot, std::mem::take(&mut totals.latest)));
    }

    /// Hands over the counts for each dispatch and instruction.
    pub fn move_counts(&mut self, untraced: &mut UntracedTotals) {
        (0..self.spots.len() as u32).for_each(|number| self.put_away_latest(Spot(number)));
        let placed = |(dispatch_id, mut counts): (_, Vec<_>)| {
            merge(&mut counts);
            let code_id = |spot: Spot| self.spots[spot.0 as usize].code_id;
            (dispatch_id, counts.into_iter().map(|(spot, samples)| (code_id(spot), samples)).collect())
        };
        let by_dispatch: Vec<_> = self.by_dispatch.drain().collect_vec().into_par_iter().map(placed).collect();
        for (dispatch_id, counts) in by_dispatch {
            untraced.entry(dispatch_id).or_default().samples = counts;
        }
    }

    pub fn samples(&self) -> i64 {
        self.spots.iter().flat_map(|spot| spot.by_state).fold(0, |total, sums| total.saturating_add(sums.samples))
    }

    /// Returns the samples of each kernel.
    pub fn store(self, attempt: &Attempt, kernels: &mut Kernels) -> Result<BTreeMap<Option<i64>, i64>> {
        let ids = self.spots.iter().filter_map(|spot| spot.kernel_id).unique().collect_vec();
        let settled: HashMap<_, _> = ids.into_iter().map(|id| (id, kernels.settle(id))).collect();
        let settled = |id: Option<i64>| settled.get(&id?).copied();

        let mut groups = BTreeMap::<_, Sums>::new();
        for spot in self.spots {
            for (state, sums) in State::all().zip(spot.by_state).filter(|(_, sums)| sums.samples > 0) {
                groups.entry((settled(spot.kernel_id), spot.code_id, state)).or_default().add(sums);
            }
        }
        let by_kernel = groups.iter().map(|(&(kernel_id, ..), sums)| (kernel_id, sums.samples)).into_grouping_map();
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

/// Sorts the counts, and leaves one for each spot.
fn merge(counts: &mut Vec<(Spot, i64)>) {
    counts.sort_by_key(|&(spot, _)| spot);
    counts.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            earlier.1 = earlier.1.saturating_add(later.1);
        }
        is_same
    });
}

fn stats_row((kernel_id, code_id, state): (Option<i64>, Option<CodeId>, State), sums: Sums) -> SampleStatsRow {
    let State { issued, stall_reason } = state;
    SampleStatsRow {
        kernel_id,
        code_id,
        method: if issued.is_some() { SampleMethod::Stochastic } else { SampleMethod::HostTrap },
        issued,
        stall_reason,
        samples: sums.samples,
        total_active_lanes: sums.most_lanes.and(Some(sums.total_lanes)),
        max_active_lanes: sums.most_lanes.map(i64::from),
    }
}
