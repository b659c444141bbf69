//! Walks through the time of one SIMD, as far as all of its waves are known, and finds when it did no work.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;

use super::exposure::{Exposure, WHOLE_CYCLE};
use super::loop_totals::{LoopTotals, RoundTotals};
use super::track::{Spans, Track};
use super::window::{WIDTH, Window};
use crate::model::{Cycles, Pc, Wave, WaveOrdinal};

/// Later rounds count as this one, so that their totals do not grow with the trace.
const LAST_ROUND: u8 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SimdTotals {
    pub waves: i64,
    pub max_waves: i64,
    pub resident_cycles: Cycles,
    pub wave_cycles: Cycles,
    pub dead_cycles: Cycles,
    pub matrix_busy_cycles: Option<Cycles>,
}

/// By the waves' entry point and launch round.
pub type Rounds = BTreeMap<(Option<Pc>, u8), RoundTotals>;

/// Where the SIMDs of a trace leave their results.
#[derive(Default)]
pub(super) struct Ledger {
    pub exposure: Exposure,
    pub loops: Vec<LoopTotals>,
    pub rounds: Rounds,
}

pub(super) struct Simd {
    pub totals: SimdTotals,
    /// All before this is accounted for.
    now: Cycles,
    resident: Vec<Track>,
    to_come: BTreeMap<(Cycles, WaveOrdinal), Track>,
    /// For each entry point, the highest round that has ended.
    rounds_ended: HashMap<Option<Pc>, u8>,
    work: Pipes,
    matrix: Pipes,
}

struct Pipes {
    /// The latest end of the spans that began before `now`.
    busy_until: Cycles,
    window: Window,
}

impl Pipes {
    fn new() -> Self {
        Self { busy_until: Cycles::MIN, window: Window::default() }
    }

    fn fill<'a>(&mut self, span: &Range<Cycles>, waves: impl Iterator<Item = &'a mut Spans>) {
        self.window.open(span, self.busy_until);
        for spans in waves {
            spans.take_starting_before(span.end, |busy| {
                self.busy_until = self.busy_until.max(busy.end);
                self.window.mark(busy.clone());
            });
        }
    }
}

impl Simd {
    pub fn new() -> Self {
        Self {
            totals: SimdTotals { matrix_busy_cycles: Some(0), ..SimdTotals::default() },
            now: Cycles::MIN,
            resident: Vec::new(),
            to_come: BTreeMap::new(),
            rounds_ended: HashMap::default(),
            work: Pipes::new(),
            matrix: Pipes::new(),
        }
    }

    pub fn track(&mut self, wave: &Wave) -> &mut Track {
        match self.resident.iter_mut().find(|track| track.wave.ordinal == wave.ordinal) {
            Some(track) => track,
            None => self.to_come.entry((wave.begin, wave.ordinal)).or_insert_with(|| Track::new(*wave)),
        }
    }

    /// Nothing that is yet to be reported, a wave's end included, lies before `horizon`.
    pub fn advance(&mut self, horizon: Cycles, ledger: &mut Ledger) {
        while self.now < horizon {
            self.retire(ledger);
            let next_begin = self.to_come.first_key_value().map_or(Cycles::MAX, |(&(begin, _), _)| begin);
            let ends = self.resident.iter().filter_map(|track| Some(track.end?.time));
            let next_change = ends.fold(next_begin.min(horizon), Cycles::min);
            if next_begin <= self.now {
                self.admit();
            } else if !self.resident.is_empty() {
                self.sweep(next_change, ledger);
            } else if next_begin < horizon {
                self.now = next_begin;
            } else {
                break;
            }
        }
    }

    fn admit(&mut self) {
        let Some((_, mut track)) = self.to_come.pop_first() else { return };
        track.launch_round = self.rounds_ended.get(&track.wave.entry).map_or(1, |ended| LAST_ROUND.min(ended + 1));
        self.resident.push(track);
        self.totals.waves += 1;
    }

    fn retire(&mut self, ledger: &mut Ledger) {
        let now = self.now;
        for mut track in self.resident.extract_if(.., |track| track.end.is_some_and(|end| end.time <= now)) {
            track.charge(&(now..now), |_| 0, 0, &mut ledger.exposure);
            track.credit_passes(Cycles::MAX, |_| self.totals.wave_cycles, &mut ledger.loops);
            self.totals.matrix_busy_cycles.take_if(|_| track.matrix_unknown);
            let ended = self.rounds_ended.entry(track.wave.entry).or_default();
            *ended = track.launch_round.max(*ended);
            if let Some(end) = track.end.filter(|end| end.complete && track.has_instructions) {
                let round = ledger.rounds.entry((track.wave.entry, track.launch_round)).or_default();
                round.add(end.time - track.wave.begin, track.phases);
            }
        }
    }

    /// Accounts for the next stretch of time. The same waves are resident up to `limit`.
    fn sweep(&mut self, limit: Cycles, ledger: &mut Ledger) {
        let (start, waves) = (self.now, self.resident.len() as i64);
        let share = WHOLE_CYCLE / waves as u64;
        let starts = self.resident.iter().flat_map(|track| [track.work.next_start(), track.matrix.next_start()]);
        let ends = [self.work.busy_until, self.matrix.busy_until].into_iter().filter(|&end| end > start);
        let steady_until = starts.flatten().chain(ends).fold(limit, Cycles::min);

        let span = start..steady_until.max(limit.min(start + WIDTH));
        let length = span.end - start;
        let (busy, matrix_busy) = if span.end == steady_until {
            // With no window to fill, a gap of any length is one step.
            let matrix_busy = self.matrix.busy_until > start;
            let busy = matrix_busy || self.work.busy_until > start;
            let dead_before = |time: Cycles| if busy { 0 } else { time.abs_diff(start) };
            self.resident.iter_mut().for_each(|track| track.charge(&span, dead_before, share, &mut ledger.exposure));
            (length * Cycles::from(busy), length * Cycles::from(matrix_busy))
        } else {
            self.matrix.fill(&span, self.resident.iter_mut().map(|track| &mut track.matrix));
            self.work.fill(&span, self.resident.iter_mut().map(|track| &mut track.work));
            self.work.window.merge(&self.matrix.window);
            let marked = (self.work.window.close(), self.matrix.window.close());
            let dead_before = |time| self.work.window.unmarked_before(time);
            self.resident.iter_mut().for_each(|track| track.charge(&span, dead_before, share, &mut ledger.exposure));
            marked
        };

        let totals = &mut self.totals;
        let wave_cycles = |time: Cycles| totals.wave_cycles + waves * (time.max(start) - start);
        self.resident.iter_mut().for_each(|track| track.credit_passes(span.end, wave_cycles, &mut ledger.loops));
        totals.wave_cycles = wave_cycles(span.end);
        totals.max_waves = totals.max_waves.max(waves);
        totals.resident_cycles += length;
        totals.dead_cycles += length - busy;
        totals.matrix_busy_cycles = totals.matrix_busy_cycles.map(|cycles| cycles + matrix_busy);
        self.now = span.end;
    }
}
