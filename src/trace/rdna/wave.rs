//! Times one RDNA wave's instructions by the rules of AMD's decoder 0.1.6.

use crate::model::{Category, Cycles, Executed, TraceBatch, WaveState};
use crate::trace::stitch::{LOOKAHEAD, Stitcher};
use crate::trace::timeline::Timeline;

/// A late ready token or a replay changes at most this many of the last records.
const AMENDED: usize = 16;

/// How a wave stood before the latest cycle in which it issued.
#[derive(Clone, Copy, Debug)]
struct Before {
    cycle: Cycles,
    state: WaveState,
    since: Cycles,
    records: u64,
    /// A ready token has been put before that cycle's records.
    overtaken: bool,
}

#[derive(Debug)]
pub struct Wave {
    pub timeline: Timeline,
    /// The trap handler uses the slot, and the tokens are the handler's.
    pub suspended: bool,
    /// The next instruction token began a cycle earlier.
    pub scale_prefix: bool,
    before: Before,
    /// Ready tokens up to this time concern an instruction that is being replayed.
    deaf_until: Cycles,
    /// The most records that the wave had before a replay removed some.
    most_records: u64,
}

impl Wave {
    pub fn new(timeline: Timeline) -> Self {
        let before = Before { cycle: Cycles::MIN, state: WaveState::Idle, since: 0, records: 0, overtaken: false };
        Self { timeline, suspended: false, scale_prefix: false, before, deaf_until: Cycles::MIN, most_records: 0 }
    }

    /// How many records it has had.
    #[inline(always)]
    pub fn count(&self) -> u64 {
        self.timeline.flushed + self.timeline.records.len() as u64
    }

    /// `None` if a batch has taken it.
    #[inline(always)]
    pub fn record(&mut self, number: u64) -> Option<&mut Executed> {
        self.timeline.records.get_mut(usize::try_from(number.wrapping_sub(self.timeline.flushed)).ok()?)
    }

    /// Prepares for a late ready token. It must come before each issue and immediate where there are such.
    #[inline(always)]
    pub fn remember(&mut self, cycle: Cycles) {
        if self.before.cycle != cycle {
            let (state, since) = (self.timeline.states.present, self.timeline.states.known_until);
            self.before = Before { cycle, state, since, records: self.count(), overtaken: false };
        }
    }

    #[inline(always)]
    pub fn issue(&mut self, category: Category, time: Cycles, cycles: Cycles) {
        let stall = self.account_issue(time);
        self.timeline.push(category, time - stall, stall, stall + cycles);
    }

    /// Returns the stall.
    #[inline(always)]
    fn account_issue(&mut self, time: Cycles) -> Cycles {
        let states = &mut self.timeline.states;
        let stall = if states.present == WaveState::Stall { (time - states.known_until).max(0) } else { 0 };
        states.enter(WaveState::Exec, time);
        stall
    }

    /// The token marks the end of the wait, which began when the previous instruction ended.
    #[inline(always)]
    pub fn immediate(&mut self, time: Cycles) {
        let stall = self.account_immediate(self.timeline.records.len(), time);
        self.timeline.push(Category::Immed, time - stall, stall, stall + 1);
    }

    /// Returns the stall of the record at `position`.
    #[inline(always)]
    fn account_immediate(&mut self, position: usize, time: Cycles) -> Cycles {
        let start = self.timeline.records[..position].last().map_or(time, |previous| previous.end().min(time));
        self.timeline.states.enter(WaveState::Wait, start);
        self.timeline.states.enter(WaveState::Exec, time + 1);
        time - start
    }

    #[inline(always)]
    pub fn ready(&mut self, time: Cycles) {
        if time > self.deaf_until {
            self.timeline.states.enter(WaveState::Stall, time);
        }
    }

    /// The token tells of the cycle before `cycle`, so what the wave did in `cycle` is timed again after it.
    #[inline(always)]
    pub fn late_ready(&mut self, cycle: Cycles) {
        if self.before.cycle == cycle { self.overtake() } else { self.ready(cycle - 1) }
    }

