//! Answers questions about a dataset: the DataFusion session, the files in `sql/`, and the formats of results.

mod answer;
mod canned;
mod filters;
mod header;
mod invocation;
mod manual;
pub mod output;
mod provider;
mod scope;
pub mod script;
mod session;

pub use answer::Answer;
pub use canned::{Request, SqlFile, queries, views};
pub use filters::{Filters, parse_label};
pub use header::{Header, Parameter, ParameterKind, ResultColumn};
pub use invocation::Invocation;
pub use manual::manual;
pub use session::Session;
