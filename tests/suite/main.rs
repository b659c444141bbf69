//! All integration tests, in one binary because each binary has to link DataFusion.

mod advice;
mod analysis;
mod annotate;
mod bad_input;
mod cli;
mod cluster;
mod code_object;
mod dataset;
mod docs;
mod example;
mod export;
mod import;
mod ingest;
mod isa;
mod known_faults;
mod nightly;
mod python_stubs;
mod query;
mod report;
mod shell;
mod support;
mod trace;
mod trust;
