//! Times one gfx9 wave's instructions by the rules of AMD's decoder 0.1.6.
//!
//! An issue token says when a wave issued, and an instruction token a few cycles later says what. In between, the record
//! is *pending*: it has no category, and its time is that of the issue.

use std::hint::select_unpredictable;

use super::layout::{TICK, kind};
use crate::model::{Category, Cycles, Executed, StateSpan, WaveState};
use crate::trace::timeline::{REACH, Timeline};

/// Earlier than any time, with room to compute.
const NEVER: Cycles = Cycles::MIN / 4;

/// While a wave is not running, the trap handler uses its slot, and the tokens are the handler's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Running,
    AskedToSave,
    Saved,
    Resuming,
}

/// AMD's guess at where the SIMDs stand in their four-cycle rotation. All waves of a trace share it.
#[derive(Clone, Copy, Debug)]
pub struct Phase(u8);

impl Phase {
    pub const INITIAL: Self = Self(15);

    /// How long after the issue a unit with this delay is expected to report.
    #[inline(always)]
    pub fn lag(self, simd: u8, delay: u8) -> Cycles {
        Cycles::from(self.0.wrapping_add(simd) % 4 + delay) / TICK * TICK
    }
}

#[derive(Clone, Copy)]
#[repr(align(4))]
struct Report {
    category: Category,
    delay: u8,
    /// It is neither a jump to a computed address nor a trap.
    is_plain: bool,
}

static REPORTS: [Report; 32] = {
    let mut reports = [Report { category: Category::None, delay: 0, is_plain: false }; 32];
    let mut kind = 0;
    while kind < reports.len() {
        let (category, delay) = kind::report(kind as u64);
        reports[kind] = Report { category, delay, is_plain: !matches!(kind as u64, kind::PC_WRITE | kind::TRAP) };
        kind += 1;
    }
    reports
};

#[derive(Debug)]
pub struct Wave {
    pub timeline: Timeline,
    pub stage: Stage,
    /// Bit n is set if the record n places before the last is pending. One that drops out at the top stays so for good.
    pending: u64,
    /// When the newest stall began that no issue has ended, and the one before it.
    stalls: [Cycles; 2],
    /// When the last message issued, and how many records came before it.
    message: (Cycles, u64),
    /// For each kind, the number from 1 of its latest record within the wave, or 0.
    latest: [u64; 32],
}

impl Wave {
    pub fn new(timeline: Timeline) -> Self {
        Self { timeline, stage: Stage::Running, pending: 0, stalls: [NEVER; 2], message: (NEVER, 0), latest: [0; 32] }
    }

    #[inline(always)]
    pub fn stall(&mut self, time: Cycles) {
        self.timeline.states.enter(WaveState::Stall, time);
        if self.stalls[0] < time {
            self.stalls = [time, self.stalls[0]];
        }
    }

    #[inline(always)]
    pub fn issue(&mut self, time: Cycles) {
        self.timeline.states.enter(WaveState::Exec, time);
        let stall = if self.stalls[0] == NEVER { 0 } else { self.end_stall(time) };
        self.push(Category::None, time, stall, 0);
    }

    /// Returns the length of the stall that an issue ends.
    #[inline(always)]
    fn end_stall(&mut self, time: Cycles) -> Cycles {
        let [newest, earlier] = self.stalls;
        // A stall that is reported in the cycle of an issue belongs to the next instruction.
        let (since, left) = select_unpredictable(newest < time, (newest, NEVER), (earlier, newest));
        self.stalls = [left, NEVER];
        if since == NEVER { 0 } else { (time - since).max(0) }
    }

    /// The token marks the end of the wait, which began when the wave was last seen busy.
    #[inline(never)]
    pub fn immediate(&mut self, time: Cycles) {
        let start = match self.timeline.records.last_mut() {
            Some(last) if self.pending & 1 == 0 => trim(last, time).min(time),
            _ => time,
        };
        let start = start.max(self.message.0).min(time);
        let duration = time - start + TICK;
        self.push(Category::Immed, start, duration, duration);
        self.timeline.states.enter(WaveState::Exec, start);
        self.timeline.states.insert(StateSpan { state: WaveState::Wait, duration }, time + TICK);
    }

