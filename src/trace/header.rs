//! The first 8 bytes of a trace, which tell the generations apart.

use super::Error;
use super::field::{Field, bits};
use crate::model::Generation;

pub const LENGTH: usize = 8;

pub const PREFIX: Field = bits(0, 6);
pub const VERSION: Field = bits(7, 12);
pub const GFX9_FAMILY: Field = bits(13, 15);
pub const HEADER_PREFIX: u64 = 0x11;

/// The generation that wrote a trace, from its first 8 bytes.
pub fn identify(head: &[u8]) -> Option<Generation> {
    let header = u64::from_le_bytes(*head.first_chunk()?);
    match (PREFIX.get(header), VERSION.get(header), GFX9_FAMILY.get(header)) {
        (0 | HEADER_PREFIX, 0, 4..=6) => Some(Generation::Gfx9),
        (HEADER_PREFIX, 1 | 2, _) => Some(Generation::Gfx10),
        (HEADER_PREFIX, 3, _) => Some(Generation::Gfx11),
        (HEADER_PREFIX, 4, _) => Some(Generation::Gfx12),
        (HEADER_PREFIX, 5, _) => Some(Generation::Gfx1250),
        _ => None,
    }
}

/// As [`identify`], but sees the whole file and says what is wrong with it.
pub fn recognise(bytes: &[u8]) -> Result<Generation, Error> {
    let only_zeros = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
    let cut = Error::Cut { length: bytes.len() };
    match (identify(bytes), bytes) {
        (Some(_), _) if bytes.len() < 2 * LENGTH => Err(cut),
        (Some(_), _) if only_zeros(&bytes[LENGTH..]) => Err(Error::ZeroFilled),
        (Some(generation), _) => Ok(generation),
        (None, []) => Err(Error::Empty),
        (None, _) if only_zeros(bytes) => Err(Error::ZeroFilled),
        (None, &[first, ..]) if bytes.len() < LENGTH && PREFIX.get(first.into()) == HEADER_PREFIX => Err(cut),
        (None, _) => Err(Error::Foreign),
    }
}
