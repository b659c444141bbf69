//! Passes through loops, and their sums.

use std::ops::AddAssign;

use super::Tally;
use crate::model::{CodeId, Cycles, WaveOrdinal};

/// One wave's pass through a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The code id of the loop's header.
    pub loop_id: CodeId,
    pub wave: WaveOrdinal,
    pub entry: i64,
    pub iteration: i64,
    pub begin: Cycles,
    pub cycles: Cycles,
    pub matrix_cycles: Option<Cycles>,
    /// From the header to the header.
    pub full_circle: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopTotals {
    pub waves: i64,
    /// The passes of each entry that was followed to its end.
    pub trips: Tally,
    pub passes: PassTotals,
    pub circles: PassTotals,
    /// An integer, so that the order of adding does not matter.
    pub circle_squares: u128,
}

impl LoopTotals {
    pub(super) fn add(&mut self, pass: &Pass) {
        self.passes.add(pass);
        if pass.full_circle {
            self.circles.add(pass);
            self.circle_squares = self.circle_squares.saturating_add(u128::from(pass.cycles.unsigned_abs()).pow(2));
        }
    }

    pub(super) fn add_resident(&mut self, wave_cycles: Cycles, full_circle: bool) {
        self.passes.resident_wave_cycles += wave_cycles;
        self.circles.resident_wave_cycles += wave_cycles * Cycles::from(full_circle);
    }
}

impl AddAssign for LoopTotals {
    fn add_assign(&mut self, other: Self) {
        self.waves += other.waves;
        self.trips += other.trips;
        self.passes += other.passes;
        self.circles += other.circles;
        self.circle_squares = self.circle_squares.saturating_add(other.circle_squares);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassTotals {
    pub cycles: Tally,
    pub resident_wave_cycles: Cycles,
    matrix_cycles: Cycles,
    matrix_unknown: bool,
}

impl PassTotals {
    fn add(&mut self, pass: &Pass) {
        self.cycles.add(pass.cycles);
        self.matrix_cycles += pass.matrix_cycles.unwrap_or(0);
        self.matrix_unknown |= pass.matrix_cycles.is_none();
    }

    pub fn matrix_cycles(&self) -> Option<Cycles> {
        (!self.matrix_unknown).then_some(self.matrix_cycles)
    }
}

impl AddAssign for PassTotals {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.resident_wave_cycles += other.resident_wave_cycles;
        self.matrix_cycles += other.matrix_cycles;
        self.matrix_unknown |= other.matrix_unknown;
    }
}

/// The life of waves, divided by where they were.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Phases {
    pub before: Cycles,
    pub inside: Cycles,
    pub between: Cycles,
    pub after: Cycles,
}

impl Phases {
    fn plus(self, other: Self) -> Self {
        Self {
            before: self.before + other.before,
            inside: self.inside + other.inside,
            between: self.between + other.between,
            after: self.after + other.after,
        }
    }
}

/// Complete waves of one kernel and launch round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoundTotals {
    pub lives: Tally,
    /// `None` if those of a wave are not known.
    pub phases: Option<Phases>,
}

impl RoundTotals {
    pub(super) fn add(&mut self, life: Cycles, phases: Option<Phases>) {
        self.lives.add(life);
        self.phases = self.phases.zip(phases).map(|(sum, phases)| sum.plus(phases));
    }
}

impl Default for RoundTotals {
    fn default() -> Self {
        Self { lives: Tally::default(), phases: Some(Phases::default()) }
    }
}
