//! An open wave's records, states and anchors, from when its tokens make them until a batch takes them.

use std::collections::VecDeque;

use super::silent_waits;
use super::stitch::{Anchor, SCALE_LOAD_CYCLES, Stitcher, Walk};
use crate::model::{
    Category, Cycles, Executed, LineIndex, Pc, Queued, StateSpan, TraceBatch, Wave, WaveEnd, WaveRun, WaveState,
};

/// A token can amend a record at most this many records back. The limit keeps what a wave holds back small, and makes
/// results the same however the trace is split into batches.
pub const REACH: usize = 256;

#[derive(Debug)]
pub struct Timeline {
    pub records: Vec<Executed>,
    pub states: Vec<StateSpan>,
    pub state: WaveState,
    /// The time up to which `states` accounts.
    pub since: Cycles,
    /// The trace holds the wave's start and has lost nothing since.
    pub whole: bool,
    pub context_switches: u32,
    /// How many records earlier batches took.
    pub flushed: u64,
    pub wave: Wave,
    /// By ascending position in `records`, of which the last for a position counts.
    anchors: VecDeque<(usize, Anchor)>,
    walk: Walk,
}

impl Timeline {
    pub fn new(wave: Wave, whole: bool, after_lost_data: bool) -> Self {
        Self {
            records: Vec::new(),
            states: Vec::new(),
            state: WaveState::Idle,
            since: wave.begin,
            whole,
            context_switches: 0,
            flushed: 0,
            wave,
            anchors: wave.entry.map(|entry| (0, Anchor::At(entry))).into_iter().collect(),
            walk: Walk::new(wave.begin, after_lost_data),
        }
    }

    /// Takes over the memory of a wave that has ended.
    pub fn reusing(self, ended: Self) -> Self {
        Self { records: ended.records, states: ended.states, ..self }
    }

    #[inline]
    pub fn push(&mut self, category: Category, time: Cycles, stall: Cycles, duration: Cycles) {
        self.records.push(Executed {
            time,
            stall,
            duration,
            line: LineIndex::UNKNOWN,
            category,
            queued: Queued::UNKNOWN,
        });
    }

    pub fn remove(&mut self, position: usize) -> Executed {
        for (anchored, _) in self.anchors.iter_mut().rev().take_while(|(anchored, _)| *anchored > position) {
            *anchored -= 1;
        }
        self.records.remove(position)
    }

    /// Credits the cycles up to `time` to the present state, and changes to `state`.
    #[inline]
    pub fn enter(&mut self, state: WaveState, time: Cycles) {
        // Whether a new span begins is too hard to predict, so one is always added, and dropped if it stays empty.
        let (count, duration) = (self.states.len(), (time - self.since).max(0));
        let continues = self.states.last().is_some_and(|last| last.state == self.state);
        self.states.push(StateSpan { state: self.state, duration: 0 });
        self.states[count - usize::from(continues)].duration += duration;
        self.states.truncate(count + usize::from(!continues & (duration > 0)));
        self.since += duration;
        self.state = state;
    }

    /// The same as [`Self::enter`], but faster where the state seldom changes.
    #[inline(always)]
    pub fn enter_steadily(&mut self, state: WaveState, time: Cycles) {
        let duration = (time - self.since).max(0);
        match self.states.last_mut() {
            Some(last) if last.state == self.state => last.duration += duration,
            _ if duration > 0 => self.states.push(StateSpan { state: self.state, duration }),
            _ => {}
        }
        self.since += duration;
        self.state = state;
    }

    /// Takes back the states after `time`, or extends the last up to it, and goes on from there in `state`.
    pub fn rewind(&mut self, state: WaveState, time: Cycles) {
        while let Some(last) = self.states.pop_if(|last| self.since - last.duration >= time) {
            self.since -= last.duration;
        }
        if let Some(last) = self.states.last_mut() {
            last.duration += time - self.since;
            self.since = time;
        }
        self.state = state;
    }

    /// The record at `position` follows a jump, whose destination may be yet to come.
    pub fn jumped(&mut self, position: usize) {
        if self.anchors.back().is_none_or(|&(last, _)| last < position) {
            self.anchors.push_back((position, Anchor::Blank));
        }
    }

    /// Gives the destination to the oldest jump that waits for one, or else to the next record.
    pub fn arrived(&mut self, pc: Pc) {
        let next = self.records.len();
        let position = self.oldest_open_jump().unwrap_or(next);
        match self.anchors.iter_mut().rev().take_while(|(at, _)| *at >= position).find(|(at, _)| *at == position) {
            Some((_, anchor)) if *anchor != Anchor::Lost => *anchor = Anchor::At(pc),
            _ => self.anchors.push_back((position, Anchor::At(pc))),
        }
    }

    pub fn awaits_destination(&self) -> bool {
        self.oldest_open_jump().is_some()
    }

    fn oldest_open_jump(&self) -> Option<usize> {
        let open = |&&(position, anchor): &&_| anchor == Anchor::Blank && position + REACH >= self.records.len();
        self.anchors.iter().rev().take_while(open).last().map(|&(position, _)| position)
    }

