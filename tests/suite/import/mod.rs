//! rocprof's files other than raw traces.

mod csv;
mod input;
pub mod mutations;
pub mod results_json;
mod rocminfo;
pub mod rocpd;
mod viewer;
