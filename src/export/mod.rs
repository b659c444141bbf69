//! Writes a dataset in the formats of other tools. Each format is a file with a `write`.

mod att_csv;
mod duckdb;
mod files;
mod folded;
mod listing;
mod perfetto;
mod stats_csv;

use anyhow::{Result, ensure};

use crate::query::{Filters, Session};
pub use att_csv::Form;
pub use files::Files;
pub use folded::Weight;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// rocprofv3's totals for each instruction
    StatsCsv,
    /// rocprofv2's totals for each instruction
    AttCsv,
    /// A script for `duckdb -init`, with the tables, views and canned queries
    Duckdb,
    /// Waves, loops, markers and counters as tracks for Perfetto
    Perfetto,
    /// Stacks of inline frames for flame graph tools
    Folded,
}

#[derive(Debug, clap::Args)]
pub struct Request {
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    pub to: Format,

    /// What att-csv has in its first column [default: addr, or line for code without addresses]
    #[arg(long, ignore_case = true)]
    pub form: Option<Form>,

    /// What folded counts [default: cycles, or samples if there is no trace]
    #[arg(long, ignore_case = true)]
    pub by: Option<Weight>,

    /// Give perfetto each wave's states too, which makes the file many times larger
    #[arg(long)]
    pub states: bool,

    #[command(flatten)]
    pub filters: Filters,

    /// Only the launch with this id; repeat it for more launches
    #[arg(long = "dispatch", value_name = "ID")]
    pub dispatches: Vec<i64>,

    #[command(flatten)]
    pub files: Files,
}

pub fn write(session: &mut Session, request: &Request) -> Result<()> {
    ensure!(request.form.is_none() || request.to == Format::AttCsv, "--form is only for --to att-csv");
    ensure!(request.by.is_none() || request.to == Format::Folded, "--by is only for --to folded");
    ensure!(!request.states || request.to == Format::Perfetto, "--states is only for --to perfetto");
    match request.to {
        Format::StatsCsv => stats_csv::write(session, request),
        Format::Duckdb => duckdb::write(session, request),
        Format::AttCsv => att_csv::write(session, request),
        Format::Perfetto => perfetto::write(session, request),
        Format::Folded => folded::write(session, request),
    }
}
