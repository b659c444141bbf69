//! Rules that the generator does not exercise, on tokens spelt out here without the decoder's own tables.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::model::{Category::*, ClockPair, CodeObjectLoad, Cycles, DiagnosticKind as Kind, Pc, WaveState};
use wavelake::trace::survey;

use super::decoded::{Decoded, WHOLE, decode, try_decode};
use super::kernels::{KERNEL, kernel};

const ENABLE: u32 = 0x434f_5200;
const LOAD: CodeObjectLoad = CodeObjectLoad { id: 1, address: 0x7f00_0000_0000, size: 0x9000 };
const VALU: u64 = 5;

/// A trace of CU 0. Wave tokens concern slot 0 of SIMD 0.
struct Trace {
    bytes: Vec<u8>,
    time: Cycles,
}

impl Trace {
    fn bare() -> Self {
        let mut trace = Self { bytes: 0xf_8011_u64.to_le_bytes().into(), time: 0 };
        let entry = LOAD.address + KERNEL;
        for (register, value) in [(0x0c, entry >> 8 & 0xffff_ffff), (0x0d, entry >> 40)] {
            trace.put(6, 5 | 1 << 7 | register << 9 | value << 16);
        }
        trace
    }

    fn with_wave() -> Self {
        let mut trace = Self::bare();
        trace.userdata(&[ENABLE]).announce(LOAD, 2).start(0);
        trace
    }

    fn put(&mut self, length: usize, word: u64) -> &mut Self {
        self.bytes.extend(&word.to_le_bytes()[..length]);
        self
    }

    fn at(&mut self, time: Cycles) -> &mut Self {
        while self.time < time {
            let ticks = ((time - self.time) / 4).min(255);
            self.put(2, (ticks as u64) << 4).time += 4 * ticks;
        }
        self
    }

    fn userdata(&mut self, words: &[u32]) -> &mut Self {
        words.iter().fold(self, |trace, &word| trace.put(8, 2 | 1 << 15 | 0xc342 << 16 | u64::from(word) << 32))
    }

    /// Flag 1 unloads, and flag 2 says that the code object was there before the trace.
    fn announce(&mut self, CodeObjectLoad { id, address, size }: CodeObjectLoad, flags: u32) -> &mut Self {
        self.userdata(&[0x104, size as u32, 0x404, (size >> 32) as u32]);
        self.userdata(&[0x204, address as u32, 0x304, (address >> 32) as u32, 4, (id as u32) << 2 | flags])
    }

    fn start(&mut self, cu: u64) -> &mut Self {
        self.put(4, 3 | cu << 6 | 64 << 22)
    }

    fn end(&mut self) -> &mut Self {
        self.put(2, 6)
    }

    fn status(&mut self, status: u64) -> &mut Self {
        self.put(4, 13 | status << 8)
    }

    fn kind(&mut self, kind: u64) -> &mut Self {
        self.put(2, 10 | kind << 11)
    }

    fn run(&mut self, time: Cycles, kind: u64) -> &mut Self {
        self.at(time).status(2).kind(kind)
    }

    fn misc(&mut self, subtype: u64) -> &mut Self {
        self.put(2, subtype << 13)
    }

    fn new_pc(&mut self, line: u64) -> &mut Self {
        self.put(8, 11 | ((LOAD.address + KERNEL) / 4 + line) << 16)
    }

    fn decode(&mut self, lines: &[&str]) -> Decoded {
        self.bytes.resize((self.bytes.len() - 8).next_multiple_of(32) + 8, 0);
        let decoded = decode(&self.bytes, &kernel(lines));
        assert_eq!(try_decode(&self.bytes, &kernel(lines), 1).unwrap(), decoded);
        decoded
    }
}

/// Each record's time, stall and duration.
fn timings(decoded: &Decoded) -> Vec<(Cycles, Cycles, Cycles)> {
    decoded.records().map(|record| (record.time, record.stall, record.duration)).collect()
}

fn lines(decoded: &Decoded) -> Vec<Option<u64>> {
    decoded.records().map(|record| record.vaddr.map(|vaddr| (vaddr - KERNEL) / 4)).collect()
}

