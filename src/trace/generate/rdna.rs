//! Writes the simulation's events as the tokens of an RDNA generation.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, Write};

use super::event::{Encoder, Event, WaveEvent};
use super::{BarrierWaits, Plan, invalid};
use crate::model::{Class, Cycles, Flow, Generation, Operation, Place, Unit};
use crate::trace::field::Field;
use crate::trace::rdna::layout::*;
use crate::trace::rdna::ops::code;
use crate::trace::rdna::pipes::Pipe;
use crate::trace::rdna::recent::RecentSlots;
use crate::trace::rdna::shapes::{Kind, Shape, vector};
use crate::trace::{header, registers, userdata};

/// Double precision at a 32nd of the rate, as on the Radeon cards.
const DOUBLE_RATE: u64 = 6;

pub struct RdnaEncoder<'a, W> {
    plan: &'a Plan,
    layout: &'static Layout,
    out: W,
    /// Bits that do not yet fill a byte.
    unwritten: u128,
    bits: usize,
    clock: Cycles,
    /// Tokens that come after all others of some later cycle.
    due: BinaryHeap<Reverse<(Cycles, Kind, u64)>>,
    recent: RecentSlots,
    /// For each kind, its prefix.
    prefixes: foldhash::HashMap<Kind, u8>,
}

impl<'a, W: Write> RdnaEncoder<'a, W> {
    pub fn new(plan: &'a Plan, layout: &'static Layout, out: W) -> io::Result<Self> {
        let resident = u32::from(plan.resident_workgroups) * u32::from(plan.waves_per_workgroup);
        let place = |cu| Place { cu, simd: 0, slot: 0 };
        let exists = |&cu: &u8| layout.target.get(layout.target.put(place(cu))) == place(cu);
        if plan.simds != 1
            || resident > WAVES.max().count_ones()
            || !plan.other_cus.iter().chain([&plan.traced_cu]).all(exists)
        {
            return Err(invalid("RDNA traces one SIMD of 16 waves, and has CUs 0 to 7 and 128 to 135"));
        }
        let prefixes = (0..=u8::MAX).rev().map(|byte| (layout.shapes.of(byte.into()).kind, byte)).collect();
        let (due, recent) = Default::default();
        let mut encoder = Self { plan, layout, out, unwritten: 0, bits: 0, clock: 0, due, recent, prefixes };
        let header = header::VERSION.put(layout.version)
            | layout.target.put(place(plan.traced_cu))
            | layout.double_rate.put(DOUBLE_RATE)
            | layout.silent_barrier_waits.put((plan.barrier_waits != BarrierWaits::Reported).into());
        encoder.put(Kind::Header, header)?;
        Ok(encoder)
    }

    fn shape(&self, kind: Kind) -> Shape {
        self.layout.shapes.of(self.prefixes[&kind].into())
    }

    fn put_bits(&mut self, word: u64, bits: u8) -> io::Result<()> {
        self.unwritten |= u128::from(word) << (self.bits % 8);
        let bytes = (self.bits % 8 + usize::from(bits)) / 8;
        self.bits += usize::from(bits);
        self.out.write_all(&self.unwritten.to_le_bytes()[..bytes])?;
        self.unwritten >>= 8 * bytes;
        Ok(())
    }

    fn put(&mut self, kind: Kind, fields: u64) -> io::Result<()> {
        self.put_bits(u64::from(self.prefixes[&kind]) | fields, self.shape(kind).bits)
    }

    /// Lets the time pass in the token itself if it can, and else in the shortest token before it.
    fn put_at(&mut self, time: Cycles, kind: Kind, fields: u64) -> io::Result<()> {
        let cycles = (time - std::mem::replace(&mut self.clock, time)) as u64;
        let delta = |shape: Shape| {
            let delta = cycles.checked_sub(shape.least_cycles.into()).filter(|&delta| delta <= shape.delta().max());
            delta.map(|delta| shape.delta().put(delta))
        };
        if let Some(delta) = delta(self.shape(kind)) {
            return self.put(kind, fields | delta);
        }
        match [Kind::Time, Kind::Misc].into_iter().find_map(|kind| Some((kind, delta(self.shape(kind))?))) {
            Some((kind, delta)) => self.put(kind, delta)?,
            None => self.put(Kind::Timestamp, self.stamp(Stamp::Advance, cycles))?,
        }
        self.put(kind, fields)
    }

    fn stamp(&self, stamp: Stamp, value: u64) -> u64 {
        let kind = self.layout.stamps.iter().position(|&known| known == stamp).unwrap_or_default();
        self.layout.stamp_kind.put(kind as u64) | self.layout.stamp_value.put(value)
    }

