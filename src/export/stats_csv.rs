//! rocprofv3's `stats_*.csv`.

use anyhow::Result;
use csv::{QuoteStyle, WriterBuilder};
use itertools::Itertools;
use regex::Regex;

use super::Request;
use super::listing::{self, Launch, Row, Totals};
use crate::code_object::demangle_as_gnu;
use crate::query::Session;
use crate::query::output::text::inert;

pub fn write(session: &mut Session, request: &Request) -> Result<()> {
    listing::write_each(session, request, names, render)
}

fn names(launches: &[Launch]) -> Vec<String> {
    let agent = Regex::new(r"_([0-9]{1,20})_(?:dispatch|shader_engine)_").expect("the pattern is valid");
    let is_one_capture = launches.iter().map(|launch| launch.capture_id).all_equal();
    let name = |launch: &Launch| {
        let found = agent.captures_iter(launch.file.as_deref().unwrap_or_default()).last();
        let agent = found.as_ref().map_or("0", |found| &found[1]);
        let capture = if is_one_capture { String::new() } else { format!("{}_", launch.capture_id) };
        format!("stats_{capture}ui_output_agent_{agent}_dispatch_{}.csv", launch.dispatch_id.unwrap_or(0))
    };
    launches.iter().map(name).collect()
}

fn render(rows: &[Row]) -> Result<String> {
    let mut csv = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(Vec::new());
    csv.write_record(["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"])?;
    for Row { instruction, totals, label } in rows {
        let (object, vaddr) = (instruction.code_object_id.unwrap_or(0), instruction.vaddr);
        if let Some(symbol) = label {
            let demangled = demangle_as_gnu(symbol).unwrap_or_default();
            csv.serialize((object, vaddr, format!("; {symbol}"), 0, 0, 0, 0, inert(&demangled)))?;
        }
        let Totals { hits, latency, stall, idle } = totals;
        let (text, source) = (inert(&instruction.text), inert(&instruction.source));
        csv.serialize((object, vaddr, text, hits, latency, stall, idle, source))?;
    }
    Ok(String::from_utf8(csv.into_inner()?)?)
}
