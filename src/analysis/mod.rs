//! What depends on order in time. It keeps summaries, not records, and does not know where the records came from.

mod in_flight;
mod reason;
mod residency;
mod rollup;
mod totals;

pub use reason::Reason;
pub use residency::Residency;
pub use rollup::{BatchFindings, Rollup, TraceTotals};
pub use totals::{CodeTotals, Costs};
