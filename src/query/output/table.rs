//! The `table` format, for people. It alone fits a width, and says what that cost.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::cells::{self, Row, Style};
use super::colour::{AnsiColor, BOLD, FAINT, Ink, Painter};
use super::destination::Destination;
use super::layout::{self, BAR_WIDTH, Demand, GAP, Slot};
use super::{say, text};
use crate::query::{Answer, Header, ResultColumn};

/// Rows are laid out this many at a time, or more. If later ones need other widths, the column names are repeated.
const PAGE_ROWS: usize = 1000;

/// Text under a row is indented so far, and wrapped at this width if the terminal is wider.
const BELOW_INDENT: usize = 6;
const BELOW_WIDTH: usize = 120;

const NULL: &str = "-";

const BAR: Ink = AnsiColor::Cyan.on_default();

pub(super) fn write(answer: &mut Answer, out: &mut Destination) -> Result<()> {
    let mut table = Table::new(&answer.schema(), answer.header, out.width().unwrap_or(usize::MAX));
    let (styles, sections) = (table.styles(), table.sections());
    let (limit, header) = (answer.table_rows.unwrap_or(usize::MAX), answer.header);
    let mut page = Vec::new();
    let (mut total, mut kept) = (0, 0);
    let (mut section, mut in_section) = (Vec::new(), 0);
    let mut filled = BTreeSet::new();
    for batch in answer {
        let batch = batch?;
        let wanted = if sections.is_empty() { batch.num_rows().min(limit - kept) } else { batch.num_rows() };
        total += batch.num_rows();
        let shown = batch.slice(0, wanted);
        filled.extend(filled_columns(&shown));
        for row in cells::styled_rows(&shown, &styles)? {
            let own = sections.iter().map(|&index| row[index].clone()).collect_vec();
            in_section = if own == section { in_section + 1 } else { 1 };
            section = own;
            if in_section <= limit {
                kept += 1;
                page.push(row);
            }
        }
        if page.len() >= PAGE_ROWS {
            table.write_page(&std::mem::take(&mut page), out)?;
        }
    }
    if table.widths.is_none() && header.is_some() && total > 0 {
        table.write_whole(&page, &sections, out)?;
    } else {
        table.write_page(&page, out)?;
    }
    out.flush()?;
    for legend in header.iter().flat_map(|header| &header.legends) {
        if legend.column.as_ref().map_or(total > 0, |column| filled.contains(column)) {
            say("note", &legend.text);
        }
    }
    if total > kept {
        let remedy = if header.is_some() { "--limit 0" } else { ".maxrows 0" };
        say("note", &format!("these are {kept} of {} rows; {remedy} shows all", text::grouped(&total.to_string())));
    }
    if let Some(losses) = table.losses().filter(|_| total > 0 || header.is_none()) {
        say("note", &format!("{losses}; --format csv has it all"));
    }
    Ok(())
}

/// Writes a few rows with no notes, and returns what fitting them cost.
pub(super) fn write_page(
    schema: &Schema,
    header: Option<&'static Header>,
    batches: impl Iterator<Item = RecordBatch>,
    room: usize,
    out: &mut Destination,
) -> Result<Option<String>> {
    let mut table = Table::new(schema, header, room);
    let (styles, sections) = (table.styles(), table.sections());
    let rows: Vec<Row> = batches.map(|batch| cells::styled_rows(&batch, &styles)).flatten_ok().try_collect()?;
    if header.is_some() && !rows.is_empty() {
        table.write_whole(&rows, &sections, out)?;
    } else if !styles.is_empty() {
        table.write_page(&rows, out)?;
    }
    Ok(table.losses())
}

/// The names of the columns that have a value.
fn filled_columns(batch: &RecordBatch) -> impl Iterator<Item = String> {
    let columns = batch.schema_ref().fields().iter().zip(batch.columns());
    columns.filter(|(_, array)| array.logical_null_count() < array.len()).map(|(field, _)| field.name().clone())
}

#[derive(Clone)]
struct Column {
    name: String,
    style: Style,
    declared: Option<&'static ResultColumn>,
    demand: Demand,
}

impl Column {
    fn new(field: &Field, header: Option<&'static Header>) -> Self {
        let declared = header.and_then(|header| header.column(field.name()));
        let name = text::printable(field.name()).into_owned();
        let style = Style::of(field);
        let demand = Demand {
            width: 0,
            name_width: name.width(),
            can_shrink: matches!(style, Style::Text | Style::Prose),
            is_detail: declared.is_some_and(|column| column.is_detail || column.is_tiebreak),
            is_subject: declared.is_some() && matches!(style, Style::Text | Style::Prose),
            has_bar: style == Style::Percent,
        };
        Self { name, style, declared, demand }
    }

