//! Makes up thread traces, for examples, tests and benchmarks.
//!
//! A seeded simulation walks waves through real code. Its timing is plausible but models no chip: waits last until their
//! loads return, barriers release their waves together, and the waves of a SIMD compete for its pipes.

mod event;
mod gfx9;
mod listing;
mod machine;
mod path;
mod plan;
mod rdna;
mod recorder;
mod resources;

use std::io::{self, Write};

pub use listing::Listing;
pub use plan::{BarrierWaits, Branch, Latencies, Plan};

use crate::model::{Cycles, Place, Vaddr};

/// What really happened, to compare a decoder's records with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Truth {
    /// In the order in which they began.
    pub waves: Vec<TrueWave>,
    /// How many executions leave a record.
    pub instructions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrueWave {
    pub place: Place,
    pub begin: Cycles,
    pub end: Cycles,
    /// The executions that leave a record. Empty unless [`Plan::keep_steps`] is set.
    pub steps: Vec<TrueStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrueStep {
    pub vaddr: Vaddr,
    /// For a wait, a barrier or `s_endpgm`, when it let the wave go. For a barrier of gfx10 or gfx11, when the wave arrived.
    pub issued: Cycles,
}

/// Writes the trace of one dispatch. The same code and plan always give the same bytes.
///
/// A plan that does not fit the code, such as one with a call that has no destination, is an error of the kind
/// [`io::ErrorKind::InvalidInput`].
pub fn write(code: &Listing, plan: &Plan, out: impl Write) -> io::Result<Truth> {
    let out = io::BufWriter::new(out);
    match super::rdna::layout::of(plan.generation) {
        Some(layout) => machine::simulate(code, plan, rdna::RdnaEncoder::new(plan, layout, out)?),
        None => machine::simulate(code, plan, gfx9::Gfx9Encoder::new(plan, out)?),
    }
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}
