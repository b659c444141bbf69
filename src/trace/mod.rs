//! Turns the token stream of one shader engine (an `.att` file) into timed, addressed instructions.

mod error;

pub use error::{Damage, Error};

use crate::model::{CodeObjectLoad, CodeSource, Generation, Pc, Program, TraceBatch, TraceReader, TraceSummary};

/// The generation that wrote a trace, from its first 8 bytes.
pub fn identify(head: &[u8]) -> Option<Generation> {
    let header = u64::from_le_bytes(*head.first_chunk()?);
    match (header & 0x7f, header >> 7 & 0x3f, header >> 13 & 7) {
        (0 | 0x11, 0, 4..=6) => Some(Generation::Gfx9),
        (0x11, 1 | 2, _) => Some(Generation::Gfx10),
        (0x11, 3, _) => Some(Generation::Gfx11),
        (0x11, 4, _) => Some(Generation::Gfx12),
        (0x11, 5, _) => Some(Generation::Gfx1250),
        _ => None,
    }
}

/// What a trace says of its code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    pub loads: Vec<CodeObjectLoad>,
    /// The distinct entry points of the traced waves.
    pub entries: Vec<Pc>,
}

pub fn survey(bytes: &[u8]) -> Result<Survey, Error> {
    Err(identify(bytes).map_or(Error::Foreign, Error::Unsupported))
}

pub struct Decoder<'a> {
    bytes: &'a [u8],
    program: Program,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], _code: &'a dyn CodeSource) -> Result<Self, Error> {
        Err(identify(bytes).map_or(Error::Foreign, Error::Unsupported))
    }

    /// How many bytes the decoder is done with.
    pub fn position(&self) -> usize {
        self.bytes.len()
    }
}

impl TraceReader for Decoder<'_> {
    fn read(&mut self, batch: &mut TraceBatch) -> bool {
        batch.clear();
        false
    }

    fn program(&self) -> &Program {
        &self.program
    }

    fn finish(self) -> TraceSummary {
        TraceSummary {
            generation: Generation::Gfx9,
            traced_cu: None,
            launches: Vec::new(),
            realtime_hz: None,
            counter_interval: None,
            diagnostics: Vec::new(),
        }
    }
}
