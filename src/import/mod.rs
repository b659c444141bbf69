//! Readers of rocprof's files, one for each format. They take bytes and give `model` types.

pub mod code_json;
pub mod kernel_txt;
pub mod listing;
pub mod snapshots;
