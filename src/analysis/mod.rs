//! What depends on order in time. It keeps summaries, not records, and does not know where the records came from.

mod reason;

pub use reason::Reason;
