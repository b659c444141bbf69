//! Diffs, the gate, trends and regressions, on generated runs whose changes are known.

mod diff;
mod gate;
mod history;

use std::fs::File;
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::advice::traced::{LOAD, add_capture};
use crate::support::{Scratch, Wavelake};

const ADD: &str = "v_add_f32 v1, v0, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";
const TRIPS: u32 = 10;

/// A loop that waits for one load, after these lines.
fn kernel<'a>(prologue: &[&'a str]) -> Vec<&'a str> {
    [&["s_mov_b32 s0, 0"], prologue, &["again: s_add_u32 s0, s0, 1", LOAD, WAIT, ADD, "s_cbranch_scc1 again"]].concat()
}

/// Leaves the trace in `in/PROCESS`, and stores it with its source text in `runs` as `run=PROCESS`.
fn trace(scratch: &Scratch, process: u32, lines: &[&str], load_cycles: i64) -> Option<()> {
    let loops = lines.iter().filter(|line| line.starts_with("s_cbranch")).count();
    add_capture(scratch, process, lines, &vec![TRIPS; loops], |plan| {
        plan.latencies.vector_memory = load_cycles..=load_cycles;
    })?;
    let (folder, label) = (format!("in/{process}"), format!("--label=run={process}"));
    scratch.run(&["ingest", &folder, "-o", "runs", &label, "--source-root=."]).succeeds();
    Some(())
}

/// A kernel trace with a launch of so many nanoseconds for each entry, recorded some days ago.
fn launches(scratch: &Scratch, folder: &str, process: u32, days_ago: u64, times: &[(&str, i64)]) {
    let header =
        "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp";
    let rows = times.iter().zip(1..).map(|(&(name, ns), id)| {
        let kernel_id = times.iter().position(|time| time.0 == name).unwrap();
        format!("KERNEL_DISPATCH,1,1,{id},{kernel_id},{name},{id},{},{}\n", id * 1_000_000, id * 1_000_000 + ns)
    });
    let path = format!("{folder}/{process}_kernel_trace.csv");
    scratch.write(&path, format!("{header}\n{}", rows.format("")));
    let recorded = SystemTime::now() - Duration::from_secs(days_ago * 86_400);
    File::open(scratch.path(&path)).unwrap().set_modified(recorded).unwrap();
}

/// A kernel trace of `gemm`. Each entry has a grid size, a number of launches and the nanoseconds of each.
fn sized_launches(scratch: &Scratch, folder: &str, process: u32, sizes: &[(u32, usize, i64)]) {
    let header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
                  Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z";
    let each = sizes.iter().flat_map(|&(grid, count, ns)| std::iter::repeat_n((grid, ns), count));
    let rows = each.zip(1..).map(|((grid, ns), id)| {
        format!("KERNEL_DISPATCH,1,1,{id},gemm,{id},{},{},64,1,1,{grid},1,1\n", id * 1_000_000, id * 1_000_000 + ns)
    });
    scratch.write(&format!("{folder}/{process}_kernel_trace.csv"), format!("{header}\n{}", rows.format("")));
}

struct Rows(Vec<Map<String, Value>>);

impl Rows {
    #[track_caller]
    fn of(command: Wavelake, status: i32) -> Self {
        Self(serde_json::from_str(&command.arg("--format=json").exits_with(status).stdout).unwrap())
    }

    fn with(&self, column: &str, value: &str) -> Self {
        Self(self.0.iter().filter(|row| row[column] == value).cloned().collect())
    }

    fn section(&self, name: &str) -> Self {
        self.with("section", name)
    }

    fn cycles(&self, section: &str) -> Self {
        self.section(section).with("unit", "cycles per wave")
    }

    /// A row to a line. Numbers have three decimals at most, and null is `-`.
    fn show(&self, columns: &str) -> Vec<String> {
        let cell = |value: &Value| match value {
            Value::Null => "-".to_owned(),
            Value::String(text) => text.clone(),
            number => ((number.as_f64().unwrap() * 1e3).round() / 1e3).to_string(),
        };
        self.0.iter().map(|row| columns.split(' ').map(|column| cell(&row[column])).join("|")).collect()
    }
}
