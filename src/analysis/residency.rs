//! How many waves of a kernel were resident over time, in memory that does not grow with the trace.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use crate::model::{Cycles, Place};

/// The parts into which a kernel's span is cut.
const SLICES: i128 = 16;
/// Slices end where buckets do, so with this many their lengths differ by a few percent.
const MOST_BUCKETS: usize = 1024;

/// Takes stays in the order of their ends.
#[derive(Default)]
pub struct Residency {
    /// By time, less its last `shift` bits.
    buckets: BTreeMap<Cycles, Changes>,
    shift: u32,
    span: Option<(Cycles, Cycles)>,
    /// For each SIMD, entry n is the last time at which it held more than n waves.
    depths: HashMap<(u8, u8), Vec<Cycles>>,
}

/// Sums over starts less sums over ends. From them, the wave cycles up to any later time follow exactly.
#[derive(Clone, Copy, Default)]
struct Changes {
    waves: i128,
    times: i128,
}

impl Changes {
    fn add(&mut self, other: Self) {
        self.waves += other.waves;
        self.times += other.times;
    }
}

pub struct Slice {
    pub begin: Cycles,
    pub end: Cycles,
    pub wave_cycles: Cycles,
    /// Summed over the SIMDs: the time after the end of a SIMD's last wave.
    pub finished_cycles: Cycles,
}

impl Residency {
    pub fn add(&mut self, place: Place, begin: Cycles, end: Cycles) {
        if end <= begin {
            return;
        }
        self.span = Some(self.span.map_or((begin, end), |(first, last)| (first.min(begin), last.max(end))));
        for (time, waves) in [(begin, 1), (end, -1)] {
            self.buckets.entry(time >> self.shift).or_default().add(Changes { waves, times: waves * i128::from(time) });
        }
        while self.buckets.len() > MOST_BUCKETS {
            self.shift += 1;
            for (bucket, changes) in std::mem::take(&mut self.buckets) {
                self.buckets.entry(bucket >> 1).or_default().add(changes);
            }
        }

        let depths = self.depths.entry((place.cu, place.simd)).or_default();
        let overlapped = depths.partition_point(|&last| last > begin);
        if overlapped < depths.len() {
            depths.remove(overlapped);
        }
        depths.insert(0, end);
    }

    /// Those that held a wave at some time.
    pub fn simds(&self) -> usize {
        self.depths.len()
    }

    /// The most waves that one SIMD held at once.
    pub fn peak(&self) -> usize {
        self.depths.values().map(Vec::len).max().unwrap_or_default()
    }

    fn finished_cycles(&self, begin: Cycles, end: Cycles) -> Cycles {
        let last_ends = self.depths.values().filter_map(|depths| depths.first());
        last_ends.map(|&last| end.saturating_sub(last.clamp(begin, end))).fold(0, Cycles::saturating_add)
    }

    pub fn slices(&self) -> Vec<Slice> {
        let Some((first, last)) = self.span else { return Vec::new() };
        let cut = |slice| (i128::from(first) + (i128::from(last) - i128::from(first)) * slice / SLICES) as Cycles;
        let inner = (1..SLICES).map(|slice| (cut(slice) >> self.shift << self.shift).max(first));
        let (mut buckets, mut before) = (self.buckets.iter().peekable(), Changes::default());
        let wave_cycles_until = |time: Cycles| {
            let is_past = |&(&bucket, _): &(&Cycles, _)| time == last || bucket << self.shift < time && time > first;
            buckets.peeking_take_while(is_past).for_each(|(_, &changes)| before.add(changes));
            (time, before.waves * i128::from(time) - before.times)
        };
        let cuts = std::iter::once(first).chain(inner).chain([last]).map(wave_cycles_until);
        cuts.tuple_windows()
            .map(|((begin, from), (end, to))| Slice {
                begin,
                end,
                wave_cycles: (to - from).try_into().unwrap_or(Cycles::MAX),
                finished_cycles: self.finished_cycles(begin, end),
            })
            .collect()
    }
}
