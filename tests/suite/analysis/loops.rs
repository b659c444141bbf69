//! The shapes that loops take. A branch's operand counts lines from the one after it.

use itertools::Itertools;
use wavelake::analysis::{LoopForest, Phases};
use wavelake::model::{Cycles, Generation};

use super::recording::{ADD, END, MFMA, Recording, UNKNOWN, function};
use crate::support::Scratch;

/// Each loop's header, lines, and whether it is reducible.
fn loops(lines: &[&str]) -> Vec<(usize, Vec<usize>, bool)> {
    let forest = LoopForest::of(&function(Generation::Gfx9, 0, lines));
    forest.loops.into_iter().map(|found| (found.header, found.positions, found.reducible)).collect()
}

/// Each pass's loop, entry, iteration and cycles, and whether it is a circle.
fn passes(recording: &Recording) -> Vec<(i64, i64, i64, Cycles, bool)> {
    let passes = recording.analyse().passes.into_iter();
    passes.map(|pass| (pass.loop_id, pass.entry, pass.iteration, pass.cycles, pass.full_circle)).collect()
}

const SIMPLE: &[&str] = &[ADD, MFMA, ADD, "s_cbranch_scc1 -3", END];

#[test]
fn a_backward_branch_need_not_close_a_loop() {
    assert_eq!(loops(&["s_branch 2", ADD, END, ADD, "s_branch -4"]), []);
}

#[test]
fn several_back_edges_make_one_loop() {
    assert_eq!(loops(&[ADD, "s_cbranch_scc0 -2", ADD, "s_cbranch_scc1 -4", END]), [(0, vec![0, 1, 2, 3], true)]);
}

#[test]
fn a_loop_that_is_entered_in_the_middle_has_its_header_there_whatever_padding_lies_above_it() {
    let lines = ["s_branch 2", "s_nop 0", ADD, ADD, "s_cbranch_scc1 -3", END];
    assert_eq!(loops(&lines), [(3, vec![2, 3, 4], true)]);
    let recording = Recording::gfx9(&lines).path(&[0, 3, 4, 2, 3, 4, 5]);
    assert_eq!(passes(&recording), [(3, 0, 0, 30, true), (3, 0, 1, 20, false)]);
}

#[test]
fn a_pass_from_a_second_entrance_is_no_circle() {
    let lines = ["s_cbranch_vccz 1", ADD, ADD, "s_cbranch_scc1 -3", END];
    assert_eq!(loops(&lines), [(1, vec![1, 2, 3], false)]);
    let recording = Recording::gfx9(&lines).path(&[0, 2, 3, 1, 2, 3, 1, 2, 3, 4]);
    assert_eq!(passes(&recording), [(1, 0, 0, 20, false), (1, 0, 1, 30, true), (1, 0, 2, 30, false)]);
}

#[test]
fn a_long_branch_closes_a_loop() {
    let jump = ["s_getpc_b64 s[4:5]", "s_add_u32 s4, s4, -12", "s_addc_u32 s5, s5, -1", "s_setpc_b64 s[4:5]"];
    let lines = [&[ADD, ADD, "s_cbranch_scc1 4"], &jump[..], &[END]].concat();
    assert_eq!(loops(&lines), [(1, (1..=6).collect(), true)]);
    let recording = Recording::gfx9(&lines).path(&[0, 1, 2, 3, 4, 5, 6, 1, 2, 7]);
    assert_eq!(passes(&recording), [(1, 0, 0, 60, true), (1, 0, 1, 20, false)]);
}

#[test]
fn a_call_stays_in_the_pass_and_has_loops_of_its_own() {
    let kernel = ["s_swappc_b64 s[30:31], s[4:5]", "s_cbranch_scc1 -2", END];
    let callee = [MFMA, "s_cbranch_scc1 -2", "s_setpc_b64 s[30:31]"];
    let recording =
        Recording::new(Generation::Gfx9, &[&kernel, &callee]).path(&[0, 3, 4, 3, 4, 5, 1, 0, 3, 4, 5, 1, 2]);
    let expected =
        [(3, 0, 0, 20, true), (3, 0, 1, 20, false), (0, 0, 0, 70, true), (3, 1, 0, 20, false), (0, 0, 1, 50, false)];
    assert_eq!(passes(&recording), expected);
    assert_eq!(recording.analyse().totals.code.loops[&0].circles.matrix_cycles(), Some(64));
}

