//! Launches, from the kernel trace and from the counter records.

use std::convert::Infallible;

use foldhash::{HashMap, HashSet};

use super::collection::{Collection, DispatchRecord};
use super::outline::Process;
use super::records::{self, Rejects};
use crate::import::{Contents, InputFile};
use crate::model::Run;

pub fn add(run: &mut Run, file: &InputFile, contents: &Contents, process: &Process, kernels: &HashMap<i64, usize>) {
    let mut seen = HashSet::default();
    let mut add = |record: DispatchRecord| {
        if record.id().is_none_or(|id| seen.insert(id)) {
            run.dispatches.push(record.dispatch(kernels));
        }
        Ok::<_, Infallible>(())
    };
    let mut rejects = Rejects::default();
    let Ok(()) = records::for_each(contents, process.dispatches, &mut rejects, records::deserialize, &mut add);
    // Reading the counters reports the records that are rejected here.
    let launch = |contents: &Contents, record| Collection::read(contents, record, false).map(|read| read.launch);
    let Ok(()) = records::for_each(contents, process.collections, &mut Rejects::default(), launch, &mut add);
    run.has_counters = records::has_any(contents, process.collections);
    run.diagnostics.extend(rejects.finding(file, "dispatches"));
}
