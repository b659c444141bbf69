//! How the bits of an instruction are laid out, and how they lead to a row of the opcode tables.

use super::operand::Operand;
use crate::model::Unit;

/// The source code that stands for the word after the instruction.
pub const LITERAL: u32 = 255;
/// The one that stands for the two words after it, on chips that have such literals.
pub const WIDE_LITERAL: u32 = 254;

/// The words of an instruction and some that follow it. Past the end of the code they are zero.
pub struct Words([u32; Self::COUNT]);

impl Words {
    const COUNT: usize = 8;

    pub fn read(bytes: &[u8]) -> Self {
        let whole = bytes.as_chunks().0;
        match whole.first_chunk() {
            Some(words) => Self(words.map(u32::from_le_bytes)),
            None => Self(std::array::from_fn(|index| whole.get(index).copied().map_or(0, u32::from_le_bytes))),
        }
    }

    pub fn word(&self, index: u8) -> u32 {
        self.0[usize::from(index) % Self::COUNT]
    }

    pub fn bit(&self, bit: u8) -> bool {
        self.word(bit / 32) >> (bit % 32) & 1 != 0
    }

    #[inline]
    pub fn get(&self, Field([first, second, third]): Field) -> u32 {
        let bits = |run: Run| self.word(run.low / 32) >> (run.low % 32) & ((1 << run.width) - 1);
        if second.width == 0 {
            return bits(first);
        }
        bits(first) | (bits(second) | bits(third) << second.width) << first.width
    }
}

/// Up to three runs of bits, the least significant first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field([Run; 3]);

/// Lies within one word.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Run {
    low: u8,
    width: u8,
}

impl Field {
    /// Reads as zero.
    pub const NONE: Self = Self([Run { low: 0, width: 0 }; 3]);

    pub const fn new(low: u8, width: u8) -> Self {
        Self::NONE.then(low, width)
    }

    /// Adds more significant bits.
    pub const fn then(mut self, low: u8, width: u8) -> Self {
        assert!(low % 32 + width <= 32 && self.width() + width < 32);
        let mut free = 0;
        while self.0[free].width != 0 {
            free += 1;
        }
        self.0[free] = Run { low, width };
        self
    }

    pub const fn width(self) -> u8 {
        self.0[0].width + self.0[1].width + self.0[2].width
    }
}

/// A set of the chips of one family, with a bit for each.
pub type Chips = u16;

pub struct Encoding {
    pub chips: Chips,
    /// The bits of the first word that tell the encoding, and what they hold.
    pub mask: u32,
    pub value: u32,
    /// A further field, and the values that it may hold.
    pub also: Option<(Field, &'static [u32])>,
    /// In bytes, without a literal.
    pub size: u8,
    /// How many more words hold the addresses of an image instruction.
    pub extra_words: Field,
    /// The instruction that is issued with this one, from the same words.
    pub second: Option<&'static Encoding>,
    pub unit: Unit,
    /// The sources that can call for a literal.
    pub literals: &'static [Field],
    /// For each pair of bits that `s_set_vgpr_msb` sets, the operand whose VGPRs it moves up.
    pub banks: &'static [Field],
    pub opcode: Field,
    /// By number.
    pub opcodes: &'static [Opcode],
    /// For each number that has rows in `opcodes`, where they start.
    pub first_rows: &'static [u16],
}

impl Encoding {
    #[inline]
    fn matches(&self, words: &Words, chip: Chips) -> bool {
        words.word(0) & self.mask == self.value
            && self.chips & chip != 0
            && self.also.is_none_or(|(field, values)| values.contains(&words.get(field)))
    }

    pub fn opcode(&self, words: &Words, chip: Chips) -> Option<&'static Opcode> {
        let number = words.get(self.opcode);
        let rows = self.opcodes.get(usize::from(*self.first_rows.get(number as usize)?)..)?;
        rows.iter().take_while(|row| row.number == number).find(|row| row.chips & chip != 0)
    }

    pub fn size_of(&self, words: &Words, opcode: Option<&Opcode>, has_wide_literals: bool) -> u8 {
        let calls_for = |code| self.literals.iter().any(|&source| words.get(source) == code);
        let literal_words = match opcode.and_then(|opcode| opcode.literal_words) {
            Some(fixed) => fixed,
            None if has_wide_literals && calls_for(WIDE_LITERAL) => 2,
            None => u8::from(calls_for(LITERAL)),
        };
        self.size + 4 * (literal_words + words.get(self.extra_words) as u8)
    }
}

/// The encodings of a family. The first that matches decides.
pub struct Encodings {
    all: &'static [&'static Encoding],
    /// For each value of a word's leading bits, a bit for each encoding that it may have.
    candidates: [u64; 1 << Self::LEADING_BITS],
}

impl Encodings {
    const LEADING_BITS: u32 = 9;
    const OTHER_BITS: u32 = u32::BITS - Self::LEADING_BITS;

    pub const fn new(all: &'static [&'static Encoding]) -> Self {
        let (mut candidates, mut leading) = ([0; _], 0);
        while leading < 1 << Self::LEADING_BITS {
            let mut position = 0;
            while position < all.len() {
                let Encoding { mask, value, .. } = *all[position];
                let fits = (leading << Self::OTHER_BITS & mask ^ value) >> Self::OTHER_BITS == 0;
                candidates[leading as usize] |= (fits as u64) << position;
                position += 1;
            }
            leading += 1;
        }
        Self { all, candidates }
    }

    pub fn find(&self, words: &Words, chip: Chips) -> Option<&'static Encoding> {
        let mut candidates = self.candidates[(words.word(0) >> Self::OTHER_BITS) as usize];
        loop {
            let encoding = self.all.get(candidates.trailing_zeros() as usize).filter(|_| candidates != 0)?;
            if encoding.matches(words, chip) {
                return Some(encoding);
            }
            candidates &= candidates - 1;
        }
    }
}

pub struct Opcode {
    number: u32,
    chips: Chips,
    /// `None` if its sources decide.
    literal_words: Option<u8>,
    pub mnemonic: &'static str,
    /// Printed with commas between them.
    pub operands: &'static [Operand],
    /// Printed after the operands, with spaces between them.
    pub modifiers: &'static [Operand],
}

pub const fn op(
    number: u32,
    chips: Chips,
    mnemonic: &'static str,
    operands: &'static [Operand],
    modifiers: &'static [Operand],
) -> Opcode {
    Opcode { number, chips, literal_words: literal_words(operands), mnemonic, operands, modifiers }
}

pub const fn first_rows<const NUMBERS: usize>(opcodes: &[Opcode]) -> [u16; NUMBERS] {
    let mut first = [0; NUMBERS];
    let mut row = opcodes.len();
    while row > 0 {
        row -= 1;
        first[opcodes[row].number as usize] = row as u16;
    }
    first
}

const fn literal_words(operands: &[Operand]) -> Option<u8> {
    match operands {
        [] => None,
        // Its number lies where other opcodes have a source.
        [Operand::Message(..), ..] => Some(0),
        [Operand::Literal(_), ..] => Some(1),
        [Operand::WideLiteral, ..] => Some(2),
        [_, rest @ ..] => literal_words(rest),
    }
}
