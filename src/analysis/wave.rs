//! Takes one wave's records in order, and hands each to the analyses that it concerns.

use super::barriers::{BarrierWalk, Barriers, stall_before_release};
use super::blame::Blame;
use super::exposure::{Account, Hold};
use super::in_flight::{Access, InFlight, Memory};
use super::loop_totals::Phases;
use super::loop_walk::{LoopWalk, Surroundings};
use super::steps::{Role, Step, Zone};
use super::track::Track;
use super::{CodeTotals, Costs, Reason};
use crate::model::{Category, Class, CounterUse, Cycles, Executed, Instruction, LineIndex, Wave, WaveEnd};

/// What every record adds to lies in one cache line.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct LineSums {
    pub costs: Costs,
    /// The part of `idle` that was spent in the barrier before.
    pub idle_in_barrier: Cycles,
    /// The same for `stall`.
    pub stall_in_barrier: Cycles,
    /// For a barrier, those two parts of the instructions after it.
    pub held_after: Cycles,
    /// The part of `idle` that was spent in a trap or switched out.
    pub idle_suspended: Cycles,
}

/// What all the waves of a trace add to.
#[derive(Default)]
pub(super) struct Sums {
    pub lines: Vec<LineSums>,
    pub unplaced: CodeTotals,
    pub blame: Blame,
    pub barriers: Barriers,
}

pub(super) struct OpenWave {
    pub totals: Costs,
    /// When its latest record began. Its end, its releases and its passes to come lie no earlier.
    pub last_seen: Cycles,
    /// How many records other waves have had since its last.
    pub overtaken_by: usize,
    /// The latest end of the records that have an address.
    frontier: Cycles,
    /// The line of the last record, unless that ran unknown code.
    previous: LineIndex,
    /// The records since the last one with an address.
    unplaced: Option<UnplacedStretch>,
    /// Records of earlier stretches. AMD's rules make their time the idle of the next record with an address.
    bridged: i64,
    in_flight: InFlight,
    loops: LoopWalk,
    barriers: BarrierWalk,
}

#[derive(Clone, Copy)]
struct UnplacedStretch {
    totals: CodeTotals,
    frontier: Cycles,
    /// Whether it may hide memory operations or waits. A suspension alone does not.
    hides_code: bool,
}

impl OpenWave {
    pub fn new(wave: &Wave) -> Self {
        Self {
            totals: Costs::default(),
            last_seen: wave.begin,
            overtaken_by: 0,
            frontier: wave.begin,
            previous: LineIndex::UNKNOWN,
            unplaced: None,
            bridged: 0,
            in_flight: InFlight::default(),
            loops: LoopWalk::new(wave),
            barriers: BarrierWalk::new(wave),
        }
    }

    /// Adds the gap before each record to `idle`.
    #[inline(never)]
    pub fn add(&mut self, records: &[Executed], idle: &mut Vec<Cycles>, sums: &mut Sums, around: &mut Surroundings) {
        let (steps, first) = (around.steps.steps.as_slice(), idle.len());
        idle.resize(first + records.len(), 0);
        for (record, gap) in records.iter().zip(&mut idle[first..]) {
            *gap = match steps.get(record.line.get()) {
                Some(step) => self.add_placed(record, step, sums, around),
                None => self.add_unplaced(record, sums, around.track),
            };
        }
        if let Some(last) = records.last() {
            (self.last_seen, self.overtaken_by) = (self.last_seen.max(last.time), 0);
        }
    }

    pub fn finish(self, end: &WaveEnd, sums: &mut Sums, around: &mut Surroundings) -> Option<Phases> {
        sums.unplaced += self.unplaced.map(|stretch| stretch.totals).unwrap_or_default();
        sums.unplaced.costs.hits += self.bridged;
        let tail = match self.previous {
            LineIndex::UNKNOWN => Account::unplaced(Reason::Drain),
            line => Account::placed(line, Hold::Tail),
        };
        around.track.hold(Cycles::MAX, tail);
        self.barriers.finish(end, &mut sums.barriers);
        around.track.has_instructions = self.totals.hits > 0;
        let phases = self.loops.finish(end, self.frontier, around).filter(|_| around.track.has_instructions);
        (around.track.end, around.track.phases) = (Some(*end), phases);
        phases
    }

    #[inline(always)]
    fn add_placed(&mut self, record: &Executed, step: &Step, sums: &mut Sums, around: &mut Surroundings) -> Cycles {
        let line = record.line;
        let costs = Costs::of(record, (record.time - self.frontier).max(0));
        self.frontier = self.frontier.max(record.end());
        self.totals += costs;
        sums.lines[line.get()].costs += costs;

        if self.unplaced.is_some() {
            self.bridge_unplaced(costs.idle, &mut sums.lines[line.get()]);
        }
        if self.barriers.attentive {
            self.leave_barrier(record, costs.idle, sums, around);
        }
        if step.zone != self.loops.zone {
            self.loops.arrive(self.previous, line, record.time, around);
        }
        self.previous = line;

        around.track.hold(record.time, Account::placed(line, Hold::Gap));
        if step.role != Role::Plain {
            self.play(step.role, record, sums, around);
        }
        occupy(around.track, record, step.reasons, Account::placed(line, Hold::Stall));
        costs.idle
    }

