//! Pairs issues with execution tokens, which name no wave. Each answers the oldest open issue of its pipe.
//!
//! One wrong pair would shift all later ones, so a pipe is given up at the first doubt.

use std::collections::VecDeque;

use crate::model::{Cycles, WaveOrdinal};

/// More open issues than this mean that the pipe's tokens are switched off.
const DEEPEST: usize = 1024;
/// A longer wait counts as a missed answer. The limit also bounds the records that waves hold back.
pub const LONGEST_QUEUED: Cycles = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Scalar,
    Vector,
    Lds,
    Memory,
}

#[derive(Clone, Copy, Debug)]
pub struct Issue {
    pub time: Cycles,
    /// The number of its record within the wave, or `u64::MAX` if it has none.
    pub record: u64,
    pub wave: WaveOrdinal,
    pub slot: u8,
}

#[derive(Debug)]
pub struct Pipes {
    /// `None` once given up.
    open: [Option<VecDeque<Issue>>; 4],
    pub ever_answered: bool,
}

impl Pipes {
    pub fn new() -> Self {
        Self { open: [const { Some(VecDeque::new()) }; 4], ever_answered: false }
    }

    #[inline(always)]
    pub fn issued(&mut self, pipe: Pipe, issue: Issue) {
        match &mut self.open[pipe as usize] {
            Some(open) if open.len() < DEEPEST => open.push_back(issue),
            Some(_) => self.overflow(pipe),
            None => {}
        }
    }

    #[cold]
    fn overflow(&mut self, pipe: Pipe) {
        if self.ever_answered { self.open[pipe as usize] = None } else { self.give_up() }
    }

    #[inline(always)]
    pub fn executed(&mut self, pipe: Pipe, time: Cycles) -> Option<Issue> {
        self.ever_answered = true;
        let open = &mut self.open[pipe as usize];
        let issue = open.as_mut()?.pop_front().filter(|issue| time - issue.time <= LONGEST_QUEUED);
        if issue.is_none() {
            *open = None;
        }
        issue
    }

    pub fn give_up(&mut self) {
        self.open = Default::default();
    }

    /// The wave's first record that can still get an answer after `now`.
    pub fn first_awaited(&self, wave: WaveOrdinal, now: Cycles) -> Option<u64> {
        let awaited =
            |issue: &&Issue| issue.wave == wave && issue.record != u64::MAX && now - issue.time <= LONGEST_QUEUED;
        self.open.iter().flatten().filter_map(|open| Some(open.iter().find(awaited)?.record)).min()
    }
}
