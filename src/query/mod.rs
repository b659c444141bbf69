//! Answers questions about a dataset: the DataFusion session, the files in `sql/`, and the formats of results.

mod answer;
mod canned;
mod engine;
mod filters;
mod header;
mod invocation;
mod manual;
pub mod output;
mod parameter;
mod provider;
mod scope;
pub mod script;
mod session;

pub use answer::Answer;
pub use canned::{Request, SqlFile, queries, views};
pub use datafusion::common::ScalarValue;
pub use filters::{Filters, parse_label};
pub use header::{Header, ResultColumn};
pub use invocation::Invocation;
pub use manual::manual;
pub use parameter::{Parameter, ParameterKind, literal};
pub use session::Session;
