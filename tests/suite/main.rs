//! All integration tests, in one binary because each binary has to link DataFusion.

mod code_object;
mod dataset;
mod support;
