//! The thread traces of gfx9: MI200, MI300 and MI350.

mod cu;
pub mod layout;
mod probe;
mod skim;
mod tokens;
mod wave;

use super::engine::{Engine, Start};
use super::registers::Registers;
use super::survey::{STRIDE, Surveyor};
use super::userdata::{PACKET_REGISTER, REALTIME_REGISTER, Userdata};
use super::{Error, Stream};
use crate::model::{CounterSample, Cycles, TraceBatch};
use cu::Cu;
use layout::*;
use tokens::{Common, LONGEST_REWIND, Token, Tokens};
use wave::{Stage, Wave};

fn traced_cu(bytes: &[u8]) -> u8 {
    bytes.first_chunk().map_or(0, |&header| TRACED_CU.get(u64::from_le_bytes(header)) as u8)
}

pub struct Gfx9<'a> {
    tokens: Tokens<'a>,
    cu: Cu,
}

impl<'a> Gfx9<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        probe::probe(bytes)?;
        Ok(Self { tokens: Tokens::new(bytes), cu: Cu::new(traced_cu(bytes)) })
    }

    /// A function of its own, so that the hottest loop has the registers to itself.
    #[inline(never)]
    fn common_tokens(&mut self, until: usize, engine: &mut Engine) {
        self.tokens.for_each_common(
            until,
            #[inline(always)]
            |common, token| self.cu.token(common, token, engine),
        );
    }

    #[inline(never)]
    fn any_token(&mut self, token @ Token { word, time }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        match TYPE.get(word) {
            ISSUE => self.cu.token(Common::Issue, token, engine),
            INSTRUCTION => self.cu.token(Common::Instruction, token, engine),
            MISC => self.misc(token, engine),
            WAVE_START => self.wave_start(token, engine, batch),
            WAVE_END => self.wave_end(token, engine, batch),
            NEW_PC => {
                if let Some(wave) = self.cu.running(word) {
                    wave.timeline.arrived(engine.resolve(instruction::PC.get(word) * 4));
                }
            }
            SHADER_DATA => {
                let place = place::of(word);
                let wave = self.cu.seat(place).and_then(|wave| Some(wave.as_ref()?.timeline.wave.ordinal));
                batch.markers.push(engine.marker(place, time, wave, shader_data::VALUE.get(word) as u32));
            }
            COUNTERS if !place::ARRAY.is_set(word) => batch.counter_samples.push(counter_sample(token)),
            _ => {
                write_register(token, &mut engine.registers, &mut engine.userdata);
                batch.clocks.extend(engine.userdata.take_clock());
                if let Some(queue) = engine.registers.take_launch() {
                    engine.launch(queue, time);
                }
            }
        }
    }

    fn misc(&mut self, Token { word, time }: Token, engine: &mut Engine) {
        let waves = self.cu.waves.iter_mut().flatten();
        match misc::SUBTYPE.get(word) {
            misc::LOST_DATA => {
                engine.health.losses += 1;
                waves.for_each(|wave| wave.lose_data());
            }
            misc::STALL_BEGINS => engine.health.stall_began(time),
            misc::STALL_ENDS => engine.health.stall_ended(time),
            misc::CONTEXT_SAVE => waves.for_each(|wave| wave.stage = Stage::AskedToSave),
            _ => {}
        }
    }

    fn wave_start(&mut self, Token { word, time }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        let place = place::of(word);
        if wave_start::is_context_switch(word) {
            if let Some(Some(wave)) = self.cu.seat(place) {
                wave.switch_context(time);
            }
            return;
        }
        let entry = engine.entry(wave_start::queue(word));
        engine.occupancy.start(place, time, entry, &mut batch.stays);
        let Some(seat) = self.cu.seat(place) else { return };
        if let Some(end_was_lost) = seat.take() {
            engine.close_wave(end_was_lost.finish(None), None, batch);
        }
        let (lanes, workgroup) = (wave_start::LANES.get(word) as u8, wave_start::WORKGROUP.get(word) as u8);
        let start = Start { entry, lanes: Some(lanes), workgroup: Some(workgroup) };
        *seat = Some(Box::new(Wave::new(engine.open_wave(place, time, Some(start)))));
    }

    fn wave_end(&mut self, Token { word, time }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        let place = place::of(word);
        if let Some(seat @ Some(_)) = self.cu.seat(place) {
            // A saved wave leaves its slot, but is not over.
            let Some(wave) = seat.take_if(|wave| wave.stage == Stage::Running) else { return };
            engine.close_wave(wave.finish(Some(time)), Some(time), batch);
        }
        engine.occupancy.end(place, time, &mut batch.stays);
    }
}

