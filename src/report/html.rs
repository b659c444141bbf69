//! The report: one page that holds its style, its script and its data, and asks for nothing.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::listing::Kernel;
use super::read::BySite;
use super::table::Table;
use super::timeline::{Room, Timeline, Trace};
use super::{Comparison, Listings, page_code, rows};
use crate::query::output::text::printable;
use crate::query::{Answer, Filters, Request, Session, query_named};

/// While the data is larger, listings lose their cheapest instructions, down to the fewest.
const MOST_BYTES: usize = 9_000_000;
const FEWEST_INSTRUCTIONS: usize = 100;

/// These are shared among all kernels.
const TIMELINES: usize = 24;
const WAVES: usize = 16_000;
const STATE_BINS: i64 = 1_000_000;

const TIMELINES_OF_A_KERNEL: usize = 4;

const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("page/common.js"),
    include_str!("page/overview.js"),
    include_str!("page/tables.js"),
    include_str!("page/code.js"),
    include_str!("page/flame.js"),
    include_str!("page/loops.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
);

pub struct Report {
    pub listings: Listings,
    data: Value,
}

impl Report {
    /// Of the costliest kernels. A limit of 0 gives all.
    pub fn read(session: &mut Session, filters: &Filters, limit: usize) -> Result<Self> {
        let listings = Listings::read(session, filters, limit)?;
        let variants = listings.kernels.iter().map(|kernel| kernel.facts.variant.clone()).collect();
        let mut findings = by_variant(canned(session, "advise", filters)?)?;
        let mut stalls = by_variant(canned(session, "stalls", filters)?)?;
        let iterations = include_str!("../../sql/report/iterations.sql");
        let mut iterations = BySite::<Value>::read(session, iterations, filters, &variants)?;
        let mut traces = rows::all::<Trace>(Trace::ask(session, filters)?)?;
        traces.retain(|trace| variants.contains(&trace.variant));
        let mut traces = traces.into_iter().into_group_map_by(|trace| trace.variant.clone());
        let each = (TIMELINES / traces.len().max(1)).clamp(1, TIMELINES_OF_A_KERNEL);
        let shown = traces.values().map(|traces| traces.len().min(each)).sum::<usize>().max(1);
        let room = Room { waves: (WAVES / shown).max(1), bins: (STATE_BINS / shown as i64).max(1) };

        let mut kernels = Vec::new();
        for Kernel { facts, loops, .. } in &listings.kernels {
            let variant = &facts.variant;
            let traces = traces.remove(variant).unwrap_or_default();
            let timelines = traces.iter().take(each).map(|trace| Timeline::read(session, trace.clone(), room));
            let mut kernel = json!(facts);
            kernel["timelines"] = json!(timelines.collect::<Result<Vec<_>>>()?);
            kernel["traces"] = traces.len().into();
            kernel["findings"] = findings.remove(variant).unwrap_or_default().into();
            kernel["stalls"] = stalls.remove(variant).unwrap_or_default().into();
            kernel["loops"] = json!(loops);
            kernel["iterations"] = loops.iter().map(|it| Value::from(iterations.take(variant, it.site))).collect();
            kernels.push(kernel);
        }
        let tables = [
            Table::new("Recordings", canned(session, "summary", filters)?)?,
            Table::new("Diagnostics", rows::filtered(session, DIAGNOSTICS, filters)?)?,
        ];
        let mut data = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "filters": filters.to_string(),
            "left_out": listings.left_out,
            "warning": listings.warning,
            "tables": tables,
        });
        data["kernels"] = kernels.into();
        Ok(Self { listings, data })
    }

    pub fn html(mut self, title: &str, comparison: Option<Comparison>) -> Result<String> {
        self.data["title"] = title.into();
        self.data["comparison"] = json!(comparison);
        make_printable(&mut self.data);
        let page = include_str!("page/page.html").replacen("/* style */", include_str!("page/page.css"), 1);
        let page = page.replacen("/* script */", SCRIPT, 1);
        Ok(page.replacen("\"data goes here\"", &self.fitting_json()?, 1))
    }

    fn fitting_json(&mut self) -> Result<String> {
        let kernels = &self.listings.kernels;
        let mut most = kernels.iter().map(|kernel| kernel.instructions.len()).max().unwrap_or(0);
        loop {
            for (number, kernel) in kernels.iter().enumerate() {
                self.data["kernels"][number]["code"] = page_code::code(kernel, most);
            }
            // Without `<`, no text can end the element that holds it.
            let json = serde_json::to_string(&self.data)?.replace('<', r"\u003c");
            if json.len() <= MOST_BYTES || most <= FEWEST_INSTRUCTIONS {
                return Ok(json);
            }
            most = (most * 2 / 3).max(FEWEST_INSTRUCTIONS);
        }
    }
}

/// A browser would let a name reorder the text around it. Listings are printable as they are read.
fn make_printable(value: &mut Value) {
    match value {
        Value::String(text) => *text = printable(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(make_printable),
        Value::Object(fields) => fields.values_mut().for_each(make_printable),
        _ => {}
    }
}

const DIAGNOSTICS: &str = "select
    c.name as capture, d.severity, d.file, d.message, cast(sum(d.affected) as bigint) as affected
from diagnostics d
join captures c on c.capture_id = d.capture_id
where d.capture_id in (select capture_id from chosen_kernels)
group by 1, 2, 3, 4
order by d.severity = 'note', 1, 2, 3, 4";

fn canned(session: &mut Session, name: &str, filters: &Filters) -> Result<Answer> {
    let query = query_named(name).with_context(|| format!("no query `{name}`"))?;
    session.canned(&Request { filters: filters.clone(), ..Request::new(query)? })
}

/// Without the kernel's name, which can be long.
fn by_variant(answer: Answer) -> Result<HashMap<String, Vec<Value>>> {
    let keyed = |mut row: serde_json::Map<String, Value>| {
        row.remove("kernel");
        Some((row.remove("variant")?.as_str()?.to_owned(), row.into()))
    };
    Ok(rows::all(answer)?.into_iter().filter_map(keyed).into_group_map())
}
