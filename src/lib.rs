//! Turns what AMD's GPU profilers record into Parquet tables, and answers questions about them in SQL.
//!
//! A module imports only those above it in this list. `docs/architecture.md` shows the flow.

pub mod interrupt;

pub mod inputs;

pub mod model;

pub mod isa;

pub mod code_object;

pub mod trace;

pub mod import;

pub mod discover;

pub mod analysis;

pub mod tables;

pub mod dataset;

pub mod ingest;

#[cfg(feature = "query")]
pub mod query;

#[cfg(feature = "query")]
pub mod diff;

#[cfg(feature = "query")]
pub mod report;

#[cfg(feature = "query")]
pub mod export;

#[cfg(feature = "query")]
pub mod shell;

#[cfg(feature = "query")]
pub mod cli;

#[cfg(feature = "python")]
mod python;

/// Here, so that the command, the Python package and the benchmark all have it.
#[cfg(feature = "query")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
