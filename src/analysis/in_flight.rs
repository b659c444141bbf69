//! A replay of one wave's wait counters.
//!
//! A trace does not say when a memory operation completes. But a wait lets the wave go on only once few enough are
//! in flight, so replaying the counters tells which operations each wait was for.

use std::collections::VecDeque;

use super::Reason;
use crate::model::{Counter, Cycles, Enumeration, LineIndex, Unit, WaitLimits};

/// No counter is wider than 6 bits. The hardware holds back the next operation until the oldest has completed.
const MOST_IN_FLIGHT: usize = 64;

/// Where an operation's data comes from, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    /// Messages and exports.
    Other,
    Lds,
    Scalar,
    Vector,
}

impl Memory {
    pub const ALL: [Self; 4] = [Self::Other, Self::Lds, Self::Scalar, Self::Vector];

    #[inline]
    pub fn of(unit: Unit) -> Self {
        match unit {
            Unit::Lds => Self::Lds,
            Unit::ScalarMemory => Self::Scalar,
            Unit::VectorMemory | Unit::Flat | Unit::Bvh => Self::Vector,
            _ => Self::Other,
        }
    }

    pub fn reason(self) -> Reason {
        match self {
            Self::Other => Reason::WaitOther,
            Self::Lds => Reason::WaitLds,
            Self::Scalar => Reason::WaitScalarMemory,
            Self::Vector => Reason::WaitVectorMemory,
        }
    }

    /// From issue to completion when nothing is in the way. It only divides waits that are shared with a slower memory.
    pub fn usual_latency(self) -> Cycles {
        match self {
            Self::Other => 0,
            Self::Lds => 128,
            Self::Scalar => 256,
            Self::Vector => 512,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub issued: Cycles,
    pub line: LineIndex,
    pub memory: Memory,
}

/// An operation that a wait was for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Awaited {
    pub access: Access,
    pub counter: Counter,
    /// No other operation of its memory on this counter is sure to complete later.
    pub youngest: bool,
}

/// Oldest first.
#[derive(Debug, Default)]
struct Queue {
    in_order: VecDeque<Access>,
    unordered: VecDeque<Access>,
    /// Older operations that the trace does not show may be in flight too.
    unseen: bool,
}

impl Queue {
    /// Lists what a wait for at most `limit` operations was for, and forgets those that are now surely complete.
    /// Returns false if it may have been for unseen ones instead.
    #[inline]
    fn retire(&mut self, counter: Counter, limit: usize, awaited: &mut Vec<Awaited>) -> bool {
        let complete = self.in_order.len().saturating_sub(limit);
        let certain = !self.unseen || complete > 0;
        self.unseen &= complete == 0 && limit > 0;
        if self.in_order.len() + self.unordered.len() <= limit {
            return certain;
        }
        let first = awaited.len();
        awaited.extend(self.in_order.drain(..complete).map(|access| Awaited { access, counter, youngest: false }));
        let mut met = [false; Memory::ALL.len()];
        for retired in awaited[first..].iter_mut().rev() {
            retired.youngest = !std::mem::replace(&mut met[retired.access.memory as usize], true);
        }
        // Any of the unordered ones may have brought the count down, but only a count of 0 says that one has.
        if limit == 0 || complete == 0 {
            awaited.extend(self.unordered.iter().map(|&access| Awaited { access, counter, youngest: true }));
        }
        if limit == 0 {
            self.unordered.clear();
        }
        certain
    }
}

#[derive(Debug, Default)]
pub(super) struct InFlight {
    queues: [Queue; Counter::COUNT],
}

impl InFlight {
    #[inline]
    pub fn raise(&mut self, counter: Counter, in_order: bool, access: Access) {
        let queue = &mut self.queues[counter.index()];
        let list = if in_order { &mut queue.in_order } else { &mut queue.unordered };
        if list.len() == MOST_IN_FLIGHT {
            list.pop_front();
        }
        list.push_back(access);
    }

    /// The wave ran instructions that are not known.
    pub fn lose(&mut self) {
        self.queues.fill_with(|| Queue { unseen: true, ..Queue::default() });
    }

    /// Fills `awaited` with what a wait was for. It stays empty if that is not known.
    pub fn wait(&mut self, limits: &WaitLimits, awaited: &mut Vec<Awaited>) {
        let mut certain = true;
        for (counter, limit) in limits.iter() {
            certain &= self.queues[counter.index()].retire(counter, limit.into(), awaited);
        }
        if !certain {
            awaited.clear();
        }
    }
}
