//! The sums that ingest stores, against the rows that they sum and against known answers.

use wavelake::analysis::{BatchFindings, Reason, Rollup};
use wavelake::model::{
    Category, Cycles, Executed, Function, Generation, Instruction, LineIndex, Place, Program, TraceBatch, Wave,
    WaveEnd, WaveRun,
};

use super::GEMM_CODE;
use crate::support::{Scratch, real_captures};

#[test]
fn every_table_of_totals_adds_up_to_the_executions() {
    let scratch = Scratch::with_example();
    scratch.take(GEMM_CODE);
    scratch.ingest().succeeds();
    let executed = scratch.rows("select count(*), sum(duration + idle) from instructions");
    assert_eq!(scratch.rows("select sum(hits), sum(latency + idle) from instruction_stats"), executed);
    assert_eq!(scratch.rows("select sum(instruction_count), sum(total_latency + total_idle) from waves"), executed);
    assert_eq!(scratch.rows("select (select sum(instructions) from traces), sum(cycles) from cycle_reasons"), executed);
}

#[test]
fn a_real_wait_on_two_counters_is_classed_by_what_was_outstanding() {
    let Some(captures) = real_captures() else { return };
    let query =
        "select reason, cycles from cycle_reasons r join code c on c.code_id = r.code_id where vaddr = 8900 order by 1";
    let rows = Scratch::empty().rows_in(captures.join("gfx950-triton-before").to_str().unwrap(), query);
    let vector = rows.iter().find_map(|row| row.strip_prefix("wait_vector_memory,")).unwrap();
    assert!((538_652..=538_700).contains(&vector.parse::<i64>().unwrap()), "{rows:?}");
}

/// The reasons of the last of some instructions that run back to back, each for the given cycles.
fn reasons_of_last(lines: &[(&str, Cycles)]) -> Vec<(Reason, Cycles)> {
    let instruction = |(&(text, _), vaddr): (&(&str, Cycles), u64)| Instruction {
        vaddr,
        size: 4,
        operation: wavelake::isa::describe(Generation::Gfx9, text),
        text: text.to_owned(),
    };
    let instructions = lines.iter().zip((0..).step_by(4)).map(instruction).collect();
    let mut program = Program::default();
    program.enter(&Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions }.into());

    let mut batch = TraceBatch::default();
    let mut time = 0;
    for (line, &(_, duration)) in (0..).zip(lines) {
        batch.instructions.push(Executed { time, stall: 0, duration, line: LineIndex(line), category: Category::None });
        time += duration;
    }
    let wave = Wave {
        ordinal: 0,
        place: Place { cu: 0, simd: 0, slot: 0 },
        begin: 0,
        entry: None,
        lanes: None,
        workgroup: None,
    };
    let end = Some(WaveEnd { time, complete: true, context_switches: 0 });
    batch.runs.push(WaveRun { wave, instructions: 0..lines.len(), states: 0..0, end });

    let mut rollup = Rollup::default();
    rollup.add(&program, &batch, &mut BatchFindings::default());
    rollup.finish(&program).last().unwrap().1.reasons().collect()
}

const GLOBAL: (&str, Cycles) = ("global_load_dword v0, v[0:1], off", 4);
const LDS: (&str, Cycles) = ("ds_read_b32 v1, v2", 4);
const SCALAR: (&str, Cycles) = ("s_buffer_load_dword s0, s[4:7], 0x0", 4);

#[test]
fn a_wait_is_charged_to_what_it_retires() {
    let both = ("s_waitcnt vmcnt(0) lgkmcnt(0)", 900);
    assert_eq!(reasons_of_last(&[GLOBAL, both]), [(Reason::WaitVectorMemory, 900)]);
    assert_eq!(reasons_of_last(&[LDS, both]), [(Reason::WaitLds, 900)]);
    assert_eq!(reasons_of_last(&[SCALAR, both]), [(Reason::WaitScalarMemory, 900)]);
    assert_eq!(reasons_of_last(&[GLOBAL, both, both]), [(Reason::WaitOther, 900)]);
    assert_eq!(reasons_of_last(&[GLOBAL, LDS, ("s_waitcnt vmcnt(1) lgkmcnt(0)", 900)]), [(Reason::WaitLds, 900)]);
}

#[test]
fn a_shared_wait_charges_lds_its_usual_latency_and_memory_the_rest() {
    let reasons = reasons_of_last(&[GLOBAL, LDS, ("s_waitcnt vmcnt(0) lgkmcnt(0)", 900)]);
    assert_eq!(reasons, [(Reason::WaitVectorMemory, 776), (Reason::WaitLds, 124)]);
}

#[test]
fn a_scalar_load_does_not_hide_the_lds_reads_behind_it() {
    assert_eq!(reasons_of_last(&[SCALAR, LDS, LDS, ("s_waitcnt lgkmcnt(1)", 60)]), [(Reason::WaitLds, 60)]);
}
