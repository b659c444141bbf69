//! Writes the simulation's events as gfx9 tokens.

use std::io::{self, Write};
use std::mem::take;

use super::event::{Encoder, Event, WaveEvent};
use super::{Plan, invalid};
use crate::model::{Class, Cycles, Flow, Operation, Place, Unit};
use crate::trace::gfx9::layout::*;
use crate::trace::{header, userdata};

/// The chip's counter at the trace's time 0.
const ORIGIN: Cycles = 0x1234_5678_0000;
/// What real traces say on every chip.
const FAMILY: u64 = 4;
/// It belongs with engine 0 in a wave start.
const ENGINE_CODE: u64 = 1;

pub struct Gfx9Encoder<W> {
    out: W,
    written: usize,
    /// The time of the last token written.
    clock: Cycles,
    /// The time of the tokens that are being gathered.
    now: Cycles,
    /// The statuses for each SIMD's issue token.
    statuses: [u64; SIMDS],
    /// The tokens that follow those.
    tokens: Vec<u64>,
    /// The scalar units report a tick late, when the wave may have issued again.
    late: Vec<u64>,
}

impl<W: Write> Gfx9Encoder<W> {
    pub fn new(plan: &Plan, mut out: W) -> io::Result<Self> {
        let resident = usize::from(plan.resident_workgroups) * usize::from(plan.waves_per_workgroup);
        let cu_exists = |&cu: &u8| u64::from(cu) <= place::CU.max();
        let simds = usize::from(plan.simds);
        if plan.wave_size != 64
            || simds > SIMDS
            || resident > simds * SLOTS
            || !plan.other_cus.iter().chain([&plan.traced_cu]).all(cu_exists)
        {
            return Err(invalid(format!(
                "gfx9 has 16 CUs to an engine, of {SIMDS} SIMDs with {SLOTS} waves of 64 lanes each"
            )));
        }
        let header = header::PREFIX.put(header::HEADER_PREFIX)
            | header::GFX9_FAMILY.put(FAMILY)
            | TRACED_SIMDS.put((1 << simds) - 1)
            | TRACED_CU.put(plan.traced_cu.into());
        out.write_all(&header.to_le_bytes())?;
        let mut encoder =
            Self { out, written: 0, clock: 0, now: 0, statuses: [0; SIMDS], tokens: vec![], late: vec![] };
        // The first reset sets the clock back by a tick.
        encoder.put(MISC | misc::DELTA.put(1))?;
        encoder.reset(0)?;
        Ok(encoder)
    }

    fn put(&mut self, word: u64) -> io::Result<()> {
        self.written += length(word);
        self.out.write_all(&word.to_le_bytes()[..length(word)])
    }

    fn reset(&mut self, time: Cycles) -> io::Result<()> {
        self.put(MISC | misc::SUBTYPE.put(misc::TIME_RESET))?;
        self.put(TIMESTAMP | timestamp::CLOCK.put((ORIGIN + time) as u64))
    }

    /// Writes a token with the time `now`.
    fn put_timed(&mut self, word: u64) -> io::Result<()> {
        let ticks = ((self.now - self.clock) / TICK) as u64;
        self.clock = self.now;
        if ticks <= delta_field(word).max() {
            return self.put(word | delta_field(word).put(ticks));
        }
        if ticks <= misc::DELTA.max() {
            self.put(MISC | misc::DELTA.put(ticks))?
        } else {
            self.reset(self.now)?
        }
        self.put(word)
    }

    /// Writes what has been gathered, and moves on by a tick.
    fn end_tick(&mut self) -> io::Result<()> {
        for (simd, statuses) in (0..).zip(take(&mut self.statuses)).filter(|&(_, statuses)| statuses != 0) {
            self.put_timed(ISSUE | issue::SIMD.put(simd) | issue::STATUSES.put(statuses))?;
        }
        let mut tokens = take(&mut self.tokens);
        tokens.drain(..).try_for_each(|word| self.put_timed(word))?;
        self.tokens = std::mem::replace(&mut self.late, tokens);
        self.now += TICK;
        Ok(())
    }

    fn status(&mut self, place: Place, status: u64) {
        self.statuses[usize::from(place.simd)] |= status << (2 * place.slot);
    }

    fn issue(&mut self, place: Place, kind: u64) {
        self.status(place, issue::ISSUED);
        let is_late = Cycles::from(kind::report(kind).1) >= TICK;
        let tokens = if is_late { &mut self.late } else { &mut self.tokens };
        tokens.push(INSTRUCTION | seat(place) | instruction::KIND.put(kind));
    }

