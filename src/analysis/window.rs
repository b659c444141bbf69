//! A short stretch of time with one bit for each cycle. Merging the busy time of many waves this way needs no sorting
//! and few branches.

use std::ops::Range;

use crate::model::Cycles;

const WORD: usize = u64::BITS as usize;

/// The most cycles in a window.
pub(super) const WIDTH: Cycles = 1 << 14;

#[derive(Default)]
pub(super) struct Window {
    start: Cycles,
    length: usize,
    /// With one to spare, so that the window's end can be looked up.
    words: Vec<u64>,
    /// For each word, the marks before it.
    counts: Vec<u32>,
}

impl Window {
    /// Starts afresh, with the cycles before `marked_until` marked.
    pub fn open(&mut self, span: &Range<Cycles>, marked_until: Cycles) {
        (self.start, self.length) = (span.start, (span.end - span.start) as usize);
        self.words.clear();
        self.words.resize(self.length / WORD + 1, 0);
        self.mark(span.start..marked_until);
    }

    #[inline]
    pub fn mark(&mut self, span: Range<Cycles>) {
        let offset = |time: Cycles| (time.max(self.start) - self.start).min(self.length as Cycles) as usize;
        let (from, to) = (offset(span.start), offset(span.end));
        if from >= to {
            return;
        }
        let mut mask = u64::MAX << (from % WORD);
        for word in &mut self.words[from / WORD..to / WORD] {
            *word |= std::mem::replace(&mut mask, u64::MAX);
        }
        self.words[to / WORD] |= mask & !(u64::MAX << (to % WORD));
    }

    /// Adds the marks of a window on the same span.
    pub fn merge(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    /// Counts the marks. Only then does [`Self::unmarked_before`] work.
    pub fn close(&mut self) -> Cycles {
        let mut total = 0;
        self.counts.clear();
        self.counts.extend(self.words.iter().map(|word| {
            let before = total;
            total += word.count_ones();
            before
        }));
        total.into()
    }

    /// `time` lies in the window or at its end.
    #[inline]
    pub fn unmarked_before(&self, time: Cycles) -> u64 {
        let offset = (time - self.start) as usize;
        let in_word = self.words[offset / WORD] & !(u64::MAX << (offset % WORD));
        offset as u64 - u64::from(self.counts[offset / WORD] + in_word.count_ones())
    }
}
