//! Decoded traces: folders written from generated traces, and real ones.

mod generated;
mod listings;
mod real;
