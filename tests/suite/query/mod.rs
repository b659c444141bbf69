//! Questions about datasets of a few literal rows, through the real binary.

mod analyses;
mod answers;
mod duckdb;
mod files;
mod filters;
pub mod fixture;
mod formats;
pub mod launches;
pub mod runs;
pub mod samples;
mod statements;
