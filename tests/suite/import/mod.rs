//! rocprof's files other than raw traces.

mod mutations;
mod results_json;
mod rocpd;
mod viewer;
