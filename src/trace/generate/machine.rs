//! Simulates the waves of one CU, whatever its generation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io;
use std::ops::RangeInclusive;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::event::{Encoder, Event, WaveEvent};
use super::path::{Map, Path};
use super::recorder::Recorder;
use super::resources::{InFlight, Pipes, whole_ticks};
use super::{Listing, Plan, TrueStep, TrueWave, Truth, invalid};
use crate::model::{
    Class, CounterUse, Cycles, Flow, Generation, Instruction, LoadAddress, Place, Reporting, Unit, WaitLimits,
};

/// How long the trap handler runs, and how long saved waves stay away.
const HANDLER_CYCLES: Cycles = 200;
/// From the end of a workgroup to the start of the next in its slots.
const RELAUNCH_CYCLES: Cycles = 40;

/// What a wave does on its next turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Launch,
    Begin,
    Complete,
    ReturnFromTrap,
    /// It has no turn until the last of its workgroup arrives.
    AwaitBarrier,
    Nothing,
}

/// A wave slot, and the wave in it.
struct Seat<'a> {
    place: Place,
    next: Next,
    path: Path<'a>,
    in_flight: InFlight,
    workgroup: u32,
    /// Its position in the truth.
    wave: usize,
}

struct Machine<'a, E> {
    plan: &'a Plan,
    map: Map<'a>,
    recorder: Recorder<'a, E>,
    random: ChaCha8Rng,
    /// Those of a workgroup are neighbours.
    seats: Vec<Seat<'a>>,
    turns: BinaryHeap<Reverse<(Cycles, usize)>>,
    now: Cycles,
    pipes: Pipes,
    workgroups: u32,
    truth: Truth,
}

pub fn simulate(code: &Listing, plan: &Plan, encoder: impl Encoder) -> io::Result<Truth> {
    let mut machine = Machine::new(code, plan, encoder)?;
    let mut switches = plan.context_switches.iter().peekable();
    while let Some(Reverse((time, seat))) = machine.turns.pop() {
        if time > machine.now && switches.next_if(|&&switch| switch < time).is_some() {
            machine.switch_context()?;
        }
        machine.now = time;
        machine.turn(seat)?;
    }
    machine.recorder.finish(machine.now)?;
    Ok(machine.truth)
}

impl<'a, E: Encoder> Machine<'a, E> {
    fn new(code: &'a Listing, plan: &'a Plan, encoder: E) -> io::Result<Self> {
        if plan.simds == 0 || plan.waves_per_workgroup == 0 || plan.resident_workgroups == 0 {
            return Err(invalid("the plan leaves no room for a wave"));
        }
        if !plan.code_object.address.wrapping_add(plan.entry).is_multiple_of(256) {
            return Err(invalid("the entry point is not loaded at a multiple of 256"));
        }
        let map = Map::new(code, plan);
        let seat = |number: u8| {
            let place = Place { cu: plan.traced_cu, simd: number % plan.simds, slot: number / plan.simds };
            let (path, in_flight) = (map.start()?, InFlight::default());
            Ok(Seat { place, next: Next::Nothing, path, in_flight, workgroup: 0, wave: 0 })
        };
        let seats = plan.resident_workgroups.checked_mul(plan.waves_per_workgroup);
        let seats =
            (0..seats.ok_or_else(|| invalid("too many resident waves"))?).map(seat).collect::<io::Result<_>>()?;
        let mut machine = Self {
            plan,
            map,
            recorder: Recorder::new(plan, encoder)?,
            random: ChaCha8Rng::seed_from_u64(plan.seed),
            seats,
            turns: BinaryHeap::new(),
            now: 0,
            pipes: Pipes::default(),
            workgroups: 0,
            truth: Truth::default(),
        };
        (0..machine.seats.len()).step_by(plan.waves_per_workgroup.into()).for_each(|seat| machine.regroup(seat));
        Ok(machine)
    }

    fn turn(&mut self, seat: usize) -> io::Result<()> {
        match self.seats[seat].next {
            Next::Launch => self.launch(seat),
            Next::Begin if self.plan.trap_chance > 0.0 && self.random.random::<f64>() < self.plan.trap_chance => {
                self.schedule(seat, Next::ReturnFromTrap, HANDLER_CYCLES);
                self.record(seat, WaveEvent::Trap)
            }
            Next::Begin => self.begin(seat),
            Next::Complete => self.complete(seat),
            Next::ReturnFromTrap => {
                self.schedule(seat, Next::Begin, self.plan.latencies.fetch);
                self.record_jump(seat, WaveEvent::Resume)
            }
            Next::AwaitBarrier | Next::Nothing => Ok(()),
        }
    }

