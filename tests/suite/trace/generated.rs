//! Round trips through the generator.

use itertools::Itertools;
use wavelake::model::{
    Category, Class, CodeSource, DiagnosticKind as Kind, Enumeration, Generation, Pc, TraceBatch, TraceReader,
};
use wavelake::trace::generate::{self, BarrierWaits, Latencies, Listing, Plan, TrueStep};
use wavelake::trace::{Decoder, Survey, survey};

use super::decoded::{DecodedWave, Record, decode, try_decode};
use super::kernels::{KERNEL, any_dispatch, function, generate, kernel};

const LOOP: &[&str] = &[
    "s_load_dword s0, s[0:1], 0x0",
    "global_load_dword v0, v[0:1], off",
    "s_waitcnt vmcnt(0)",
    "v_add_f32_e32 v0, v1, v2",
    "s_barrier",
    "s_cbranch_scc1 65531",
    "s_endpgm",
];

/// The records that have an address, as the generator knows them.
fn steps(plan: &Plan, code: &Listing, wave: &DecodedWave) -> Vec<TrueStep> {
    let step = |record: &Record| {
        let vaddr = record.vaddr?;
        let (function, position) = code.locate(Pc::InObject(1, vaddr))?;
        let issued = match function.instructions[position].operation.class {
            _ if plan.generation == Generation::Gfx9 => record.time + record.duration - 4,
            Class::End => record.time + record.duration,
            _ => record.time + record.stall,
        };
        Some(TrueStep { vaddr, issued })
    };
    wave.records.iter().filter_map(step).collect()
}

/// A suppressed `s_barrier_wait` has no time of its own, and can take a cycle from the record after it.
fn agree(plan: &Plan, code: &Listing, decoded: &TrueStep, truth: &TrueStep) -> bool {
    let suppressed = plan.generation == Generation::Gfx12 && plan.barrier_waits == BarrierWaits::Suppressed;
    let (function, position) = code.locate(Pc::InObject(1, truth.vaddr)).unwrap();
    let is_wait = function.instructions[position].opcode() == "s_barrier_wait";
    decoded == truth || suppressed && decoded.vaddr == truth.vaddr && (is_wait || decoded.issued == truth.issued + 1)
}

#[test]
fn every_address_and_issue_time_is_recovered() {
    for seed in 0..300 {
        let (code, plan) = any_dispatch(seed);
        let (bytes, truth) = generate(&code, &plan);
        let decoded = decode(&bytes, &code);
        assert_eq!(decoded.diagnostics, [], "seed {seed}");
        // On RDNA a wave leaves its slot while it is saved.
        let switches = decoded.waves.iter().map(|wave| wave.end.unwrap().context_switches as usize);
        let returns = if plan.generation == Generation::Gfx9 { 0 } else { switches.sum() };
        assert_eq!((decoded.waves.len(), decoded.stays.len()), (truth.waves.len(), 2 * truth.waves.len() + returns));
        for (wave, truth) in decoded.waves.iter().zip(&truth.waves) {
            let end = wave.end.unwrap();
            assert_eq!((wave.wave.place, wave.wave.begin, end.time), (truth.place, truth.begin, truth.end));
            let steps = steps(&plan, &code, wave);
            let difference = steps.iter().zip(&truth.steps).find(|(ours, truth)| !agree(&plan, &code, ours, truth));
            assert_eq!((difference, steps.len()), (None, truth.steps.len()), "seed {seed}");
            assert!(end.complete);
        }
    }
}

#[test]
fn the_size_of_batches_changes_nothing() {
    for seed in 0..100 {
        let (code, plan) = any_dispatch(seed);
        let (bytes, _) = generate(&code, &Plan { lost: (seed % 4 == 0).then_some(900..1000), ..plan });
        let whole = decode(&bytes, &code);
        for batch_bytes in [1, 100] {
            assert_eq!(try_decode(&bytes, &code, batch_bytes).unwrap(), whole, "seed {seed}");
        }
    }
}

