//! Folded stacks, which flame graph tools read: on each line, frames between semicolons and then a count.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::Request;
use crate::query::Session;
use crate::query::output::say;
use crate::query::output::text::printable;
use crate::report::rows;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Weight {
    /// The cycles of traced waves
    Cycles,
    /// PC samples
    Samples,
}

#[derive(Deserialize)]
struct Stack {
    kernel: Option<String>,
    /// The device function that holds the code.
    callee: Option<String>,
    /// With line feeds between them.
    inlined: Option<String>,
    /// Whether the first of those is the kernel or the callee again.
    has_functions: bool,
    leaf: Option<String>,
    cycles: Option<i64>,
    samples: Option<i64>,
}

impl Stack {
    fn folded(&self) -> String {
        let kernel = self.kernel.as_deref().unwrap_or("(unknown kernel)");
        let inlined = self.inlined.iter().flat_map(|frames| frames.lines()).skip(self.has_functions.into());
        let frames = [kernel].into_iter().chain(self.callee.as_deref()).chain(inlined).chain(self.leaf.as_deref());
        frames.map(|frame| printable(frame).replace(';', ":")).join(";")
    }

    fn weight(&self, weight: Weight) -> Option<i64> {
        if weight == Weight::Cycles { self.cycles } else { self.samples }.filter(|&count| count > 0)
    }
}

pub fn write(session: &mut Session, request: &Request) -> Result<()> {
    ensure!(request.dispatches.is_empty(), "--to folded adds up all launches, so it takes no --dispatch");
    let mut answer = rows::filtered(session, include_str!("../../sql/export/stacks.sql"), &request.filters)?;
    let stacks: Vec<Stack> = answer.records().try_collect()?;
    let has = |weight| stacks.iter().any(|stack| stack.weight(weight).is_some());
    let weight = request.by.unwrap_or(if has(Weight::Cycles) { Weight::Cycles } else { Weight::Samples });
    if !has(weight) {
        let needed = match request.by {
            Some(Weight::Cycles) => "--by cycles needs a thread trace",
            Some(Weight::Samples) => "--by samples needs PC samples",
            None => "--to folded needs a thread trace or PC samples",
        };
        bail!(session.why_empty(&answer, &request.filters, needed)?);
    }
    if request.by.is_none() && weight == Weight::Cycles && has(Weight::Samples) {
        say("note", "these are cycles; --by samples gives the PC samples");
    }
    answer.warning().iter().for_each(|warning| say("warning", warning));

    let mut lines = BTreeMap::<_, i64>::new();
    for (stack, count) in stacks.iter().filter_map(|stack| Some((stack, stack.weight(weight)?))) {
        *lines.entry(stack.folded()).or_default() += count;
    }
    request.files.write_one("stacks.folded", |out| {
        Ok(lines.iter().try_for_each(|(stack, count)| writeln!(out, "{stack} {count}"))?)
    })
}
