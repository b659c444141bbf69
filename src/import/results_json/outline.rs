//! The first pass: each process's tables, and where its long lists begin.

use serde::Deserialize;

use crate::import::json::{Cursor, Flaw, Result};
use crate::import::sdk::{self, AgentRecord, Handle, SymbolRecord};
use crate::import::{Contents, InputFile};
use crate::model::{CodeObjectId, Diagnostic};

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
    pub dispatches: Option<usize>,
    pub collections: Option<usize>,
    pub host_trap: Option<usize>,
    pub stochastic: Option<usize>,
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

#[derive(Deserialize)]
pub struct CounterName {
    pub id: Handle,
    pub name: String,
}

impl Outline {
    pub fn read(contents: &Contents) -> Self {
        let mut processes = Vec::new();
        let read = Cursor::new(contents).object(|cursor, key| match key {
            ROOT_KEY => cursor.list(|cursor| {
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
            "agents" => cursor.items(&mut self.agents),
            "code_objects" => cursor.items(&mut self.code_objects),
            "kernel_symbols" => cursor.items(&mut self.symbols),
            "counters" => cursor.items(&mut self.counter_names),
            "strings" => cursor.object(|cursor, key| match key {
                "pc_sample_instructions" => cursor.items(&mut self.strings.instructions),
                "pc_sample_comments" => cursor.items(&mut self.strings.comments),
                "att_filenames" => cursor.items(&mut self.strings.traces),
                "code_object_snapshot_filenames" => cursor.items(&mut self.strings.dumps),
                _ => cursor.skip(),
            }),
            "buffer_records" | "callback_records" => cursor.object(|cursor, key| {
                let start = Some(cursor.position());
                match key {
                    "kernel_dispatch" => self.dispatches = start,
                    "counter_collection" => self.collections = start,
                    "pc_sample_host_trap" => self.host_trap = start,
                    "pc_sample_stochastic" => self.stochastic = start,
                    _ => {}
                }
                cursor.skip()
            }),
            _ => cursor.skip(),
        }
    }
}
