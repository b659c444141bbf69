//! Turns the two sides of a kernel into rows.

use itertools::Itertools;

use super::code::{Matches, Pairs};
use super::pairing::Pairing;
use super::rows::{Row, Section};
use super::side::{Cost, Figure, Group, Instruction, Kernel, Line, Loop, Timing};
use crate::model::Enumeration;
use crate::query::output::text::file_name;

pub(super) fn compare(sides: [&Kernel; 2]) -> Vec<Row> {
    let matches = Matches::new(sides);
    let mut rows = Vec::new();
    for section in [Section::Totals, Section::Phases, Section::Rounds, Section::Counters] {
        rows.extend(figures(section, sides));
    }
    if sides.iter().all(|kernel| !kernel.loops.is_empty() || kernel.is_traced()) {
        rows.extend(matches.loops.iter().flat_map(|&pair| loop_rows(pair)));
    }
    let reasons = by_item(sides.map(|kernel| kernel.reasons.as_slice()));
    let opcodes = by_item(sides.map(|kernel| kernel.opcodes.as_slice()));
    for scale in scales(sides, |_, _| true) {
        rows.extend(scale.rows(Section::Lines, &matches.lines));
        rows.extend(scale.rows(Section::Reasons, &reasons));
        rows.extend(scale.rows(Section::Opcodes, &opcodes));
    }
    for scale in scales(sides, |kernel, timing| kernel.build.as_ref() == Some(&timing.variant)) {
        rows.extend(scale.rows(Section::Instructions, &matches.instructions));
    }
    rows.sort_by_key(|row| row.section);
    rows
}

fn by_item(sides: [&[Group]; 2]) -> Pairs<'_, Group> {
    Pairing::new(sides).anywhere(|group| Some(&group.item)).pairs()
}

fn figures(section: Section, sides: [&Kernel; 2]) -> Vec<Row> {
    let [before, after] = sides.map(|it| it.figures.iter().filter(|it| it.section == section.name()).collect_vec());
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    let pairs = Pairing::new([before.as_slice(), after.as_slice()]).anywhere(|figure| Some(&figure.item)).pairs();
    let row = |pair: [Option<&&Figure>; 2]| {
        let Figure { item, unit, .. } = newest(pair)?;
        let status = presence(pair).filter(|_| section == Section::Rounds);
        Some(Row { status, ..Row::new(section, item, unit, pair.map(|it| Some(it?.value))) })
    };
    let mut rows = pairs.into_iter().filter_map(row).collect_vec();
    let whole: f64 = rows.iter().filter_map(|row| row.delta).sum();
    if section == Section::Phases && whole != 0.0 {
        // Adding 0 makes a share of -0 a plain 0.
        rows.iter_mut().for_each(|row| row.delta_share = row.delta.map(|delta| delta / whole + 0.0));
    }
    rows
}

fn loop_rows(pair: [Option<&Loop>; 2]) -> Vec<Row> {
    let Some(Loop { depth, file, lines, .. }) = newest(pair) else { return Vec::new() };
    let row = |unit, of: fn(&Loop) -> Option<f64>| Row {
        status: presence(pair),
        at: pair.map(|it| address(it?.vaddr)),
        source: file.as_ref().zip(lines.as_ref()).map(|(file, lines)| format!("{}:{lines}", file_name(file))),
        ..Row::new(Section::Loops, &format!("depth {depth}"), unit, pair.map(|it| of(it?)))
    };
    vec![row("cycles per iteration", |it| it.cycles), row("trips", |it| it.trips)]
}

/// A way to weigh costs that both sides allow.
struct Scale {
    unit: &'static str,
    of: fn(Cost) -> Option<f64>,
    divisors: [f64; 2],
}

