//! rocpd: the SQLite database that rocprofv3 writes by default. A merged one holds several processes.

mod blob;
mod connection;
mod database;
mod samples;
mod source;

use foldhash::{HashMap, HashSet};
use rusqlite::Row;
use serde::de::DeserializeOwned;

pub use samples::samples;
pub use source::{is_log, log_paths};

use super::InputFile;
use super::sdk::{self, AgentRecord, SymbolRecord, nonzero};
use crate::model::{AgentRef, CounterValue, Diagnostic, Dispatch, Extent, LoadedCodeObject, Run, SampleMethod};
use database::{Database, Process, get, text, unsigned};

/// Whether it is an SQLite database of any kind.
pub fn recognise(head: &[u8]) -> bool {
    head.starts_with(b"SQLite format 3\0")
}

/// One for each process, and none if the database is not rocpd. Findings that concern the whole file are in the last.
pub fn runs(file: &InputFile) -> Result<Vec<Run>, Diagnostic> {
    let database = Database::open(file)?;
    let processes = database.processes();
    sdk::check_processes(file, processes.len())?;
    let runs: anyhow::Result<Vec<Run>> = processes.iter().map(run).collect();
    let mut runs = runs.map_err(|error| file.unreadable(error))?;
    match (database.source.cut.clone(), runs.last_mut()) {
        (Some(cut), Some(last)) => last.diagnostics.push(cut),
        (Some(cut), None) => return Err(cut),
        (None, _) => runs.iter_mut().for_each(|run| sdk::note_if_empty(run, file)),
    }
    Ok(runs)
}

/// What names its processes, also in the CSV files that are converted from it.
pub fn guids(file: &InputFile) -> Vec<String> {
    let guids = |database: Database| database.processes().into_iter().filter_map(|process| process.guid).collect();
    Database::open(file).map(guids).unwrap_or_default()
}

pub fn counters(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(CounterValue) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let database = Database::open(file)?;
    let process = database.process(process)?;
    // SQLite stores NaN as null, which its sums leave out.
    let sum = "CASE WHEN count(v.value) = count(*) THEN total(v.value) END";
    let query =
        format!("SELECT k.dispatch_id, c.name, {sum} {} GROUP BY 1, 2, k.id ORDER BY 1, 2, k.id", values(&process));
    let mut previous = None;
    let read = process.each(&query, |row| {
        let (dispatch_id, name) = (get(row, 0).and_then(nonzero), row.get::<_, String>(1)?);
        // A launch that was replayed has a row for each replay, and these are not to be added up.
        if previous.replace((dispatch_id, name.clone())).is_none_or(|(id, last)| (id, &last) != (dispatch_id, &name)) {
            sink(CounterValue { dispatch_id, name: &name, value: get(row, 2).unwrap_or(f64::NAN) })?;
        }
        Ok(())
    });
    Ok(process.salvage("counters", read)?.into_iter().collect())
}

/// The values that belong to launches. Streamed counters and other tools' data share their table.
fn values(process: &Process) -> String {
    let unstreamed = if process.has_column("pmc_event", "sample_id") { "WHERE v.sample_id IS NULL" } else { "" };
    format!(
        "FROM {{pmc_event}} v JOIN {{kernel_dispatch}} k ON k.event_id = v.event_id
         JOIN {{info_pmc}} c ON c.id = v.pmc_id {unstreamed}"
    )
}

fn run(process: &Process) -> anyhow::Result<Run> {
    let mut run = Run { process: process.name.clone(), producer: Some(sdk::PRODUCER), ..Run::default() };
    let mut findings = Vec::new();
    let mut read = |what: &str, query: &str, visit: &mut dyn FnMut(&Row)| {
        let read = process.each(query, |row| {
            visit(row);
            Ok(())
        });
        process.salvage(what, read).map(|finding| findings.extend(finding))
    };

    read("agents", "SELECT * FROM {info_agent}", &mut |row| run.agents.extend(agent(row).gpu()))?;
    read("code objects", "SELECT * FROM {info_code_object}", &mut |row| {
        run.code_objects.extend(Some(code_object(row)).filter(sdk::is_loaded));
    })?;
    let mut symbols = Vec::new();
    read("kernels", "SELECT * FROM {info_kernel_symbol}", &mut |row| symbols.push(symbol(row)))?;
    let kernels = sdk::add_kernels(&mut run, &symbols);

    let mut seen = HashSet::default();
    read("dispatches", DISPATCHES, &mut |row| {
        let dispatch = dispatch(row, &kernels);
        run.dispatches.extend(dispatch.id.is_none_or(|id| seen.insert(id)).then_some(dispatch));
    })?;

    run.has_counters = process.may_find(&format!("SELECT 1 {}", values(process)));
    for (method, issued) in [(SampleMethod::HostTrap, "IS NULL"), (SampleMethod::Stochastic, "IS NOT NULL")] {
        let query = format!("SELECT 1 FROM {{gpu_pc_sample}} WHERE wave_issued {issued}");
        run.sample_methods.extend(process.may_find(&query).then_some(method));
    }
    run.diagnostics = findings;
    Ok(run)
}

