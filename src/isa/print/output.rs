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

    pub fn decimal(&mut self, value: u32) -> &mut Self {
        if value >= 10 {
            self.decimal(value / 10);
        }
        self.0.push(b'0' + (value % 10) as u8);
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