    fn wave_event(&mut self, place: Place, event: WaveEvent) {
        let at =
            place::CU.put(place.cu.into()) | place::SIMD.put(place.simd.into()) | place::SLOT.put(place.slot.into());
        let start = |lanes| WAVE_START | at | wave_start::LANES.put(lanes);
        match event {
            WaveEvent::Start { workgroup } => {
                self.tokens.push(start(wave_start::MOST_LANES) | wave_start::WORKGROUP.put(workgroup.into()));
            }
            WaveEvent::Saved | WaveEvent::Restored => self.tokens.push(start(wave_start::MOST_LANES + 2)),
            WaveEvent::End => self.tokens.push(WAVE_END | at),
            WaveEvent::Stall => self.status(place, issue::STALLED),
            WaveEvent::Immediate | WaveEvent::BarrierRelease => self.status(place, issue::IMMEDIATE),
            WaveEvent::Issue { operation, taken } => self.issue(place, kind_of(operation, taken)),
            WaveEvent::Message | WaveEvent::BarrierSignal | WaveEvent::BarrierArrival | WaveEvent::Drained => {
                self.issue(place, kind::MESSAGE)
            }
            WaveEvent::Trap => self.issue(place, kind::TRAP),
            WaveEvent::Jump(address) | WaveEvent::Resume(address) => {
                self.issue(place, kind::PC_WRITE);
                self.tokens.push(NEW_PC | seat(place) | instruction::PC.put(address / 4));
            }
            WaveEvent::Marker(value) => {
                self.issue(place, kind::MESSAGE);
                self.tokens.push(SHADER_DATA | at | shader_data::VALUE.put(value.into()));
            }
        }
    }
}

impl<W: Write> Encoder for Gfx9Encoder<W> {
    const TICK: Cycles = TICK;
    const RECORDS_MESSAGES: bool = false;
    const SHORTEST_DRAIN: Cycles = 0;

    fn encode(&mut self, time: Cycles, event: Event) -> io::Result<()> {
        while self.now < time {
            self.end_tick()?;
            if self.tokens.is_empty() {
                self.now = time;
            }
        }
        let queue = register::ENGINE_CODE.put(ENGINE_CODE);
        let write = |address, value| {
            REGISTER | queue | register::IS_WRITE.put(1) | register::ADDRESS.put(address) | register::VALUE.put(value)
        };
        match event {
            Event::Wave(place, event) => self.wave_event(place, event),
            Event::ComputeRegister { number, value } => self.tokens.push(
                COMPUTE_REGISTER | queue | register::COMPUTE_NUMBER.put(number) | register::COMPUTE_VALUE.put(value),
            ),
            Event::Userdata(word) => self.tokens.push(write(userdata::PACKET_REGISTER, word)),
            Event::Realtime { ticks } => {
                let words = [userdata::opcode::REALTIME, ticks, ticks >> 32, ticks];
                self.tokens.extend(words.map(|word| write(userdata::REALTIME_REGISTER, word)));
            }
            Event::Counters { cu, values } => {
                let fields = counters::VALUES.iter().zip(values);
                let values: u64 = fields.map(|(field, value)| field.put(field.max().min(value.into()))).sum();
                self.tokens.push(COUNTERS | place::CU.put(cu.into()) | values);
            }
            Event::SaveRequested => self.tokens.push(MISC | misc::SUBTYPE.put(misc::CONTEXT_SAVE)),
            Event::DataLost => {
                // It must come before all that follows the gap, and issue tokens come first within a tick.
                self.put_timed(MISC | misc::SUBTYPE.put(misc::LOST_DATA))?;
            }
        }
        Ok(())
    }

    fn finish(mut self) -> io::Result<()> {
        self.end_tick()?;
        self.end_tick()?;
        self.out.write_all(&[0; BLOCK][..self.written.next_multiple_of(BLOCK) - self.written])?;
        self.out.flush()
    }
}

fn seat(place: Place) -> u64 {
    instruction::SIMD.put(place.simd.into()) | instruction::SLOT.put(place.slot.into())
}

fn kind_of(operation: Operation, taken: bool) -> u64 {
    let writes = operation.class == Class::Store;
    match operation.unit {
        _ if taken => kind::BRANCH_TAKEN,
        _ if matches!(operation.flow, Flow::Branch { .. }) => kind::BRANCH_NOT_TAKEN,
        _ if operation.class == Class::Matrix => kind::MATRIX,
        Unit::Vector => kind::VALU_32,
        Unit::ScalarMemory if writes => kind::SCALAR_WRITE,
        Unit::ScalarMemory => kind::SCALAR_READ,
        Unit::VectorMemory | Unit::Flat if writes => kind::FLAT_WRITE,
        Unit::VectorMemory | Unit::Flat => kind::FLAT_READ,
        Unit::Lds => kind::LDS,
        _ => kind::SALU_32,
    }
}
