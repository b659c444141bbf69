//! Readers of rocprof's files, one for each format. They give `model` types.

pub mod code_json;
pub mod csv;
mod input;
mod json;
pub mod kernel_txt;
pub mod listing;
pub mod records;
pub mod results_json;
pub mod rocminfo;
pub mod rocpd;
mod sdk;
pub mod snapshots;
pub mod viewer;
mod whole;

pub use input::{Contents, HEAD_BYTES, InputFile};
pub use whole::whole_text;
