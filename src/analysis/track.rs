//! What one wave did to its SIMD, kept until the other waves of that time are known too.

use std::collections::VecDeque;
use std::ops::Range;

use super::exposure::{Account, Exposure, Share};
use super::fifo::Fifo;
use super::loop_totals::{LoopTotals, Phases};
use super::steps::LoopIndex;
use crate::model::{Cycles, Wave, WaveEnd};

pub(super) struct Track {
    pub wave: Wave,
    pub end: Option<WaveEnd>,
    pub phases: Option<Phases>,
    /// An engine with instruction tracing off still reports its waves.
    pub has_instructions: bool,
    pub launch_round: u8,
    pub work: Spans,
    pub matrix: Spans,
    /// It may have used the matrix unit at other times too.
    pub matrix_unknown: bool,
    /// Each begins where the one before ends. A wave's own work is never dead time, so it needs none.
    holds: Fifo<(Cycles, Account)>,
    accounted_until: Cycles,
    /// Dead time in which the wave was held at an instruction that is yet to be reported.
    owed: Share,
    edges: VecDeque<(Cycles, PassEdge)>,
    /// The SIMD's wave cycles at the begin of each open pass.
    open_passes: Vec<Cycles>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum PassEdge {
    Begin,
    End { index: LoopIndex, full_circle: bool },
    Abandon,
}

impl Track {
    pub fn new(wave: Wave) -> Self {
        Self {
            wave,
            end: None,
            phases: None,
            has_instructions: false,
            launch_round: 0,
            work: Spans::default(),
            matrix: Spans::default(),
            matrix_unknown: false,
            holds: Fifo::default(),
            accounted_until: wave.begin,
            owed: 0,
            edges: VecDeque::new(),
            open_passes: Vec::new(),
        }
    }

    /// Whatever time up to `until` has no account yet goes to this one.
    #[inline]
    pub fn hold(&mut self, until: Cycles, account: Account) {
        if until > self.accounted_until {
            self.holds.push((until, account));
            self.accounted_until = until;
        }
    }

    /// The time before `span` must have its account.
    #[inline]
    pub fn add_work(&mut self, span: Range<Cycles>) {
        self.accounted_until = self.accounted_until.max(span.end);
        self.work.add(span);
    }

    #[inline]
    pub fn add_edge(&mut self, time: Cycles, edge: PassEdge) {
        self.edges.push_back((time, edge));
    }

    /// Charges the wave's share of the dead cycles in `span`. `dead_before` counts those before a time in the span.
    #[inline]
    pub fn charge(
        &mut self,
        span: &Range<Cycles>,
        dead_before: impl Fn(Cycles) -> u64,
        share: u64,
        exposure: &mut Exposure,
    ) {
        if let Some(&(_, account)) = self.holds.items().first() {
            exposure.add(account, std::mem::take(&mut self.owed));
        }
        let (mut charged, mut passed) = (0, 0);
        for &(until, account) in self.holds.items() {
            let dead = dead_before(until.max(span.start).min(span.end));
            exposure.add(account, Share::from(dead - charged) * Share::from(share));
            charged = dead;
            if until > span.end {
                break;
            }
            passed += 1;
        }
        self.holds.drop_oldest(passed);
        self.owed += Share::from(dead_before(span.end) - charged) * Share::from(share);
    }

    /// Credits the passes that end by `until`. `wave_cycles` gives the SIMD's sum of resident waves up to a time.
    pub fn credit_passes(&mut self, until: Cycles, wave_cycles: impl Fn(Cycles) -> Cycles, loops: &mut [LoopTotals]) {
        while let Some((time, edge)) = self.edges.pop_front_if(|(time, _)| *time <= until) {
            match edge {
                PassEdge::Begin => self.open_passes.push(wave_cycles(time)),
                PassEdge::Abandon => _ = self.open_passes.pop(),
                PassEdge::End { index, full_circle } => {
                    let since = self.open_passes.pop().unwrap_or_default();
                    loops[index as usize].add_resident(wave_cycles(time) - since, full_circle);
                }
            }
        }
    }
}

/// Busy time, merged where it touches, in the order of its starts.
#[derive(Default)]
pub(super) struct Spans(Fifo<Range<Cycles>>);

impl Spans {
    #[inline]
    pub fn add(&mut self, span: Range<Cycles>) {
        match self.0.newest() {
            Some(last) if span.start < last.start => self.insert(span),
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => self.0.push(span),
        }
    }

    #[cold]
    fn insert(&mut self, span: Range<Cycles>) {
        self.0.insert(self.0.items().partition_point(|other| other.start <= span.start), span);
    }

    pub fn next_start(&self) -> Option<Cycles> {
        self.0.items().first().map(|span| span.start)
    }

    #[inline]
    pub fn take_starting_before(&mut self, time: Cycles, take: impl FnMut(&Range<Cycles>)) {
        let count = self.0.items().iter().take_while(|span| span.start < time).map(take).count();
        self.0.drop_oldest(count);
    }
}
