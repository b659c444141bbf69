//! The decoder, on generated traces, on tokens written out by hand and on real captures.

mod damaged;
mod decoded;
mod generated;
mod kernels;
mod real;
mod tokens;