    fn is(&self, attribute: impl FnOnce(&ResultColumn) -> bool) -> bool {
        self.declared.is_some_and(attribute)
    }

    fn is_below(&self) -> bool {
        self.is(|it| it.is_below)
    }

    /// One line of a cell, or of the column's name, as wide as the slot.
    fn padded(&self, text: &str, slot: Slot, is_name: bool, painter: Painter) -> String {
        let has_bar = slot.has_bar && !is_name;
        let width = if has_bar { slot.width - BAR_WIDTH - 1 } else { slot.width };
        let padding = " ".repeat(width.saturating_sub(text.width()));
        let painted = match text {
            _ if is_name => painter.paint(BOLD, text),
            _ if text == NULL || self.style == Style::Hex => painter.paint(FAINT, text),
            _ => text.to_owned(),
        };
        if has_bar {
            let bar = cells::bar(text, BAR_WIDTH);
            format!("{padding}{painted} {}{}", painter.paint(BAR, &bar), " ".repeat(BAR_WIDTH - bar.chars().count()))
        } else if self.style.is_right_aligned() && !slot.has_bar {
            padding + &painted
        } else {
            painted + &padding
        }
    }

    /// The lines of a cell at their full width.
    fn lines(&self, cell: Option<&str>) -> Vec<String> {
        match cell {
            None => vec![NULL.to_owned()],
            Some(prose) if self.style == Style::Prose => prose.lines().map(|it| text::printable(it).into()).collect(),
            Some(other) => vec![text::printable(&other.replace('\t', " ")).into()],
        }
    }
}

struct Table {
    columns: Vec<Column>,
    room: usize,
    /// As the column names were last written.
    widths: Option<Vec<Option<Slot>>>,
    shortened: BTreeSet<String>,
    left_out: BTreeSet<String>,
}

impl Table {
    fn new(schema: &Schema, header: Option<&'static Header>, room: usize) -> Self {
        let columns = schema.fields().iter().map(|field| Column::new(field, header)).collect();
        Self { columns, room, widths: None, shortened: BTreeSet::new(), left_out: BTreeSet::new() }
    }

    fn styles(&self) -> Vec<Style> {
        self.columns.iter().map(|column| column.style).collect()
    }

    fn sections(&self) -> Vec<usize> {
        self.columns.iter().positions(|column| column.is(|it| it.is_section)).collect()
    }

    /// A canned answer that fits one page can be arranged by what all its rows hold.
    fn write_whole(&mut self, rows: &[Row], sections: &[usize], out: &mut Destination) -> Result<()> {
        let mut columns = self.columns.clone();
        for index in (1..columns.len()).filter(|&index| self.columns[index].is(|it| it.is_tiebreak)) {
            let pairs = rows.iter().map(|row| (&row[index - 1], &row[index])).unique();
            columns[index].demand.is_detail = pairs.map(|(before, _)| before).all_unique();
        }
        for (number, rows) in rows.chunk_by(|a, b| sections.iter().all(|&index| a[index] == b[index])).enumerate() {
            let mut rows = rows.to_vec();
            (self.columns, self.widths) = (columns.clone(), None);
            out.write_text(if number == 0 { "" } else { "\n" })?;
            self.write_headings(&mut rows, out)?;
            self.write_page(&rows, out)?;
        }
        Ok(())
    }

    /// Takes out the columns that say the same in every row: headings, and nulls.
    fn write_headings(&mut self, rows: &mut [Row], out: &mut Destination) -> Result<()> {
        let mut headings = Vec::new();
        for index in (0..self.columns.len()).rev() {
            let Ok(value) = rows.iter().map(|row| row[index].clone()).all_equal_value() else { continue };
            if (value.is_none() || self.columns[index].is(|it| it.is_heading)) && self.columns.len() > 1 {
                let column = self.columns.remove(index);
                rows.iter_mut().for_each(|row| drop(row.remove(index)));
                headings.extend(value.map(|value| (column.name, text::printable(&value).into_owned())));
            }
        }
        let name_width = headings.iter().map(|(name, _)| name.width()).max().unwrap_or_default();
        for (name, value) in headings.iter().rev() {
            let value = self.shorten(name, value, self.room.saturating_sub(name_width + GAP));
            let name = out.painter().paint(BOLD, &format!("{name:name_width$}"));
            writeln!(out, "{name}{:GAP$}{value}", "")?;
        }
        Ok(out.write_text(if headings.is_empty() { "" } else { "\n" })?)
    }

