//! Launches, from the kernel trace and from the counter records.

use std::convert::Infallible;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::counters::Collection;
use super::outline::Process;
use super::records::{self, Rejects};
use crate::import::sdk::{Handle, nonzero};
use crate::import::{Contents, InputFile};
use crate::model::{AgentRef, Dispatch, Extent, Run};

#[derive(Deserialize)]
pub struct DispatchRecord {
    #[serde(default)]
    correlation_id: Correlation,
    #[serde(default)]
    start_timestamp: i64,
    #[serde(default)]
    end_timestamp: i64,
    dispatch_info: DispatchInfo,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Correlation {
    pub internal: i64,
    pub external: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DispatchInfo {
    dispatch_id: i64,
    kernel_id: i64,
    agent_id: Option<Handle>,
    queue_id: Option<Handle>,
    group_segment_size: Option<u32>,
    workgroup_size: Option<Axes>,
    grid_size: Option<Axes>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Axes {
    x: u32,
    y: u32,
    z: u32,
}

impl From<Axes> for [u32; 3] {
    fn from(Axes { x, y, z }: Axes) -> Self {
        [x, y, z]
    }
}

impl DispatchRecord {
    pub fn id(&self) -> Option<i64> {
        nonzero(self.dispatch_info.dispatch_id)
    }

    fn dispatch(&self, kernels: &HashMap<i64, usize>) -> Dispatch {
        let info = &self.dispatch_info;
        let extent = |axes: Axes| Extent::from_axes(<[u32; 3]>::from(axes).map(i64::from));
        Dispatch {
            id: self.id(),
            kernel: kernels.get(&info.kernel_id).copied(),
            agent: info.agent_id.map(|agent| AgentRef::Handle(agent.handle)),
            queue_id: info.queue_id.and_then(|queue| queue.handle.try_into().ok()),
            correlation_id: nonzero(self.correlation_id.internal),
            grid: info.grid_size.map(extent).unwrap_or_default(),
            workgroup: info.workgroup_size.map(extent).unwrap_or_default(),
            start_ns: nonzero(self.start_timestamp),
            end_ns: nonzero(self.end_timestamp),
            lds_bytes: info.group_segment_size.map(i64::from),
        }
    }
}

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
