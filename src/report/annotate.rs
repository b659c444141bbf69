//! A kernel's source and assembly, interleaved for a terminal.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::Listings;
use super::listing::{Cause, Cost, Frame, Instruction, Kernel, Loop, share};
use crate::query::output;
use crate::query::output::colour::{AnsiColor, BOLD, FAINT, Ink, Painter};
use crate::query::output::text::{file_name, grouped, printable, shortened};

/// From these shares of its kernel, an instruction is coloured. A warm one also names its largest reason.
const WARM: f64 = 0.005;
const HOT: f64 = 0.05;

const NAME_WIDTH: usize = 100;

const PLAIN: Ink = Ink::new();
const SOURCE: Ink = AnsiColor::Cyan.on_default();
const LOOP: Ink = AnsiColor::Blue.on_default();
const CAUSE: Ink = AnsiColor::Magenta.on_default();

pub fn annotate(listings: &Listings, out: &mut dyn Write, painter: Painter) -> Result<()> {
    for (number, kernel) in listings.kernels.iter().enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        Printer::new(kernel, out, painter).print()?;
    }
    Ok(())
}

struct Column {
    name: &'static str,
    value: fn(&Cost) -> Option<i64>,
    is_share: bool,
    width: usize,
}

impl Column {
    /// Those that the kernel has a measure for.
    fn all(total: &Cost) -> Vec<Self> {
        let column = |name: &'static str, is_share, value: fn(&Cost) -> Option<i64>| {
            let mut column = Self { name, value, is_share, width: 0 };
            column.width = column.cell(total, total).len().max(name.len());
            value(total).map(|_| column)
        };
        let columns = [
            column("share", true, |cost| cost.cycles),
            column("cycles", false, |cost| cost.cycles),
            column("hits", false, |cost| cost.hits),
            column("sample_share", true, |cost| cost.samples),
            column("samples", false, |cost| cost.samples),
        ];
        columns.into_iter().flatten().collect()
    }

    fn cell(&self, cost: &Cost, total: &Cost) -> String {
        match (self.value)(cost).filter(|&value| value != 0) {
            Some(value) if self.is_share => percent(Some(value), (self.value)(total)),
            Some(value) => count(value),
            None => String::new(),
        }
    }
}

struct Printer<'a> {
    kernel: &'a Kernel,
    out: &'a mut dyn Write,
    painter: Painter,
    columns: Vec<Column>,
    address_width: usize,
    lanes: usize,
}

impl<'a> Printer<'a> {
    fn new(kernel: &'a Kernel, out: &'a mut dyn Write, painter: Painter) -> Self {
        let widths = kernel.instructions.iter().map(|instruction| address(instruction).len());
        let address_width = widths.max().unwrap_or(0).max("vaddr".len());
        let lanes = kernel.loops.iter().map(|it| it.lane + 1).max().unwrap_or(0);
        Self { kernel, out, painter, columns: Column::all(&kernel.facts.cost), address_width, lanes }
    }

    fn print(&mut self) -> Result<()> {
        let Kernel { facts, instructions, .. } = self.kernel;
        self.line(&[(PLAIN, "kernel   "), (BOLD, &facts.name)])?;
        let gpu = facts.gpu.iter().map(|gpu| format!(" on {}", printable(gpu))).join("");
        self.line(&[(PLAIN, &format!("variant  {}{gpu}\n", facts.variant))])?;
        let names = self.cells(|column| column.name.to_owned(), "vaddr");
        self.line(&[(BOLD, &format!("{names}{}instruction", self.brackets(|_| None)))])?;

        let (mut function, mut frames) = (instructions.first().and_then(|it| it.function.as_ref()), &[][..]);
        for (at, instruction) in instructions.iter().enumerate() {
            if std::mem::replace(&mut function, instruction.function.as_ref()) != function {
                let name = function.map_or("(unknown function)".into(), |name| shortened(name, NAME_WIDTH));
                self.remark(at, BOLD, &format!("function {name}"))?;
            }
            for opened in self.kernel.loops.iter().filter(|it| it.first == at) {
                self.loop_heading(opened)?;
            }
            if instruction.frames.last().is_some_and(|frame| frame.line.is_some()) && instruction.frames != frames {
                frames = &instruction.frames;
                self.remark(at, SOURCE, &self.source(frames))?;
            }
            self.instruction(at, instruction)?;
        }
        self.totals()
    }

    fn loop_heading(&mut self, opened: &Loop) -> Result<()> {
        let brackets = self.brackets(|it| match it.lane.cmp(&opened.lane) {
            std::cmp::Ordering::Equal if it.header == opened.header => Some('╭'),
            std::cmp::Ordering::Less if (it.first..=it.last).contains(&opened.first) => Some('│'),
            _ => None,
        });
        let totals = opened.totals;
        let facts = [
            opened.source.as_deref().map(|source| file_name(source).to_owned()),
            totals.mean_trips.map(|trips| format!("{} trips", grouped(&format!("{trips:.1}")).trim_end_matches(".0"))),
            totals.mean_cycles.map(|cycles| format!("{} cycles an iteration", count(cycles.round() as i64))),
        ];
        let header = self.kernel.instructions.get(opened.header).map(address).unwrap_or_default();
        let facts = std::iter::once(format!("loop {header}")).chain(facts.into_iter().flatten()).join(", ");
        self.line(&[(PLAIN, &self.cells(|_| String::new(), "")), (LOOP, &brackets), (LOOP, &facts)])
    }

