//! Writes a diff: for people as a table to each section, and for programs as one table.

use anyhow::Result;
use arrow::array::RecordBatch;
use itertools::Itertools;

use super::rows::{self, Row, Section};
use super::{Compared, Diff};
use crate::query::Session;
use crate::query::output::text::{markdown, printable, shortened};
use crate::query::output::{Format, Output, say};

/// Without a limit, people get so many kernels, the sections of the first few, and so many rows of each ranking.
const KERNELS: usize = 20;
const DETAILED_KERNELS: usize = 3;
const RANKED_ROWS: usize = 8;

/// The `table` format shortens longer kernel names in titles.
const NAME_WIDTH: usize = 100;

impl Diff {
    /// How the kernels fared, and whether the gate holds if this is one.
    pub fn summary(&self) -> String {
        let verdicts = self.kernels.iter().map(|kernel| kernel.judgement.verdict).dedup_with_count();
        let mut facts = verdicts.map(|(count, verdict)| format!("{count} {verdict}")).collect_vec();
        if !self.has_judged_any() {
            facts.push("no kernel has dispatch times or whole engine spans on both sides".to_owned());
        }
        match self.threshold {
            Some(threshold) if self.passes() => format!("Passed the gate at {threshold}: {}", facts.join(", ")),
            Some(threshold) => format!("Failed the gate at {threshold}: {}", facts.join(", ")),
            None => format!("Kernels: {}", facts.join(", ")),
        }
    }

    /// What a reader should know about the verdicts.
    pub fn note(&self) -> Option<String> {
        let lone = self.kernels.iter().filter(|kernel| kernel.judgement.lacks_noise()).count();
        let subject = if lone == 1 { "1 kernel has".to_owned() } else { format!("{lone} kernels have") };
        let outcome = if self.threshold.is_some() { "the threshold alone decides" } else { "any change counts" };
        (lone > 0).then(|| format!("{subject} one measurement a side, so the noise is not known and {outcome}"))
    }

    /// `limit` is the most rows of each ranking, and 0 gives everything.
    pub fn write(&self, session: &Session, output: &mut Output, limit: Option<usize>) -> Result<()> {
        let format = output.format();
        if format != Format::Markdown {
            self.warnings.iter().for_each(|warning| say("warning", warning));
            self.note().inspect(|note| say("note", note));
        }
        if matches!(format, Format::Table | Format::Markdown) {
            return Page { session, output, limit, is_cut: false }.write(self);
        }
        output.write(session.answer_with(self.rows(limit.unwrap_or(0))?)?)
    }
}

struct Page<'a> {
    session: &'a Session,
    output: &'a mut Output,
    limit: Option<usize>,
    is_cut: bool,
}

impl Page<'_> {
    fn write(mut self, diff: &Diff) -> Result<()> {
        let is_markdown = self.output.format() == Format::Markdown;
        if is_markdown {
            self.output.write_text(&format!("### {}\n\n", markdown(&diff.summary())))?;
            let warnings = diff.warnings.iter().map(|warning| format!("> **Warning:** {}\n\n", markdown(warning)));
            self.output.write_text(&warnings.chain(diff.note().map(|note| format!("> {note}.\n\n"))).join(""))?;
        } else {
            self.output.write_text(&format!("{}\n\n", diff.summary()))?;
        }
        let failing = diff.kernels.iter().filter(|kernel| kernel.judgement.verdict.fails()).count();
        let verdicts = diff.each_row().filter(|(_, row)| row.section == Section::Kernels).collect_vec();
        let shown = self.first(&verdicts, KERNELS.max(failing));
        if !shown.is_empty() {
            // A terminal needs the room for the names.
            let has_room = |column: &&str| is_markdown || !matches!(*column, "noise_from" | "delta");
            self.table(rows::batch(shown, &Section::Kernels.columns().split(' ').filter(has_room).join(" "))?)?;
        }
        let detailed = diff.kernels.iter().filter(|kernel| kernel.rows.len() > 1).collect_vec();
        for kernel in self.first(&detailed, DETAILED_KERNELS) {
            self.kernel(kernel, is_markdown)?;
        }
        let rest = "these are the largest changes; --kernel chooses kernels, and --limit 0 shows everything";
        match (self.is_cut, is_markdown) {
            (true, true) => {
                self.output.write_text("\nThese are the largest changes. `--limit 0` shows everything.\n")?
            }
            (true, false) => say("note", rest),
            (false, _) => {}
        }
        Ok(())
    }

    fn first<'a, T>(&mut self, items: &'a [T], most: usize) -> &'a [T] {
        let most = if self.limit == Some(0) { items.len() } else { most.min(items.len()) };
        self.is_cut |= most < items.len();
        &items[..most]
    }

    fn kernel(&mut self, kernel: &Compared, is_markdown: bool) -> Result<()> {
        let name = printable(&kernel.name);
        self.output.write_text(&if is_markdown {
            let name = name.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            format!("\n<details><summary><code>{name}</code></summary>\n")
        } else {
            format!("\n══ {}\n", shortened(&name, NAME_WIDTH))
        })?;
        let rows = kernel.rows.iter().filter(|row| row.section != Section::Kernels).map(|row| ("", row)).collect_vec();
        for rows in rows.chunk_by(|a, b| a.1.shares_table_with(b.1)) {
            let Some(&(_, Row { section, .. })) = rows.first() else { continue };
            let most = self.limit.unwrap_or(RANKED_ROWS);
            let shown = if section.is_ranked() { self.first(rows, most) } else { rows };
            let unit = rows.iter().map(|(_, row)| &row.unit).all_equal_value().ok();
            let mut files = shown.iter().filter(|_| *section == Section::Lines).flat_map(|(_, row)| &row.source);
            let file = files.all_equal_value().ok();
            let title =
                [section.title()].into_iter().chain(file.into_iter().chain(unit).map(String::as_str)).join(", ");
            let title = if is_markdown { format!("**{}**", markdown(&title)) } else { printable(&title).into_owned() };
            self.output.write_text(&format!("\n{title}{}\n", extent(rows, shown.len())))?;
            let in_title = [Some("kernel"), unit.and(Some("unit")), file.and(Some("source"))];
            let is_known = |column: &&str| in_title.contains(&Some(column));
            self.table(rows::batch(shown, &section.columns().split(' ').filter(|it| !is_known(it)).join(" "))?)?;
        }
        self.output.write_text(if is_markdown { "\n</details>\n" } else { "" })
    }

    /// Leaves out the columns that are null throughout.
    fn table(&mut self, rows: RecordBatch) -> Result<()> {
        let filled = rows.columns().iter().positions(|column| column.null_count() < column.len()).collect_vec();
        self.output.write(self.session.answer_with(rows.project(&filled)?)?)
    }
}

/// What a table that is cut would hide.
fn extent(rows: &[(&str, &Row)], shown: usize) -> String {
    if shown == rows.len() {
        return String::new();
    }
    let statuses = rows.iter().filter_map(|(_, row)| row.status).sorted().dedup_with_count();
    let statuses = statuses.map(|(count, status)| format!("{count} {status}")).join(", ");
    format!(" ({shown} of {}{}{statuses})", rows.len(), if statuses.is_empty() { "" } else { "; in all " })
}