    fn write_page(&mut self, rows: &[Row], out: &mut Destination) -> Result<()> {
        let lines = |row: &Row| self.columns.iter().zip(row).map(|(it, cell)| it.lines(cell.as_deref())).collect_vec();
        let (cells, rows) = (rows, rows.iter().map(lines).collect_vec());
        for (index, column) in self.columns.iter_mut().enumerate() {
            let widths = rows.iter().flat_map(|row| &row[index]).map(|line| line.width());
            column.demand.width = widths.fold(column.demand.width, usize::max);
        }
        let mut widths =
            layout::fit(&self.columns.iter().filter(|it| !it.is_below()).map(|it| it.demand).collect_vec(), self.room);
        self.columns.iter().positions(Column::is_below).for_each(|index| widths.insert(index, None));
        if self.widths.as_ref() != Some(&widths) {
            let is_first = self.widths.replace(widths.clone()).is_none();
            out.write_text(if is_first { "" } else { "\n" })?;
            self.write_row(self.columns.iter().map(|it| vec![it.name.clone()]).collect(), &widths, true, out)?;
            let rule = widths.iter().flatten().map(|slot| "─".repeat(slot.width)).join(&" ".repeat(GAP));
            let rule = out.painter().paint(FAINT, &rule);
            writeln!(out, "{rule}")?;
            let left_out = self.columns.iter().zip(&widths).filter(|(it, width)| width.is_none() && !it.is_below());
            self.left_out.extend(left_out.map(|(column, _)| column.name.clone()));
        }
        for (number, (row, cells)) in rows.into_iter().zip(cells).enumerate() {
            out.write_text(if number > 0 && self.columns.iter().any(Column::is_below) { "\n" } else { "" })?;
            self.write_row(row, &widths, false, out)?;
            self.write_below(cells, out)?;
        }
        Ok(())
    }

    fn write_below(&self, row: &Row, out: &mut Destination) -> Result<()> {
        let below = || self.columns.iter().zip(row).filter(|(column, _)| column.is_below());
        let name_width = below().map(|(column, _)| column.name.width() + GAP).max().unwrap_or_default();
        let width = self.room.min(BELOW_WIDTH).saturating_sub(BELOW_INDENT + name_width).max(layout::NARROWEST);
        for (column, cell) in below().filter_map(|(column, cell)| Some((column, cell.as_deref()?))) {
            let names = std::iter::once(column.name.as_str()).chain(std::iter::repeat(""));
            for (name, line) in names.zip(text::wrapped(&text::printable(cell), width)) {
                writeln!(out, "{:BELOW_INDENT$}{name:name_width$}{line}", "")?;
            }
        }
        Ok(())
    }

    fn write_row(
        &mut self,
        row: Vec<Vec<String>>,
        slots: &[Option<Slot>],
        is_names: bool,
        out: &mut Destination,
    ) -> Result<()> {
        let shown = row.into_iter().zip(slots).enumerate();
        let shown =
            shown.filter_map(|(index, (lines, &slot))| Some((index, self.fitted(index, lines, slot?.width), slot?)));
        let (shown, painter) = (shown.collect_vec(), out.painter());
        for number in 0..shown.iter().map(|(_, lines, _)| lines.len()).fold(1, usize::max) {
            let mut cells = shown.iter().map(|(index, lines, slot)| {
                self.columns[*index].padded(lines.get(number).map_or("", String::as_str), *slot, is_names, painter)
            });
            writeln!(out, "{}", cells.join(&" ".repeat(GAP)).trim_end())?;
        }
        Ok(())
    }

    fn fitted(&mut self, index: usize, lines: Vec<String>, width: usize) -> Vec<String> {
        let Column { name, style, .. } = &self.columns[index];
        if lines.iter().all(|line| line.width() <= width) {
            lines
        } else if *style == Style::Prose {
            lines.iter().flat_map(|line| text::wrapped(line, width)).map(str::to_owned).collect()
        } else {
            let name = name.clone();
            lines.iter().map(|line| self.shorten(&name, line, width)).collect()
        }
    }

    fn shorten(&mut self, name: &str, value: &str, width: usize) -> String {
        if value.width() > width {
            self.shortened.insert(name.to_owned());
        }
        text::shortened(value, width).into_owned()
    }

    fn losses(&self) -> Option<String> {
        let losses = [("shortened", &self.shortened), ("left out", &self.left_out)];
        let losses = losses.iter().filter(|(_, names)| !names.is_empty());
        let losses = losses.map(|(how, names)| format!("{how} {}", names.iter().join(", "))).join("; ");
        (!losses.is_empty()).then_some(losses)
    }
}
