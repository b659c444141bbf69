//! The waves of the traced CU, and the tokens that tell of their instructions.

use super::layout::*;
use super::tokens::{Common, Token};
use super::wave::{Phase, Stage, Wave};
use crate::model::Place;
use crate::trace::engine::Engine;

const SEATS: usize = instruction::SEAT.max() as usize + 1;

/// Numbers the wave slots as instruction tokens do.
#[inline]
fn seat(simd: u64, slot: u64) -> usize {
    instruction::SEAT.get(instruction::SIMD.put(simd) | instruction::SLOT.put(slot)) as usize
}

pub struct Cu {
    pub number: u8,
    pub waves: [Option<Box<Wave>>; SEATS],
    phase: Phase,
}

impl Cu {
    pub fn new(number: u8) -> Self {
        Self { number, waves: [const { None }; SEATS], phase: Phase::INITIAL }
    }

    /// The place's seat, if it is on this CU.
    pub fn seat(&mut self, place: Place) -> Option<&mut Option<Box<Wave>>> {
        (place.cu == self.number).then(|| &mut self.waves[seat(place.simd.into(), place.slot.into())])
    }

    /// The running wave that an instruction or new-PC token names.
    #[inline(always)]
    pub fn running(&mut self, word: u64) -> Option<&mut Wave> {
        running(&mut self.waves[instruction::SEAT.get(word) as usize])
    }

    #[inline(always)]
    pub fn token(&mut self, common: Common, token: Token, engine: &mut Engine) {
        match common {
            Common::Issue => self.issue(token),
            Common::Instruction => self.instruction(token, engine),
        }
    }

    #[inline(always)]
    fn issue(&mut self, Token { word, time }: Token) {
        /// The low bit of each slot's status.
        const SLOT_BITS: u64 = issue::STATUSES.max() / 3;
        let (statuses, first_seat) = (issue::STATUSES.get(word), seat(issue::SIMD.get(word), 0));
        let mut slots = (statuses | statuses >> 1) & SLOT_BITS;
        while slots != 0 {
            let bit = slots.trailing_zeros() as usize;
            slots &= slots - 1;
            let Some(wave) = running(&mut self.waves[(first_seat + bit / 2) % SEATS]) else { continue };
            match statuses >> bit & 3 {
                issue::ISSUED => wave.issue(time),
                issue::STALLED => wave.stall(time),
                _ => wave.immediate(time),
            }
        }
    }

    #[inline(always)]
    fn instruction(&mut self, Token { word, time }: Token, engine: &mut Engine) {
        match running(&mut self.waves[instruction::SEAT.get(word) as usize]) {
            Some(wave) => wave.instruction(instruction::KIND.get(word), time, &mut self.phase),
            None => self.instruction_of_no_running_wave(Token { word, time }, engine),
        }
    }

    #[cold]
    fn instruction_of_no_running_wave(&mut self, Token { word, time }: Token, engine: &mut Engine) {
        let (simd, slot) = (instruction::SIMD.get(word), instruction::SLOT.get(word));
        let place = Place { cu: self.number, simd: simd as u8, slot: slot as u8 };
        let wave = self.waves[seat(simd, slot)]
            .get_or_insert_with(|| Box::new(Wave::new(engine.open_wave(place, time, None))));
        if wave.stage == Stage::Resuming && instruction::KIND.get(word) == kind::PC_WRITE {
            wave.resume(time);
        }
    }
}

#[inline(always)]
fn running(seat: &mut Option<Box<Wave>>) -> Option<&mut Wave> {
    seat.as_deref_mut().filter(|wave| wave.stage == Stage::Running)
}
