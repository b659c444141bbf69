//! The summary of resident waves, against the stays that it sums.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::analysis::Residency;
use wavelake::model::Place;

#[test]
fn slices_and_the_peak_are_exact() {
    for seed in 0..40 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (count, span) = (random.random_range(1..1500), 1_i64 << random.random_range(2..40));
        let stays = (0..count).map(|_| {
            let begin = random.random_range(-span..span);
            (random.random_range(0..3), begin, begin + random.random_range(1..=span / 4))
        });
        let stays = stays.sorted_by_key(|&(.., end)| end).collect_vec();
        let mut residency = Residency::default();
        stays.iter().for_each(|&(simd, begin, end)| residency.add(Place { cu: 0, simd, slot: 0 }, begin, end));

        let slices = residency.slices();
        for slice in &slices {
            let overlaps = stays.iter().map(|&(_, begin, end)| (end.min(slice.end) - begin.max(slice.begin)).max(0));
            assert_eq!(slice.wave_cycles, overlaps.sum::<i64>(), "seed {seed}");
        }
        let total: i64 = stays.iter().map(|&(_, begin, end)| end - begin).sum();
        assert_eq!((slices.len(), slices.iter().map(|slice| slice.wave_cycles).sum()), (16, total), "seed {seed}");

        let last_ends = stays.iter().map(|&(simd, _, end)| (simd, end)).into_grouping_map().max();
        let finished: i64 = last_ends.values().map(|end| slices[15].end - end).sum();
        assert_eq!(slices.iter().map(|slice| slice.finished_cycles).sum::<i64>(), finished, "seed {seed}");

        let changes = stays.iter().flat_map(|&(simd, begin, end)| [(simd, begin, 1), (simd, end, -1)]).sorted();
        let (_, peak) = changes.fold((0, 0), |(now, peak), (.., change)| (now + change, peak.max(now + change)));
        assert_eq!(residency.peak() as i64, peak, "seed {seed}");
    }
}
