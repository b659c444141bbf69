//! What a file says of each process in it.

use foldhash::{HashMap, HashSet};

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

    let mut runs = processes.launches.into_iter().map(Launches::into_run).collect::<Vec<_>>();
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
struct Processes {
    launches: Vec<Launches>,
    positions: HashMap<String, usize>,
}

impl Processes {
    fn of(&mut self, row: &Row) -> &mut Launches {
        let name = row.process();
        let position = self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.to_owned(), self.launches.len());
            self.launches.push(Launches::of_process(name));
            self.launches.len() - 1
        });
        &mut self.launches[position]
    }
}

/// The processes of a file that `rocpd convert` wrote. `None` for any other file, and for one with no rows.
pub fn guids(file: &InputFile) -> Option<Vec<String>> {
    let mut table = Table::open(file).ok().filter(|table| table.header.has(Column::Guid))?;
    let (mut guids, mut seen) = (Vec::new(), HashSet::default());
    let mut note = |row: &mut Row| {
        if !seen.contains(row.process()) {
            seen.insert(row.process().to_owned());
            guids.push(row.process().to_owned());
        }
        Ok(())
    };
    while table.read_some(&mut note).ok()? {}
    Some(guids).filter(|guids| !guids.is_empty())
}
