//! Turns the token stream of one shader engine (an `.att` file) into timed, addressed instructions.
//!
//! A generation's submodule knows its tokens and timing rules. It feeds an `Engine`, which holds all that the
//! generations share, and one `Timeline` for each open wave. `docs/decoding.md` describes the rules.

mod address_space;
mod engine;
mod error;
mod field;
pub mod generate;
mod gfx9;
mod header;
mod health;
pub(crate) mod occupancy;
mod probe;
mod rdna;
mod registers;
mod route;
mod silent_waits;
mod states;
mod stitch;
mod survey;
mod timeline;
mod userdata;

pub use error::{Damage, Error};
pub use header::identify;
pub use survey::{Survey, survey};

use crate::model::{CodeSource, Cycles, Program, TraceBatch, TraceReader, TraceSummary};
use engine::Engine;
use header::recognise;

/// Some 20,000 instructions, so that a batch is still in the cache when its reader takes it.
const GFX9_BATCH_BYTES: usize = 160 << 10;
const RDNA_BATCH_BYTES: usize = 48 << 10;

/// One generation's reading of its tokens.
trait Stream: Send {
    /// Handles the tokens that start before byte `until`. Returns false once there are no more.
    fn advance(&mut self, until: usize, engine: &mut Engine, batch: &mut TraceBatch) -> bool;

    /// Hands over the final records of all open waves. Returns the earliest time at which anything else can start.
    fn flush(&mut self, engine: &mut Engine, batch: &mut TraceBatch) -> Cycles;

    /// Hands over the waves that the end of the trace cuts.
    fn close(&mut self, engine: &mut Engine, batch: &mut TraceBatch);

    fn position(&self) -> usize;

    fn traced_cu(&self) -> u8;
}

pub struct Decoder<'a> {
    stream: Box<dyn Stream + 'a>,
    engine: Engine<'a>,
    batch_bytes: usize,
    finished: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], code: &'a dyn CodeSource) -> Result<Self, Error> {
        let generation = recognise(bytes)?;
        let (stream, batch_bytes): (Box<dyn Stream>, _) = match rdna::layout::of(generation) {
            Some(layout) => (Box::new(rdna::Rdna::new(bytes, layout)?), RDNA_BATCH_BYTES),
            None => (Box::new(gfx9::Gfx9::new(bytes)?), GFX9_BATCH_BYTES),
        };
        Ok(Self { stream, engine: Engine::new(bytes, generation, code), batch_bytes, finished: false })
    }

    /// Sets how much of the trace goes into one batch. The records do not depend on it.
    pub fn with_batch_bytes(self, bytes: usize) -> Self {
        Self { batch_bytes: bytes.max(1), ..self }
    }

    /// Whether a wave has contradicted its code so far.
    pub fn has_mismatch(&self) -> bool {
        self.engine.stitcher.mismatched_waves > 0
    }

    /// How many bytes the decoder is done with.
    pub fn position(&self) -> usize {
        self.stream.position()
    }
}

impl TraceReader for Decoder<'_> {
    fn read(&mut self, batch: &mut TraceBatch) -> bool {
        batch.clear();
        if self.finished {
            return false;
        }
        let until = self.position().saturating_add(self.batch_bytes);
        if self.stream.advance(until, &mut self.engine, batch) {
            batch.settled_until = self.stream.flush(&mut self.engine, batch);
        } else {
            self.finished = true;
            self.stream.close(&mut self.engine, batch);
            self.engine.occupancy.finish(&mut batch.stays);
            batch.settled_until = Cycles::MAX;
        }
        true
    }

    fn program(&self) -> &Program {
        self.engine.stitcher.program()
    }

    fn finish(self) -> TraceSummary {
        self.engine.summary(self.stream.traced_cu())
    }
}
