//! Loops, waits, barriers and exposed cycles: on records written out by hand, on generated traces and on real captures.

mod barriers;
mod exposed;
mod generated;
mod loops;
mod oracle;
mod real;
mod recording;
mod waits;
