//! The queries that explain cycles, and the facts about the hardware that they rest on.

mod answers;
mod findings;
mod limits;
mod matrix_times;
mod residency;
pub mod traced;
