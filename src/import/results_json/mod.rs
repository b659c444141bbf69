//! `*_results.json`: all that rocprofv3 recorded of a process, apart from its thread traces.
//!
//! The long lists can be gigabytes, and can come before the tables that they refer to. So a quick first pass reads the
//! tables and notes where each list begins.

mod collection;
mod counters;
mod dispatches;
mod outline;
mod records;
mod samples;

pub use counters::counters;
pub use samples::samples;

use super::{InputFile, sdk};
use crate::model::{AgentRef, Diagnostic, LoadedCodeObject, Run, SampleMethod};
use outline::{Outline, Process, ROOT_KEY};

pub fn recognise(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head);
    let members = text.trim_start_matches('\u{feff}').trim_start().strip_prefix('{');
    members.is_some_and(|members| members.contains(&format!("\"{ROOT_KEY}\"")))
}

/// One for each process. Findings that concern the whole file are in the last.
pub fn runs(file: &InputFile) -> Result<Vec<Run>, Diagnostic> {
    let contents = file.contents()?;
    let Outline { mut processes, flaw } = Outline::read(&contents);
    sdk::check_processes(file, processes.len())?;
    if processes.is_empty() {
        processes.push(Process::default());
    }
    let mut runs = Vec::new();
    for mut process in processes {
        let mut run = tables(&mut process);
        let kernels = sdk::add_kernels(&mut run, &process.symbols);
        dispatches::add(&mut run, file, &contents, &process, &kernels);
        for (method, list) in
            [(SampleMethod::HostTrap, process.host_trap), (SampleMethod::Stochastic, process.stochastic)]
        {
            run.sample_methods.extend(records::has_any(&contents, list).then_some(method));
        }
        run.diagnostics.extend(process.rejects.finding(file, "GPUs, kernels or names"));
        if flaw.is_none() && run.diagnostics.is_empty() {
            sdk::note_if_empty(&mut run, file);
        }
        runs.push(run);
    }
    if let Some((last, flaw)) = runs.last_mut().zip(flaw) {
        last.diagnostics.push(flaw.finding(file));
    }
    Ok(runs)
}

fn tables(process: &mut Process) -> Run {
    let dumps = &process.strings.dumps;
    let code_objects = process.code_objects.iter().map(|object| LoadedCodeObject {
        id: object.code_object_id,
        agent: object.agent_id.or(object.rocp_agent).map(|agent| AgentRef::Handle(agent.handle)),
        uri: sdk::text(&object.uri),
        load_base: object.load_base,
        load_delta: object.load_delta,
        load_size: object.load_size,
        dump: usize::try_from(object.code_object_id).ok().and_then(|id| sdk::text(dumps.get(id)?)),
    });
    Run {
        process: process.name.take(),
        producer: Some(sdk::PRODUCER),
        agents: process.agents.drain(..).filter_map(sdk::AgentRecord::gpu).collect(),
        code_objects: code_objects.filter(sdk::is_loaded).collect(),
        trace_files: process.strings.traces.iter().filter_map(|name| sdk::text(name)).collect(),
        ..Run::default()
    }
}
