//! What a file says of each process in it.

use indexmap::{IndexMap, IndexSet};

use super::columns::Column;
use super::counters::CounterColumns;
use super::dispatches::Launches;
use super::row::{Flaw, Row};
use super::table::Table;
use super::{Format, agents, samples};
use crate::import::InputFile;
use crate::model::{Diagnostic, Run};

/// One for each process, and at least one. The first has the file's findings, except those of [`super::samples`].
pub fn runs(file: &InputFile, format: Format) -> Result<Vec<Run>, Diagnostic> {
    let mut table = Table::open(file)?;
    let counters = CounterColumns::new(&table.header);
    let mut processes = Processes::default();
    let mut read = |row: &mut Row| -> Result<(), Flaw> {
        match format {
            Format::Samples => {
                let method = samples::sample(row)?.method();
                processes.of(row).run.sample_methods.insert(method);
            }
            Format::KernelTrace => {
                let launch = Launches::parse(row)?;
                if !processes.of(row).add(launch) {
                    return Err(Flaw::Stray("its dispatch id is on an earlier line too".into()));
                }
            }
            Format::Counters => {
                let (launch, mut any) = (Launches::parse(row)?, false);
                counters.read(row, |_, _| any = true)?;
                let launches = processes.of(row);
                launches.add(launch);
                launches.run.has_counters |= any;
            }
            Format::Agents => {
                let gpu = agents::read(row)?;
                processes.of(row).run.agents.extend(gpu);
            }
            Format::Listing | Format::Derived => {}
        }
        Ok(())
    };

    // The samples of one process can be gigabytes, and the first tells as much as all.
    let first_suffices = format == Format::Samples && table.header.process_column().is_none();
    let wanted = |table: &Table| !(first_suffices && table.ledger.records > 0);
    while wanted(&table) && table.read_some(&mut read)? {}
    let diagnostics = if wanted(&table) { table.ledger.findings(file)? } else { Vec::new() };

    let mut runs = processes.0.into_values().map(Launches::into_run).collect::<Vec<_>>();
    match runs.as_mut_slice() {
        [] => runs.push(Run { diagnostics, ..Run::default() }),
        [only] => (only.process, only.diagnostics) = (None, diagnostics),
        [first, ..] => first.diagnostics = diagnostics,
    }
    for run in &mut runs {
        run.producer = Some(table.header.producer());
        agents::number(run);
    }
    Ok(runs)
}

#[derive(Default)]
struct Processes(IndexMap<String, Launches>);

impl Processes {
    fn of(&mut self, row: &Row) -> &mut Launches {
        let name = row.process();
        let known = self.0.get_index_of(name);
        let position = known.unwrap_or_else(|| self.0.insert_full(name.to_owned(), Launches::of_process(name)).0);
        &mut self.0[position]
    }
}

/// The processes of a file that `rocpd convert` wrote. `None` for any other file, and for one with no rows.
pub fn guids(file: &InputFile) -> Option<Vec<String>> {
    let mut table = Table::open(file).ok().filter(|table| table.header.has(Column::Guid))?;
    let mut guids = IndexSet::new();
    let mut note = |row: &mut Row| {
        guids.insert(row.process().to_owned());
        Ok(())
    };
    while table.read_some(&mut note).ok()? {}
    (!guids.is_empty()).then(|| guids.into_iter().collect())
}
