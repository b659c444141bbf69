//! `wavelake shell`, and the canned queries in SQL and of a user's own.

mod calls;
mod own_queries;
mod scripts;
mod terminal;
