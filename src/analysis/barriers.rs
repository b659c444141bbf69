//! Groups the waves that leave a barrier together.
//!
//! The waves of a workgroup can meet at different instructions, so it is the time of the release that unites them.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::Tally;
use super::steps::BarrierPart;
use crate::model::{Category, CodeId, Cycles, Executed, Wave, WaveEnd, WaveOrdinal};

/// The SIMDs take turns, so the waves of one release go on up to this many cycles after each other.
const RELEASE_SKEW: Cycles = 8;

/// The code between two barriers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stretch {
    pub barrier: CodeId,
    /// The first instruction after the barrier before.
    pub from: Option<CodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    pub time: Cycles,
    pub waves: i64,
    pub first_arrival: Cycles,
    pub last_arrival: Cycles,
    pub waiting: Cycles,
    /// The wave that arrived last, where it had been, and for how long.
    pub late_wave: WaveOrdinal,
    pub stretch: Stretch,
    pub stretch_cycles: Cycles,
    /// The waves were not all at the same instruction.
    pub mixed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BarrierTotals {
    /// For each release, the time from the first arrival to the last.
    pub spreads: Tally,
    pub arrivals: i64,
    pub mixed_releases: i64,
    pub waiting: Cycles,
    pub stretch_cycles: Cycles,
}

impl AddAssign for BarrierTotals {
    fn add_assign(&mut self, other: Self) {
        self.spreads += other.spreads;
        self.arrivals += other.arrivals;
        self.mixed_releases += other.mixed_releases;
        self.waiting += other.waiting;
        self.stretch_cycles += other.stretch_cycles;
    }
}

/// One wave at one barrier.
#[derive(Clone, Copy, Debug)]
pub(super) struct Passage {
    wave: WaveOrdinal,
    /// The CU and the workgroup's tag.
    team: (u8, Option<u8>),
    stretch: Stretch,
    stretch_cycles: Cycles,
    arrival: Cycles,
    held_since: Cycles,
    release: Cycles,
}

/// Follows one wave from barrier to barrier.
pub(super) struct BarrierWalk {
    /// [`Self::go_on`] needs to see the next record.
    pub attentive: bool,
    wave: Wave,
    from: Option<CodeId>,
    since: Cycles,
    signalled: Option<Cycles>,
    /// The barrier of the last record.
    held: Option<(Passage, BarrierPart)>,
}

impl BarrierWalk {
    pub fn new(wave: &Wave) -> Self {
        Self { attentive: true, wave: *wave, from: None, since: wave.begin, signalled: None, held: None }
    }

    /// Whether the gap before the next record is spent in a barrier.
    pub fn is_held_in_gap(&self) -> bool {
        matches!(self.held, Some((_, BarrierPart::Arrival)))
    }

    pub fn arrive(&mut self, record: &Executed, barrier: CodeId, part: BarrierPart) {
        if part == BarrierPart::Signal {
            self.signalled = Some(record.time);
            return;
        }
        let arrival = self.signalled.take().unwrap_or(record.time);
        let passage = Passage {
            wave: self.wave.ordinal,
            team: (self.wave.place.cu, self.wave.workgroup),
            stretch: Stretch { barrier, from: self.from },
            stretch_cycles: (arrival - self.since).max(0),
            arrival,
            held_since: record.time,
            release: record.end(),
        };
        self.held.get_or_insert((passage, part)).0.release = record.end();
        self.attentive = true;
    }

    /// Takes the wave's first record, or the one after a barrier.
    pub fn go_on(&mut self, record: &Executed, code_id: Option<CodeId>, barriers: &mut Barriers) {
        // Later versions of AMD's decoder give a gfx9 barrier two records.
        if self.held.is_some_and(|(passage, _)| Some(passage.stretch.barrier) == code_id) {
            return;
        }
        self.release(record.time + stall_before_release(record), barriers);
        (self.from, self.attentive) = (code_id, false);
    }

    /// The wave ran instructions that are not known, and barriers may be among them.
    pub fn lose(&mut self) {
        (self.from, self.signalled) = (None, None);
    }

    pub fn finish(mut self, end: &WaveEnd, barriers: &mut Barriers) {
        if end.complete || !self.is_held_in_gap() {
            self.release(end.time, barriers);
        }
    }

    fn release(&mut self, next_sign_of_life: Cycles, barriers: &mut Barriers) {
        let Some((mut passage, part)) = self.held.take() else { return };
        if part == BarrierPart::Arrival {
            passage.release = passage.release.max(next_sign_of_life);
        }
        self.since = passage.release;
        barriers.ungrouped.push(passage);
    }
}

/// The record of an instruction that needs no pipe begins where the one before ends, held or not.
pub(super) fn stall_before_release(record: &Executed) -> Cycles {
    if record.category == Category::Immed { record.stall } else { 0 }
}

#[derive(Default)]
pub(super) struct Barriers {
    pub totals: BTreeMap<Stretch, BarrierTotals>,
    ungrouped: Vec<Passage>,
    /// Those that more waves can still join. None is empty.
    groups: Vec<Vec<Passage>>,
}

impl Barriers {
    /// No release that is yet to be reported lies before `horizon`.
    pub fn advance(&mut self, horizon: Cycles, releases: &mut Vec<Release>) {
        let mut known: Vec<_> = self.ungrouped.extract_if(.., |passage| passage.release < horizon).collect();
        known.sort_by_key(|passage| (passage.release, passage.wave));
        for passage in known {
            self.close(releases, |group| has_left_before(group, passage.release));
            self.close(releases, |group| group.iter().any(|member| member.wave == passage.wave));
            match self.groups.iter_mut().find(|group| group[0].team == passage.team) {
                Some(group) => group.push(passage),
                None => self.groups.push(vec![passage]),
            }
        }
        self.close(releases, |group| has_left_before(group, horizon));
    }

    fn close(&mut self, releases: &mut Vec<Release>, is_whole: impl Fn(&[Passage]) -> bool) {
        for release in self.groups.extract_if(.., |group| is_whole(group)).filter_map(|group| summarise(&group)) {
            let totals = self.totals.entry(release.stretch).or_default();
            totals.spreads.add(release.last_arrival - release.first_arrival);
            totals.arrivals += release.waves;
            totals.mixed_releases += i64::from(release.mixed);
            totals.waiting += release.waiting;
            totals.stretch_cycles += release.stretch_cycles;
            releases.push(release);
        }
    }
}

fn has_left_before(group: &[Passage], time: Cycles) -> bool {
    group.last().is_some_and(|last| last.release + RELEASE_SKEW < time)
}

fn summarise(group: &[Passage]) -> Option<Release> {
    let late = group.iter().max_by_key(|passage| (passage.arrival, passage.wave))?;
    Some(Release {
        time: group.first()?.release,
        waves: group.len() as i64,
        first_arrival: group.iter().map(|passage| passage.arrival).min()?,
        last_arrival: late.arrival,
        waiting: group.iter().map(|passage| passage.release - passage.held_since).sum(),
        late_wave: late.wave,
        stretch: late.stretch,
        stretch_cycles: late.stretch_cycles,
        mixed: group.iter().any(|passage| passage.stretch.barrier != late.stretch.barrier),
    })
}
