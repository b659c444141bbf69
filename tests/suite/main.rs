//! All integration tests, in one binary because each binary has to link DataFusion.

mod dataset;
mod support;
