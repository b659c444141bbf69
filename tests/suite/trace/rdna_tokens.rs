//! RDNA rules on tokens spelt out here without the decoder's own tables.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::model::Generation::{self, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavelake::model::{Category, Category::*, Cycles, DiagnosticKind as Kind, OtherSimdIssue, Place, WaveState};
use wavelake::trace::generate::Listing;

use super::decoded::{Decoded, DecodedWave, WHOLE, decode, try_decode};
use super::kernels::{KERNEL, function_on};

const BASE: u64 = 0x7f00_0000_0000;
const SIGNAL: u64 = 122;

/// A trace of SIMD 0 of CU 0, with double precision at a 32nd of the rate. Wave tokens concern `slot`.
struct Trace {
    generation: Generation,
    nibbles: Vec<u8>,
    time: Cycles,
    slot: u64,
}

impl Trace {
    /// A wave starts at time 0, and the code object is announced only after it.
    fn new(generation: Generation) -> Self {
        let mut trace = Self { generation, nibbles: Vec::new(), time: 0, slot: 0 };
        trace.put(64, 0x11 | trace.pick([2, 3, 4, 5]) << 7 | 6 << 28 | 1 << 59);
        for (register, value) in [(0x0c, (BASE + KERNEL) >> 8 & 0xffff_ffff), (0x0d, BASE >> 40)] {
            trace.put(64, 0b1001 | 1 << 15 | register << 16 | value << 32);
        }
        trace.start(127).put(4 * trace_padding(generation), 0);
        for word in [0x434f_5200, 0x104, 0x9000, 0x404, 0, 0x204, 0, 0x304, BASE >> 32, 4, 1 << 2 | 2] {
            trace.put(64, 0b1001 | 0xc342 << 16 | word << 32);
        }
        trace
    }

    fn pick<T: Copy>(&self, by_generation: [T; 4]) -> T {
        by_generation[[Gfx10, Gfx11, Gfx12, Gfx1250].iter().position(|&known| known == self.generation).unwrap()]
    }

    fn put(&mut self, bits: u32, word: u64) -> &mut Self {
        self.nibbles.extend((0..bits).step_by(4).map(|shift| word.checked_shr(shift).unwrap_or(0) as u8 & 15));
        self
    }

    fn at(&mut self, time: Cycles) -> &mut Self {
        let cycles = (time - std::mem::replace(&mut self.time, time)) as u64;
        let (bits, word) =
            self.pick([(64, 1 << 14 | cycles << 16), (48, cycles << 12), (64, cycles << 12), (64, cycles << 12)]);
        self.put(bits, 1 | word)
    }

    fn start(&mut self, count: u64) -> &mut Self {
        self.put(32, 0b01100 | self.slot << self.pick([13, 13, 15, 15]) | count << 25)
    }

    fn end(&mut self) -> &mut Self {
        if self.generation == Gfx1250 {
            self.put(24, 0b100_0001 | self.slot << 17)
        } else {
            self.put(20, 0b10101 | self.slot << 15)
        }
    }

    fn op(&mut self, op: u64) -> &mut Self {
        let (bits, slot_at, op_at) = self.pick([(20, 8, 13), (20, 8, 13), (20, 7, 12), (24, 7, 12)]);
        self.put(bits, 0b010 | self.slot << slot_at | op << op_at)
    }

    fn immediate(&mut self) -> &mut Self {
        self.put(24, 0b00100 | 1 << (8 + self.slot))
    }

    fn ready(&mut self) -> &mut Self {
        self.put(24, 0b10100 | 1 << (8 + self.slot))
    }

    fn new_pc(&mut self, vaddr: u64) -> &mut Self {
        self.put(self.pick([64, 64, 72, 72]), 0b010_0001 | self.slot << 11 | ((BASE + vaddr) / 4) << 16)
    }

