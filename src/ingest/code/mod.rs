//! A capture's code: where it comes from, and its rows.

mod book;
mod candidates;
mod given;
mod listings;
mod matching;
mod missing;
mod object_file;
mod rows;
mod sources;

pub use book::CodeBook;
pub use candidates::Candidates;
pub use given::GivenCode;
pub use matching::assemble;
pub use rows::store;
