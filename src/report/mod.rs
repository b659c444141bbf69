//! Shows kernels to people: as an annotated listing for a terminal, and as one HTML page.

mod annotate;
mod comparison;
mod html;
mod listing;
mod page_code;
mod read;
pub mod rows;
mod table;
mod timeline;

pub use annotate::annotate;
pub use comparison::Comparison;
pub use html::Report;
pub use listing::Listings;
pub use timeline::Trace;