    fn instruction(&mut self, at: usize, instruction: &Instruction) -> Result<()> {
        let (cost, total) = (&instruction.cost, &self.kernel.facts.cost);
        let heat = cost.heat(total);
        let ink = match heat {
            HOT.. => AnsiColor::Red.on_default().bold(),
            WARM.. => AnsiColor::Yellow.on_default(),
            _ if heat == 0.0 => FAINT,
            _ => PLAIN,
        };
        let cells = self.cells(|column| column.cell(cost, total), &address(instruction));
        let brackets = self.brackets(|it| match at {
            _ if at == it.last => Some('╰'),
            _ => (it.first..it.last).contains(&at).then_some('│'),
        });
        let padding = " ".repeat(44_usize.saturating_sub(instruction.text.width()));
        let reason =
            largest_reason(instruction).filter(|_| heat >= WARM).map(|reason| format!("{padding}  ; {reason}"));
        let text = format!("  {}", instruction.text);
        self.line(&[(ink, &cells), (LOOP, &brackets), (ink, &text), (FAINT, &reason.unwrap_or_default())])?;

        let waited = instruction.causes.iter().map(|cause| cause.cycles).sum();
        for cause in instruction.causes.iter().filter(|cause| cause.cycles > 0) {
            let text = format!("    ↳ {} {}", percent(Some(cause.cycles), Some(waited)), self.cause(cause));
            let brackets = self.brackets(|it| (it.first..it.last).contains(&at).then_some('│'));
            self.line(&[(PLAIN, &self.cells(|_| String::new(), "")), (LOOP, &brackets), (CAUSE, &text)])?;
        }
        Ok(())
    }

    fn cause(&self, cause: &Cause) -> String {
        let Some(operation) = cause.at.and_then(|at| self.kernel.instructions.get(at)) else {
            return "with nothing known to be outstanding".to_owned();
        };
        let source = operation.frames.last().and_then(location).map(|source| format!("  ({source})"));
        format!("for {} {}{}", address(operation), operation.text, source.unwrap_or_default())
    }

    /// The innermost line, and the outermost one if that is another.
    fn source(&self, frames: &[Frame]) -> String {
        let text = |frame: &Frame| self.kernel.sources.get(frame.file.as_ref()?)?.get(&frame.line?);
        let Some((own, callers)) = frames.split_last() else { return String::new() };
        let parts = [
            location(own),
            text(own).map(|text| shortened(text.trim(), NAME_WIDTH).into_owned()),
            callers.iter().find_map(location).map(|caller| format!("(inlined at {caller})")),
        ];
        parts.into_iter().flatten().join("  ")
    }

    fn totals(&mut self) -> Result<()> {
        let Kernel { facts, instructions, .. } = self.kernel;
        let rest = |value: fn(&Cost) -> Option<i64>| {
            let listed: i64 = instructions.iter().filter_map(|instruction| value(&instruction.cost)).sum();
            value(&facts.cost).map(|total| total - listed)
        };
        let (hits, cycles, samples) = (rest(|it| it.hits), rest(|it| it.cycles), rest(|it| it.samples));
        let unplaced = Cost { hits, cycles, samples, ..Cost::default() };
        for (cost, ink, label) in [(unplaced, PLAIN, "(unknown address)"), (facts.cost, BOLD, "total")] {
            if cost.heat(&facts.cost) > 0.0 {
                let cells = self.cells(|column| column.cell(&cost, &facts.cost), "");
                self.line(&[(ink, &format!("{cells}{}{label}", self.brackets(|_| None)))])?;
            }
        }
        Ok(())
    }

    /// A line that comes before the instruction at this position.
    fn remark(&mut self, at: usize, ink: Ink, text: &str) -> Result<()> {
        let brackets = self.brackets(|it| (it.first..=it.last).contains(&at).then_some('│'));
        self.line(&[(PLAIN, &self.cells(|_| String::new(), "")), (LOOP, &brackets), (ink, text)])
    }

    fn cells(&self, cell: impl Fn(&Column) -> String, address: &str) -> String {
        let cells = self.columns.iter().map(|column| format!("{:>1$}  ", cell(column), column.width)).join("");
        format!("{cells}{address:>0$}  ", self.address_width)
    }

    fn brackets(&self, glyph: impl Fn(&Loop) -> Option<char>) -> String {
        let in_lane = |lane| self.kernel.loops.iter().filter(|it| it.lane == lane).find_map(&glyph).unwrap_or(' ');
        (0..self.lanes).flat_map(|lane| [in_lane(lane), ' ']).collect()
    }

    fn line(&mut self, parts: &[(Ink, &str)]) -> Result<()> {
        let painted = parts.iter().map(|&(ink, text)| self.painter.paint(ink, text)).join("");
        Ok(writeln!(self.out, "{painted}")?)
    }
}

/// Issuing is no stall, so it needs no remark.
fn largest_reason(instruction: &Instruction) -> Option<String> {
    let largest = instruction.reasons.first().filter(|it| !matches!(it.reason.as_str(), "issue" | "issued"))?;
    let whole = instruction.reasons.iter().filter(|it| it.sampled == largest.sampled).map(|it| it.amount).sum();
    Some(format!("{} {}", percent(Some(largest.amount), Some(whole)), largest.reason))
}

fn address(instruction: &Instruction) -> String {
    instruction.vaddr.map(|vaddr| format!("{vaddr:#x}")).unwrap_or_default()
}

fn location(frame: &Frame) -> Option<String> {
    Some(format!("{}:{}", file_name(frame.file.as_ref()?), frame.line?))
}

fn count(number: i64) -> String {
    grouped(&number.to_string())
}

fn percent(part: Option<i64>, whole: Option<i64>) -> String {
    output::percent(share(part, whole))
}
