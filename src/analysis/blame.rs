//! Divides the cycles of waits among the operations that they waited for.

use std::ops::AddAssign;

use foldhash::HashMap;

use super::Reason;
use super::in_flight::{Awaited, InFlight, Memory};
use crate::model::{CodeId, Counter, CounterUse, Cycles, Executed, LineIndex, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Blamed {
    pub wait: CodeId,
    /// `None` for executions of the wait with nothing known to wait for.
    pub operation: Option<(CodeId, Counter)>,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlameTotals {
    pub awaited: i64,
    pub youngest: i64,
    pub cycles: Cycles,
    pub group_cycles: Cycles,
    pub issue_to_completion: Cycles,
}

impl AddAssign for BlameTotals {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.awaited += other.awaited;
        self.youngest += other.youngest;
        self.cycles += other.cycles;
        self.group_cycles += other.group_cycles;
        self.issue_to_completion += other.issue_to_completion;
    }
}

/// The cycles of a wait for each of [`Memory::ALL`]. They pass in that order.
pub(super) type WaitCycles = [Cycles; Memory::ALL.len()];

#[derive(Default)]
pub(super) struct Blame {
    /// By the lines of the wait and the operation, which is unknown if there is none.
    totals: HashMap<(LineIndex, LineIndex, Counter), BlameTotals>,
    awaited: Vec<Awaited>,
}

impl Blame {
    pub fn add(&mut self, wait: &Executed, counters: &CounterUse, in_flight: &mut InFlight) -> WaitCycles {
        self.awaited.clear();
        if let CounterUse::Awaits(limits) = counters {
            in_flight.wait(limits, &mut self.awaited);
        }
        let shares = divide_among_memories(wait, &self.awaited);
        if self.awaited.is_empty() {
            let cycles = wait.duration;
            *self.totals.entry((wait.line, LineIndex::UNKNOWN, Counter::default())).or_default() +=
                BlameTotals { awaited: 1, cycles, group_cycles: cycles, ..BlameTotals::default() };
        }

        let (mut unblamed, mut sharers) = (shares, [0; Memory::ALL.len()]);
        self.awaited.iter().for_each(|awaited| sharers[awaited.access.memory as usize] += i64::from(awaited.youngest));
        for &Awaited { access, counter, youngest } in &self.awaited {
            let memory = access.memory as usize;
            let cycles = if youngest { unblamed[memory] / sharers[memory] } else { 0 };
            unblamed[memory] -= cycles;
            sharers[memory] -= i64::from(youngest);
            *self.totals.entry((wait.line, access.line, counter)).or_default() += BlameTotals {
                awaited: 1,
                youngest: youngest.into(),
                cycles,
                group_cycles: shares[memory],
                issue_to_completion: (wait.end() - access.issued).max(0),
            };
        }
        shares
    }

    pub fn finish(self, program: &Program) -> impl Iterator<Item = (Blamed, BlameTotals)> {
        self.totals.into_iter().filter_map(|((wait, operation, counter), totals)| {
            let line = program.line(operation);
            let reason = line.map_or(Memory::Other, |line| Memory::of(line.operation.unit)).reason();
            let operation = line.map(|line| (line.code_id, counter));
            Some((Blamed { wait: program.line(wait)?.code_id, operation, reason }, totals))
        })
    }
}

/// Each memory is charged until its youngest operation would usually have completed, and the slowest takes the rest.
fn divide_among_memories(wait: &Executed, awaited: &[Awaited]) -> WaitCycles {
    let mut youngest = [None; Memory::ALL.len()];
    for Awaited { access, .. } in awaited {
        youngest[access.memory as usize] = youngest[access.memory as usize].max(Some(access.issued));
    }
    let mut memories = Memory::ALL.into_iter().filter_map(|memory| Some((memory, youngest[memory as usize]?)));
    let slowest = memories.next_back().map_or(Memory::Other, |(memory, _)| memory);

    let mut shares = WaitCycles::default();
    let mut charged_until = wait.time;
    for (memory, issued) in memories {
        let complete = (issued + memory.usual_latency()).min(wait.end()).max(charged_until);
        shares[memory as usize] = complete - charged_until;
        charged_until = complete;
    }
    shares[slowest as usize] = wait.end() - charged_until;
    shares
}