    fn put_due(&mut self, before: Cycles) -> io::Result<()> {
        while let Some(&Reverse((time, kind, fields))) = self.due.peek().filter(|Reverse((time, ..))| *time < before) {
            self.due.pop();
            self.put_at(time, kind, fields)?;
        }
        Ok(())
    }

    fn wave64(&self, flag: Field) -> u64 {
        flag.put((self.plan.wave_size == 64).into())
    }

    fn instruction(&mut self, time: Cycles, slot: u8, op: u64) -> io::Result<()> {
        let layout = self.layout;
        self.recent.note(op, slot);
        self.execute(time, layout.ops[op as usize].pipe);
        let fields = layout.instruction_slot.put(slot.into()) | self.wave64(layout.instruction_wave64);
        self.put_at(time, Kind::Instruction, fields | layout.op.put(op))
    }

    fn vector(&mut self, time: Cycles, slot: u8) -> io::Result<()> {
        let layout = self.layout;
        if layout.vector_slot.exists() {
            self.execute(time, Some(Pipe::Vector));
            return self.put_at(
                time,
                Kind::Vector,
                layout.vector_slot.put(slot.into()) | self.wave64(layout.vector_wave64),
            );
        }
        let fits = |&(position, cycles): &(u8, u8)| {
            self.recent.0[usize::from(position)] == slot && Cycles::from(cycles) == time - self.clock
        };
        let Some(code) = vector::CODES.iter().position(fits) else { return self.instruction(time, slot, code::VALU) };
        self.recent.take(vector::CODES[code].0.into());
        self.clock = time;
        self.put(Kind::Vector, vector::CODE.put(code as u64))
    }

    fn execute(&mut self, time: Cycles, pipe: Option<Pipe>) {
        let (Some(pipe), Some([scalar, vector, lds, memory])) = (pipe, self.plan.queued) else { return };
        let (cycles, kind, fields) = match pipe {
            Pipe::Scalar => (scalar, Kind::AluExecuted, executed::SCALAR.put(1)),
            Pipe::Vector => (vector, Kind::AluExecuted, executed::VECTOR.put(1)),
            Pipe::Lds => (lds, Kind::MemoryExecuted, 0),
            Pipe::Memory => (memory, Kind::MemoryExecuted, executed::VECTOR_MEMORY.put(1)),
        };
        if self.prefixes.contains_key(&kind) {
            self.due.push(Reverse((time + cycles.max(0), kind, fields)));
        }
    }

    fn immediate(&mut self, time: Cycles, slot: u8) -> io::Result<()> {
        // Real traces use both tokens for a single wave.
        if time % 2 == 0 {
            self.put_at(time, Kind::Immediate, self.layout.immediate_slot.put(slot.into()))
        } else {
            self.put_at(time, Kind::Immediates, WAVES.put(1 << slot))
        }
    }

    fn start(&mut self, time: Cycles, place: Place, count: u64, workgroup: Option<u32>) -> io::Result<()> {
        let fields = self.layout.start_place.put(place) | start::COUNT.put(count);
        let Some(workgroup) = workgroup.filter(|_| self.layout.workgroup.exists()) else {
            return self.put_at(time, Kind::Start, fields);
        };
        self.put_at(time, Kind::LongStart, fields | self.layout.workgroup.put(workgroup.into()))?;
        // A byte of extension, and then a token that cannot be taken for one.
        self.put_bits(1, 8)?;
        self.put(Kind::Ready, 0)
    }

    fn jump(&mut self, time: Cycles, slot: u8, op: u64, address: u64) -> io::Result<()> {
        self.instruction(time, slot, op)?;
        self.put(Kind::NewPc, new_pc::SLOT.put(slot.into()) | new_pc::PC.put(address / 4))
    }

