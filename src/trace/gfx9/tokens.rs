//! Splits a gfx9 trace into tokens and gives each its time.

use super::layout::*;
use crate::model::Cycles;
use crate::trace::health::Break;
use crate::trace::{Damage, header};

/// How far a timestamp may set the clock back before it counts as damage. Real ones do so by a few cycles.
pub const LONGEST_REWIND: Cycles = 4096;

/// A reset's timestamp follows within a few tokens. The search for it ends after this many bytes.
const TIMESTAMP_WITHIN: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    /// Bits past the token's length belong to the next.
    pub word: u64,
    pub time: Cycles,
}

/// Room for a run of issue and instruction tokens.
pub type Run = [Token; 256];

pub struct Tokens<'a> {
    bytes: &'a [u8],
    pub position: usize,
    pub clock: Cycles,
    /// Set when the tokens have ended before the data.
    pub broken: Option<Break>,
    /// The chip's counter at time 0.
    origin: Option<Cycles>,
    latest: Cycles,
    /// Where the token lies that the last reset used up.
    claimed: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: header::LENGTH, clock: 0, broken: None, origin: None, latest: 0, claimed: 0 }
    }

    /// Reads issue and instruction tokens, and the passing of time between them, up to byte `until` or any other token.
    /// They are nearly all of a trace and come in no predictable order, so this does not branch on their type.
    pub fn run<'r>(&mut self, until: usize, run: &'r mut Run) -> &'r [Token] {
        let end = until.saturating_add(3).min(self.bytes.len()).min(self.position + 2 * run.len());
        let bytes = &self.bytes[..end];
        let (mut position, mut clock, mut count) = (self.position, self.clock, 0);
        while let Some(&word) = bytes.get(position..).and_then(<[u8]>::first_chunk) {
            let word = u64::from(u32::from_le_bytes(word));
            let shape = SHAPES[word as usize % SHAPES.len()];
            if word as u16 & shape.ends_run != 0 {
                break;
            }
            clock += Cycles::from(word as u16 & shape.delta) * TICK / 16;
            run[count % run.len()] = Token { word, time: clock };
            count += usize::from(TYPE.get(word) != MISC);
            position += if TYPE.get(word) == ISSUE { length(ISSUE) } else { length(INSTRUCTION) };
        }
        (self.position, self.clock) = (position, clock);
        &run[..count]
    }

    /// Whether a timestamp has tied the trace to the chip's clock yet.
    pub fn has_origin(&self) -> bool {
        self.origin.is_some()
    }

    fn word_at(&self, position: usize) -> Option<u64> {
        let rest = self.bytes.get(position..)?;
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|n| *rest.get(n).unwrap_or(&0)));
        Some(u64::from_le_bytes(word)).filter(|&word| length(word) <= rest.len())
    }

    /// Sets the clock from the timestamp that follows a reset. Returns false if that cannot be right.
    fn reset(&mut self) -> bool {
        let mut position = self.position;
        let word = loop {
            match self.word_at(position) {
                Some(word) if TYPE.get(word) == TIMESTAMP || is_reset(word) => break word,
                Some(word) if position - self.position < TIMESTAMP_WITHIN => position += length(word),
                _ => return true,
            }
        };
        self.claimed = position;
        if is_reset(word) {
            return true;
        }
        let stamp = timestamp::CLOCK.get(word) as Cycles;
        let origin = *self.origin.get_or_insert(stamp - self.clock + TICK);
        self.latest = self.latest.max(self.clock);
        if stamp > origin {
            self.clock = (stamp - origin) / TICK * TICK;
        }
        self.clock >= self.latest - LONGEST_REWIND
    }

    fn stop(&mut self, broken: Option<Break>) -> Option<Token> {
        self.broken = self.broken.or(broken);
        self.position = self.bytes.len();
        None
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    /// Reads a token of any type.
    fn next(&mut self) -> Option<Token> {
        let offset = self.position;
        let Some(word) = self.word_at(offset) else {
            let length = self.bytes.len();
            let cut = offset < length || length % BLOCK != header::LENGTH;
            return self.stop(cut.then_some(Break::Cut { length }));
        };
        self.position += length(word);
        if offset == self.claimed {
            return Some(Token { word: MISC, time: self.clock });
        }
        self.clock += delta_field(word).get(word) as Cycles * TICK;
        let fault = if !slot_exists(word) {
            "names a wave slot that does not exist"
        } else if is_reset(word) && !self.reset() {
            "turns the clock back"
        } else {
            return Some(Token { word, time: self.clock });
        };
        self.stop(Some(Break::Damaged(Damage { offset, fault })))
    }
}

pub fn is_reset(word: u64) -> bool {
    TYPE.get(word) == MISC && misc::SUBTYPE.get(word) == misc::TIME_RESET
}

const fn slot_exists(word: u64) -> bool {
    match TYPE.get(word) {
        WAVE_START | WAVE_ALLOC | WAVE_END | SHADER_DATA => place::SLOT.get(word) < SLOTS as u64,
        INSTRUCTION | NEW_PC => instruction::SLOT.get(word) < SLOTS as u64,
        _ => true,
    }
}

/// Masks for a token's first 16 bits.
#[derive(Clone, Copy)]
struct Shape {
    delta: u16,
    /// The token is not part of a run if it has any of these bits.
    ends_run: u16,
}

/// By a token's first 9 bits, which hold its type and an instruction token's slot.
static SHAPES: [Shape; 512] = {
    let mut shapes = [Shape { delta: 0, ends_run: 0 }; 512];
    let mut word = 0;
    while word < shapes.len() as u64 {
        let ends_run = match TYPE.get(word) {
            MISC => misc::SUBTYPE.put(u64::MAX),
            ISSUE | INSTRUCTION if slot_exists(word) => 0,
            _ => u64::MAX,
        };
        shapes[word as usize] = Shape { delta: delta_field(word).put(u64::MAX) as u16, ends_run: ends_run as u16 };
        word += 1;
    }
    shapes
};