    /// Tokens were lost, so the records from `position` on cannot be told from others.
    pub fn lose(&mut self, position: usize) {
        self.whole = false;
        while self.anchors.pop_back_if(|(anchored, _)| *anchored >= position).is_some() {}
        self.anchors.push_back((position, Anchor::Lost));
    }

    /// Moves to the batch what cannot change any more, given that later tokens leave the first `settled` records alone.
    /// Returns the earliest time at which one of those that stay can start.
    pub fn flush(&mut self, settled: usize, stitcher: &mut Stitcher, batch: &mut TraceBatch) -> Cycles {
        let records = self.stitch_settled(settled, stitcher);
        let earliest = self.earliest(records);
        self.drain(records, self.states.len().saturating_sub(1), None, stitcher, batch);
        earliest
    }

    /// As [`Self::flush`], but the states of the records that stay can still change too.
    pub fn flush_keeping_states(&mut self, settled: usize, stitcher: &mut Stitcher, batch: &mut TraceBatch) -> Cycles {
        let records = self.stitch_settled(settled, stitcher);
        // A silent wait can yet begin where the last record that goes ends.
        let earliest = self.earliest(records).min(self.walk.previous_end - 1);
        let mut start = self.since;
        let states = self.states.iter().rposition(|span| {
            start -= span.duration;
            start <= earliest
        });
        self.drain(records, states.unwrap_or(0), None, stitcher, batch);
        earliest
    }

    /// Returns how many records can go.
    fn stitch_settled(&mut self, settled: usize, stitcher: &mut Stitcher) -> usize {
        // The stitcher looks one record ahead.
        let records = self.oldest_open_jump().map_or(settled, |jump| jump.min(settled)).saturating_sub(1);
        self.stitch(records, Cycles::MIN, stitcher);
        records
    }

    /// When a record can start at the earliest, once the first `gone` have left.
    fn earliest(&self, gone: usize) -> Cycles {
        let earliest = self.records[gone..].iter().map(|record| record.time).min();
        earliest.filter(|_| self.flushed > 0 || gone > 0).unwrap_or(self.wave.begin) - SCALE_LOAD_CYCLES
    }

    /// Moves everything to the batch. `time` is `None` if the trace lacks the wave's end.
    pub fn close(&mut self, time: Option<Cycles>, stitcher: &mut Stitcher, batch: &mut TraceBatch) -> WaveEnd {
        let last_sign_of_life = || self.records.iter().map(|record| record.end() + 4).max().unwrap_or(self.wave.begin);
        let end = WaveEnd {
            time: time.unwrap_or_else(last_sign_of_life),
            complete: self.whole && time.is_some(),
            context_switches: self.context_switches,
        };
        // Without an end there is no gap after the last record for the stitcher to fill.
        self.stitch(self.records.len(), time.unwrap_or(Cycles::MIN), stitcher);
        self.drain(self.records.len(), self.states.len(), Some(end), stitcher, batch);
        end
    }

    fn stitch(&mut self, count: usize, wave_end: Cycles, stitcher: &mut Stitcher) {
        let mut done = 0;
        self.find_next_loss();
        while let Some((position, anchor)) = self.anchors.pop_front_if(|(position, _)| *position < count) {
            stitcher.stitch(&mut self.walk, &mut self.records[done..], position - done, wave_end);
            stitcher.anchor(&mut self.walk, anchor);
            if anchor == Anchor::Lost {
                self.find_next_loss();
            }
            done = position;
        }
        stitcher.stitch(&mut self.walk, &mut self.records[done..], count - done, wave_end);
        for (position, _) in &mut self.anchors {
            *position -= count;
        }
    }

    fn find_next_loss(&mut self) {
        let loss = self.anchors.iter().find(|(_, anchor)| *anchor == Anchor::Lost);
        self.walk.past_a_loss = loss.map_or(0, |&(position, _)| self.records.len().saturating_sub(position));
    }

    fn drain(
        &mut self,
        records: usize,
        states: usize,
        end: Option<WaveEnd>,
        stitcher: &mut Stitcher,
        batch: &mut TraceBatch,
    ) {
        let (first_record, first_state) = (batch.instructions.len(), batch.states.len());
        let merged = silent_waits::merge_records(&stitcher.silent_waits, &self.records, &mut batch.instructions);
        move_front(&mut self.records, merged..records, &mut batch.instructions);
        let merged =
            silent_waits::merge_states(&stitcher.silent_waits, &mut self.states, self.since, &mut batch.states);
        move_front(&mut self.states, merged..states.max(merged), &mut batch.states);
        stitcher.silent_waits.clear();
        self.flushed += records as u64;
        let (instructions, states) = (first_record..batch.instructions.len(), first_state..batch.states.len());
        batch.runs.push(WaveRun { wave: self.wave, instructions, states, end });
    }
}

/// Moves the range, and drops what comes before it.
fn move_front<T: Copy>(from: &mut Vec<T>, range: std::ops::Range<usize>, to: &mut Vec<T>) {
    to.extend_from_slice(&from[range.clone()]);
    from.drain(..range.end);
}