    fn launch(&mut self, seat: usize) -> io::Result<()> {
        let (begin, startup) = (self.now + self.recorder.offset, self.draw(&self.plan.latencies.startup));
        let Seat { place, path, wave, workgroup, .. } = &mut self.seats[seat];
        (*path, *wave) = (self.map.start()?, self.truth.waves.len());
        self.truth.waves.push(TrueWave { place: *place, begin, end: begin, steps: Vec::new() });
        let start = WaveEvent::Start { workgroup: *workgroup };
        self.schedule(seat, Next::Begin, startup);
        self.record(seat, start)
    }

    /// Finds out when the wave's instruction can go.
    fn begin(&mut self, seat: usize) -> io::Result<()> {
        let Seat { place, path, in_flight, .. } = &self.seats[seat];
        let (instruction, operation) = (path.instruction, path.instruction.operation);
        let ready = match (operation.class, operation.counters) {
            _ if operation.reporting == Reporting::Silent => self.now,
            (Class::Barrier, _) if operation.reporting != Reporting::Message => {
                if self.shows_arrival_only() {
                    self.add_step(seat);
                }
                self.seats[seat].next = Next::AwaitBarrier;
                self.regroup(seat);
                return self.record(seat, WaveEvent::BarrierArrival);
            }
            (Class::End, _) => in_flight.wait(WaitLimits::ALL_ZERO, self.now + E::SHORTEST_DRAIN),
            (_, CounterUse::Awaits(limits)) => in_flight.wait(limits, self.now),
            (Class::Nop, _) => self.now + E::TICK * extra_nops(instruction),
            _ if operation.unit == Unit::Sequencer => self.now,
            _ => self.pipes.reserve(operation, place.simd, self.now, E::TICK, &self.plan.latencies),
        };
        if ready == self.now {
            return self.complete(seat);
        }
        self.schedule(seat, Next::Complete, ready - self.now);
        if operation.unit == Unit::Sequencer { Ok(()) } else { self.record(seat, WaveEvent::Stall) }
    }

    fn complete(&mut self, seat: usize) -> io::Result<()> {
        let instruction = self.seats[seat].path.instruction;
        let operation = instruction.operation;
        let is_message = operation.reporting == Reporting::Message;
        let is_barrier = operation.class == Class::Barrier;
        let leaves_record = if is_message { E::RECORDS_MESSAGES } else { !(is_barrier && self.shows_arrival_only()) };
        if leaves_record && operation.reporting != Reporting::Silent {
            self.add_step(seat);
        }
        if operation.flow == Flow::End {
            return self.end(seat);
        }
        self.raise_counters(seat, instruction);
        let taken = self.seats[seat].path.advance(&self.map, &mut self.random)?;
        self.schedule(seat, Next::Begin, E::TICK + if taken { self.plan.latencies.fetch } else { 0 });
        match operation.flow {
            _ if operation.reporting == Reporting::Silent => Ok(()),
            _ if is_barrier && is_message => self.record(seat, WaveEvent::BarrierSignal),
            _ if is_barrier => self.record(seat, WaveEvent::BarrierRelease),
            _ if is_message && instruction.text.starts_with("s_ttracedata") => {
                self.record(seat, WaveEvent::Marker(self.plan.markers.get(&instruction.vaddr).copied().unwrap_or(0)))
            }
            _ if is_message => self.record(seat, WaveEvent::Message),
            _ if operation.unit == Unit::Sequencer => self.record(seat, WaveEvent::Immediate),
            Flow::Call | Flow::Indirect => self.record_jump(seat, WaveEvent::Jump),
            _ => self.record(seat, WaveEvent::Issue { operation, taken }),
        }
    }

    fn shows_arrival_only(&self) -> bool {
        matches!(self.plan.generation, Generation::Gfx10 | Generation::Gfx11)
    }

    fn add_step(&mut self, seat: usize) {
        let Seat { path, wave, .. } = &self.seats[seat];
        let step = TrueStep { vaddr: path.instruction.vaddr, issued: self.now + self.recorder.offset };
        self.truth.waves[*wave].steps.extend(self.plan.keep_steps.then_some(step));
        self.truth.instructions += 1;
    }