    fn overtake(&mut self) {
        let Before { cycle, state, since, records, overtaken } = self.before;
        let redone = (self.count() - records) as usize;
        if overtaken || redone > AMENDED {
            return;
        }
        self.before.overtaken = true;
        self.timeline.states.rewind(state, since);
        self.ready(cycle - 1);
        for position in self.timeline.records.len() - redone..self.timeline.records.len() {
            let old = self.timeline.records[position];
            let stall = match old.category {
                Category::Context => continue,
                Category::Immed => self.account_immediate(position, cycle),
                _ => self.account_issue(cycle),
            };
            let duration = old.duration - old.stall + stall;
            self.timeline.records[position] = Executed { time: cycle - stall, stall, duration, ..old };
        }
    }

    /// A trap, or the saving of the wave.
    pub fn pause(&mut self, time: Cycles) {
        self.timeline.push(Category::Context, time, 0, 1);
        self.suspended = true;
    }

    pub fn lengthen_pause(&mut self, time: Cycles) {
        if let Some(last) = self.timeline.records.last_mut().filter(|last| last.category == Category::Context) {
            last.duration = last.duration.max(time + 1 - last.time);
        }
    }

    /// The handler has jumped back to the wave's own code.
    pub fn resume(&mut self, time: Cycles) {
        self.suspended = false;
        self.lengthen_pause(time);
        self.timeline.jumped(self.timeline.records.len());
    }

    /// Takes back the access that faulted and the waits after it. All that time becomes the stall of its next issue.
    pub fn replay(&mut self) {
        self.most_records = self.most_records.max(self.count());
        while self.remove_last(&[Category::Immed]) {}
        let mut times = self.timeline.records.iter().rev().map(|record| record.time);
        let since = times.next().map_or(self.timeline.states.known_until, |last| last - 1);
        let since = since.max(times.next().unwrap_or(self.timeline.wave.begin));
        self.timeline.states.rewind(WaveState::Stall, since);
        self.remove_last(&[Category::Vmem, Category::Lds, Category::Smem]);
        self.deaf_until = Cycles::MAX;
    }

    fn remove_last(&mut self, categories: &[Category]) -> bool {
        let in_reach = self.count() + AMENDED as u64 > self.most_records;
        let removes = in_reach && self.timeline.records.last().is_some_and(|last| categories.contains(&last.category));
        if removes {
            self.timeline.remove(self.timeline.records.len() - 1);
        }
        removes
    }

    /// Follows each issue by an instruction token. The first that stalled ends a replay.
    #[inline(always)]
    pub fn end_replay(&mut self, time: Cycles) {
        if self.deaf_until == Cycles::MAX && self.timeline.records.last().is_some_and(|last| last.stall > 0) {
            self.deaf_until = time;
        }
    }

    /// `awaited` is the first record that an execution token can still concern. Returns the earliest time at which a
    /// record that stays can start.
    pub fn flush(&mut self, awaited: Option<u64>, stitcher: &mut Stitcher, batch: &mut TraceBatch) -> Cycles {
        let timeline = &mut self.timeline;
        let unawaited = awaited.map_or(usize::MAX, |number| number.saturating_sub(timeline.flushed) as usize);
        let settled = timeline.records.len().saturating_sub(AMENDED + LOOKAHEAD).min(unawaited);
        timeline.flush_keeping_states(settled, stitcher, batch)
    }

    /// `s_endpgm` sends no token, so its record is what remains of the wave's life.
    pub fn end(&mut self, time: Cycles) {
        let timeline = &mut self.timeline;
        timeline.states.enter(WaveState::Empty, time);
        timeline.whole &= !self.suspended;
        if let Some(start) = timeline.records.last().map(Executed::end).filter(|&end| end < time && !self.suspended) {
            timeline.push(Category::Message, start, 0, time - start);
        }
    }
}
