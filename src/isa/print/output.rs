//! Appends text and numbers to a buffer, without the cost of `std::fmt`.

pub struct Output<'a>(pub &'a mut Vec<u8>);

impl Output<'_> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    /// Register numbers have one to three digits in no order, so those are written without a branch on their count.
    #[inline]
    pub fn decimal(&mut self, value: u32) -> &mut Self {
        let length = if value < 1000 {
            1 + usize::from(value >= 10) + usize::from(value >= 100)
        } else {
            self.decimal(value / 1000);
            3
        };
        let digits = u32::from_le_bytes([value / 100, value / 10, value, 0].map(|digit| b'0' + (digit % 10) as u8));
        let end = self.len() + length;
        self.0.extend((digits >> (8 * (3 - length))).to_le_bytes());
        self.truncate(end);
        self
    }

    pub fn signed(&mut self, value: i32) -> &mut Self {
        if value < 0 {
            self.text("-");
        }
        self.decimal(value.unsigned_abs())
    }

    pub fn hex(&mut self, value: u32) -> &mut Self {
        self.padded_hex(value, value.max(1).ilog2() / 4 + 1)
    }

    pub fn padded_hex(&mut self, value: u32, digits: u32) -> &mut Self {
        self.text("0x").hex_digits(value, digits)
    }

    pub fn hex_digits(&mut self, value: u32, digits: u32) -> &mut Self {
        let digit = |place: u32| b"0123456789abcdef"[(value >> (4 * place) & 15) as usize];
        self.0.extend((0..digits).rev().map(digit));
        self
    }
}
