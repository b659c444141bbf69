//! Who leaves a barrier together, on each generation.

use itertools::Itertools;
use wavelake::analysis::{Reason, Release, Stretch};
use wavelake::model::{Category, Generation};

use super::recording::{ADD, Recording};

const TWO_BARRIERS: &[&str] = &[ADD, "s_barrier", ADD, "s_barrier", ADD];

#[test]
fn waves_meet_at_different_instructions() {
    let recording = Recording::gfx9(TWO_BARRIERS)
        .wave(0, &[(0, 0, 0, 4), (1, 4, 16, 16), (2, 20, 0, 60), (3, 80, 24, 24), (4, 104, 0, 4)])
        .wave(0, &[(0, 26, 0, 4), (1, 30, 70, 70), (2, 100, 0, 4)]);
    let expected = Release {
        time: 100,
        waves: 2,
        first_arrival: 30,
        last_arrival: 80,
        waiting: 94,
        late_wave: 0,
        stretch: Stretch { barrier: 3, from: Some(2) },
        stretch_cycles: 60,
        mixed: true,
    };
    assert_eq!(recording.analyse().releases[1..], [expected]);
}

#[test]
fn workgroups_and_barriers_in_a_row_stay_apart() {
    let records = [(0, 0, 50, 50), (1, 50, 4, 4)];
    let mut recording = Recording::gfx9(&["s_barrier", "s_barrier"]);
    for workgroup in [1, 1, 2] {
        recording = recording.wave(0, &records).with_last(|it| it.wave.workgroup = Some(workgroup));
    }
    let releases = recording.analyse().releases.into_iter().map(|release| (release.time, release.waves));
    assert_eq!(releases.sorted().collect_vec(), [(50, 1), (50, 2), (54, 1), (54, 2)]);
}

#[test]
fn two_records_of_one_barrier_are_one_arrival() {
    let releases =
        Recording::gfx9(TWO_BARRIERS).wave(0, &[(1, 0, 0, 4), (1, 4, 96, 96), (2, 100, 0, 4)]).analyse().releases;
    assert_eq!(releases.iter().map(|it| (it.first_arrival, it.time, it.waiting)).collect_vec(), [(0, 100, 100)]);
}

#[test]
fn on_gfx11_the_gap_after_a_barrier_is_the_barriers() {
    let recording = Recording::new(Generation::Gfx11, &[TWO_BARRIERS]).wave(0, &[(1, 0, 0, 1), (2, 100, 0, 4)]);
    let analysed = recording.analyse();
    assert_eq!(analysed.reasons(1), [(Reason::Barrier, 100, 100)]);
    assert_eq!((analysed.reasons(2), analysed.code(2).costs.idle), (vec![(Reason::Issue, 4, 0)], 99));
    assert_eq!(analysed.releases.iter().map(|it| (it.time, it.waiting)).collect_vec(), [(100, 100)]);
}

#[test]
fn on_gfx10_and_gfx11_so_is_the_stall_of_an_instruction_that_needs_no_pipe_unless_it_waits() {
    let cases = [
        ("s_nop 0", Reason::Nop, 25, 1),
        ("s_setprio 1", Reason::WaitOther, 25, 1),
        ("s_waitcnt vmcnt(0)", Reason::WaitOther, 1, 25),
        ("s_sleep 4", Reason::WaitOther, 1, 25),
    ];
    for (generation, (next, reason, held, own)) in
        [Generation::Gfx10, Generation::Gfx11].into_iter().cartesian_product(cases)
    {
        let analysed = Recording::new(generation, &[&["s_barrier", next]])
            .wave(0, &[(0, 0, 0, 1), (1, 1, 24, 25)])
            .with_last(|it| it.records[1].category = Category::Immed)
            .analyse();
        assert_eq!(analysed.reasons(0), [(Reason::Barrier, held, held)], "{next}");
        assert_eq!((analysed.reasons(1), analysed.code(1).costs.stall), (vec![(reason, own, own)], 24), "{next}");
    }
}

#[test]
fn on_gfx12_a_wave_arrives_with_its_signal() {
    let recording = Recording::new(Generation::Gfx12, &[&["s_barrier_signal -1", ADD, "s_barrier_wait 0xffff", ADD]])
        .wave(0, &[(0, 10, 0, 1), (1, 11, 0, 69), (2, 80, 19, 20), (3, 100, 0, 4)])
        .wave(0, &[(0, 50, 0, 1), (1, 51, 0, 9), (2, 60, 40, 41), (3, 101, 0, 4)]);
    let releases = recording.analyse().releases;
    let found = releases.iter().map(|it| (it.waves, it.first_arrival, it.last_arrival, it.late_wave, it.waiting));
    assert_eq!(found.collect_vec(), [(2, 10, 50, 1, 61)]);
}
