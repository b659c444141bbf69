//! Counter files: long, with a row for each counter of a launch, or wide, with a column for each.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::columns::Column;
use super::dispatches::{Launch, Launches};
use super::header::Header;
use super::row::{Flaw, Row};
use super::table::Table;
use crate::import::InputFile;
use crate::model::{CounterValue, Diagnostic};

/// Gives each counter's total over a launch. A launch that was replayed has several.
///
/// It returns no findings, because [`super::runs`] has read every row.
pub fn counters(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(CounterValue) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let mut table = Table::open(file)?;
    let columns = CounterColumns::new(&table.header);
    let mut totals = Totals::default();
    let mut more = true;
    while more {
        more = table.read_some(|row| {
            if row.belongs_to(process) {
                let Launch { dispatch, chiplet, .. } = Launches::parse(row)?;
                columns.read(row, |name, value| totals.add(dispatch.id, name, chiplet, value))?;
                // A wide row has all instances, unless it is one chiplet's.
                if !columns.wide.is_empty() && chiplet.is_none() {
                    totals.close_sums();
                }
            }
            Ok(())
        })?;
        if !more {
            totals.close_sums();
        }
        for Total { dispatch_id, name, value } in totals.ready.drain(..) {
            sink(CounterValue { dispatch_id, name: &totals.names[name], value })?;
        }
    }
    Ok(Vec::new())
}

pub struct CounterColumns {
    /// The position and name of each counter of a wide file.
    wide: Vec<(usize, String)>,
}

impl CounterColumns {
    pub fn new(header: &Header) -> Self {
        Self { wide: header.counter_columns().filter(|_| !header.has(Column::CounterValue)).collect() }
    }

    pub fn read(&self, row: &mut Row, mut found: impl FnMut(&str, f64)) -> Result<(), Flaw> {
        if let Some(position) = row.header.position(Column::CounterValue) {
            let name = row.text(Column::CounterName).ok_or_else(|| row.lacks(Column::CounterName))?;
            // rocprofv3 writes a point in every value, so one that ends the file without it has lost digits.
            let ends_file = row.unterminated && position + 1 == row.header.names.len() && !row.header.saved_again;
            if ends_file && row.value(Column::CounterValue).is_some_and(|value| !value.contains('.')) {
                return Err(row.rejects(Column::CounterValue, "which lacks its decimals"));
            }
            row.counter(position)?.into_iter().for_each(|value| found(name, value));
        }
        for (position, name) in &self.wide {
            row.counter(*position)?.into_iter().for_each(|value| found(name, value));
        }
        Ok(())
    }
}

struct Total {
    dispatch_id: Option<i64>,
    name: usize,
    value: f64,
}

/// Sums instances, such as `TCC_HIT[3]`, and chiplets. A part that comes again starts the next total.
#[derive(Default)]
struct Totals {
    names: IndexSet<String, RandomState>,
    ready: Vec<Total>,
    sums: Vec<Total>,
    open: HashMap<(Option<i64>, usize), OpenSums>,
}

/// Of one counter of one launch.
#[derive(Default)]
struct OpenSums {
    /// A position in [`Totals::sums`] for each repeat.
    repeats: Vec<usize>,
    /// How often each instance and chiplet has come.
    parts: HashMap<(u32, Option<u16>), u32>,
}

impl Totals {
    fn add(&mut self, dispatch_id: Option<i64>, full_name: &str, chiplet: Option<u16>, value: f64) {
        let counter = full_name.strip_suffix(']').and_then(|name| name.split_once('[')).map(|(counter, _)| counter);
        let name = self.number(counter.unwrap_or(full_name));
        if counter.is_none() && chiplet.is_none() {
            return self.ready.push(Total { dispatch_id, name, value });
        }
        let instance = self.number(full_name) as u32;
        let open = self.open.entry((dispatch_id, name)).or_default();
        let seen = open.parts.entry((instance, chiplet)).or_default();
        if let Some(&sum) = open.repeats.get(*seen as usize) {
            self.sums[sum].value += value;
        } else {
            open.repeats.push(self.sums.len());
            self.sums.push(Total { dispatch_id, name, value });
        }
        *seen += 1;
    }

    fn number(&mut self, name: &str) -> usize {
        self.names.get_index_of(name).unwrap_or_else(|| self.names.insert_full(name.to_owned()).0)
    }

    fn close_sums(&mut self) {
        self.open.clear();
        self.ready.append(&mut self.sums);
    }
}