    fn in_slot(&mut self, slot: u64) -> &mut Self {
        self.slot = slot;
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.nibbles.chunks(2).map(|pair| pair[0] | pair.get(1).unwrap_or(&0) << 4).collect_vec();
        bytes.resize(bytes.len().next_multiple_of(32), 0);
        bytes
    }

    fn code(&self, lines: &[&str]) -> Listing {
        Listing::new([function_on(self.generation, KERNEL, lines)])
    }

    fn decode(&self, lines: &[&str]) -> Decoded {
        decode(&self.bytes(), &self.code(lines))
    }
}

/// In nibbles. Where it can, it puts what follows in the middle of a byte.
fn trace_padding(generation: Generation) -> u32 {
    if generation == Gfx1250 { 2 } else { 1 }
}

fn timings(wave: &DecodedWave) -> Vec<(Category, Cycles, Cycles, Cycles)> {
    wave.records.iter().map(|record| (record.category, record.time, record.stall, record.duration)).collect()
}

fn lines(wave: &DecodedWave) -> Vec<u64> {
    wave.records.iter().map(|record| (record.vaddr.unwrap() - KERNEL) / 4).collect()
}

fn states(wave: &DecodedWave) -> Vec<(WaveState, Cycles)> {
    wave.states.iter().map(|span| (span.state, span.duration)).collect()
}

#[test]
fn ops_have_the_cycles_of_their_generation() {
    for (generation, ops, cycles) in [
        (Gfx10, [11, 13, 15, 34, 40], [4, 64, 512, 5, 5]),
        (Gfx11, [11, 14, 15, 34, 118], [4, 4, 32, 2, 6]),
        (Gfx12, [15, 143, 146, 156, 255], [16, 64, 32, 5, 34]),
        (Gfx1250, [11, 16, 163, 179, 511], [4, 32, 5, 16, 290]),
    ] {
        let mut trace = Trace::new(generation);
        ops.into_iter().for_each(|op| _ = trace.op(op));
        assert_eq!(trace.decode(&[]).records().map(|record| record.duration).collect_vec(), cycles, "{generation}");
    }
}

#[test]
fn wave64_doubles_the_cycles() {
    let decoded = Trace::new(Gfx11).at(5).put(12, 0b011 | 1 << 6).put(20, 0b010 | 1 << 7 | 11 << 13).decode(&[]);
    assert_eq!(timings(&decoded.waves[0]), [(Valu, 5, 0, 2), (Valu, 5, 0, 8)]);
}

#[test]
fn before_gfx12_a_ready_token_tells_of_the_cycle_before() {
    use WaveState::{Exec, Idle, Stall};
    let decode = |generation| Trace::new(generation).at(10).op(0).at(20).op(0).ready().at(30).op(0).end().decode(&[]);
    let (late, timely) = (&decode(Gfx11).waves[0], &decode(Gfx12).waves[0]);
    assert_eq!(timings(late), [(Salu, 10, 0, 1), (Salu, 19, 1, 2), (Salu, 30, 0, 1)]);
    assert_eq!(states(late), [(Idle, 10), (Exec, 9), (Stall, 1), (Exec, 10)]);
    assert_eq!(timings(timely), [(Salu, 10, 0, 1), (Salu, 20, 0, 1), (Salu, 20, 10, 11)]);
}

#[test]
fn execution_tokens_answer_the_oldest_issue_of_any_wave() {
    let mut trace = Trace::new(Gfx11);
    trace.at(10).op(41).op(0).in_slot(1).start(127).at(11).op(41).op(80).op(3).at(12).op(33);
    let (scalar, lds, other_lds) = (0b0100_1110, 0b0000_1111, 0b0100_1111);
    let decoded = trace.at(15).put(8, other_lds).put(8, scalar).at(20).put(8, lds).at(40).put(8, lds).decode(&[]);
    let queued = decoded.records().map(|record| record.queued.unwrap_or(-1)).collect_vec();
    assert_eq!(queued, [10, 5, 29, -1, -1]);
    assert_eq!(decoded.other_simd, [OtherSimdIssue { time: 11, cycles: 1, category: Lds }]);

    let after_a_stray_answer = Trace::new(Gfx11).put(8, lds).op(41).at(9).put(8, lds).decode(&[]);
    assert!(after_a_stray_answer.records().all(|record| record.queued.is_none()));
}

