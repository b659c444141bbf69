//! From traces to tables and answers, through the binary.

use itertools::Itertools;
use serde_json::json;
use wavelake::code_object::CodeObject;
use wavelake::model::Function;
use wavelake::trace::generate::{Listing, Plan};

use super::kernels::generate;
use crate::support::kernels::llvm;
use crate::support::{Scratch, real_captures};

const TARGETS: [&str; 5] = ["gfx942", "gfx1030", "gfx1100", "gfx1200", "gfx1250"];
const TRACE: &str = "in/1_2_shader_engine_0_1.att";
const UNPLACED: &str = "select count(*) - count(code_id) from instructions";
const PLAIN: &str = "s_mov_b32 s0, 0\nv_mov_b32 v0, 0\nv_mov_b32 v1, 0";

/// Builds `in/kernels.hsaco`, and plans a dispatch of its last kernel that announces no code object.
fn assemble(scratch: &Scratch, target: &str, kernels: &[&str], funcmap: &str) -> Option<(Listing, Plan)> {
    let kernel = |(n, body)| format!(".globl k{n}\n.p2align 8\n.type k{n},@function\nk{n}:\n{body}\ns_endpgm\n");
    let funcmap =
        if funcmap.is_empty() { String::new() } else { format!(".section .sqtt_funcmap\n.asciz {funcmap:?}") };
    scratch.write("k.s", format!(".text\n{}{funcmap}\n", kernels.iter().enumerate().map(kernel).join("")));
    let chip = format!("-mcpu={target}");
    llvm(
        "clang",
        &scratch.path(""),
        &["--target=amdgcn-amd-amdhsa", &chip, "-nogpulib", "k.s", "-o", "in/kernels.hsaco"],
    )?;
    let object = CodeObject::parse(scratch.read("in/kernels.hsaco").into()).unwrap();
    let span = object.functions().iter().rfind(|span| span.is_kernel).unwrap();
    let instructions = object.disassemble(span).unwrap();
    let mut plan = Plan { announce: false, ..Plan::on(object.target().unwrap().generation(), span.range.start) };
    plan.code_object.address += 0x300;
    Some((Listing::new([Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions }]), plan))
}

/// The named columns of a canned query's answer.
fn answer(scratch: &Scratch, query: &str, columns: &str) -> Vec<String> {
    let csv = scratch.run(&[query, "ds", "--format=csv"]).succeeds().stdout;
    let mut rows = csv.lines().map(|line| line.split(',').collect_vec());
    let header = rows.next().unwrap();
    let positions = columns.split(' ').map(|name| header.iter().position(|&its| its == name).unwrap()).collect_vec();
    rows.map(|row| positions.iter().map(|&position| row[position]).join("|")).collect()
}

#[test]
fn the_one_kernel_that_stitches_gives_the_load_address() {
    for target in ["gfx942", "gfx1200"] {
        let scratch = Scratch::empty();
        let Some((code, plan)) = assemble(&scratch, target, &["v_mov_b32 v0, 0", PLAIN], "") else { return };
        scratch.write(TRACE, generate(&code, &plan).0);
        scratch.ingest().succeeds();
        assert_eq!(scratch.number(UNPLACED), 0);
        assert_eq!(scratch.rows("select distinct kernel from executions"), ["k1"]);
        let note = scratch.rows("select message from diagnostics where kind = 'matched_code_object'").concat();
        assert!(note.contains("loaded at 0x7f0000000300"), "{note}");
    }
}

#[test]
fn no_load_address_is_guessed_if_several_kernels_fit_or_none() {
    let scratch = Scratch::empty();
    let Some((code, plan)) = assemble(&scratch, "gfx1100", &[PLAIN, PLAIN], "") else { return };
    scratch.write(TRACE, generate(&code, &plan).0);
    let outcome = "select (select count(code_id) from instructions), message from diagnostics \
                   where kind in ('ambiguous_code_object', 'unused_code_object')";
    let several = scratch.rows_in("in", outcome).concat();
    assert!(several.starts_with("0,") && several.contains("kernels.hsaco@0x7f0000000300 for k1"), "{several}");
    assemble(&scratch, "gfx1100", &["s_mov_b32 s0, 0"], "");
    let none = scratch.rows_in("in", outcome).concat();
    assert!(none.starts_with("0,") && none.contains("none of its kernels fits"), "{none}");
}

/// Each value is sent 20 or more cycles after the one before.
fn marked(scratch: &Scratch, target: &str, values: &[u32], funcmap: &str) -> Option<(Listing, Plan)> {
    let body = format!("v_mov_b32 v0, 0\n{}", "s_nop 9\ns_nop 9\ns_ttracedata\n".repeat(values.len()));
    let (code, plan) = assemble(scratch, target, &[&body], funcmap)?;
    let senders = code.functions()[0].instructions.iter().filter(|line| line.text == "s_ttracedata");
    let markers = senders.map(|line| line.vaddr).zip(values.iter().copied()).collect();
    Some((code, Plan { markers, workgroups: 1, waves_per_workgroup: 2, ..plan }))
}

