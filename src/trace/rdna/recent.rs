//! A vector token of gfx1250 has no room for a slot, so it names one of the last five that issued vector work.

use super::layout::SLOTS;

/// The newest comes first.
#[derive(Clone, Copy, Debug)]
pub struct RecentSlots(pub [u8; 5]);

impl Default for RecentSlots {
    fn default() -> Self {
        Self([SLOTS as u8 - 1; 5])
    }
}

impl RecentSlots {
    /// The slot at `position`, which becomes the newest.
    #[inline]
    pub fn take(&mut self, position: usize) -> u8 {
        self.0[..=position].rotate_right(1);
        self.0[0]
    }

    /// Takes note of an instruction token. Only the plainest vector ops count.
    #[inline]
    pub fn note(&mut self, op: u64, slot: u8) {
        if (10..=14).contains(&(op % 256)) {
            self.take(self.0.iter().position(|&known| known == slot).unwrap_or(self.0.len() - 1));
            self.0[0] = slot;
        }
    }
}