/// The record as `results.json` has it, which holds more than the columns.
fn extdata<T: DeserializeOwned + Default>(row: &Row) -> T {
    text(row, "extdata").and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn agent(row: &Row) -> AgentRecord {
    AgentRecord {
        kind: if get::<String>(row, "type").as_deref() == Some("GPU") { AgentRecord::GPU } else { 0 },
        node_id: get(row, "id"),
        logical_node_id: get(row, "logical_index"),
        logical_node_type_id: get(row, "type_index"),
        name: text(row, "name").unwrap_or_default(),
        product_name: text(row, "product_name").unwrap_or_default(),
        ..extdata(row)
    }
}

fn code_object(row: &Row) -> LoadedCodeObject {
    LoadedCodeObject {
        id: unsigned(row, "id").unwrap_or_default(),
        agent: get(row, "agent_id").map(AgentRef::Node),
        uri: text(row, "uri").as_deref().and_then(sdk::text),
        load_base: unsigned(row, "load_base").unwrap_or_default(),
        load_delta: get(row, "load_delta").unwrap_or_default(),
        load_size: unsigned(row, "load_size").unwrap_or_default(),
        dump: None,
    }
}

fn symbol(row: &Row) -> SymbolRecord {
    SymbolRecord {
        kernel_id: get(row, "id").unwrap_or_default(),
        code_object_id: unsigned(row, "code_object_id").unwrap_or_default(),
        kernel_name: text(row, "kernel_name").unwrap_or_default(),
        formatted_kernel_name: text(row, "display_name").unwrap_or_default(),
        kernel_object: unsigned(row, "kernel_object").unwrap_or_default(),
        group_segment_size: get(row, "group_segment_size"),
        private_segment_size: get(row, "private_segment_size"),
        sgpr_count: get(row, "sgpr_count"),
        arch_vgpr_count: get(row, "arch_vgpr_count"),
        accum_vgpr_count: get(row, "accum_vgpr_count"),
        ..extdata(row)
    }
}

/// An event's `stack_id` is the internal correlation id, and its `correlation_id` the external one.
const DISPATCHES: &str = "
    SELECT k.dispatch_id, k.kernel_id, k.agent_id, k.queue_id, e.stack_id, k.start, k.end, k.group_segment_size,
           k.grid_size_x, k.grid_size_y, k.grid_size_z, k.workgroup_size_x, k.workgroup_size_y, k.workgroup_size_z
    FROM {kernel_dispatch} k LEFT JOIN {event} e ON e.id = k.event_id";

fn dispatch(row: &Row, kernels: &HashMap<i64, usize>) -> Dispatch {
    let [id, kernel, agent, queue_id, correlation, start, end, lds_bytes, sizes @ ..]: [Option<i64>; 14] =
        std::array::from_fn(|column| get(row, column));
    let extent = |axes: &[Option<i64>]| Some(Extent::from_axes([axes[0]?, axes[1]?, axes[2]?]));
    Dispatch {
        id: id.and_then(nonzero),
        kernel: kernel.and_then(|id| kernels.get(&id).copied()),
        agent: agent.map(AgentRef::Node),
        queue_id,
        correlation_id: correlation.and_then(nonzero),
        grid: extent(&sizes[..3]).unwrap_or_default(),
        workgroup: extent(&sizes[3..]).unwrap_or_default(),
        start_ns: start.and_then(nonzero),
        end_ns: end.and_then(nonzero),
        lds_bytes,
    }
}
