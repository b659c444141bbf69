//! Dead cycles with known answers.

use wavelake::analysis::Reason::*;
use wavelake::model::{Cycles, Generation, TraceBatch, WaveRun};

use super::recording::{ADD, MFMA, Recording};

const LINES: &[&str] = &[ADD, MFMA, "s_nop 15", "s_sleep 9"];

#[test]
fn a_stall_that_another_wave_hides_is_not_exposed() {
    let analysed = Recording::gfx9(LINES).wave(0, &[(2, 0, 100, 100)]).wave(0, &[(0, 0, 40, 100)]).analyse();
    assert_eq!(analysed.reasons(2), [(Nop, 100, 20)]);
    assert_eq!(analysed.reasons(0), [(BusyValu, 40, 20), (Issue, 60, 0)]);
}

#[test]
fn the_matrix_unit_works_for_the_opcodes_full_time() {
    let analysed = Recording::gfx9(LINES).wave(0, &[(1, 0, 0, 4), (2, 4, 96, 96)]).analyse();
    assert_eq!(analysed.reasons(2), [(Nop, 96, 68)]);
    assert_eq!(analysed.totals.simds[&(0, 0)].matrix_busy_cycles, Some(32));
}

#[test]
fn records_can_overlap_cross_and_outlast_their_wave() {
    let recording = Recording::new(Generation::Gfx11, &[LINES])
        .wave(0, &[(0, 10, 0, 20), (0, 5, 0, 2), (2, 12, 28, 28), (0, 40, 0, 50)])
        .with_last(|wave| wave.end.time = 45);
    let simd = recording.analyse().totals.simds[&(0, 0)];
    assert_eq!((simd.resident_cycles, simd.dead_cycles), (45, 18));
    assert_eq!(recording.analyse().reasons(2), [(Nop, 28, 10)]);
}

#[test]
fn a_gap_of_any_length_takes_no_time() {
    let long: Cycles = 1 << 45;
    let analysed =
        Recording::gfx9(LINES).wave(0, &[(0, 0, 0, long), (3, long, long, long), (0, 2 * long, 0, 4)]).analyse();
    assert_eq!(analysed.reasons(3), [(WaitOther, long, long)]);
}

#[test]
fn a_wave_that_is_silent_for_long_still_gets_its_share() {
    const RECORDS: usize = 600_000;
    let end = 10 * RECORDS as Cycles;
    let busy: Vec<_> = (0..end).step_by(10).map(|time| (0, time, 6, 10)).collect();
    let recording = Recording::gfx9(LINES).wave(0, &[(3, 0, end, end)]).wave(0, &busy);
    let batches = recording.waves[1].records.chunks(RECORDS / 20).map(|records| {
        let is_last = records[records.len() - 1].end() == end;
        let late = if is_last { &recording.waves[0].records[..] } else { &[] };
        let runs = recording.waves.iter().zip([0..late.len(), late.len()..late.len() + records.len()]);
        let runs = runs.map(|(it, instructions)| WaveRun {
            wave: it.wave,
            instructions,
            states: 0..0,
            end: is_last.then_some(it.end),
        });
        let settled_until = if is_last { Cycles::MAX } else { 0 };
        TraceBatch { runs: runs.collect(), instructions: [late, records].concat(), settled_until, ..Default::default() }
    });
    let analysed = recording.analyse_batches(batches);
    assert_eq!([0, 3].map(|line| analysed.code(line).exposed()), [3 * RECORDS as Cycles; 2]);
}

#[test]
fn a_trace_without_instructions_has_no_dead_time() {
    let totals = Recording::gfx9(LINES).wave(0, &[]).with_last(|wave| wave.end.time = 500).analyse().totals;
    assert!(totals.simds.is_empty() && totals.code.instructions.is_empty(), "{totals:?}");
}