impl Stream for Gfx9<'_> {
    fn advance(&mut self, until: usize, engine: &mut Engine, batch: &mut TraceBatch) -> bool {
        while self.tokens.position < until {
            self.common_tokens(until, engine);
            let Some(token) = self.tokens.next() else { return false };
            self.any_token(token, engine, batch);
        }
        true
    }

    fn flush(&mut self, engine: &mut Engine, batch: &mut TraceBatch) -> Cycles {
        let waves = self.cu.waves.iter_mut().flatten();
        let earliest = waves.map(|wave| wave.timeline.flush(wave.settled(), &mut engine.stitcher, batch));
        earliest.fold(self.tokens.clock, Cycles::min) - LONGEST_REWIND - TICK
    }

    fn close(&mut self, engine: &mut Engine, batch: &mut TraceBatch) {
        engine.health.broken = self.tokens.broken;
        engine.health.stall_ended(self.tokens.clock);
        for wave in self.cu.waves.iter_mut().filter_map(Option::take) {
            engine.close_wave(wave.finish(None), None, batch);
        }
    }

    fn position(&self) -> usize {
        self.tokens.position
    }

    fn traced_cu(&self) -> u8 {
        self.cu.number
    }
}

/// The CUs take turns to send their samples.
fn counter_sample(Token { word, time }: Token) -> CounterSample {
    let cu = place::CU.get(word) as u8;
    let values = counters::VALUES.map(|value| value.get(word) as u16);
    CounterSample { time: time - TICK * Cycles::from(cu), cu, bank: counters::BANK.get(word) as u8, values }
}

/// Does nothing if the token is no register write.
fn write_register(Token { word, time }: Token, registers: &mut Registers, userdata: &mut Userdata) {
    let queue = register::queue(word);
    match (TYPE.get(word), register::IS_WRITE.is_set(word), register::ADDRESS.get(word)) {
        (REGISTER, true, PACKET_REGISTER) => userdata.packet_word(queue, register::VALUE.get(word)),
        (REGISTER, true, REALTIME_REGISTER) => userdata.realtime_word(time, register::VALUE.get(word)),
        (COMPUTE_REGISTER | PRIVILEGED_COMPUTE_REGISTER, ..) => {
            registers.write(queue, register::COMPUTE_NUMBER.get(word), register::COMPUTE_VALUE.get(word));
        }
        _ => {}
    }
}

pub fn survey(bytes: &[u8], surveyor: &mut Surveyor, progress: &mut dyn FnMut(usize)) -> Result<(), Error> {
    probe::probe(bytes)?;
    let (mut tokens, traced_cu) = (Tokens::new(bytes), traced_cu(bytes));
    let mut until = STRIDE;
    loop {
        if tokens.position >= until {
            progress(tokens.position);
            until += STRIDE;
        }
        tokens.skip_common(until);
        let Some(token @ Token { word, .. }) = tokens.next() else { return Ok(()) };
        if TYPE.get(word) == WAVE_START && place::of(word).cu == traced_cu && !wave_start::is_context_switch(word) {
            surveyor.traced_wave(wave_start::queue(word));
        }
        write_register(token, &mut surveyor.registers, &mut surveyor.userdata);
    }
}
