//! Splits an RDNA trace into tokens and gives each its time.

use super::layout::{BLOCK, Layout, Stamp, specialised};
use super::shapes::{Kind, Shape};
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
        while let Some(word) = word_at(read) {
            // With an arm for each kind, lengths are constants, and the next token need not wait for this look-up.
            read += match layout.shapes.of(word).kind {
                Kind::Padding => padding(word, layout.shapes.of(0)),
                Kind::Time => take(layout, Kind::Time, word, &mut clock, &mut handle),
                Kind::Instruction => take(layout, Kind::Instruction, word, &mut clock, &mut handle),
                Kind::Vector => take(layout, Kind::Vector, word, &mut clock, &mut handle),
                Kind::Immediate => take(layout, Kind::Immediate, word, &mut clock, &mut handle),
                Kind::Immediates => take(layout, Kind::Immediates, word, &mut clock, &mut handle),
                Kind::Ready => take(layout, Kind::Ready, word, &mut clock, &mut handle),
                Kind::AluExecuted => take(layout, Kind::AluExecuted, word, &mut clock, &mut handle),
                Kind::MemoryExecuted => take(layout, Kind::MemoryExecuted, word, &mut clock, &mut handle),
                Kind::Misc => take(layout, Kind::Misc, word, &mut clock, &mut handle),
                _ => break,
            };
        }
        (self.read, self.clock) = (read, clock);
    }

    /// Passes over what [`Self::for_each_common`] would read.
    pub fn skip_common(&mut self, layout: &Layout, until: usize) {
        specialised(
            layout,
            #[inline(always)]
            |layout| self.for_each_common(layout, until, |_| {}),
        );
    }

    /// Reads a token of any kind.
    #[inline(always)]
    pub fn next(&mut self, layout: &Layout) -> Option<Token> {
        let (offset, word) = (self.position(), self.peek());
        let shape = layout.shapes.of(word);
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
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        (u128::from_le_bytes(bytes) >> (self.read % 8)) as u64
    }

    /// Bytes whose first bit is set belong to the start before them, even across padding.
    fn skip_extensions(&mut self, layout: &Layout) {
        while self.position() < self.bytes.len() {
            let word = self.peek();
            self.read += match layout.shapes.of(word) {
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

#[cold]
#[inline(never)]
fn padded(rest: &[u8]) -> [u8; 16] {
    std::array::from_fn(|n| rest.get(n).copied().unwrap_or(0))
}

pub fn stamp(layout: &Layout, word: u64) -> Stamp {
    layout.stamps[layout.stamp_kind.get(word) as usize]
}

/// Hands over a token that is known to be of `kind`, and returns its length.
#[inline(always)]
fn take(layout: &Layout, kind: Kind, word: u64, clock: &mut Cycles, handle: &mut impl FnMut(Token)) -> usize {
    let shape = layout.shapes.sole(kind).unwrap_or(layout.shapes.of(word));
    *clock += cycles(shape, word);
    handle(Token { kind, word, time: *clock });
    // A token that ends in the middle of a byte is usually padded.
    let is_padded = shape.bits % 8 == 4 && word >> shape.bits & 0xf == 0;
    usize::from(shape.bits) + 4 * usize::from(is_padded)
}

#[inline(always)]
fn cycles(shape: Shape, word: u64) -> Cycles {
    shape.delta().get(word) as Cycles + Cycles::from(shape.least_cycles)
}

/// The bits in a run of padding, as far as the word holds it.
#[inline(always)]
fn padding(word: u64, one: Shape) -> usize {
    let (zeros, one) = ((word | 1 << 56).trailing_zeros() as usize, usize::from(one.bits));
    (zeros & !(one - 1)).max(one)
}
