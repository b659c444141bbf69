//! A replay of one wave's wait counters.
//!
//! A trace does not say when a memory operation completes. But a wait lets the wave go on only once few enough are
//! in flight, so replaying the counters tells which operations each wait was for.

use std::collections::VecDeque;

use super::Reason;
use crate::model::{Counter, Cycles, Enumeration, Executed, Unit, WaitLimits};

/// No counter is wider than 6 bits. The hardware holds back the next operation until the oldest has completed.
const MOST_IN_FLIGHT: usize = 64;

/// Where an operation's data comes from, fastest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Lds,
    Scalar,
    Vector,
}

impl Memory {
    pub const ALL: [Self; 3] = [Self::Lds, Self::Scalar, Self::Vector];

    #[inline]
    pub fn of(unit: Unit) -> Option<Self> {
        match unit {
            Unit::Lds => Some(Self::Lds),
            Unit::ScalarMemory => Some(Self::Scalar),
            Unit::VectorMemory | Unit::Flat | Unit::Bvh => Some(Self::Vector),
            _ => None,
        }
    }

    pub fn reason(self) -> Reason {
        match self {
            Self::Lds => Reason::WaitLds,
            Self::Scalar => Reason::WaitScalarMemory,
            Self::Vector => Reason::WaitVectorMemory,
        }
    }

    /// From issue to completion when nothing is in the way. It only divides waits that are shared with a slower memory.
    fn usual_latency(self) -> Cycles {
        match self {
            Self::Lds => 128,
            Self::Scalar => 256,
            Self::Vector => 512,
        }
    }
}

/// The cycles of waits, for each of [`Memory::ALL`].
pub(super) type WaitCycles = [Cycles; Memory::ALL.len()];

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub issued: Cycles,
    /// `None` for messages and exports, which only take a place in the count.
    pub memory: Option<Memory>,
}

/// Oldest first.
#[derive(Debug, Default)]
struct Queue {
    in_order: VecDeque<Access>,
    unordered: VecDeque<Access>,
}

impl Queue {
    /// Visits what a wait for at most `limit` operations was for, and forgets those that are now surely complete.
    fn retire(&mut self, limit: usize, mut visit: impl FnMut(Access)) {
        if self.in_order.len() + self.unordered.len() <= limit {
            return;
        }
        let complete = self.in_order.len().saturating_sub(limit);
        self.in_order.drain(..complete).for_each(&mut visit);
        // Any of the unordered ones may have brought the count down, but only a count of 0 says that one has.
        if limit == 0 {
            self.unordered.drain(..).for_each(visit);
        } else if complete == 0 {
            self.unordered.iter().copied().for_each(visit);
        }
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

    /// Divides a wait among the memories that it waited for. Each is charged until its youngest operation would
    /// usually have completed, and the slowest takes the rest.
    pub fn wait(&mut self, limits: &WaitLimits, wait: &Executed) -> WaitCycles {
        let mut youngest = [None; Memory::ALL.len()];
        for (counter, limit) in limits.iter() {
            self.queues[counter.index()].retire(limit.into(), |access| {
                if let Some(memory) = access.memory {
                    youngest[memory as usize] = youngest[memory as usize].max(Some(access.issued));
                }
            });
        }

        let mut shares = WaitCycles::default();
        let mut charged_until = wait.time;
        let mut awaited = Memory::ALL.into_iter().filter_map(|memory| Some((memory, youngest[memory as usize]?)));
        let Some((slowest, _)) = awaited.next_back() else { return shares };
        for (memory, issued) in awaited {
            let complete = (issued + memory.usual_latency()).min(wait.end()).max(charged_until);
            shares[memory as usize] = complete - charged_until;
            charged_until = complete;
        }
        shares[slowest as usize] = wait.end() - charged_until;
        shares
    }
}
