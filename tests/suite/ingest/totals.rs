//! The sums that ingest stores, against the rows that they sum.

use super::{GEMM_CODE, GEMM_TRACES};
use crate::advice::traced::{LOAD, answer, traced};
use crate::support::Scratch;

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
fn time_in_a_trap_counts_once_and_is_called_suspended() {
    let lines = ["again:", LOAD, "v_mov_b32 v1, v2", "s_waitcnt vmcnt(0)", "s_cbranch_scc1 again"];
    let Some(scratch) = traced(&lines, &[50], |plan| plan.trap_chance = 0.1) else { return };
    let trapped = scratch.number("select sum(duration) from instructions where category = 'context'");
    assert!(answer(&scratch, "stalls", "reason total_cycles").contains(&format!("suspended|{trapped}")));
    let cycles = scratch.number("select sum(cycles) from cycle_reasons");
    assert_eq!(scratch.number("select sum(total_latency + total_idle) from waves"), cycles);
    assert!(cycles.abs_diff(scratch.number("select sum(end_time - begin_time) from waves")) <= 4);
}

#[test]
fn a_kernel_is_not_charged_for_the_unknown_code_of_another_in_its_trace() {
    let scratch = Scratch::with_example();
    let saxpy = scratch.read("in/generated/1000_4242_shader_engine_0_2.att");
    scratch.write("two/1_7_shader_engine_0_1.att", scratch.read(GEMM_TRACES[0]));
    scratch.write("two/1_gfx942_code_object_id_1.out", scratch.read(GEMM_CODE));
    let gemm = "select sum(hits), sum(cycles) from instruction_costs where kernel like 'gemm%'";
    let alone = scratch.rows_in("two", gemm);
    scratch.write("two/1_7_shader_engine_1_1.att", saxpy);
    assert_eq!(scratch.rows_in("two", gemm), alone);
    assert_eq!(scratch.rows_in("two", "select count(*) from instruction_costs where kernel is null"), ["1"]);
}

#[test]
fn a_long_trace_gives_the_same_rows_when_two_threads_share_it() {
    let lines = ["again:", LOAD, "v_mov_b32 v1, v2", "s_waitcnt vmcnt(0)", "s_cbranch_scc1 again"];
    let Some(scratch) = traced(&lines, &[12_000], |plan| plan.waves_per_workgroup = 4) else { return };
    assert!(scratch.read("in/1/1_7_shader_engine_0_1.att").len() > 1 << 20);
    let rows = "select count(code_id), sum(seq), sum(time % 1000 * (seq % 7)) from instructions";
    scratch.run(&["ingest", "in", "-o", "one", "--threads=1"]).succeeds();
    assert_eq!(scratch.rows(rows), scratch.rows_in("one", rows));
    assert_eq!(
        scratch.rows("select distinct count(code_id), max(seq) from instructions group by wave_id"),
        ["48001,48000"]
    );
}