    fn raise_counters(&mut self, seat: usize, instruction: &Instruction) {
        let CounterUse::Raises { counter, also, in_order } = instruction.operation.counters else { return };
        let latencies = &self.plan.latencies;
        let latency = self.draw(match instruction.operation.unit {
            Unit::Lds => &latencies.lds,
            Unit::ScalarMemory | Unit::Sequencer => &latencies.scalar_memory,
            _ => &latencies.vector_memory,
        });
        for counter in [counter].into_iter().chain(also) {
            self.seats[seat].in_flight.raise(counter, self.now, latency, in_order);
        }
    }

    fn end(&mut self, seat: usize) -> io::Result<()> {
        self.truth.waves[self.seats[seat].wave].end = self.now + self.recorder.offset;
        self.seats[seat].next = Next::Nothing;
        self.regroup(seat);
        self.record(seat, WaveEvent::Drained)?;
        self.record(seat, WaveEvent::End)
    }

    /// Once no wave of the seat's workgroup runs, releases its barrier or, if all have ended, launches the next.
    fn regroup(&mut self, seat: usize) {
        let size = usize::from(self.plan.waves_per_workgroup);
        let group = seat / size * size..(seat / size + 1) * size;
        let seats = &self.seats[group.clone()];
        if seats.iter().all(|seat| seat.next == Next::Nothing) && self.workgroups < self.plan.workgroups {
            for seat in group {
                self.seats[seat].workgroup = self.workgroups;
                self.schedule(seat, Next::Launch, RELAUNCH_CYCLES + E::TICK * seat as Cycles);
            }
            self.workgroups += 1;
        } else if seats.iter().all(|seat| matches!(seat.next, Next::AwaitBarrier | Next::Nothing)) {
            for seat in group {
                if self.seats[seat].next == Next::AwaitBarrier {
                    self.schedule(seat, Next::Complete, 2 * E::TICK);
                }
            }
        }
    }

    fn switch_context(&mut self) -> io::Result<()> {
        let has_wave = |&seat: &usize| !matches!(self.seats[seat].next, Next::Launch | Next::Nothing);
        let occupied: Vec<usize> = (0..self.seats.len()).filter(has_wave).collect();
        self.recorder.offset += 2 * E::TICK;
        self.recorder.record(self.now, Event::SaveRequested)?;
        occupied.iter().try_for_each(|&seat| self.record(seat, WaveEvent::Saved))?;
        self.recorder.offset += HANDLER_CYCLES;
        for seat in occupied {
            self.record(seat, WaveEvent::Restored)?;
            // A wave that was in the trap handler anyway returns from it in its own time.
            if self.seats[seat].next != Next::ReturnFromTrap {
                self.record_jump(seat, WaveEvent::Resume)?;
            }
        }
        Ok(())
    }

    fn schedule(&mut self, seat: usize, next: Next, delay: Cycles) {
        self.seats[seat].next = next;
        self.turns.push(Reverse((self.now + whole_ticks(delay, E::TICK), seat)));
    }

    fn draw(&mut self, range: &RangeInclusive<Cycles>) -> Cycles {
        whole_ticks(if range.is_empty() { *range.start() } else { self.random.random_range(range.clone()) }, E::TICK)
    }

    fn record(&mut self, seat: usize, event: WaveEvent) -> io::Result<()> {
        self.recorder.record(self.now, Event::Wave(self.seats[seat].place, event))
    }

    /// To where the wave now is.
    fn record_jump(&mut self, seat: usize, jump: fn(LoadAddress) -> WaveEvent) -> io::Result<()> {
        let Seat { path: Path { instruction, .. }, next, .. } = self.seats[seat];
        // A wave that has reported its arrival at a barrier goes on after it.
        let has_arrived = next != Next::Begin && instruction.operation.class == Class::Barrier;
        let size = if has_arrived && self.shows_arrival_only() { instruction.size } else { 0 };
        let address = self.plan.code_object.address.wrapping_add(instruction.vaddr).wrapping_add(size.into());
        self.record(seat, jump(address))
    }
}

/// `s_nop 3` stands for four of them.
fn extra_nops(instruction: &Instruction) -> Cycles {
    instruction.text.split_whitespace().nth(1).and_then(|count| count.parse::<u16>().ok()).unwrap_or(0).into()
}
