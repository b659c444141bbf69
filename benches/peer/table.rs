//! The rows of the result, in Markdown, each printed as soon as it is measured.

use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use itertools::Itertools;

use crate::Bench;
use crate::interface::Interface;

/// What was measured. As a goal: the least ratio, and the most time and bytes.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub ratio: Option<f64>,
    pub time: Option<Duration>,
    pub bytes: Option<u64>,
}

impl Figures {
    pub const NONE: Self = Self { ratio: None, time: None, bytes: None };

    pub const fn ratio(ratio: f64) -> Self {
        Self { ratio: Some(ratio), ..Self::NONE }
    }

    pub const fn time(time: Duration) -> Self {
        Self { time: Some(time), ..Self::NONE }
    }

    /// Adds how many times faster it is than a peer that took this long.
    pub fn against(self, peer: Duration) -> Self {
        Self { ratio: self.time.map(|time| peer.div_duration_f64(time)), ..self }
    }

    fn text(self, goal: Self) -> String {
        let marked = |text: String, misses: bool| if misses { format!("**{text}**") } else { text };
        let ratio = self.ratio.map(|it| marked(times(it), goal.ratio.is_some_and(|least| it < least)));
        let time = self.time.map(|it| marked(duration(it), goal.time.is_some_and(|most| it > most)));
        let bytes = self.bytes.map(|it| marked(megabytes(it), goal.bytes.is_some_and(|most| it > most)));
        [ratio, time, bytes].into_iter().flatten().join(", ")
    }
}

pub struct Row<'a> {
    pub path: &'a str,
    pub input: &'a str,
    pub peer: &'a str,
    pub goal: Figures,
}

pub fn print_header() {
    println!("| Path | Input | Peer | Goal | Command | Shell | Python |\n|---|---|---|---|---|---|---|");
}

impl Row<'_> {
    /// `measure` gives nothing for an interface that does not offer the path.
    pub fn print_each(
        &self,
        bench: &Bench,
        mut measure: impl FnMut(Interface) -> Result<Option<Figures>>,
    ) -> Result<()> {
        let cell = |&interface| if bench.through.contains(&interface) { measure(interface) } else { Ok(None) };
        self.print_cells(Interface::value_variants().iter().map(cell).try_collect()?);
        Ok(())
    }

    /// For what is the same through every interface, or only the command does.
    pub fn print(&self, figures: Figures) {
        self.print_cells(vec![Some(figures), None, None]);
    }

    fn print_cells(&self, cells: Vec<Option<Figures>>) {
        let Self { path, input, peer, goal } = self;
        let cells = cells.iter().map(|cell| cell.unwrap_or_default().text(*goal)).join(" | ");
        println!("| {path} | {input} | {peer} | {} | {cells} |", goal.text(Figures::NONE));
    }
}

/// Rounded down, so that a miss never reads as the goal.
fn times(ratio: f64) -> String {
    let steps = if ratio < 10.0 { 100.0 } else { 1.0 };
    format!("{}x", (ratio * steps + 1e-9).floor() / steps)
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..0.01 => format!("{:.1} ms", seconds * 1e3),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds @ ..120.0 => format!("{seconds:.2} s"),
        seconds => format!("{:.1} min", seconds / 60.0),
    }
}

pub fn megabytes(bytes: u64) -> String {
    let digits = usize::from(bytes < 10_000_000);
    format!("{:.digits$} MB", bytes as f64 / 1e6)
}

pub fn millions(count: u64, what: &str) -> String {
    let digits = usize::from(count < 10_000_000);
    format!("{:.digits$} M {what}", count as f64 / 1e6)
}
