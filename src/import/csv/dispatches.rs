//! The launch that a row of a kernel trace or of a counter file describes.

use foldhash::{HashMap, HashSet};

use super::columns::Column::{self, *};
use super::row::{Flaw, Row};
use crate::import::sdk;
use crate::model::{AgentRef, Dispatch, Extent, KernelResources, KernelSymbol, Run};

pub struct Launch<'a> {
    pub dispatch: Dispatch,
    /// If the row holds only this chiplet's share of the counters.
    pub chiplet: Option<u16>,
    kernel_name: Option<&'a str>,
    resources: KernelResources,
}

/// A process's run, while it is being read.
#[derive(Default)]
pub struct Launches {
    pub run: Run,
    ids: HashSet<i64>,
    kernels: HashMap<KernelSymbol, usize>,
}

impl Launches {
    pub fn of_process(name: &str) -> Self {
        Self { run: Run { process: Some(name.to_owned()), ..Run::default() }, ..Self::default() }
    }

    pub fn parse<'a>(row: &mut Row<'a>) -> Result<Launch<'a>, Flaw> {
        let id_column = [DispatchId, Index].into_iter().find(|&column| row.header.has(column));
        let (static_lds_bytes, lds_bytes) = lds(row)?;
        let dispatch = Dispatch {
            id: id_column.map(|column| row.required(column)).transpose()?,
            kernel: None,
            agent: agent(row)?,
            queue_id: row.integer(QueueId)?,
            correlation_id: row.integer(CorrelationId)?,
            grid: extent(row, Grid, [GridX, GridY, GridZ])?,
            workgroup: extent(row, Workgroup, [WorkgroupX, WorkgroupY, WorkgroupZ])?,
            start_ns: row.time(Start)?,
            end_ns: row.time(End)?,
            lds_bytes,
        };
        if dispatch.id.is_none() && dispatch.start_ns.is_none() {
            return Err(row.lacks(Start));
        }
        if row.unterminated && dispatch.end_ns.is_some() && dispatch.end_ns < dispatch.start_ns {
            return Err(row.rejects(End, "which is before the start"));
        }
        let agprs = row.integer(Agprs)?;
        let resources = KernelResources {
            vgprs: row.integer::<u32>(Vgprs)?.map(|vgprs| vgprs.saturating_add(agprs.unwrap_or(0))),
            agprs,
            sgprs: row.integer(Sgprs)?,
            static_lds_bytes,
            scratch_bytes: row.integer(Scratch)?,
            wave_size: row.integer(WaveSize)?,
            ..KernelResources::default()
        };
        Ok(Launch { dispatch, chiplet: row.integer(Chiplet)?, kernel_name: row.text(KernelName), resources })
    }

    /// Returns false, and keeps the earlier one, if its id is known.
    pub fn add(&mut self, Launch { mut dispatch, kernel_name, resources, .. }: Launch) -> bool {
        if dispatch.id.is_some_and(|id| !self.ids.insert(id)) {
            return false;
        }
        dispatch.kernel = kernel_name.map(|name| {
            *self.kernels.entry(kernel(name, resources)).or_insert_with_key(|kernel| {
                self.run.kernels.push(kernel.clone());
                self.run.kernels.len() - 1
            })
        });
        self.run.dispatches.push(dispatch);
        true
    }

    pub fn into_run(mut self) -> Run {
        // Node 0 is a CPU, so a file that launches on it counts GPUs.
        if self.run.dispatches.iter().any(|dispatch| dispatch.agent == Some(AgentRef::Node(0))) {
            for dispatch in &mut self.run.dispatches {
                if let Some(AgentRef::Node(index)) = dispatch.agent {
                    dispatch.agent = Some(AgentRef::Gpu(index));
                }
            }
        }
        self.run
    }
}

fn kernel(shown: &str, resources: KernelResources) -> KernelSymbol {
    let name = sdk::without_descriptor(shown);
    let symbol = (shown.ends_with(".kd") || name.starts_with("_Z")).then(|| name.to_owned());
    KernelSymbol { name: name.to_owned(), symbol, entry: None, resources }
}

/// The kernel's static LDS, or else the launch's whole.
fn lds(row: &mut Row) -> Result<(Option<u32>, Option<i64>), Flaw> {
    let header = row.header;
    // `rocpd convert` puts the whole under rocprofv3's name for the static part, and rocprof-compute does the reverse.
    let (column, is_static) = if header.has(LdsBlock) {
        (LdsBlock, !header.has(Guid))
    } else {
        (Lds, header.has(GpuId) && header.has(KernelId))
    };
    Ok(if is_static { (row.integer(column)?, None) } else { (None, row.integer(column)?) })
}

fn agent(row: &mut Row) -> Result<Option<AgentRef>, Flaw> {
    let column = if row.header.has(AgentId) { AgentId } else { GpuId };
    let Some((word, number)) = row.text(column).and_then(|text| text.split_once(' ')) else {
        return Ok(row.integer(column)?.map(AgentRef::Node));
    };
    match number.trim().parse() {
        Ok(number) if word.eq_ignore_ascii_case("agent") => Ok(Some(AgentRef::LogicalNode(number))),
        Ok(number) if word.eq_ignore_ascii_case("gpu") => Ok(Some(AgentRef::Gpu(number))),
        _ => Err(row.rejects(column, "which names no GPU")),
    }
}

fn extent(row: &mut Row, total: Column, [x, y, z]: [Column; 3]) -> Result<Extent, Flaw> {
    Ok(match (row.integer(x)?, row.integer(y)?, row.integer(z)?) {
        (Some(x), Some(y), Some(z)) => Extent::from_axes([x, y, z]),
        _ => Extent { axes: None, total: row.integer(total)? },
    })
}