#[test]
fn stalls_waits_barriers_and_the_drain_are_timed_as_amd_does() {
    let mut trace = Trace::with_wave();
    trace.at(100).status(2).at(104).status(1).kind(0).run(200, VALU).at(300).status(3);
    trace.run(320, 15).at(400).status(3).run(404, 4).run(900, 15).end();
    let code = ["s_load_dword s0", "v_nop", "s_waitcnt 0", "s_barrier", "global_store_dword v0", "s_endpgm"];
    let decoded = trace.decode(&code);
    assert_eq!(
        decoded.records().map(|record| record.category).collect_vec(),
        [Smem, Valu, Immed, Immed, Flat, Message]
    );
    let expected = [(100, 0, 4), (104, 96, 100), (204, 100, 100), (320, 84, 84), (404, 0, 4), (408, 0, 496)];
    assert_eq!(timings(&decoded), expected);
    assert_eq!(lines(&decoded), [0, 1, 2, 3, 4, 5].map(Some));

    use WaveState::*;
    let (states, durations): (Vec<_>, Vec<_>) = decoded.waves[0].states.iter().map(|s| (s.state, s.duration)).unzip();
    assert_eq!(states, [Idle, Exec, Stall, Exec, Wait, Exec, Wait, Exec, Wait]);
    assert_eq!(durations, [100, 4, 96, 4, 100, 16, 84, 4, 496]);
}

#[test]
fn a_scaled_matrix_instruction_spreads_into_the_gaps_around_it() {
    let mut trace = Trace::with_wave();
    trace.run(100, 28).run(120, 28).run(124, 28).run(140, 28).run(144, 28).run(148, VALU);
    let decoded = trace.decode(&[&["v_mfma_scale_f32_16x16x128_f8f6f4"; 5][..], &["v_nop"]].concat());
    assert_eq!(timings(&decoded), [(96, 0, 12), (116, 0, 8), (124, 0, 8), (136, 0, 8), (144, 0, 4), (148, 0, 4)]);
}

#[test]
fn a_replay_lengthens_the_access_that_it_repeats() {
    let mut trace = Trace::with_wave();
    trace.run(100, 14).run(104, VALU).run(108, VALU).run(112, VALU).run(500, 24).run(504, VALU);
    let decoded = trace.decode(&["flat_load_dword v0", "v_nop", "v_nop", "v_nop", "v_nop"]);
    assert_eq!(timings(&decoded), [(100, 400, 404), (104, 0, 4), (108, 0, 4), (112, 0, 4), (504, 0, 4)]);
}

#[test]
fn kinds_that_arrive_crossed_change_places() {
    let mut trace = Trace::with_wave();
    trace.at(100).status(2).at(104).status(2).kind(14).kind(0).run(108, VALU);
    let decoded = trace.decode(&["s_load_dword s0", "flat_load_dword v0", "v_nop"]);
    assert_eq!(decoded.records().map(|record| record.category).collect_vec(), [Smem, Flat, Valu]);
    assert_eq!(lines(&decoded), [0, 1, 2].map(Some));
}

#[test]
fn a_destination_can_trail_its_jump_and_without_one_nothing_is_placed() {
    let code = ["s_setpc_b64 s[0:1]", "v_nop", "v_nop", "v_nop", "v_nop"];
    let trailing = Trace::with_wave().run(100, 7).run(104, VALU).run(108, VALU).new_pc(2).run(112, VALU).decode(&code);
    assert_eq!(lines(&trailing), [0, 2, 3, 4].map(Some));
    let missing = Trace::with_wave().run(100, 7).run(104, VALU).decode(&code);
    assert_eq!(lines(&missing), [Some(0), Option::None]);
    assert!(missing.diagnostic(Kind::UnknownAddresses).message.contains("destination"));
}

#[test]
fn a_wave_that_began_before_the_trace_is_placed_from_its_first_jump() {
    let mut trace = Trace::bare();
    trace.userdata(&[ENABLE]).announce(LOAD, 2).run(100, VALU).run(104, 7).new_pc(1).run(108, VALU).at(200).end();
    let decoded = trace.decode(&["s_nop 0", "v_nop"]);
    assert_eq!(lines(&decoded), [Option::None, Some(1)]);
    assert!(!decoded.waves[0].end.unwrap().complete);
    assert_eq!((decoded.stays[0].begin, decoded.stays[0].end), (Option::None, Some(200)));
}

#[test]
fn both_faults_of_real_writers_are_repaired_and_noted() {
    let doubled = CodeObjectLoad { size: LOAD.size << 32 | LOAD.size, ..LOAD };
    for (words, load) in [(&[ENABLE][..], doubled), (&[], LOAD)] {
        let mut trace = Trace::bare();
        let decoded = trace.userdata(words).announce(load, 0).start(0).run(100, VALU).end().decode(&["v_nop"]);
        assert_eq!((lines(&decoded), decoded.kinds()), (vec![Some(0)], vec![Kind::Repaired]));
        assert_eq!(survey(&trace.bytes, |_| {}).unwrap().loads, [LOAD]);
    }
    let other_tool = Trace::bare().userdata(&[0x104, 9, 0x204, 256, 4, 4]).bytes.clone();
    assert_eq!(survey(&other_tool, |_| {}).unwrap().loads, []);
}

