//! The queries that explain cycles, and the facts about the hardware that they rest on.

mod limits;
mod matrix_times;
mod residency;