#[test]
fn a_long_wave_streams() {
    for generation in [Generation::Gfx9, Generation::Gfx11] {
        let code = kernel(LOOP);
        let plan = Plan {
            workgroups: 1,
            waves_per_workgroup: 1,
            trips: 5000,
            queued: Some([2, 6, 30, 90]),
            ..Plan::on(generation, KERNEL)
        };
        let (bytes, truth) = generate(&code, &plan);
        let (mut decoder, mut batch) =
            (Decoder::new(&bytes, &code).unwrap().with_batch_bytes(bytes.len() / 60), TraceBatch::default());
        let mut sizes = Vec::new();
        while decoder.read(&mut batch) {
            sizes.push(batch.instructions.len() as u64);
            assert!(batch.settled_until > batch.instructions.last().unwrap().time - 20_000);
        }
        assert_eq!(sizes.iter().sum::<u64>(), truth.instructions);
        assert!(sizes.len() > 40 && sizes.iter().all(|&size| size < 1500), "{sizes:?}");
    }
}

#[test]
fn waits_last_as_long_as_their_loads_and_barriers_release_together() {
    let code = kernel(LOOP);
    let latencies = Latencies { vector_memory: 1000..=1000, ..Latencies::default() };
    let plan = Plan { workgroups: 1, trips: 1, latencies, ..Plan::new(KERNEL) };
    let waves = decode(&generate(&code, &plan).0, &code).waves;
    assert_eq!(waves.iter().map(|wave| wave.records[2].stall).collect_vec(), [1000; 4]);
    assert!(waves.iter().map(|wave| steps(&plan, &code, wave)[4].issued).all_equal());
    assert!(!waves.iter().map(|wave| wave.records[4].time).all_equal());
}

#[test]
fn a_stall_of_seconds_does_not_wrap() {
    let code = kernel(LOOP);
    let latencies = Latencies { vector_memory: 1 << 33..=1 << 33, ..Latencies::default() };
    let (bytes, _) = generate(&code, &Plan { latencies, ..Plan::new(KERNEL) });
    let wait = decode(&bytes, &code).waves[0].records[2];
    assert_eq!((wait.stall, wait.duration), (1 << 33, 1 << 33));
}

#[test]
fn markers_counters_clocks_and_the_launch_arrive() {
    let code = kernel(&["s_ttracedata", "s_nop 0", "v_mov_b32_e32 v0, v1", "ds_read_b32 v0, v1", "s_endpgm"]);
    let markers = [(KERNEL, 0xdead_beef)].into();
    let mut plan = Plan { markers, counter_interval: Some(64), lds_granules: 7, ..Plan::new(KERNEL) };
    plan.latencies.startup = 9000..=9900;
    let decoded = decode(&generate(&code, &plan).0, &code);

    let markers = decoded.markers.iter().map(|marker| (marker.wave.unwrap(), marker.value)).sorted();
    assert_eq!(markers.collect_vec(), (0..8).map(|wave| (wave, 0xdead_beef)).collect_vec());
    let total = |counter: usize| decoded.counter_samples.iter().map(|sample| sample.values[counter]).sum::<u16>();
    assert_eq!([0, 1, 2, 3].map(total), [8, 0, 0, 8]);
    assert!(decoded.counter_samples.iter().all(|sample| sample.values != [0; 4]));
    let [first, last] = decoded.clocks[..] else { panic!() };
    assert_eq!(last.realtime_ticks - first.realtime_ticks, (last.time - first.time) / 20);
    assert_eq!(decoded.realtime_hz, Some(100_000_000));
    let [launch] = decoded.launches[..] else { panic!() };
    assert_eq!((launch.entry, launch.workgroup_size, launch.lds_granules), (Pc::InObject(1, KERNEL), [256, 1, 1], 7));
}

#[test]
fn a_context_switch_is_one_record_that_covers_the_pause() {
    let code = kernel(LOOP);
    let (bytes, _) = generate(&code, &Plan { context_switches: vec![1000], ..Plan::new(KERNEL) });
    for wave in decode(&bytes, &code).waves {
        let pauses = wave.records.iter().filter(|record| record.category == Category::Context);
        assert_eq!(pauses.map(|pause| (pause.vaddr, pause.duration)).collect_vec(), [(None, 204)]);
        assert_eq!(wave.end.unwrap().context_switches, 1);
    }
}

