//! Writes a dataset in the formats of other tools. Each format is a file with a `write`.

mod att_csv;
mod duckdb;
mod files;
mod listing;
mod stats_csv;

use anyhow::{Result, ensure};

use crate::query::{Filters, Session};
pub use att_csv::Form;
pub use files::Files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// rocprofv3's totals for each instruction
    StatsCsv,
    /// rocprofv2's totals for each instruction
    AttCsv,
    /// A script for `duckdb -init`, with the tables, views and canned queries
    Duckdb,
}

#[derive(Debug, clap::Args)]
pub struct Request {
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    pub to: Format,

    /// What att-csv has in its first column [default: addr, or line for code without addresses]
    #[arg(long, ignore_case = true)]
    pub form: Option<Form>,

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
    match request.to {
        Format::StatsCsv => stats_csv::write(session, request),
        Format::Duckdb => duckdb::write(session, request),
        Format::AttCsv => att_csv::write(session, request),
    }
}