#[test]
fn a_header_needs_no_record_and_nor_does_the_end() {
    let lines = ["s_delay_alu instid0(VALU_DEP_1)", ADD, "s_cbranch_scc0 -2", "s_cbranch_scc1 -4", END];
    let recording = Recording::new(Generation::Gfx11, &[&lines]).path(&[1, 2, 1, 2, 3, 1, 2, 3]);
    let expected =
        [(1, 0, 0, 20, true), (1, 0, 1, 20, false), (0, 0, 0, 50, true), (1, 1, 0, 20, false), (0, 0, 1, 30, false)];
    assert_eq!(passes(&recording), expected);
}

#[test]
fn a_life_is_divided_at_its_loops() {
    let recording = Recording::gfx9(&[ADD, "s_cbranch_scc1 -1", ADD, ADD, "s_cbranch_scc1 -1", END]);
    let phases = recording.path(&[0, 1, 1, 1, 2, 3, 4, 5]).analyse().phases;
    assert_eq!(phases, [Some(Phases { before: 10, inside: 40, between: 20, after: 10 })]);
}

#[test]
fn what_is_not_certain_is_left_out() {
    let blind = Recording::gfx9(SIMPLE).path(&[0, 1, 2, 3, 1, UNKNOWN, 2, 3, 1, 2, 3, 4]);
    assert_eq!(passes(&blind), [(1, 0, 0, 30, true), (1, 1, 1, 30, false)]);
    let cut = Recording::gfx9(SIMPLE).path(&[0, 1, 2, 3, 1, 2]).with_last(|wave| wave.end.complete = false);
    assert_eq!(passes(&cut), [(1, 0, 0, 30, true)]);
    let late = Recording::gfx9(SIMPLE).path(&[2, 3, 1, 2, 3, 4]).with_last(|wave| wave.end.complete = false);
    assert_eq!(passes(&late), [(1, 0, 1, 30, false)]);
    for analysed in [blind.analyse(), cut.analyse(), late.analyse()] {
        assert_eq!((analysed.totals.code.loops[&1].trips.count, analysed.phases), (0, vec![None]));
    }
}

#[test]
fn an_unknown_matrix_instruction_gives_no_matrix_time() {
    let lines = ["v_smfmac_f32_1x1 v0, v1, v2, v3", "s_cbranch_scc1 -2", MFMA, "s_cbranch_scc1 -2", END];
    let analysed = Recording::gfx9(&lines).path(&[0, 1, 2, 3, 4]).analyse();
    assert_eq!(analysed.passes.iter().map(|pass| pass.matrix_cycles).collect_vec(), [None, Some(32)]);
    assert_eq!(analysed.totals.simds[&(0, 0)].matrix_busy_cycles, None);
}

#[test]
fn the_loop_tables_agree_with_each_other() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let sums = scratch.rows("select loop_id, count(*), sum(cycles) from loop_iterations group by 1 order by 1");
    assert!(!sums.is_empty());
    assert_eq!(scratch.rows("select loop_id, sum(passes), sum(cycles) from loop_stats group by 1 order by 1"), sums);
    let members = "select o.loop_id, count(*) from code c join loops i on i.loop_id = c.loop_id
        join loops o on i.nest_order between o.nest_order and o.last_nest_order group by 1 order by 1";
    assert_eq!(scratch.rows(members), scratch.rows("select loop_id, instruction_count from loops order by 1"));
}

#[test]
fn a_loops_lines_are_its_own_and_not_those_of_inlined_functions() {
    let query = "select depth, file, first_line, last_line from loops where file like '%gemm.hip' order by 1";
    let rows = Scratch::with_example().rows_in("in", query);
    assert_eq!(rows, ["1,/kernels/gemm.hip,11,27", "2,/kernels/gemm.hip,17,25"]);
}

#[test]
fn a_wave_with_no_instructions_has_no_phases_and_is_in_no_round() {
    let analysed = Recording::gfx9(&[ADD]).path(&[0]).wave(0, &[]).with_last(|it| it.end.time = 500).analyse();
    let rounds: Vec<_> = analysed.totals.rounds.values().map(|round| (round.lives.count, round.lives.sum)).collect();
    assert_eq!((rounds, analysed.phases[1]), (vec![(1, 10)], None));
}
