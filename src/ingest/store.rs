//! A capture that has been admitted to a dataset.

use super::Job;
use super::code::CodeBook;
use super::facts::Facts;
use super::streams::Stream;
use crate::dataset::Attempt;
use crate::discover::Capture;

/// What writing a capture's tables needs.
pub struct Store<'a> {
    pub capture: &'a Capture,
    pub name: &'a str,
    pub facts: &'a Facts,
    /// A stream's position here is its `trace_id`.
    pub streams: &'a [Stream<'a>],
    pub code: &'a CodeBook<'a>,
    pub job: &'a Job,
    pub attempt: &'a Attempt,
}