/// `covers` tells which builds the samples are of.
fn scales(sides: [&Kernel; 2], covers: fn(&Kernel, &Timing) -> bool) -> Vec<Scale> {
    let mut scales = Vec::new();
    if sides.iter().all(|kernel| kernel.is_traced()) {
        scales.push(Scale { unit: "cycles per wave", of: |cost| cost.cycles, divisors: [1.0; 2] });
        scales.push(Scale { unit: "executions per wave", of: |cost| cost.hits, divisors: [1.0; 2] });
    }
    let sampled = sides.map(|kernel| kernel.sampled().filter(|timing| covers(kernel, timing)).collect_vec());
    if sampled.iter().all(|timings| !timings.is_empty()) {
        let (unit, divisors) = if sampled.iter().flatten().all(|timing| timing.calls > 0) {
            ("samples per launch", sampled.map(|timings| timings.iter().map(|it| it.calls as f64).sum()))
        } else {
            let captures = |timings: Vec<&Timing>| timings.iter().map(|it| it.capture_id).dedup().count() as f64;
            ("samples per capture", sampled.map(captures))
        };
        scales.push(Scale { unit, of: |cost| cost.samples, divisors });
    }
    scales
}

impl Scale {
    /// The largest difference comes first. What a side lacks cost it nothing.
    fn rows<T: Costly>(&self, section: Section, pairs: &Pairs<'_, T>) -> Vec<Row> {
        let is_measured =
            |side: usize| pairs.iter().any(|pair| pair[side].and_then(|it| (self.of)(it.cost())).is_some());
        if !(is_measured(0) && is_measured(1)) {
            return Vec::new();
        }
        let row = |&pair: &[Option<&T>; 2]| {
            let values = [0, 1].map(|side| Some((self.of)(pair[side]?.cost()).unwrap_or(0.0) / self.divisors[side]));
            let [before, after] = values.map(Option::unwrap_or_default);
            let newest = newest(pair).filter(|_| before != 0.0 || after != 0.0)?;
            Some(Row {
                delta: Some(after - before),
                status: presence(pair).or_else(|| pair[0]?.was_edited(newest).then_some("edited")),
                at: pair.map(|it| it?.at()),
                source: newest.source(),
                ..Row::new(section, newest.item(), self.unit, values)
            })
        };
        let weight = |row: &Row| (row.delta.map(f64::abs), row.values[1]);
        let rows = pairs.iter().filter_map(row);
        rows.sorted_by(|a, b| weight(b).partial_cmp(&weight(a)).unwrap_or(std::cmp::Ordering::Equal)).collect()
    }
}

/// A part of a kernel that has a cost.
trait Costly {
    fn cost(&self) -> Cost;

    fn item(&self) -> &str;

    fn at(&self) -> Option<String> {
        None
    }

    fn source(&self) -> Option<String> {
        None
    }

    fn was_edited(&self, _into: &Self) -> bool {
        false
    }
}

impl Costly for Group {
    fn cost(&self) -> Cost {
        self.cost
    }

    fn item(&self) -> &str {
        &self.item
    }
}

impl Costly for Line {
    fn cost(&self) -> Cost {
        self.cost
    }

    fn item(&self) -> &str {
        if self.line.is_none() { "(no source line)" } else { self.text.as_deref().unwrap_or_default() }
    }

    fn at(&self) -> Option<String> {
        self.line.map(|line| line.to_string())
    }

    fn source(&self) -> Option<String> {
        self.file.as_deref().map(file_name).map(Into::into)
    }

    fn was_edited(&self, into: &Self) -> bool {
        self.text.as_ref().zip(into.text.as_ref()).is_some_and(|(before, after)| before != after)
    }
}

impl Costly for Instruction {
    fn cost(&self) -> Cost {
        self.cost
    }

    fn item(&self) -> &str {
        self.text.as_deref().unwrap_or("(unknown instruction)")
    }

    fn at(&self) -> Option<String> {
        address(self.vaddr)
    }

    fn source(&self) -> Option<String> {
        Some(format!("{}:{}", file_name(self.file.as_ref()?), self.line?))
    }
}

fn newest<T>([before, after]: [Option<T>; 2]) -> Option<T> {
    after.or(before)
}

fn presence<T>(pair: [Option<T>; 2]) -> Option<&'static str> {
    match pair {
        [None, _] => Some("added"),
        [_, None] => Some("removed"),
        _ => None,
    }
}

fn address(vaddr: Option<i64>) -> Option<String> {
    vaddr.map(|vaddr| format!("{vaddr:#x}"))
}
