//! Bit fields, so that a layout is declared once for both the decoder and the generator.

#[derive(Clone, Copy, Debug)]
pub struct Field {
    first: u32,
    mask: u64,
}

/// Bits `first` to `last` of a word, both included.
pub const fn bits(first: u32, last: u32) -> Field {
    Field { first, mask: u64::MAX >> (63 - (last - first)) }
}

pub const fn bit(position: u32) -> Field {
    bits(position, position)
}

/// A field that a generation lacks. It reads as 0.
pub const ABSENT: Field = Field::at(0, 0);

impl Field {
    #[inline]
    pub const fn at(first: u32, max: u64) -> Self {
        Self { first, mask: max }
    }

    pub const fn first(self) -> u32 {
        self.first
    }

    #[inline]
    pub const fn exists(self) -> bool {
        self.mask != 0
    }

    #[inline]
    pub const fn get(self, word: u64) -> u64 {
        word >> self.first & self.mask
    }

    /// The same for a field within the first two bytes. The compiler can read many such at once.
    #[inline]
    pub const fn of_pair(self, pair: u16) -> u16 {
        pair >> self.first & self.mask as u16
    }

    #[inline]
    pub const fn is_set(self, word: u64) -> bool {
        self.get(word) != 0
    }

    /// A word with only this field filled in.
    #[inline]
    pub const fn put(self, value: u64) -> u64 {
        (value & self.mask) << self.first
    }

    pub const fn max(self) -> u64 {
        self.mask
    }
}
