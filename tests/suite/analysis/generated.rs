//! Random kernels, decoded from generated traces, against the oracle.

use std::collections::BTreeMap;

use itertools::Itertools;
use wavelake::analysis::Pass;
use wavelake::model::{Class, Cycles, Generation};
use wavelake::trace::Decoder;
use wavelake::trace::generate::{Latencies, Listing, Plan};

use super::recording::Recording;
use crate::trace::kernels::{any_dispatch, generate};

/// Short latencies keep the oracle quick. One in four traces loses data, and one in four is cut short.
fn trace(seed: u64) -> (Vec<u8>, Listing, Generation) {
    let (code, plan) = any_dispatch(seed);
    let generation = plan.generation;
    let latencies =
        Latencies { startup: 8..=40, scalar_memory: 20..=60, vector_memory: 40..=200, lds: 8..=40, ..plan.latencies };
    let (mut bytes, _) = generate(&code, &Plan { latencies, lost: (seed % 4 == 2).then_some(200..260), ..plan });
    if seed % 4 == 3 {
        bytes.truncate(bytes.len() * 3 / 4);
    }
    (bytes, code, generation)
}

fn recording(seed: u64) -> Recording {
    let (bytes, code, generation) = trace(seed);
    Recording::read(generation, Decoder::new(&bytes, &code).unwrap())
}

fn whole_traces() -> impl Iterator<Item = (u64, Recording)> {
    (0..160).filter(|seed| seed % 4 < 2).map(|seed| (seed, recording(seed)))
}

#[test]
fn exposed_cycles_are_those_of_a_look_at_every_cycle_and_add_up_to_the_dead_time() {
    for seed in 0..60 {
        let recording = recording(seed);
        let totals = recording.analyse().totals;
        if recording.waves.iter().all(|it| it.records.is_empty()) {
            assert!(totals.simds.is_empty(), "seed {seed}");
            continue;
        }
        let mut expected = BTreeMap::new();
        for simd in recording.waves.iter().map(|it| it.wave.place).unique_by(|place| place.simd) {
            assert_eq!(totals.simds[&(simd.cu, simd.simd)], recording.sweep(simd.simd, &mut expected), "seed {seed}");
        }
        let exposed: Cycles = totals.code.instructions.values().map(|code| code.exposed()).sum();
        assert_eq!(exposed, totals.simds.values().map(|simd| simd.dead_cycles).sum::<Cycles>(), "seed {seed}");
        for (code_id, code) in &totals.code.instructions {
            let error = code.exposed() as f64 - expected.get(code_id).unwrap_or(&0.0);
            assert!(error.abs() < 1.001, "seed {seed}: {code_id:?} is off by {error}");
        }
    }
}

#[test]
fn blamed_and_unattributed_cycles_are_all_the_cycles_of_each_wait() {
    for seed in 0..120 {
        let recording = recording(seed);
        let blame = recording.analyse().totals.code.blame;
        let blamed = blame.iter().map(|(blamed, totals)| (blamed.wait, totals.cycles)).into_grouping_map().sum();
        let records = recording.waves.iter().flat_map(|it| &it.records);
        let waits = records.filter_map(|record| {
            let line = recording.program.line(record.line).filter(|line| line.operation.class == Class::Wait)?;
            Some((line.code_id, record.duration))
        });
        assert_eq!(blamed, waits.into_grouping_map().sum(), "seed {seed}");
    }
}

#[test]
fn waits_are_tied_to_what_a_plain_replay_finds() {
    for (seed, recording) in whole_traces() {
        let blame = recording.analyse().totals.code.blame;
        let found = blame.iter().map(|(blamed, totals)| ((blamed.wait, blamed.operation), totals.awaited));
        assert_eq!(found.collect::<BTreeMap<_, _>>(), recording.awaited(), "seed {seed}");
    }
}

#[test]
fn passes_are_those_through_the_natural_loops() {
    let sorted =
        |passes: Vec<Pass>| passes.into_iter().sorted_by_key(|it| (it.loop_id, it.wave, it.entry, it.iteration));
    let mut passes = 0;
    for (seed, recording) in whole_traces() {
        let analysed = recording.analyse();
        let expected = sorted(recording.passes()).collect_vec();
        assert_eq!(sorted(analysed.passes).collect_vec(), expected, "seed {seed}");
        for (loop_id, totals) in &analysed.totals.code.loops {
            let own = expected.iter().filter(|pass| pass.loop_id == *loop_id);
            let resident: Cycles = own.map(|pass| recording.resident_during(pass)).sum();
            assert_eq!(totals.passes.resident_wave_cycles, resident, "seed {seed}");
        }
        for (it, phases) in recording.waves.iter().zip(analysed.phases.into_iter().map(Option::unwrap)) {
            let own = expected.iter().filter(|pass| pass.wave == it.wave.ordinal);
            let inside = own.flat_map(|pass| pass.begin..pass.begin + pass.cycles).unique().count() as Cycles;
            let outside = phases.before + phases.between + phases.after;
            assert_eq!((phases.inside, outside), (inside, it.end.time - it.wave.begin - inside), "seed {seed}");
        }
        passes += expected.len();
    }
    assert!(passes > 1000, "{passes}");
}

#[test]
fn the_size_of_batches_changes_nothing() {
    for seed in 0..60 {
        let ((bytes, code, _), recording) = (trace(seed), recording(seed));
        let wave_by_wave = recording.analyse();
        for batch_bytes in [8, 300, usize::MAX] {
            let decoder = Decoder::new(&bytes, &code).unwrap().with_batch_bytes(batch_bytes);
            assert_eq!(recording.analyse_reader(decoder), wave_by_wave, "seed {seed}, {batch_bytes} bytes");
        }
    }
}