    fn wave_event(&mut self, time: Cycles, place @ Place { slot, .. }: Place, event: WaveEvent) -> io::Result<()> {
        let layout = self.layout;
        let has_split_barriers = matches!(layout.generation, Generation::Gfx12 | Generation::Gfx1250);
        match event {
            WaveEvent::Start { workgroup } => {
                let lanes = u64::from(self.plan.wave_size);
                self.start(time, place, if lanes == 64 { lanes } else { start::NO_LANES + lanes }, Some(workgroup))
            }
            WaveEvent::Saved => self.start(time, place, start::SAVES[0], None),
            WaveEvent::Restored => self.start(time, place, start::RESTORES[0], None),
            WaveEvent::End => self.put_at(time, Kind::End, layout.end_place.put(place)),
            WaveEvent::Stall => {
                self.due.push(Reverse((time + Cycles::from(layout.ready_is_late), Kind::Ready, WAVES.put(1 << slot))));
                Ok(())
            }
            WaveEvent::Issue { operation, .. } if operation.unit == Unit::Vector => self.vector(time, slot),
            WaveEvent::Issue { operation, taken } => {
                self.instruction(time, slot, op_of(layout.generation, operation, taken))
            }
            WaveEvent::Immediate => self.immediate(time, slot),
            WaveEvent::Message => self.instruction(time, slot, code::MESSAGE),
            WaveEvent::BarrierSignal => self.instruction(time, slot, code::BARRIER_SIGNAL),
            WaveEvent::BarrierArrival if !has_split_barriers => self.instruction(time, slot, code::BARRIER),
            WaveEvent::BarrierRelease if has_split_barriers => match self.plan.barrier_waits {
                BarrierWaits::Suppressed if layout.silent_barrier_waits.exists() => Ok(()),
                BarrierWaits::Immediate => self.immediate(time, slot),
                _ => self.instruction(time, slot, code::BARRIER),
            },
            WaveEvent::BarrierArrival | WaveEvent::BarrierRelease | WaveEvent::Drained => Ok(()),
            WaveEvent::Trap => self.instruction(time, slot, code::TRAP),
            WaveEvent::Jump(address) => self.jump(time, slot, code::LEAP, address),
            WaveEvent::Resume(address) => self.jump(time, slot, code::RESUME, address),
            WaveEvent::Marker(value) => {
                self.immediate(time, slot)?;
                let kind = if u64::from(value) <= layout.short_data.max() { Kind::ShortData } else { Kind::Data };
                self.put(kind, layout.data_place.put(place) | layout.data.put(value.into()))
            }
        }
    }
}

impl<W: Write> Encoder for RdnaEncoder<'_, W> {
    const TICK: Cycles = 1;
    const RECORDS_MESSAGES: bool = true;
    const SHORTEST_DRAIN: Cycles = 100;

    fn encode(&mut self, time: Cycles, event: Event) -> io::Result<()> {
        self.put_due(time)?;
        let layout = self.layout;
        let write = |address, value| register::ADDRESS.put(address) | register::VALUE.put(value);
        let (kind, fields) = match event {
            Event::Wave(place, event) => return self.wave_event(time, place, event),
            Event::Counters { .. } => return Ok(()),
            Event::ComputeRegister { number: registers::DISPATCH_INITIATOR, value } => {
                (Kind::Launch, launch::KIND.put(launch::DISPATCH) | launch::VALUE.put(value))
            }
            Event::ComputeRegister { number, value } => {
                (Kind::Register, register::IS_COMPUTE.put(1) | write(number, value))
            }
            Event::Userdata(word) => (Kind::Register, write(userdata::PACKET_REGISTER, word)),
            Event::Realtime { ticks } => (Kind::Timestamp, self.stamp(Stamp::Realtime, ticks)),
            Event::SaveRequested => (Kind::Misc, layout.context_save.put(1)),
            Event::DataLost if layout.lost_data.exists() => (Kind::Misc, layout.lost_data.put(1)),
            Event::DataLost => (Kind::Timestamp, self.stamp(Stamp::LostData, 0)),
        };
        if matches!(event, Event::DataLost) {
            self.recent = RecentSlots::default();
        }
        self.put_at(time, kind, fields)
    }

    fn finish(mut self) -> io::Result<()> {
        self.put_due(Cycles::MAX)?;
        while !self.bits.is_multiple_of(8 * BLOCK) {
            self.put(Kind::Padding, 0)?;
        }
        self.out.flush()
    }
}

fn op_of(generation: Generation, operation: Operation, taken: bool) -> u64 {
    let writes = usize::from(operation.class == Class::Store);
    let is_gfx10 = generation == Generation::Gfx10;
    match operation.unit {
        _ if taken => code::BRANCH_TAKEN,
        _ if matches!(operation.flow, Flow::Branch { .. }) => code::BRANCH_NOT_TAKEN,
        Unit::ScalarMemory => code::SCALAR_ACCESS[writes],
        Unit::VectorMemory if is_gfx10 => code::GFX10_GLOBAL_ACCESS[writes],
        Unit::VectorMemory => code::GLOBAL_ACCESS[writes],
        Unit::Flat if is_gfx10 => code::GFX10_FLAT_ACCESS[writes],
        Unit::Flat => code::FLAT_ACCESS[writes],
        Unit::Lds => code::LDS_ACCESS[writes],
        Unit::Bvh => code::RAY,
        _ => code::SALU,
    }
}
