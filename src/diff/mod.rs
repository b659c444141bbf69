//! Compares two sets of captures, and judges whether their kernels got slower. `docs/nightly.md` defines the result.
//!
//! The files in `sql/` here measure each side. The rest matches what they found, and judges it.

mod code;
mod conditions;
mod gate;
mod kernel;
mod levels;
mod pairing;
mod rows;
mod side;
mod text;

use anyhow::Result;
use arrow::array::RecordBatch;
use itertools::Itertools;

pub use gate::{Threshold, Verdict};
pub use rows::Section;
pub use side::Side;

use gate::Judgement;
use rows::Row;

/// `Diff::new(&Side::measure(&mut session, &before)?, &Side::measure(&mut session, &after)?, None)`
pub struct Diff {
    threshold: Option<Threshold>,
    /// Those that fail the gate come first, and then the largest changes.
    kernels: Vec<Compared>,
    warnings: Vec<String>,
}

struct Compared {
    name: String,
    judgement: Judgement,
    /// In the order of the sections. Those of [`Section::is_ranked`] have the largest difference first.
    rows: Vec<Row>,
}

/// What stands for the name of a kernel that has none.
const UNKNOWN_KERNEL: &str = "(unknown kernel)";

impl Diff {
    /// With a threshold it is a gate.
    pub fn new(before: &Side, after: &Side, threshold: Option<Threshold>) -> Self {
        let names = before.kernels.keys().merge(after.kernels.keys()).dedup().collect_vec();
        let mut remarks = Vec::new();
        let mut kernels = Vec::new();
        for &name in &names {
            let sides = [before, after].map(|side| side.kernels.get(name));
            // Beside named kernels, waves of unknown code are whatever else happened to run.
            let judgement = match name {
                None if names.len() > 1 => Judgement::without_measure(Verdict::Unjudged),
                _ => gate::judge(sides, threshold.unwrap_or_default()),
            };
            let mut rows = vec![judgement.row()];
            let name = name.as_deref().unwrap_or(UNKNOWN_KERNEL);
            if let [Some(before), Some(after)] = sides {
                rows.extend(kernel::compare([before, after]));
                let differences = conditions::differences([before, after]).into_iter();
                remarks.extend(differences.chain(judgement.remarks.clone()).map(|remark| (remark, name)));
            }
            kernels.push(Compared { name: name.to_owned(), judgement, rows });
        }
        kernels.sort_by(|a, b| a.judgement.by_urgency(&b.judgement));
        let of_sides = [("before", before), ("after", after)];
        let of_sides = of_sides.iter().filter_map(|(name, side)| Some(format!("{name}: {}", side.warning.as_ref()?)));
        Self { threshold, kernels, warnings: of_sides.chain(conditions::gathered(remarks)).collect() }
    }

    /// Whether the gate holds. It needs at least one kernel that could be judged.
    pub fn passes(&self) -> bool {
        self.kernels.iter().all(|kernel| !kernel.judgement.verdict.fails()) && self.has_judged_any()
    }

    fn has_judged_any(&self) -> bool {
        self.kernels.iter().any(|kernel| kernel.judgement.change().is_some())
    }

    /// What makes the two sides hard to compare.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The sections that have rows, each with `kernel` and its own columns.
    pub fn sections(&self) -> Result<Vec<(Section, RecordBatch)>> {
        let by_section = self.each_row().into_group_map_by(|(_, row)| row.section);
        let sections = by_section.into_iter().sorted_by_key(|&(section, _)| section);
        sections.map(|(section, rows)| Ok((section, rows::batch(&rows, section.columns())?))).collect()
    }

    /// All sections as one table, with the columns of them all. A `limit` above 0 cuts each ranking.
    pub fn rows(&self, limit: usize) -> Result<RecordBatch> {
        let rows = self.each_row().sorted_by_key(|(_, row)| row.section).collect_vec();
        let tables = rows.chunk_by(|a, b| a.0 == b.0 && a.1.shares_table_with(b.1));
        let kept = tables.flat_map(|table| table.iter().enumerate());
        let kept = kept.filter(|(rank, (_, row))| limit == 0 || *rank < limit || !row.section.is_ranked());
        rows::batch(&kept.map(|(_, &row)| row).collect_vec(), &rows::column_names())
    }

    fn each_row(&self) -> impl Iterator<Item = (&str, &Row)> {
        self.kernels.iter().flat_map(|kernel| kernel.rows.iter().map(|row| (kernel.name.as_str(), row)))
    }
}
