//! Readers of rocprof's files, one for each format. They give `model` types.

pub mod code_json;
pub mod csv;
mod input;
pub mod kernel_txt;
pub mod listing;
pub mod rocminfo;
pub mod snapshots;

pub use input::{Contents, InputFile};