#[test]
fn a_barrier_wait_takes_a_record_only_if_the_rest_then_fits() {
    let code = ["s_barrier_signal -1", "s_barrier_wait 0xffff", "s_nop 0", "v_nop", "s_endpgm"];
    let decode = |immediates: &[Cycles]| {
        let mut trace = Trace::new(Gfx12);
        immediates.iter().fold(trace.at(10).op(SIGNAL), |trace, &time| trace.at(time).immediate());
        trace.at(40).op(10).at(50).end().decode(&code).waves.remove(0)
    };
    let (silent, speaking) = (decode(&[30]), decode(&[20, 30]));
    assert_eq!([lines(&silent), lines(&speaking)], [[0, 1, 2, 3, 4]; 2]);
    assert_eq!(timings(&silent)[1..3], [(Immed, 11, 0, 1), (Immed, 12, 19, 19)]);
    assert_eq!(timings(&speaking)[1..3], [(Immed, 11, 9, 10), (Immed, 21, 9, 10)]);
}

#[test]
fn skipped_instructions_and_those_that_may_be_silent_keep_the_walk_in_step() {
    let code = ["v_nop", "s_ttracedata", "buffer_gl0_inv", "ds_load_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "s_endpgm"];
    let all = Trace::new(Gfx11).op(10).immediate().op(47).op(41).immediate().at(9).end().decode(&code);
    assert_eq!(lines(&all.waves[0]), [0, 1, 2, 3, 4, 5]);
    let no_lanes = Trace::new(Gfx11).immediate().op(41).immediate().at(9).end().decode(&code);
    assert_eq!(lines(&no_lanes.waves[0]), [0, 3, 4, 5]);
}

#[test]
fn a_destination_can_arrive_after_the_end_of_its_wave() {
    let code = ["s_setpc_b64 s[0:1]", "s_nop 0", "v_nop", "s_endpgm"];
    for generation in [Gfx10, Gfx11, Gfx12, Gfx1250] {
        let decoded = Trace::new(generation).op(5).at(5).op(10).at(9).end().at(12).new_pc(KERNEL + 8).decode(&code);
        assert_eq!((lines(&decoded.waves[0]), decoded.kinds()), (vec![0, 2, 3], vec![]));
    }
}

#[test]
fn gfx1250_names_recent_slots_and_has_prefixes_and_replays() {
    let mut trace = Trace::new(Gfx1250);
    // Code 5 is the last slot but one after 2 cycles, and code 0 the last after 1.
    trace.op(10).in_slot(3).start(127).op(10).put(8, 0b011 | 5 << 4).put(8, 0b011).time += 3;
    trace.at(10).op(183).op(178).at(30).op(33).at(35).immediate().op(79).at(40).ready().at(90).op(33);
    let decoded = trace.decode(&["v_mov_b64_e32 v[0:1], v[2:3]", "v_nop", "v_nop"]);
    assert_eq!(timings(&decoded.waves[0]), [(Valu, 0, 0, 2), (Valu, 2, 0, 1), (Valu, 3, 0, 1)]);
    assert_eq!(timings(&decoded.waves[1]), [(Valu, 0, 0, 2), (Valu, 9, 0, 9), (Vmem, 29, 61, 62)]);
}

#[test]
fn a_wave_whose_slot_ends_while_it_is_saved_comes_back_as_another() {
    let code = ["v_nop", "v_nop", "s_endpgm"];
    let mut trace = Trace::new(Gfx12);
    trace.op(10).at(10).start(66).op(0).at(20).end().at(100).start(68).op(0).op(117).new_pc(KERNEL + 4);
    let decoded = trace.at(110).op(10).at(120).end().decode(&code);
    assert_eq!(timings(&decoded.waves[0]), [(Valu, 0, 0, 1), (Context, 10, 0, 1)]);
    assert_eq!(lines(&decoded.waves[1]), [1, 2]);
    let stays = decoded.stays.iter().map(|stay| (stay.begin.unwrap(), stay.end.unwrap(), stay.entry.is_some()));
    assert_eq!(stays.collect_vec(), [(0, 10, true), (100, 120, true)]);
    assert_eq!(decoded.diagnostic(Kind::IncompleteWaves).count, Some(2));
}

#[test]
fn counts_of_lanes_are_no_markers() {
    let short = 0b10110 | 1 << 8 | 2 << 9 | 5 << 11 | 7 << 15 | 42 << 20;
    let markers = Trace::new(Gfx11).put(28, short).put(28, short | 1 << 14).decode(&[]).markers;
    let markers = markers.iter().map(|marker| (marker.place, marker.value)).collect_vec();
    assert_eq!(markers, [(Place { cu: 133, simd: 2, slot: 7 }, 42)]);
}

#[test]
fn the_realtime_clock_does_not_wrap_and_a_cut_sample_is_dropped() {
    let mut trace = Trace::new(Gfx11);
    for (time, ticks) in [(10, (1 << 36) - 2), (50, 3)] {
        trace.at(time).put(48, 1 | 1 << 9 | ticks << 12);
    }
    trace.nibbles.resize((trace.nibbles.len() + 4).next_multiple_of(64) - 4, 0);
    let decoded = trace.put(16, 1 | 1 << 9 | 4 << 12).decode(&[]);
    let clocks = decoded.clocks.iter().map(|pair| (pair.time, pair.realtime_ticks)).collect_vec();
    assert_eq!(clocks, [(10, (1 << 36) - 2), (50, (1 << 36) + 3)]);
    assert!(!decoded.kinds().contains(&Kind::CutFile));
}

#[test]
fn instructions_without_a_wave_and_unknown_tokens_are_reported() {
    let mut trace = Trace::new(Gfx12);
    trace.end().in_slot(4).op(0).op(0).nibbles.resize(1000, 0);
    let decoded = trace.put(4, 0b0111).op(0).decode(&[]);
    assert!(decoded.diagnostic(Kind::IncompleteWaves).message.starts_with("2 instructions"));
    assert!(decoded.diagnostic(Kind::DamagedFile).message.contains("byte 500"));
}

#[test]
fn any_order_of_tokens_decodes_the_same_in_any_batches() {
    let code = ["v_nop", "s_barrier_wait 0xffff", "s_nop 0", "s_ttracedata", "v_nop", "s_branch 65530"];
    for seed in 0..80 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut trace = Trace::new([Gfx10, Gfx11, Gfx12, Gfx1250][seed as usize % 4]);
        for _ in 0..3000 {
            let later = trace.time + random.random_range(1..4);
            match random.random_range(0..1000) {
                0 => trace.start(*[127, 66, 68].choose(&mut random).unwrap()),
                1 => trace.end().start(127),
                2..5 => trace.op(*[5, 6].choose(&mut random).unwrap()),
                5..40 => trace.op(117).new_pc(KERNEL),
                40..100 => trace.new_pc(KERNEL),
                100..250 => trace.immediate(),
                250..400 => trace.ready(),
                400..420 => trace.put(8, 0b1111),
                420..700 => trace.op(*[10, 10, 10, 3, 11, 41, 41, 79].choose(&mut random).unwrap()),
                _ => trace.at(later),
            };
        }
        let (bytes, code) = (trace.at(1 << 20).end().bytes(), trace.code(&code));
        assert!(try_decode(&bytes, &code, 16) == try_decode(&bytes, &code, WHOLE), "seed {seed}");
    }
}