#[test]
fn markers_are_named_and_paired_into_regions_on_every_generation() {
    let funcmap = "K:k0@a.hip:1\nF:1:_Z5outerv@a.hip:3\nU:2:load\nU:70:store\nP:4:tick\nR:4:extra_payload_count=1\n";
    let (outer, load, load_to_store, tick, leave) = (1 << 2 | 2, 2 << 2 | 2, 70 << 2 | 3, 4 << 2, 1);
    // What follows a tick is data, although it looks like an exit.
    let values = [outer, tick, leave, load, load_to_store, leave, tick, leave, leave];
    for target in TARGETS {
        let scratch = Scratch::empty();
        let Some((code, plan)) = marked(&scratch, target, &values, funcmap) else { return };
        scratch.write(TRACE, generate(&code, &plan).0);
        scratch.ingest().succeeds();
        let names = scratch.rows("select coalesce(name, '?') from markers where wave_id = 0 order by time");
        assert_eq!(names.join(" "), "outer() tick ? load store store tick ? outer()", "{target}");
        let step = if target == "gfx942" { 84 } else { 21 };
        let row = |name, kind, steps, own| format!("k0|{name}|{kind}|2|{}|{}", 2 * steps * step, 2 * own * step);
        let scope = |name, steps, own| row(name, "scope", steps, own);
        assert_eq!(
            answer(&scratch, "regions", "kernel region kind passes total_cycles own_cycles"),
            [scope("outer()", 8, 6), row("tick -> tick", "interval", 5, 5), scope("load", 1, 1), scope("store", 1, 1)]
        );
    }
}

#[test]
fn markers_can_carry_a_clock_be_named_by_the_listing_or_have_no_names() {
    let regions = |values: &[u32], funcmap, listed: bool| {
        let scratch = Scratch::empty();
        let (code, plan) = marked(&scratch, "gfx1200", values, funcmap)?;
        scratch.write(TRACE, generate(&code, &Plan { announce: listed, ..plan }).0);
        if listed {
            scratch.take("in/kernels.hsaco");
            let listing = json!({"code": [], "sqtt_funcmap": [[1, 5, "user", "listed", ""]]});
            scratch.write("in/ui_output_agent_2_dispatch_1/code.json", listing.to_string());
        }
        Some(scratch.rows_in("in", "select name, passes, cycles from region_stats order by name"))
    };
    let Some(unnamed) = regions(&[1, 2, 3], "", false) else { return };
    assert_eq!(unnamed, ["1 -> 2,2,42", "2 -> 3,2,42"]);
    let with_clock = "M:shader_clock_bits=12;shader_clock_shift=4\nU:5:timed";
    assert_eq!(regions(&[0xabc0_0016, 0xabd0_0001], with_clock, false).unwrap(), ["timed,2,42"]);
    assert_eq!(regions(&[0x16, 1], "", true).unwrap(), ["listed,2,42"]);
}

#[test]
fn time_in_the_queue_is_stored_only_if_the_trace_has_execution_tokens() {
    let scratch = Scratch::empty();
    let Some((code, plan)) = assemble(&scratch, "gfx1100", &[PLAIN], "") else { return };
    scratch.write(TRACE, generate(&code, &plan).0);
    assert_eq!(scratch.rows_in("in", "select count(*), count(queued) from instructions"), ["32,0"]);
    scratch.write(TRACE, generate(&code, &Plan { queued: Some([2, 7, 0, 0]), ..plan }).0);
    scratch.ingest().succeeds();
    assert_eq!(
        scratch.rows("select queued from instructions where wave_id = 0 and seq < 3 order by seq"),
        ["2", "7", "7"]
    );
    assert_eq!(answer(&scratch, "queues", "total_queued hits max_queued"), ["56|8|7", "56|8|7", "16|8|2"]);
}

/// A complete copy of a real capture, without its load address.
fn real(case: &str) -> Option<Scratch> {
    let folder = real_captures()?.join(case);
    if !folder.join("kernel.hsaco").exists() {
        eprintln!("skipped: {} has no code object", folder.display());
        return None;
    }
    let scratch = Scratch::empty();
    scratch.copy(&folder, "in");
    scratch.take("in/load_address.txt");
    scratch.ingest().succeeds();
    Some(scratch)
}

#[test]
fn real_barrier_waits_that_send_tokens_stay_in_step() {
    let Some(scratch) = real("gfx1200-barriers") else { return };
    assert_eq!(scratch.number(UNPLACED), 0);
    assert_eq!(
        scratch.number("select max(n) from (select count(distinct code_id) n from instructions group by seq)"),
        1
    );
    let messages = "select opcode, count(*) from instructions i join code c on c.code_id = i.code_id \
                    where category = 'message' group by opcode order by opcode";
    assert_eq!(scratch.rows(messages), ["s_barrier_signal,256", "s_endpgm,64"]);
}

#[test]
fn every_real_issue_gets_its_execution_token() {
    for case in ["gfx1100-gemm", "gfx1200-gemm"] {
        let Some(scratch) = real(case) else { return };
        let queues = "select count(*) - count(queued), min(queued) from instructions \
                      where category in ('salu', 'smem', 'valu', 'lds', 'vmem')";
        assert_eq!(scratch.rows(queues), ["0,2"]);
        assert!(scratch.number("select count(*) from other_simd_instructions") > 0);
    }
}
