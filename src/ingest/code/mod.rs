//! A capture's code: where it comes from, and its rows.

mod book;
mod candidates;
mod evidence;
mod given;
mod hit;
mod listings;
mod loop_rows;
mod matching;
mod missing;
mod object_file;
mod placing;
mod rows;
mod sources;

pub use book::CodeBook;
pub use candidates::Candidates;
pub use given::GivenCode;
pub use hit::{HitCode, Placed, Unlisted};
pub use listings::listing_rows;
pub use matching::assemble;
pub use rows::{store, stored_id};
