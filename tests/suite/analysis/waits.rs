//! How a wait's cycles are divided.

use wavelake::analysis::Reason::{self, *};
use wavelake::model::{Cycles, Generation};
use wavelake::trace::Decoder;
use wavelake::trace::generate::{Listing, Plan};

use super::recording::{Analysed, Recording, UNKNOWN};
use crate::trace::kernels::{KERNEL, function_on, generate};

const GLOBAL: &str = "global_load_dword v0, v[0:1], off";
const LDS: &str = "ds_read_b32 v1, v2";
const SCALAR: &str = "s_buffer_load_dword s0, s[4:7], 0x0";
const BOTH: &str = "s_waitcnt vmcnt(0) lgkmcnt(0)";
/// Stands for an instruction with no address.
const LOST: &str = "v_nop";

/// Runs the lines back to back. A wait takes 901 cycles, and all else 4.
fn run(generation: Generation, lines: &[&str]) -> Analysed {
    let mut time = 0;
    let record = |(line, &text): (u32, &&str)| {
        let duration = if text.starts_with("s_wait") { 901 } else { 4 };
        time += duration;
        (if text == LOST { UNKNOWN } else { line }, time - duration, 0, duration)
    };
    let records: Vec<_> = (0..).zip(lines).map(record).collect();
    Recording::new(generation, &[lines]).wave(0, &records).analyse()
}

fn reasons_of_last(lines: &[&str]) -> Vec<(Reason, Cycles)> {
    let reasons = run(Generation::Gfx9, lines).reasons(lines.len() as i64 - 1);
    reasons.into_iter().map(|(reason, cycles, _)| (reason, cycles)).collect()
}

/// The lines that the last one waited for, with their blame.
fn blame_of_last(generation: Generation, lines: &[&str]) -> Vec<(Option<i64>, Cycles)> {
    let blame = run(generation, lines).totals.code.blame.into_iter();
    let own = blame.filter(|(blamed, _)| blamed.wait == lines.len() as i64 - 1);
    own.map(|(blamed, totals)| (blamed.operation.map(|(code_id, _)| code_id), totals.cycles)).collect()
}

fn gfx9_blame(lines: &[&str]) -> Vec<(Option<i64>, Cycles)> {
    blame_of_last(Generation::Gfx9, lines)
}

#[test]
fn a_wait_is_charged_to_what_it_retires() {
    assert_eq!(reasons_of_last(&[GLOBAL, BOTH]), [(WaitVectorMemory, 901)]);
    assert_eq!(reasons_of_last(&[LDS, BOTH]), [(WaitLds, 901)]);
    assert_eq!(reasons_of_last(&[SCALAR, BOTH]), [(WaitScalarMemory, 901)]);
    assert_eq!(reasons_of_last(&[GLOBAL, BOTH, BOTH]), [(WaitOther, 901)]);
    assert_eq!(reasons_of_last(&[GLOBAL, LDS, "s_waitcnt vmcnt(1) lgkmcnt(0)"]), [(WaitLds, 901)]);
}

#[test]
fn a_shared_wait_charges_lds_its_usual_latency_and_memory_the_rest() {
    assert_eq!(reasons_of_last(&[GLOBAL, LDS, BOTH]), [(WaitVectorMemory, 777), (WaitLds, 124)]);
    assert_eq!(gfx9_blame(&[GLOBAL, LDS, BOTH]), [(Some(0), 777), (Some(1), 124)]);
}

#[test]
fn a_scalar_load_does_not_hide_the_lds_reads_behind_it() {
    assert_eq!(gfx9_blame(&[SCALAR, LDS, LDS, "s_waitcnt lgkmcnt(1)"]), [(Some(1), 901)]);
}

#[test]
fn the_youngest_sets_the_time_and_the_others_stay_visible() {
    let blame = run(Generation::Gfx9, &[GLOBAL, GLOBAL, GLOBAL, "s_waitcnt vmcnt(1)"]).totals.code.blame;
    let rows = blame.values().map(|it| (it.youngest, it.cycles, it.group_cycles, it.issue_to_completion));
    assert_eq!(rows.collect::<Vec<_>>(), [(0, 0, 901, 913), (1, 901, 901, 909)]);
}

#[test]
fn operations_that_complete_in_any_order_share_equally() {
    assert_eq!(gfx9_blame(&[SCALAR, SCALAR, BOTH]), [(Some(0), 450), (Some(1), 451)]);
    let flat = "flat_load_dword v0, v[0:1]";
    assert_eq!(gfx9_blame(&[flat, "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)"]), [(Some(0), 901)]);
}

#[test]
fn later_chips_count_stores_apart() {
    let store = "global_store_b32 v[0:1], v2, off";
    assert_eq!(blame_of_last(Generation::Gfx11, &[GLOBAL, store, "s_waitcnt vmcnt(0)"]), [(Some(0), 901)]);
    assert_eq!(blame_of_last(Generation::Gfx12, &[store, GLOBAL, "s_wait_storecnt 0x0"]), [(Some(0), 901)]);
}

#[test]
fn nothing_is_blamed_that_unknown_code_may_have_caused() {
    assert_eq!(gfx9_blame(&[GLOBAL, LOST, BOTH]), [(None, 901)]);
    assert_eq!(gfx9_blame(&[LOST, LDS, BOTH]), [(None, 901)]);
    assert_eq!(gfx9_blame(&[LOST, GLOBAL, "s_waitcnt vmcnt(0)"]), [(Some(1), 901)]);
    assert_eq!(gfx9_blame(&[LOST, BOTH, LDS, BOTH]), [(Some(2), 901)]);
}

#[test]
fn each_generation_has_its_own_counters() {
    use Generation::*;
    let accesses = [GLOBAL, "global_store_b32 v[0:1], v2, off", LDS, SCALAR];
    let (load, store, lds, scalar) = (0, 1, 2, 3);
    let cases: [(&[Generation], &str, &[i64]); 10] = [
        (&[Gfx9], "s_waitcnt vmcnt(0)", &[load, store]),
        (&[Gfx10, Gfx11], "s_waitcnt vmcnt(0)", &[load]),
        (&[Gfx10, Gfx11], "s_waitcnt_vscnt null, 0x0", &[store]),
        (&[Gfx9, Gfx10, Gfx11], "s_waitcnt lgkmcnt(0)", &[lds, scalar]),
        (&[Gfx12, Gfx1250], "s_wait_loadcnt 0x0", &[load]),
        (&[Gfx12, Gfx1250], "s_wait_storecnt 0x0", &[store]),
        (&[Gfx12, Gfx1250], "s_wait_dscnt 0x0", &[lds]),
        (&[Gfx12, Gfx1250], "s_wait_kmcnt 0x0", &[scalar]),
        (&[Gfx12, Gfx1250], "s_wait_loadcnt_dscnt 0x0", &[load, lds]),
        (&[Gfx12, Gfx1250], "s_wait_loadcnt_dscnt 0x100", &[lds]),
    ];
    for (generations, wait, expected) in cases {
        for &generation in generations {
            let lines = [&accesses[..], &[wait, "v_nop", "s_endpgm"]].concat();
            let code = Listing::new([function_on(generation, KERNEL, &lines)]);
            let (bytes, _) = generate(&code, &Plan::on(generation, KERNEL));
            let blame = Recording::read(generation, Decoder::new(&bytes, &code).unwrap()).analyse().totals.code.blame;
            let awaited = blame.keys().map(|blamed| blamed.operation.unwrap().0 - KERNEL as i64);
            assert_eq!(awaited.collect::<Vec<_>>(), expected, "{wait} on {generation:?}");
        }
    }
}
