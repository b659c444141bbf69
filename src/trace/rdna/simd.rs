//! The waves of the traced SIMD, and the tokens that tell of their instructions.

use super::layout::{Layout, SLOTS, WAVES, executed};
use super::ops::{Effect, Op, Rates};
use super::pipes::{Issue, Pipe, Pipes};
use super::recent::RecentSlots;
use super::shapes::{Kind, vector};
use super::tokens::Token;
use super::wave::Wave;
use crate::model::{Category, Cycles, OtherSimdIssue, Queued, TraceBatch};

pub struct Simd {
    pub waves: [Option<Box<Wave>>; SLOTS],
    pub pipes: Pipes,
    pub rates: Rates,
    /// Instructions of waves whose start the trace lacks.
    pub strays: i64,
    recent: RecentSlots,
}

impl Simd {
    pub fn new(rates: Rates) -> Self {
        Self { waves: [const { None }; SLOTS], pipes: Pipes::new(), rates, strays: 0, recent: RecentSlots::default() }
    }

    /// Does nothing with other tokens.
    #[inline(always)]
    pub fn token(&mut self, layout: &Layout, Token { kind, word, time }: Token, batch: &mut TraceBatch) {
        match kind {
            Kind::Vector => {
                let slot = match layout.vector_slot.exists() {
                    true => layout.vector_slot.get(word) as u8,
                    false => self.recent.take(vector::CODES[vector::CODE.get(word) as usize].0.into()),
                };
                if let Some(wave) = self.running(layout, slot, Some(Pipe::Vector), time) {
                    wave.issue(Category::Valu, time, 1 << layout.vector_wave64.get(word));
                }
            }
            Kind::Instruction => self.instruction(layout, word, time, batch),
            Kind::Immediate => self.immediate(layout, layout.immediate_slot.get(word) as u8, time),
            Kind::Immediates => slots(word).for_each(|slot| self.immediate(layout, slot, time)),
            Kind::Ready => {
                for slot in slots(word) {
                    match &mut self.waves[usize::from(slot) % SLOTS] {
                        Some(wave) if layout.ready_is_late => wave.late_ready(time),
                        Some(wave) => wave.ready(time),
                        None => {}
                    }
                }
            }
            Kind::AluExecuted => {
                if executed::SCALAR.is_set(word) {
                    self.executed(Pipe::Scalar, time);
                }
                if executed::VECTOR.is_set(word) {
                    self.executed(Pipe::Vector, time);
                }
            }
            Kind::MemoryExecuted if !executed::OTHER_SIMD.is_set(word) => {
                self.executed(if executed::VECTOR_MEMORY.is_set(word) { Pipe::Memory } else { Pipe::Lds }, time);
            }
            _ => {}
        }
    }

    pub fn lose_data(&mut self) {
        self.pipes.give_up();
        self.recent = RecentSlots::default();
        for wave in self.waves.iter_mut().flatten() {
            wave.timeline.lose(wave.timeline.records.len());
        }
    }

    /// Notes an instruction in `slot`, and gives the wave that is to get its record.
    #[inline(always)]
    fn running(&mut self, layout: &Layout, slot: u8, pipe: Option<Pipe>, time: Cycles) -> Option<&mut Wave> {
        let wave = self.waves[usize::from(slot) % SLOTS].as_deref_mut();
        if wave.is_none() {
            std::hint::cold_path();
            self.strays += 1;
        }
        let mut wave = wave.filter(|wave| !wave.suspended);
        if let Some(pipe) = pipe {
            let (record, wave) = wave.as_ref().map_or((u64::MAX, 0), |wave| (wave.count(), wave.timeline.wave.ordinal));
            self.pipes.issued(pipe, Issue { time, record, wave, slot });
        }
        if let Some(wave) = wave.as_mut().filter(|_| layout.ready_is_late) {
            wave.remember(time);
        }
        wave
    }

    #[inline(always)]
    fn immediate(&mut self, layout: &Layout, slot: u8, time: Cycles) {
        if let Some(wave) = self.running(layout, slot, None, time) {
            wave.immediate(time);
        }
    }

    #[inline(always)]
    fn instruction(&mut self, layout: &Layout, word: u64, time: Cycles, batch: &mut TraceBatch) {
        let (code, slot) = (layout.op.get(word), layout.instruction_slot.get(word) as u8);
        let op = layout.ops[code as usize];
        let cycles = op.cycles(&self.rates);
        if !layout.vector_slot.exists() {
            self.recent.note(code, slot);
        }
        match op.effect {
            Effect::Issue | Effect::Leap => {
                let Some(wave) = self.running(layout, slot, op.pipe, time) else { return };
                let earlier = Cycles::from(std::mem::take(&mut wave.scale_prefix));
                wave.issue(op.category, time - earlier, (cycles << layout.instruction_wave64.get(word)) + earlier);
                wave.end_replay(time);
                if op.effect == Effect::Leap {
                    wave.timeline.jumped(wave.timeline.records.len());
                }
            }
            Effect::OtherSimd => batch.other_simd.push(OtherSimdIssue { time, cycles, category: op.category }),
            _ => self.rare_instruction(layout, op, slot, time),
        }
    }

    #[inline(never)]
    fn rare_instruction(&mut self, layout: &Layout, op: Op, slot: u8, time: Cycles) {
        match (op.effect, &mut self.waves[usize::from(slot) % SLOTS]) {
            (Effect::Immediate, _) => self.immediate(layout, slot, time),
            (Effect::Trap, Some(wave)) => wave.pause(time),
            (Effect::Resume, Some(wave)) => wave.resume(time),
            (Effect::Replay, Some(wave)) if !wave.suspended => {
                wave.replay();
                // Whether the first attempt gets an execution token is not known.
                self.pipes.give_up();
            }
            (effect, Some(wave)) => wave.scale_prefix = effect == Effect::ScalePrefix && !wave.suspended,
            (_, None) => {}
        }
    }

    #[inline(always)]
    fn executed(&mut self, pipe: Pipe, time: Cycles) {
        if let Some(issue) = self.pipes.executed(pipe, time)
            && let Some(wave) = &mut self.waves[usize::from(issue.slot) % SLOTS]
            && wave.timeline.wave.ordinal == issue.wave
            && let Some(record) = wave.record(issue.record)
        {
            record.queued = Queued::new(time - issue.time);
        }
    }
}

/// The slots in a token's mask.
#[inline(always)]
fn slots(word: u64) -> impl Iterator<Item = u8> {
    let mut mask = WAVES.get(word);
    std::iter::from_fn(move || {
        let slot = (mask != 0).then(|| mask.trailing_zeros() as u8)?;
        mask &= mask - 1;
        Some(slot)
    })
}