    #[inline(always)]
    fn push(&mut self, category: Category, time: Cycles, stall: Cycles, duration: Cycles) {
        if self.pending.leading_zeros() == 0 {
            self.abandon_oldest();
        }
        self.pending = self.pending << 1 | u64::from(category == Category::None);
        self.timeline.push(category, time, stall, duration);
    }

    /// Takes the oldest pending record off the list of those, and returns its position.
    #[inline(always)]
    fn take_pending(&mut self) -> Option<usize> {
        let position = self.oldest_pending()?;
        self.pending ^= 1 << self.pending.ilog2();
        Some(position)
    }

    #[inline(always)]
    fn oldest_pending(&self) -> Option<usize> {
        self.pending.checked_ilog2().map(|back| self.timeline.records.len() - 1 - back as usize)
    }

    #[cold]
    fn abandon_oldest(&mut self) {
        if let Some(position) = self.take_pending() {
            self.timeline.records[position].stall = 0;
        }
    }

    /// Completes the oldest pending record.
    #[inline(always)]
    pub fn instruction(&mut self, kind: u64, time: Cycles, phase: &mut Phase) {
        let is_crowded = self.pending >= 1 << 2;
        let Some(position) = self.take_pending() else { return };
        let records = self.timeline.records.as_mut_slice();
        let Executed { time: mut issued, stall, .. } = records[position];
        let previous_end = records[..position].last().map_or(NEVER, Executed::end);
        let mut start = (issued - stall).max(previous_end);
        if is_crowded | (previous_end > issued) {
            start = make_room(records, position, phase);
            issued = issued.max(start);
        }
        let Report { category, delay, is_plain } = REPORTS[kind as usize % REPORTS.len()];
        if category == Category::None {
            return self.unrecorded(position, kind, time);
        }
        let end = (time - phase.lag(self.timeline.wave.place.simd, delay)).max(issued) + TICK;
        let record = &mut records[position];
        (record.category, record.time, record.stall, record.duration) = (category, start, issued - start, end - start);
        self.latest[kind as usize % REPORTS.len()] = self.timeline.flushed + position as u64 + 1;
        match kind {
            _ if is_plain => {}
            kind::PC_WRITE => self.timeline.jumped(position + 1),
            _ => self.stage = Stage::Resuming,
        }
    }

    /// Removes the record of a message, a replay or an export. Its stall passes to the next instruction that issues.
    #[inline(never)]
    fn unrecorded(&mut self, position: usize, kind: u64, time: Cycles) {
        let Executed { time: issued, stall, .. } = self.timeline.remove(position);
        if stall > 0 {
            match self.oldest_pending().map(|next| &mut self.timeline.records[next]) {
                Some(next) if next.stall == 0 => next.stall = (next.time - (issued - stall)).max(0),
                Some(_) => {}
                None => self
                    .stalls
                    .iter_mut()
                    .filter(|since| **since == NEVER)
                    .take(1)
                    .for_each(|since| *since = issued - stall),
            }
        }
        if kind == kind::MESSAGE {
            self.message = (issued, self.timeline.flushed + position as u64);
        } else if let Some(&replayed) = kind::REPLAYED.get(kind.wrapping_sub(kind::FIRST_REPLAY) as usize) {
            if let Some(original) = self.replayable(replayed).filter(|original| original + 1 < position) {
                let original = &mut self.timeline.records[original];
                let longer = (time + TICK - original.end()).max(0);
                (original.stall, original.duration) = (original.stall + longer, original.duration + longer);
            }
            self.latest[replayed as usize] = 0;
        }
    }

