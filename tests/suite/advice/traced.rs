//! Assembles a kernel for gfx950, and ingests a generated trace of it.

use itertools::Itertools;
use serde_json::{Map, Value};
use wavelake::code_object::CodeObject;
use wavelake::model::{Flow, Function};
use wavelake::trace::generate::{self, Branch, Latencies, Listing, Plan};

use crate::support::Scratch;
use crate::support::kernels::llvm;

pub const LOAD: &str = "global_load_dword v0, v[2:3], off";
pub const MFMA: &str = "v_mfma_f32_16x16x32_f16 v[0:3], v[4:7], v[8:11], v[0:3]";
pub const LOAD_LATENCY: i64 = 1000;

/// Each of `lines` is a line of `k.s`, from 1. `trips` has those of each backward branch, in the order of the code.
///
/// Unless `change` says otherwise, one wave runs, and every access of a kind takes the same time.
pub fn traced(lines: &[&str], trips: &[u32], change: impl FnOnce(&mut Plan)) -> Option<Scratch> {
    let scratch = Scratch::empty();
    add_capture(&scratch, 1, lines, trips, change).map(|()| scratch)
}

pub fn add_capture(
    scratch: &Scratch,
    process: u32,
    lines: &[&str],
    trips: &[u32],
    change: impl FnOnce(&mut Plan),
) -> Option<()> {
    let descriptor = ".amdhsa_next_free_vgpr 64\n.amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset 64";
    let source = format!(
        "k: {}\ns_endpgm\n.globl k\n.type k,@function\n.size k,.-k\n.p2align 8\n\
         .rodata\n.p2align 6\n.amdhsa_kernel k\n{descriptor}\n.end_amdhsa_kernel\n",
        lines.join("\n")
    );
    scratch.write("k.s", source);
    let run = |program, words: &str| llvm(program, &scratch.path(""), &words.split(' ').collect_vec());
    run("llvm-mc", "-triple=amdgcn-amd-amdhsa -mcpu=gfx950 -g -fdebug-compilation-dir=/ -filetype=obj k.s -o k.o")?;
    run("ld.lld", "-shared k.o -o k.hsaco")?;

    let object = CodeObject::parse(scratch.read("k.hsaco").into()).unwrap();
    let span = &object.functions()[0];
    let instructions = object.disassemble(span).unwrap();
    let backward = instructions.iter().filter(|line| matches!(line.operation.flow, Flow::Branch { offset: ..=0, .. }));
    let mut plan = Plan {
        workgroups: 1,
        waves_per_workgroup: 1,
        branches: backward.zip_eq(trips).map(|(line, &trips)| (line.vaddr, Branch::Repeats(trips))).collect(),
        latencies: Latencies {
            startup: 200..=200,
            scalar_memory: 200..=200,
            vector_memory: LOAD_LATENCY..=LOAD_LATENCY,
            lds: 64..=64,
            matrix_pipe: 16,
            ..Latencies::default()
        },
        ..Plan::new(span.range.start)
    };
    change(&mut plan);
    let code = Listing::new([Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions }]);
    let mut trace = Vec::new();
    generate::write(&code, &plan, &mut trace).unwrap();
    scratch.write(&format!("in/{process}/{process}_7_shader_engine_0_1.att"), trace);
    scratch.write(&format!("in/{process}/{process}_gfx950_code_object_id_1.out"), scratch.take("k.hsaco"));
    scratch.ingest().succeeds();
    Some(())
}

/// Some columns of a canned answer, a row to a line. Fractions have two decimals, and null is `-`.
#[track_caller]
pub fn answer(scratch: &Scratch, words: &str, columns: &str) -> Vec<String> {
    let (query, options) = words.split_once(' ').unwrap_or((words, ""));
    let json = scratch.run(&[query, "ds", "--format=json"]).args(options.split_whitespace()).succeeds().stdout;
    let cell = |value: &Value| match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.clone(),
        number if number.is_f64() => ((number.as_f64().unwrap() * 100.0).round() / 100.0).to_string(),
        other => other.to_string(),
    };
    let rows: Vec<Map<String, Value>> = serde_json::from_str(&json).unwrap();
    rows.iter().map(|row| columns.split(' ').map(|column| cell(&row[column])).join("|")).collect()
}
