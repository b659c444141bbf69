//! Splits a gfx9 trace into tokens and gives each its time.

use std::hint::select_unpredictable;

use super::layout::*;
use super::skim::skim;
use crate::model::Cycles;
use crate::trace::health::Break;
use crate::trace::{Damage, header};

/// How far a timestamp may set the clock back before it counts as damage. Real ones do so by a few cycles.
pub const LONGEST_REWIND: Cycles = 4096;

/// A reset's timestamp follows within a few tokens. The search for it ends after this many bytes.
const TIMESTAMP_WITHIN: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// Bits past the token's length belong to the next.
    pub word: u64,
    pub time: Cycles,
}

/// The types of which nearly all tokens are.
#[derive(Clone, Copy, Debug)]
pub enum Common {
    Issue,
    Instruction,
}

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

    /// The fast way to read issue and instruction tokens, which with the passing of time are nearly all of a trace.
    /// Stops at any other token, and near byte `until`.
    #[inline(always)]
    pub fn for_each_common(&mut self, until: usize, mut handle: impl FnMut(Common, Token)) {
        let Some(all) = self.bytes.get(self.position..until.min(self.bytes.len())) else { return };
        let Some(&first) = all.first_chunk() else { return };
        let mut cursor = Cursor { rest: all, word: u64::from_le_bytes(first), clock: self.clock };
        while cursor.rest.len() >= Cursor::REACH {
            let pair = cursor.word as u16;
            if is_issue(pair) {
                handle(Common::Issue, cursor.take(ISSUE));
            } else if is_instruction(pair) {
                handle(Common::Instruction, cursor.take(INSTRUCTION));
            } else if only_passes_time(pair) {
                cursor.take(MISC);
            } else {
                break;
            }
        }
        (self.position, self.clock) = (self.position + all.len() - cursor.rest.len(), cursor.clock);
    }

    /// Passes over most of what [`Self::for_each_common`] would read.
    pub fn skip_common(&mut self, until: usize) {
        let (position, cycles) = skim(self.bytes.get(..until).unwrap_or(self.bytes), self.position);
        (self.position, self.clock) = (position, self.clock + cycles);
        self.for_each_common(until.min(position + BLOCK + Cursor::REACH), |_, _| {});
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

/// A place among common tokens. It is small enough to stay in registers.
struct Cursor<'a> {
    rest: &'a [u8],
    /// At least the first 6 bytes of `rest`.
    word: u64,
    clock: Cycles,
}

impl Cursor<'_> {
    /// How many bytes [`Self::take`] needs.
    const REACH: usize = length(ISSUE) + size_of::<u64>();

    /// Reads a token of a known type, and the next if that only passes time.
    ///
    /// Whether it does is too hard to predict for a branch. Nor should the load of the next word wait for the answer,
    /// since the branch on that word's type often goes the wrong way until it is there.
    #[inline(always)]
    fn take(&mut self, its_type: u64) -> Token {
        let token = Token { word: self.word, time: self.clock + delta_field(its_type).get(self.word) as Cycles * TICK };
        let (next, rest) = (self.word >> (8 * length(its_type)), &self.rest[length(its_type)..]);
        let (passes, loaded) =
            (only_passes_time(next as u16), rest.first_chunk().map_or(0, |&word| u64::from_le_bytes(word)));
        self.clock = token.time + select_unpredictable(passes, misc::DELTA.get(next), 0) as Cycles * TICK;
        self.word = select_unpredictable(passes, loaded >> (8 * length(MISC)), loaded);
        self.rest = &rest[usize::from(passes) * length(MISC)..];
        token
    }
}

pub fn is_reset(word: u64) -> bool {
    TYPE.get(word) == MISC && misc::SUBTYPE.get(word) == misc::TIME_RESET
}

fn slot_exists(word: u64) -> bool {
    match TYPE.get(word) {
        WAVE_START | WAVE_ALLOC | WAVE_END | SHADER_DATA => place::SLOT.get(word) < SLOTS as u64,
        INSTRUCTION | NEW_PC => instruction::SLOT.get(word) < SLOTS as u64,
        _ => true,
    }
}
