//! Answers questions about a dataset: the DataFusion session, the files in `sql/`, and the formats of results.

mod answer;
mod calls;
mod canned;
#[cfg(feature = "cluster")]
mod cluster;
mod engine;
mod filters;
mod header;
mod invocation;
mod limits;
mod manual;
pub mod output;
mod parameter;
mod plan;
mod provider;
mod remote;
mod scope;
pub mod script;
mod session;
mod suggestion;
mod tuning;
mod user;

pub use answer::Answer;
pub use canned::{Request, SqlFile, UserFile, queries, views, views_in_order};
#[cfg(feature = "cluster")]
pub use cluster::SchedulerUrl;
pub use datafusion::common::ScalarValue;
pub use filters::{Filters, parse_label, translate_kernel_pattern};
pub use header::{Header, ResultColumn};
pub use invocation::Invocation;
pub use limits::{Limits, parse_size};
pub use manual::manual;
pub use parameter::{Parameter, ParameterKind, literal};
pub use session::Session;
pub use suggestion::did_you_mean;
pub use user::{UserQueries, every_query, query_named, user_queries};
