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

/// The costs of an instruction, with `latency + idle` and its exposed cycles divided among reasons.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CodeTotals {
    pub costs: Costs,
    by_reason: [ReasonCycles; Reason::COUNT],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReasonCycles {
    pub cycles: Cycles,
    pub exposed: Cycles,
}

impl CodeTotals {
    #[inline]
    pub(super) fn add(&mut self, costs: Costs, (stalled, otherwise): (Reason, Reason)) {
        self.costs += costs;
        self.add_cycles(Reason::Idle, costs.idle);
        self.add_cycles(stalled, costs.stall);
        self.add_cycles(otherwise, costs.latency - costs.stall);
    }

    #[inline]
    pub(super) fn add_cycles(&mut self, reason: Reason, cycles: Cycles) {
        self.by_reason[reason.index()].cycles += cycles;
    }

    pub(super) fn expose(&mut self, shares: impl Iterator<Item = (Reason, Cycles)>) {
        shares.for_each(|(reason, cycles)| self.by_reason[reason.index()].exposed += cycles);
    }

    pub fn exposed(&self) -> Cycles {
        self.by_reason.iter().map(|reason| reason.exposed).sum()
    }

    /// The reasons that have any cycles.
    pub fn reasons(&self) -> impl Iterator<Item = (Reason, ReasonCycles)> {
        Reason::ALL.iter().copied().zip(self.by_reason).filter(|&(_, cycles)| cycles != ReasonCycles::default())
    }
}

impl AddAssign for CodeTotals {
    fn add_assign(&mut self, other: Self) {
        self.costs += other.costs;
        for (sum, other) in self.by_reason.iter_mut().zip(other.by_reason) {
            sum.cycles += other.cycles;
            sum.exposed += other.exposed;
        }
    }
}

/// The count, sum and range of some numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: i64,
    pub sum: i64,
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Tally {
    #[inline]
    pub(super) fn add(&mut self, value: i64) {
        *self += Self { count: 1, sum: value, min: Some(value), max: Some(value) };
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.min = self.min.into_iter().chain(other.min).min();
        self.max = self.max.max(other.max);
    }
}
