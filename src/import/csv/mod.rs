//! The CSV files of rocprof v1 to v3, `rocpd convert` and rocprof-compute, also as spreadsheets save them again.
//!
//! `table` finds the `header` and cuts the lines below it into `fields`. A format's reader asks each `row` for its
//! `columns` by name, and the `ledger` accounts for the lines that gave no record. Sample files reach
//! gigabytes, so their `untouched` lines take a shorter way.

mod agents;
mod columns;
mod counters;
mod dispatches;
mod fields;
mod header;
mod ledger;
mod listing;
mod number;
mod row;
mod runs;
mod samples;
mod sites;
mod table;
mod untouched;

pub use counters::counters;
pub use listing::listing;
pub use runs::{guids, runs};
pub use samples::samples;
pub use table::MAX_LINE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    Samples,
    KernelTrace,
    /// With their dispatches.
    Counters,
    Agents,
    /// Totals for each instruction of a thread trace.
    Listing,
    /// Totals of what another file holds, such as `kernel_stats.csv`.
    Derived,
}

/// Tells a file's format from the column names in the start of its text.
pub fn recognise(head: &str) -> Option<Format> {
    let format = header::Header::find(head).map(|found| found.header.format);
    format.or_else(|| header::is_long_counter_header(head).then_some(Format::Counters))
}