    #[inline(always)]
    fn play(&mut self, role: Role, record: &Executed, sums: &mut Sums, around: &mut Surroundings) {
        let (line, issued) = (record.line, record.time + record.stall);
        let (track, code) = (&mut *around.track, &around.program.lines()[line.get()]);
        match role {
            Role::Plain => {}
            Role::Jump => self.loops.zone = Zone::NOWHERE,
            Role::Barrier(part) => self.barriers.arrive(record, code.code_id, part),
            Role::Matrix(cycles) => {
                let cycles = cycles.map(Cycles::from);
                self.loops.add_matrix(cycles);
                track.matrix.add(issued..issued + cycles.unwrap_or(0));
                track.matrix_unknown |= cycles.is_none();
            }
            Role::Access => {
                if let CounterUse::Raises { counter, also, in_order } = code.operation.counters {
                    let access = Access { issued, line, memory: Memory::of(code.operation.unit) };
                    self.in_flight.raise(counter, in_order, access);
                    also.into_iter().for_each(|counter| self.in_flight.raise(counter, in_order, access));
                }
            }
            Role::Wait => {
                let shares = sums.blame.add(record, &code.operation.counters, &mut self.in_flight);
                let mut until = record.time;
                for (memory, cycles) in Memory::ALL.into_iter().zip(shares) {
                    until += cycles;
                    track.hold(until, Account::placed(line, Hold::Wait(memory)));
                }
            }
        }
    }

    #[inline(never)]
    fn add_unplaced(&mut self, record: &Executed, sums: &mut Sums, track: &mut Track) -> Cycles {
        let reasons = Reason::of_category(record.category);
        let fresh = || UnplacedStretch { totals: CodeTotals::default(), frontier: self.frontier, hides_code: false };
        let stretch = self.unplaced.get_or_insert_with(fresh);
        let costs = Costs::of(record, (record.time - stretch.frontier).max(0));
        stretch.frontier = stretch.frontier.max(record.end());
        stretch.totals.add(costs, reasons);
        self.totals += costs;

        track.hold(record.time, Account::unplaced(Reason::Idle));
        occupy(track, record, reasons, Account::unplaced(reasons.0));
        track.matrix_unknown |= matches!(record.category, Category::Valu | Category::None);
        if record.category != Category::Context {
            self.barriers.go_on(record, None, &mut sums.barriers);
            self.barriers.lose();
            self.loops.lose(track);
            (stretch.hides_code, self.previous) = (true, LineIndex::UNKNOWN);
        }
        costs.idle
    }

    #[cold]
    fn bridge_unplaced(&mut self, gap: Cycles, next: &mut LineSums) {
        let Some(stretch) = self.unplaced.take() else { return };
        let Costs { hits, latency, stall, idle, .. } = stretch.totals.costs;
        self.bridged += hits;
        // The gap covers the stretch, which would otherwise count twice.
        self.totals += Costs { latency: -latency, stall: -stall, idle: -idle, ..Costs::default() };
        let suspended = stretch.totals.reasons().find(|&(reason, _)| reason == Reason::Suspended);
        if !self.barriers.is_held_in_gap() {
            next.idle_suspended += suspended.map_or(0, |(_, share)| share.cycles.min(gap));
        }
        if stretch.hides_code {
            self.in_flight.lose();
        }
    }

    #[inline(never)]
    fn leave_barrier(&mut self, record: &Executed, gap: Cycles, sums: &mut Sums, around: &mut Surroundings) {
        if self.barriers.is_held_in_gap() {
            let waits = around.program.instruction(record.line).is_some_and(|(_, next)| waits_by_itself(next));
            let stall = if waits { 0 } else { stall_before_release(record) };
            sums.lines[record.line.get()].idle_in_barrier += gap;
            sums.lines[record.line.get()].stall_in_barrier += stall;
            sums.lines[self.previous.get()].held_after += gap + stall;
            around.track.hold(record.time + stall, Account::placed(self.previous, Hold::Stall));
        }
        self.barriers.go_on(record, around.program.line(record.line).map(|line| line.code_id), &mut sums.barriers);
    }
}

/// The trace cannot tell such an instruction's own stall from that of a barrier before it.
fn waits_by_itself(instruction: &Instruction) -> bool {
    instruction.operation.class == Class::Wait || instruction.opcode() == "s_sleep"
}

/// Accounts for a record's duration. Only what issues to a pipe does work.
#[inline(always)]
fn occupy(track: &mut Track, record: &Executed, (_, after_stall): (Reason, Reason), stalled: Account) {
    if after_stall == Reason::Issue {
        let issued = record.time + record.stall;
        track.hold(issued, stalled);
        track.add_work(issued..record.end());
    } else {
        track.hold(record.end(), stalled);
    }
}
