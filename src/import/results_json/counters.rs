//! Counter records, which repeat a counter for each instance of its hardware block.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::dispatches::DispatchRecord;
use super::outline::Process;
use super::records::{self, Rejects};
use crate::import::json::{self, Cursor};
use crate::import::sdk::Handle;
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

/// What was collected over one launch.
pub struct Collection {
    pub launch: DispatchRecord,
    /// By counter id.
    sums: BTreeMap<u64, f64>,
    is_replay: bool,
}

impl Collection {
    pub fn read(contents: &Contents, record: Range<usize>, with_values: bool) -> json::Result<Self> {
        let (mut launch, mut sums, mut is_replay) = (None, BTreeMap::new(), false);
        let mut cursor = Cursor::at(contents, record.start);
        cursor.object(|cursor, key| match key {
            "dispatch_data" => cursor.value().map(|record| launch = Some(record)),
            "records" if with_values => {
                cursor.list(|cursor| instance(cursor).map(|(id, value)| *sums.entry(id).or_default() += value))
            }
            _ => {
                is_replay |= key == "replay_pass";
                cursor.skip()
            }
        })?;
        Ok(Self { launch: launch.ok_or_else(|| cursor.damaged("it has no dispatch_data"))?, sums, is_replay })
    }
}

fn instance(cursor: &mut Cursor) -> json::Result<(u64, f64)> {
    let (mut id, mut value) = (None, None);
    cursor.object(|cursor, key| match key {
        "counter_id" => cursor.value().map(|Handle { handle }| id = Some(handle)),
        "value" => cursor.float().map(|number| value = Some(number)),
        _ => cursor.skip(),
    })?;
    id.zip(value).ok_or_else(|| cursor.damaged("a value or its counter_id is missing"))
}
