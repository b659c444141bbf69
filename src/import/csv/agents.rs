//! GPUs, from rocprofv3's `agent_info.csv` and rocprof-compute's `sysinfo.csv`.

use super::columns::Column::{self, *};
use super::row::{Flaw, Row};
use crate::model::{Agent, AgentRef, Run};

/// `None` for what is no GPU.
pub fn read(row: &mut Row) -> Result<Option<Agent>, Flaw> {
    let node = row.header.has(NodeId).then(|| row.required(NodeId)).transpose()?;
    match row.text(AgentType).map(str::to_ascii_uppercase).as_deref() {
        None | Some("GPU") => {}
        Some("CPU" | "NIC" | "UNK") => return Ok(None),
        Some(_) => return Err(row.rejects(AgentType, "which is no type of agent")),
    }
    if node.is_none() && !row.text(Architecture).is_some_and(|target| target.to_lowercase().starts_with("gfx")) {
        return Err(row.rejects(Architecture, "which names no GPU"));
    }
    let names = [node.map(AgentRef::Node), row.integer(LogicalNodeId)?.map(AgentRef::LogicalNode)];
    Ok(Some(Agent {
        names: names.into_iter().flatten().collect(),
        product: row.value(Product).map(str::to_owned),
        target: row.value(Architecture).or(row.value(Name)).map(str::to_owned),
        compute_units: size(row, ComputeUnits, 1)?,
        wave_size: size(row, WaveSize, 1)?,
        clock_mhz: size(row, ClockMhz, 1)?,
        lds_bytes: size(row, LdsKib, 1024)?,
        l1_bytes: size(row, L1Kib, 1024)?,
        l2_bytes: size(row, L2Kib, 1024)?,
        cache_line_bytes: None,
    }))
}

/// The tools write 0 for what they could not find out.
fn size(row: &mut Row, column: Column, unit: i64) -> Result<Option<i64>, Flaw> {
    Ok(row.integer::<i64>(column)?.filter(|&size| size > 0).and_then(|size| size.checked_mul(unit)))
}

/// Gives each GPU its index among the GPUs, which follows from the order of their nodes.
pub fn number(run: &mut Run) {
    run.agents.sort_by(|a, b| a.names.cmp(&b.names));
    for (index, agent) in (0..).zip(run.agents.iter_mut().filter(|agent| !agent.names.is_empty())) {
        agent.names.push(AgentRef::Gpu(index));
    }
}