#[test]
fn after_lost_data_addresses_are_unknown_until_the_next_anchor_and_never_wrong() {
    let (mut unknown, mut regained) = (0, 0);
    for seed in 0..200 {
        let (code, plan) = any_dispatch(seed);
        let (bytes, truth) = generate(&code, &Plan { lost: Some(800..1100), ..plan.clone() });
        let decoded = decode(&bytes, &code);
        for wave in &decoded.waves {
            for step in steps(&plan, &code, wave) {
                let in_slot = truth.waves.iter().filter(|truth| truth.place == wave.wave.place);
                assert!(
                    in_slot.flat_map(|truth| &truth.steps).any(|truth| agree(&plan, &code, &step, truth)),
                    "seed {seed}: {step:?}"
                );
            }
            let known = wave.records.iter().filter(|record| record.category != Category::Context);
            regained += known.tuple_windows().filter(|(a, b)| a.vaddr.is_none() && b.vaddr.is_some()).count();
        }
        let missing = decoded.records().filter(|record| record.vaddr.is_none() && record.category != Category::Context);
        let reported = decoded.diagnostics.iter().filter(|diagnostic| diagnostic.kind == Kind::UnknownAddresses);
        let reported: i64 = reported.map(|diagnostic| diagnostic.count.unwrap()).sum();
        assert_eq!(missing.count() as i64, reported, "seed {seed}");
        assert!(reported == 0 || decoded.kinds().contains(&Kind::LostData));
        assert_eq!(decoded.mismatched_waves, 0);
        unknown += reported;
    }
    assert!(unknown > 1000 && regained > 10, "{unknown} {regained}");
}

#[test]
fn wrong_code_places_nothing_past_the_first_difference() {
    let (bytes, truth) = generate(&kernel(LOOP), &Plan::new(KERNEL));
    for (lines, placed, cause) in [
        (&["v_nop", LOOP[1], LOOP[2]][..], 0, "smem for the v_nop at 0x1000"),
        (&[LOOP[0], LOOP[1], LOOP[3], LOOP[2]], 2, "immed for the v_add_f32_e32 at 0x1008"),
        (&[LOOP[0], LOOP[1], "s_endpgm", LOOP[2], LOOP[3]], 2, "immed for the s_endpgm"),
        (&[LOOP[0], ".long 0xffffffff", LOOP[1]], 1, "flat for the .long"),
        (&LOOP[..3], 3, "out of the code"),
    ] {
        let decoded = decode(&bytes, &kernel(lines));
        assert_eq!(decoded.records().filter(|record| record.vaddr.is_some()).count(), 8 * placed);
        let diagnostic = decoded.diagnostic(Kind::UnknownAddresses);
        assert_eq!(diagnostic.count, Some(truth.instructions as i64 - 8 * placed as i64));
        assert!(diagnostic.message.contains(cause), "{}", diagnostic.message);
        assert_eq!(decoded.mismatched_waves, if cause.contains(" for the ") { 8 } else { 0 });
    }
}

#[test]
fn without_code_the_timings_stay_and_the_caller_reports() {
    let (bytes, truth) = generate(&kernel(LOOP), &Plan::new(KERNEL));
    let decoded = decode(&bytes, &Listing::new([function(0, LOOP)]));
    assert_eq!(decoded.records().filter(|record| record.vaddr.is_none()).count() as u64, truth.instructions);
    assert_eq!(decoded.diagnostics, []);
}

#[test]
fn a_survey_finds_the_code_objects_and_entry_points() {
    for &generation in Generation::ALL {
        let (code, mut plan) = (kernel(LOOP), Plan::on(generation, KERNEL));
        plan.code_object.id = 1 << 40;
        let announced = Survey { loads: vec![plan.code_object], entries: vec![Pc::InObject(1 << 40, KERNEL)] };
        assert_eq!(survey(&generate(&code, &plan).0, |_| {}), Ok(announced));
        plan.announce = false;
        let bare = Survey { loads: vec![], entries: vec![Pc::Loaded(plan.code_object.address + KERNEL)] };
        assert_eq!(survey(&generate(&code, &plan).0, |_| {}), Ok(bare));
    }
}

#[test]
fn a_plan_that_does_not_fit_its_code_is_refused() {
    let plan = Plan { longest_wave: 100, ..Plan::new(KERNEL) };
    for (line, cause) in
        [("s_branch 65535", "does not end"), ("s_setpc_b64 s[0:1]", "no destination"), ("v_nop", "0x1004")]
    {
        let error = generate::write(&kernel(&[line]), &plan, std::io::sink()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
