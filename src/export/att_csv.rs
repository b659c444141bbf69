//! rocprofv2's `att_output_*.csv`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use csv::{Terminator, WriterBuilder};

use super::Request;
use super::files::short_name;
use super::listing::{self, Launch, Row};
use crate::query::Session;
use crate::query::output::text::inert;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// The instruction's address
    Addr,
    /// Its line in the listing
    Line,
}

pub fn write(session: &mut Session, request: &Request) -> Result<()> {
    listing::write_each(session, request, names, |rows| render(rows, request.form))
}

fn names(launches: &[Launch]) -> Vec<String> {
    let mut versions = HashMap::new();
    let name = |launch: &Launch| {
        let kernel = short_name(launch.kernel.as_deref().unwrap_or_default());
        // Some file systems ignore case.
        let version = versions.entry(kernel.to_lowercase()).and_modify(|version| *version += 1).or_insert(0);
        format!("att_output_{kernel}_v{version}.csv")
    };
    launches.iter().map(name).collect()
}

fn render(rows: &[Row], form: Option<Form>) -> Result<String> {
    let has_addresses = rows.iter().all(|row| row.instruction.vaddr.is_some());
    let form = form.unwrap_or(if has_addresses { Form::Addr } else { Form::Line });
    let mut csv = WriterBuilder::new().terminator(Terminator::CRLF).from_writer(Vec::new());
    let first_column = if form == Form::Addr { "Addr" } else { "Line" };
    csv.write_record([first_column, "Instruction", "Hitcount", "Cycles", "C++ Reference"])?;
    if form == Form::Addr {
        csv.write_record(["0x0", "; Begin ATT ASM", "0", "0", ""])?;
    }
    let mut line = 0;
    for Row { instruction, totals, label } in rows {
        let mut place = || match form {
            Form::Addr => instruction.vaddr.map(|vaddr| format!("{vaddr:#x}")).context(NO_ADDRESSES),
            Form::Line => {
                line += 1;
                Ok(line.to_string())
            }
        };
        if let Some(symbol) = label {
            csv.serialize((place()?, format!("; {symbol}"), 0, 0, ""))?;
        }
        csv.serialize((place()?, inert(&instruction.text), totals.hits, totals.latency, inert(&instruction.source)))?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}

const NO_ADDRESSES: &str = "this code was recorded without addresses; give --form line";