    /// The position of the record that a replay of this kind would lengthen.
    fn replayable(&self, kind: u64) -> Option<usize> {
        let position = self.latest[kind as usize].checked_sub(self.timeline.flushed + 1)? as usize;
        (position + REACH >= self.oldest_pending().unwrap_or(self.timeline.records.len())).then_some(position)
    }

    /// The handler has jumped back to the wave's own code.
    pub fn resume(&mut self, time: Cycles) {
        self.stage = Stage::Running;
        self.timeline.jumped(self.timeline.records.len());
        if let Some(last) = self.timeline.records.last_mut().filter(|last| last.category == Category::Context) {
            last.duration = last.duration.max(time + TICK - last.time);
        }
    }

    pub fn switch_context(&mut self, time: Cycles) {
        match self.stage {
            Stage::AskedToSave => {
                self.stage = Stage::Saved;
                self.timeline.context_switches = self.timeline.context_switches.saturating_add(1);
                self.push(Category::Context, time, 0, TICK);
            }
            Stage::Saved => self.stage = Stage::Resuming,
            Stage::Running | Stage::Resuming => {}
        }
    }

    pub fn lose_data(&mut self) {
        self.timeline.lose(self.oldest_pending().unwrap_or(self.timeline.records.len()));
    }

    /// How many records no later token can change.
    pub fn settled(&self) -> usize {
        let trimmable = self.oldest_pending().unwrap_or(self.timeline.records.len()).saturating_sub(1);
        kind::REPLAYED.into_iter().filter_map(|kind| self.replayable(kind)).fold(trimmable, usize::min)
    }

    /// `time` is `None` if the trace lacks the wave's end.
    pub fn finish(mut self, time: Option<Cycles>) -> Timeline {
        while self.pending != 0 {
            self.abandon_oldest();
        }
        let Some(time) = time else { return self.timeline };
        let (message, records_before) = self.message;
        match self.timeline.records.last() {
            None => self.timeline.states.present = WaveState::Idle,
            Some(last) if records_before == self.timeline.flushed + self.timeline.records.len() as u64 => {
                self.drain(last.end(), message);
            }
            Some(_) => {}
        }
        self.timeline.states.enter(WaveState::Empty, time);
        self.timeline
    }

    /// Adds the record of `s_endpgm`, whose message goes out once the wave's memory operations have drained.
    fn drain(&mut self, last_end: Cycles, message: Cycles) {
        let stalled = self.stalls[0] != NEVER;
        let start = last_end.max(self.stalls[0]);
        let duration = (message + TICK - start).max(0);
        self.timeline.push(Category::Message, start, if stalled { (message - start).max(0) } else { 0 }, duration);
        let states = &mut self.timeline.states;
        states.end_last_at(start);
        let state = if stalled { WaveState::Stall } else { WaveState::Wait };
        let end = states.known_until.max(message + TICK);
        states.insert(StateSpan { state, duration: end - states.known_until }, end);
        states.present = WaveState::Idle;
    }
}

/// Settles an issue that may have come before an earlier record was taken to end, which shows that the phase is off.
/// Returns when the pending record at `position` starts.
#[cold]
#[inline(never)]
fn make_room(records: &mut [Executed], position: usize, phase: &mut Phase) -> Cycles {
    let Executed { time: issued, stall, .. } = records[position];
    if let [.., last_but_one, _] = records {
        phase.0 = phase.0.wrapping_add(u8::from(issued < last_but_one.end()));
    }
    let previous_end = records[..position].last_mut().map_or(NEVER, |previous| trim(previous, issued));
    if stall > 0 { (issued - stall).max(previous_end) } else { issued }
}

/// Shortens a record that lasts beyond `time`, but not below one tick. Returns its end.
#[inline]
fn trim(record: &mut Executed, time: Cycles) -> Cycles {
    record.duration = record.duration.min((time - record.time).max(TICK));
    record.stall = record.stall.min(record.duration);
    record.end()
}
