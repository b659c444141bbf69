//! The decoder, on generated traces, on tokens written out by hand and on real captures.

mod damaged;
pub mod decoded;
mod generated;
pub mod kernels;
mod rdna_tokens;
mod real;
mod stored;
mod tokens;