#[test]
fn a_clock_sample_counts_once_the_words_prove_to_be_the_profilers() {
    let sampled = || {
        let mut trace = Trace::bare();
        for word in [5, 0xffff_fff0, 1, 3] {
            trace.at(40).put(8, 2 | 1 << 15 | 0xc343 << 16 | word << 32);
        }
        trace
    };
    assert_eq!(sampled().announce(LOAD, 2).decode(&[]).clocks, [ClockPair { time: 40, realtime_ticks: 2 << 32 | 3 }]);
    assert_eq!(sampled().userdata(&[ENABLE]).decode(&[]).clocks, []);
    assert_eq!(sampled().decode(&[]).clocks, []);
}

#[test]
fn entry_points_follow_loads_and_unloads() {
    let mut trace = Trace::bare();
    trace.userdata(&[ENABLE]).start(0).end().announce(LOAD, 0).start(0).end().announce(LOAD, 1).start(0).end();
    trace.announce(CodeObjectLoad { id: 2, ..LOAD }, 0).start(0).end();
    let entries = trace.decode(&[]).waves.iter().map(|wave| wave.wave.entry.unwrap()).collect_vec();
    let outside = Pc::Loaded(LOAD.address + KERNEL);
    assert_eq!(entries, [outside, Pc::InObject(1, KERNEL), outside, Pc::InObject(2, KERNEL)]);
}

#[test]
fn code_that_was_there_from_the_start_can_be_announced_late() {
    let decoded = Trace::bare().start(0).run(100, VALU).end().userdata(&[ENABLE]).announce(LOAD, 2).decode(&["v_nop"]);
    assert_eq!(lines(&decoded), [Some(0)]);
}

#[test]
fn traces_without_results_say_why() {
    let elsewhere = Trace::bare().start(5).start(2).decode(&[]);
    assert!(elsewhere.diagnostic(Kind::NoTracedWaves).message.ends_with("2, 5"));
    let stalled = Trace::with_wave().at(100).misc(4).at(180).misc(5).end().decode(&[]);
    assert_eq!(stalled.kinds(), [Kind::TracingStalled, Kind::NoInstructions]);
    assert!(stalled.diagnostics[0].message.contains("80 cycles"));
}

#[test]
fn issues_whose_kinds_never_come_are_kept_without_one() {
    let mut trace = Trace::with_wave();
    (1..=200).fold(&mut trace, |trace, n| trace.at(8 * n).status(1).at(8 * n + 4).status(2));
    let decoded = trace.decode(&["v_nop"]);
    assert_eq!(timings(&decoded), (1..=200).map(|n| (8 * n + 4, 0, 0)).collect_vec());
    assert_eq!(decoded.diagnostic(Kind::UnknownAddresses).count, Some(200));
}

#[test]
fn any_order_of_a_waves_tokens_decodes_the_same_in_any_batches() {
    let code = kernel(&["v_mfma_scale_f32", "flat_load_dword v0", "s_nop 0", "s_cbranch_scc1 65532", "s_setpc_b64 s0"]);
    for seed in 0..200 {
        let (mut random, mut trace) = (ChaCha8Rng::seed_from_u64(seed), Trace::with_wave());
        for _ in 0..800 {
            let time = trace.time + 4 * random.random_range(0..3);
            match random.random_range(0..1000) {
                0..450 => trace.at(time).status(*[1, 2, 2, 3].choose(&mut random).unwrap()),
                450..700 => trace.kind(*[VALU, VALU, 14, 12, 13, 15, 24, 7].choose(&mut random).unwrap()),
                700..800 => trace.kind(random.random_range(0..32)),
                800..850 => trace.new_pc(random.random_range(0..6)),
                850 => trace.misc(random.random_range(1..8)),
                851 => trace.end().start(0),
                _ => trace.at(time),
            };
        }
        let decode = |batch_bytes| try_decode(&trace.bytes, &code, batch_bytes).unwrap();
        let (small, whole) = (decode(16), decode(WHOLE));
        assert!(small.records().eq(whole.records()), "seed {seed}");
    }
}
