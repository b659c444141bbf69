//! Sums over executions.

use std::ops::AddAssign;

use super::Reason;
use crate::model::{Cycles, Enumeration, Executed};

/// The sums that AMD's tools report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub hits: i64,
    pub latency: Cycles,
    pub stall: Cycles,
    pub idle: Cycles,
    pub max_stall: Cycles,
}

impl Costs {
    #[inline]
    pub(super) fn of(record: &Executed, idle: Cycles) -> Self {
        Self { hits: 1, latency: record.duration, stall: record.stall, idle, max_stall: record.stall }
    }
}

impl AddAssign for Costs {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle += other.idle;
        self.max_stall = self.max_stall.max(other.max_stall);
    }
}

/// The costs of an instruction, with `latency + idle` divided among reasons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeTotals {
    pub costs: Costs,
    by_reason: [Cycles; Reason::COUNT],
}

impl CodeTotals {
    pub(super) fn new(costs: Costs, (stalled, otherwise): (Reason, Reason)) -> Self {
        let mut by_reason = [0; Reason::COUNT];
        by_reason[Reason::Idle.index()] += costs.idle;
        by_reason[stalled.index()] += costs.stall;
        by_reason[otherwise.index()] += costs.latency - costs.stall;
        Self { costs, by_reason }
    }

    /// Gives a reason to some of a wait's cycles.
    pub(super) fn explain_wait(&mut self, reason: Reason, cycles: Cycles) {
        self.by_reason[Reason::WaitOther.index()] -= cycles;
        self.by_reason[reason.index()] += cycles;
    }

    /// The reasons that have any cycles.
    pub fn reasons(&self) -> impl Iterator<Item = (Reason, Cycles)> {
        Reason::ALL.iter().copied().zip(self.by_reason).filter(|&(_, cycles)| cycles != 0)
    }
}

impl AddAssign for CodeTotals {
    fn add_assign(&mut self, other: Self) {
        self.costs += other.costs;
        self.by_reason.iter_mut().zip(other.by_reason).for_each(|(sum, cycles)| *sum += cycles);
    }
}
