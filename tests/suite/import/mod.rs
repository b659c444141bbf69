//! rocprof's files other than raw traces.

mod csv;
mod input;
mod mutations;
mod results_json;
mod rocminfo;
pub mod rocpd;
mod viewer;
