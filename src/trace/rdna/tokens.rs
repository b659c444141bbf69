//! Splits an RDNA trace into tokens and gives each its time.

use super::layout::{BLOCK, Kind, Layout, Shape, Stamp};
use crate::model::Cycles;
use crate::trace::Damage;
use crate::trace::health::Break;

/// More than a day. It keeps sums of times from overflowing.
const LAST_CYCLE: Cycles = 1 << 48;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Bits past the token's length belong to the next.
    pub word: u64,
    pub time: Cycles,
}

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    bytes: &'a [u8],
    /// How many bits have been read.
    read: usize,
    pub clock: Cycles,
    /// Set when the tokens have ended before the data.
    pub broken: Option<Break>,
}

impl<'a> Tokens<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, read: 0, clock: 0, broken: None }
    }

    /// In bytes.
    pub fn position(&self) -> usize {
        self.read / 8
    }

    /// The fast way to read the common tokens. Stops at any other, and near byte `until`.
    #[inline(always)]
    pub fn for_each_common(&mut self, layout: &Layout, until: usize, mut handle: impl FnMut(Token)) {
        let bytes = self.bytes.get(..until).unwrap_or(self.bytes);
        let word_at = |read: usize| Some(u64::from_le_bytes(*bytes.get(read / 8..)?.first_chunk()?) >> (read % 8));
        let (mut read, mut clock) = (self.read, self.clock);
        let mut head = word_at(read).unwrap_or_default();
        while let Some(word) = word_at(read) {
            // The first byte comes from the word before, so that the look-up need not wait for this one's load.
            let shape = layout.shapes[usize::from(head as u8)];
            let bits = match shape.kind {
                Kind::Padding => padding(word, layout.shapes[0]),
                kind if kind > Kind::LAST_COMMON => break,
                kind => {
                    clock += cycles(shape, word);
                    handle(Token { kind, word, time: clock });
                    shape.bits.into()
                }
            };
            (read, head) = (read + bits, word >> bits);
        }
        (self.read, self.clock) = (read, clock);
    }

    /// Reads a token of any kind.
    #[inline(always)]
    pub fn next(&mut self, layout: &Layout) -> Option<Token> {
        let (offset, word) = (self.position(), self.peek());
        let shape = layout.shapes[usize::from(word as u8)];
        self.read += usize::from(shape.bits);
        if self.read > 8 * self.bytes.len() {
            // The GPU stops at the end of a block, even in the middle of a token.
            let length = self.bytes.len();
            return self.stop((!length.is_multiple_of(BLOCK)).then_some(Break::Cut { length }));
        }
        self.clock += cycles(shape, word);
        let damaged = |fault| Some(Break::Damaged(Damage { offset, fault }));
        match shape.kind {
            Kind::Unassigned => return self.stop(damaged("is of no known kind")),
            Kind::Timestamp if matches!(stamp(layout, word), Stamp::Advance | Stamp::LostData) => {
                let clock = self.clock + layout.stamp_value.get(word) as Cycles;
                if clock > LAST_CYCLE {
                    return self.stop(damaged("sets the clock forward by more than a day"));
                }
                self.clock = clock;
            }
            Kind::LongStart if layout.workgroup.exists() => self.skip_extensions(layout),
            _ => {}
        }
        Some(Token { kind: shape.kind, word, time: self.clock })
    }

    /// What lies past the end reads as zeros.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position()..).unwrap_or_default();
        let padded = || std::array::from_fn(|n| rest.get(n).copied().unwrap_or(0));
        (u128::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(padded)) >> (self.read % 8)) as u64
    }

    /// Bytes whose first bit is set belong to the start before them, even across padding.
    fn skip_extensions(&mut self, layout: &Layout) {
        while self.position() < self.bytes.len() {
            let word = self.peek();
            self.read += match layout.shapes[usize::from(word as u8)] {
                _ if word & 1 == 1 => 8,
                Shape { kind: Kind::Padding, bits, .. } => bits.into(),
                _ => return,
            };
        }
        self.read = 8 * self.bytes.len();
    }

    fn stop(&mut self, broken: Option<Break>) -> Option<Token> {
        self.broken = self.broken.or(broken);
        self.read = 8 * self.bytes.len();
        None
    }
}

pub fn stamp(layout: &Layout, word: u64) -> Stamp {
    layout.stamps[layout.stamp_kind.get(word) as usize]
}

#[inline(always)]
fn cycles(shape: Shape, word: u64) -> Cycles {
    shape.delta().get(word) as Cycles + Cycles::from(shape.least_cycles)
}

/// The bits in a run of padding, as far as the word then still holds the next token's first byte.
#[inline(always)]
fn padding(word: u64, one: Shape) -> usize {
    let (zeros, one) = ((word | 1 << 48).trailing_zeros() as usize, usize::from(one.bits));
    (zeros & !(one - 1)).max(one)
}
