//! The first pass: each process's tables, and where its long lists begin.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::records::{List, Rejects, check_size};
use crate::import::json::{Cursor, Flaw, Result};
use crate::import::sdk::{self, AgentRecord, Handle, SymbolRecord};
use crate::import::{Contents, InputFile};
use crate::model::{CodeObjectId, Diagnostic, limits};

pub const ROOT_KEY: &str = "rocprofiler-sdk-tool";

pub struct Outline {
    pub processes: Vec<Process>,
    pub flaw: Option<Flaw>,
}

#[derive(Default)]
pub struct Process {
    /// `None` if it is the only one.
    pub name: Option<String>,
    pid: i64,
    pub agents: Vec<AgentRecord>,
    pub code_objects: Vec<CodeObjectRecord>,
    pub symbols: Vec<SymbolRecord>,
    pub counter_names: Vec<CounterName>,
    pub strings: Strings,
    pub dispatches: Option<List>,
    pub collections: Option<List>,
    pub host_trap: Option<List>,
    pub stochastic: Option<List>,
    /// Of the tables.
    pub rejects: Rejects,
}

#[derive(Default)]
pub struct Strings {
    pub instructions: Vec<String>,
    pub comments: Vec<String>,
    pub traces: Vec<String>,
    /// By code object id.
    pub dumps: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CodeObjectRecord {
    pub code_object_id: CodeObjectId,
    pub agent_id: Option<Handle>,
    /// The earlier name of `agent_id`.
    pub rocp_agent: Option<Handle>,
    pub uri: String,
    pub load_base: u64,
    pub load_delta: i64,
    pub load_size: u64,
}

#[derive(Default, Deserialize)]
pub struct CounterName {
    pub id: Handle,
    pub name: String,
}

impl Outline {
    pub fn read(contents: &Contents) -> Self {
        let mut processes = Vec::new();
        let read = Cursor::new(contents).object(|cursor, key| match key {
            ROOT_KEY => cursor.list(|cursor| {
                if processes.len() > limits::PROCESSES {
                    return Err(cursor.damaged("it holds too many processes"));
                }
                let mut process = Process::default();
                let read = cursor.object(|cursor, key| process.read_member(cursor, key));
                processes.push(process);
                read
            }),
            _ => cursor.skip(),
        });
        if processes.len() > 1 {
            // Processes in different containers can have the same pid.
            for (number, process) in (1..).zip(&mut processes) {
                process.name = Some(format!("{}-{number}", process.pid));
            }
        }
        Self { processes, flaw: read.err() }
    }
}

impl Process {
    pub fn find(file: &InputFile, contents: &Contents, name: Option<&str>) -> std::result::Result<Self, Diagnostic> {
        let processes = Outline::read(contents).processes;
        if processes.is_empty() {
            return Ok(Self::default());
        }
        processes.into_iter().find(|process| process.name.as_deref() == name).ok_or_else(|| sdk::unknown_process(file))
    }

    fn read_member(&mut self, cursor: &mut Cursor, key: &str) -> Result<()> {
        match key {
            "metadata" => cursor.object(|cursor, key| match key {
                "pid" => cursor.value().map(|pid| self.pid = pid),
                _ => cursor.skip(),
            }),
            "agents" => table(cursor, &mut self.agents, &mut self.rejects),
            "code_objects" => table(cursor, &mut self.code_objects, &mut self.rejects),
            "kernel_symbols" => table(cursor, &mut self.symbols, &mut self.rejects),
            "counters" => table(cursor, &mut self.counter_names, &mut self.rejects),
            "strings" => cursor.object(|cursor, key| match key {
                "pc_sample_instructions" => table(cursor, &mut self.strings.instructions, &mut self.rejects),
                "pc_sample_comments" => table(cursor, &mut self.strings.comments, &mut self.rejects),
                "att_filenames" => table(cursor, &mut self.strings.traces, &mut self.rejects),
                "code_object_snapshot_filenames" => table(cursor, &mut self.strings.dumps, &mut self.rejects),
                _ => cursor.skip(),
            }),
            "buffer_records" | "callback_records" => cursor.object(|cursor, key| {
                let (start, skipped) = (cursor.position(), cursor.skip());
                let list = Some(List { start, is_whole: skipped.is_ok() });
                match key {
                    "kernel_dispatch" => self.dispatches = list,
                    "counter_collection" => self.collections = list,
                    "pc_sample_host_trap" => self.host_trap = list,
                    "pc_sample_stochastic" => self.stochastic = list,
                    _ => {}
                }
                skipped
            }),
            _ => cursor.skip(),
        }
    }
}

/// An entry that cannot be read becomes a placeholder, since others are found by their position.
fn table<T: DeserializeOwned + Default>(
    cursor: &mut Cursor,
    entries: &mut Vec<T>,
    rejects: &mut Rejects,
) -> Result<()> {
    cursor.list(|cursor| {
        let start = cursor.position();
        // Paths are written as the bytes that they are, in whatever encoding.
        let raw = cursor.raw()?;
        let parse =
            |()| serde_json::from_str(&String::from_utf8_lossy(raw)).map_err(|error| Flaw::within(start, &error));
        let entry = check_size(&(start..cursor.position())).and_then(parse);
        entries.push(entry.map_err(|flaw| rejects.add(start, &flaw)).unwrap_or_default());
        Ok(())
    })
}
