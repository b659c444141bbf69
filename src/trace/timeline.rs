//! An open wave's records, states and anchors, from when its tokens make them until a batch takes them.

use std::collections::VecDeque;

use super::silent_waits;
use super::states::States;
use super::stitch::{Anchor, SCALE_LOAD_CYCLES, Stitcher, Walk};
use crate::model::{Category, Cycles, Executed, LineIndex, Pc, Queued, TraceBatch, Wave, WaveEnd, WaveRun};

/// A token can amend a record at most this many records back. The limit keeps what a wave holds back small, and makes
/// results the same however the trace is split into batches.
pub const REACH: usize = 256;

#[derive(Debug)]
pub struct Timeline {
    pub records: Vec<Executed>,
    pub states: States,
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
            states: States::new(wave.begin),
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
        Self { records: ended.records, states: self.states.reusing(ended.states), ..self }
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
        let states = self.states.spans().len().saturating_sub(1);
        self.drain(records, states, None, stitcher, batch);
        earliest
    }

    /// As [`Self::flush`], but the states of the records that stay can still change too.
    pub fn flush_keeping_states(&mut self, settled: usize, stitcher: &mut Stitcher, batch: &mut TraceBatch) -> Cycles {
        let records = self.stitch_settled(settled, stitcher);
        // A silent wait can yet begin where the last record that goes ends.
        let earliest = self.earliest(records).min(self.walk.previous_end - 1);
        let mut start = self.states.known_until;
        let states = self.states.spans().iter().rposition(|span| {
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
        let states = self.states.spans().len();
        self.drain(self.records.len(), states, Some(end), stitcher, batch);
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
        let (known_until, spans) = (self.states.known_until, self.states.spans());
        let merged = silent_waits::merge_states(&stitcher.silent_waits, spans, known_until, &mut batch.states);
        move_front(spans, merged..states.max(merged), &mut batch.states);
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
