//! The record of a launch, and the record of the counters that were collected over one.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::Deserialize;

use crate::import::Contents;
use crate::import::json::{self, Cursor};
use crate::import::sdk::{Handle, nonzero};
use crate::model::{AgentRef, Dispatch, Extent};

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

    pub fn dispatch(&self, kernels: &HashMap<i64, usize>) -> Dispatch {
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

/// What was collected over one launch.
pub struct Collection {
    pub launch: DispatchRecord,
    /// By counter id.
    pub sums: BTreeMap<u64, f64>,
    pub is_replay: bool,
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
