//! Counter records, which repeat a counter for each instance of its hardware block.

use foldhash::{HashMap, HashSet};

use super::collection::Collection;
use super::outline::Process;
use super::records::{self, Rejects};
use crate::import::{Contents, InputFile};
use crate::model::{CounterValue, Diagnostic, DiagnosticKind};

pub fn counters(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(CounterValue) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let contents = file.contents()?;
    let process = Process::find(file, &contents, process)?;
    let names: HashMap<_, _> = process.counter_names.iter().map(|counter| (counter.id.handle, &counter.name)).collect();
    let (mut rejects, mut replayed, mut nameless) = (Rejects::default(), HashSet::default(), 0);
    let read = |contents: &Contents, record| Collection::read(contents, record, true);
    records::for_each(&contents, process.collections, &mut rejects, read, |collection| {
        let dispatch_id = collection.launch.id();
        for (id, value) in collection.sums {
            match names.get(&id) {
                // A counter that several replays of a launch measure is one measurement made again.
                Some(_) if collection.is_replay && !replayed.insert((dispatch_id, id)) => {}
                Some(name) => sink(CounterValue { dispatch_id, name, value })?,
                None => nameless += 1,
            }
        }
        anyhow::Ok(())
    })?;
    let message = "some counter values are left out, because the list of counters does not name them";
    let nameless = (nameless > 0).then(|| file.problem(DiagnosticKind::StrayRows, message).counting(nameless));
    Ok(rejects.finding(file, "counter records").into_iter().chain(nameless).collect())
}
