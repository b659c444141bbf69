//! Compares every opcode with LLVM, on a seeded walk through its encodings. It shares nothing with the tables.
//!
//! An encoding is valid if LLVM assembles its own text back to the same bytes. `WAVELAKE_SWEEP_ROUNDS` walks further.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::isa::{self, Target};
use wavelake::model::Generation;

use super::llvm;

const STEPS_PER_ROUND: usize = 3;
/// `s_add_u32 s0, s0, s0`, which brings LLVM back in step after a sample that it cannot read.
const PADDING: u32 = 0x8000_0000;

/// An encoding: the bits that tell it, what they hold, its opcode's bits, and its words with any literal.
struct Space(u128, u128, u128, usize);

const GFX9: &[Space] = &[
    Space(0xff80_0000, 0xbf80_0000, 0x007f_0000, 1), // SOPP
    Space(0xff80_0000, 0xbf00_0000, 0x007f_0000, 2), // SOPC
    Space(0xff80_0000, 0xbe80_0000, 0x0000_ff00, 2), // SOP1
    Space(0xc000_0000, 0x8000_0000, 0x3f80_0000, 2), // SOP2, SOPK
    Space(0xfe00_0000, 0x7e00_0000, 0x0001_fe00, 2), // VOP1
    Space(0xfe00_01ff, 0x7e00_00f9, 0x0001_fe00, 2),
    Space(0xfe00_01ff, 0x7e00_00fa, 0x0001_fe00, 2),
    Space(0xfe00_0000, 0x7c00_0000, 0x01fe_0000, 2), // VOPC
    Space(0xfe00_01ff, 0x7c00_00f9, 0x01fe_0000, 2),
    Space(0xfe00_01ff, 0x7c00_00fa, 0x01fe_0000, 2),
    Space(0x8000_0000, 0x0000_0000, 0x7e00_0000, 2), // VOP2
    Space(0x8000_01ff, 0x0000_00f9, 0x7e00_0000, 2),
    Space(0x8000_01ff, 0x0000_00fa, 0x7e00_0000, 2),
    Space(0xfc00_0000, 0xd000_0000, 0x03ff_0000, 2), // VOP3, VOP3P
    Space(0xfffc << 80 | 0xffff_0000, 0xd3ac << 80 | 0xd3ac_0000, 3 << 80, 4), // scaled MFMA
    Space(0xfc00_0000, 0xd400_0000, 0x0003_0000, 1), // VINTRP
    Space(0xfc00_0000, 0xc000_0000, 0x03fc_0000, 2), // SMEM
    Space(0xfc00_0000, 0xc400_0000, 0x0000_03f0, 2), // EXP
    Space(0xfc00_0000, 0xd800_0000, 0x01fe_0000, 2), // DS
    Space(0xfc00_0000, 0xdc00_0000, 0x01fc_c000, 2), // FLAT, GLOBAL, SCRATCH
    Space(0xfc00_0000, 0xe000_0000, 0x01fc_0000, 2), // MUBUF
    Space(0xfc00_0000, 0xe800_0000, 0x0007_8000, 2), // MTBUF
    Space(0xfc00_0000, 0xf000_0000, 0x01fc_0001, 2), // MIMG
];

/// Where walks start. Some opcodes need VGPRs as their sources, or a flag.
const GFX9_STARTS: &[u128] = &[
    0,
    0x100,
    0x1_0000,
    0x150 << 40,
    6 << 40,
    0x100 << 32,
    0x100 << 41,
    0x0002_0100 << 32,
    0x0402_0100 << 32,
    0x0402_0100 << 96 | 0x800 << 64 | 0x0002_0100 << 32,
];

/// Bit patterns that mean something special in a source or a literal, and that chance would seldom hit.
const SPECIAL: &[u128] =
    &[0, 0x7f, 0xff, 0xf2, 0xf8, 0xc1, 0x6a, 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0_0000, 0xffff_ffff];

/// An encoding's mask and value, and the masks and values that it must not hold, over its first two words.
struct Crash(u64, u64, &'static [(u64, u64)]);

/// Invalid encodings that crash LLVM too often to be singled out: reserved selects, and literals where none fits.
const CRASHES: &[Crash] = &[
    Crash(0x8000_01ff, 0xf9, &[(7 << 40, 7 << 40), (3 << 43, 3 << 43), (7 << 48, 7 << 48), (7 << 56, 7 << 56)]),
    Crash(0x8000_01ff, 0xf9, &[(0x80_00ff << 32, 0x80_00ff << 32), (1 << 63 | 255 << 9, 1 << 63 | 255 << 9)]),
    Crash(
        0xfc00_0000,
        0xd000_0000,
        &[(255, 255), (511 << 32, 255 << 32), (511 << 41, 255 << 41), (511 << 50, 255 << 50)],
    ),
    Crash(0xf400_0000, 0xe000_0000, &[(255 << 56, 255 << 56)]),
];

#[derive(Clone, Copy)]
struct Sample {
    bits: u128,
    fixed: u128,
    words: usize,
}

impl Sample {
    fn mutated(mut self, random: &mut ChaCha8Rng) -> Self {
        for _ in 0..random.random_range(1..=3) {
            let (low, width, value) = if random.random_ratio(1, 4) {
                let value = SPECIAL[random.random_range(0..SPECIAL.len())];
                let low = [0, 8, 32, 32, 41, 48, 50][random.random_range(0..7)];
                (low, if value > 0xff { 32 } else { 9 }, value)
            } else {
                (random.random_range(0..32 * self.words), random.random_range(1..=12), random.random())
            };
            let mask = ((1 << width) - 1) << low & !self.fixed;
            self.bits = self.bits & !mask | value << low & mask;
        }
        self
    }

    fn bytes(self) -> Vec<u8> {
        let mut words = (0..self.words).map(|index| (self.bits >> (32 * index)) as u32).collect_vec();
        words.push(PADDING);
        for index in 0..self.words {
            let pair = u64::from(words[index]) | u64::from(words[index + 1]) << 32;
            let banned = CRASHES.iter().filter(|crash| pair & crash.0 == crash.1).flat_map(|crash| crash.2);
            let safe = banned.filter(|(mask, value)| pair & mask == *value).fold(pair, |pair, (mask, _)| pair & !mask);
            (words[index], words[index + 1]) = (safe as u32, (safe >> 32) as u32);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// For each opcode, the samples that its walk may start from.
fn starts(target: Target) -> Vec<Vec<Sample>> {
    let (spaces, starts) = match target.generation() {
        Generation::Gfx9 => (GFX9, GFX9_STARTS),
        other => panic!("no encodings are listed for {other}"),
    };
    let mut opcodes = Vec::new();
    for &Space(mask, value, opcode_bits, words) in spaces {
        let fixed = mask | opcode_bits;
        for opcode in std::iter::successors(Some(opcode_bits), |last: &u128| Some(last.checked_sub(1)? & opcode_bits)) {
            opcodes.push(
                starts.iter().map(|start| Sample { bits: value | opcode | start & !fixed, fixed, words }).collect(),
            );
        }
    }
    opcodes
}

#[derive(Default)]
struct Tally {
    equal: usize,
    mnemonics_seen: BTreeSet<String>,
    mnemonics_equal: BTreeSet<String>,
    /// The bytes, LLVM's text and ours.
    unequal: Vec<(Vec<u8>, String, String)>,
}

impl Tally {
    /// Compares the samples of each opcode, and returns one that LLVM read without objection, or else one that it read.
    fn compare(&mut self, target: Target, opcodes: &[Vec<Sample>]) -> Vec<Sample> {
        let code = opcodes.iter().flatten().map(|sample| sample.bytes()).collect_vec();
        let mut listing = code.iter().zip(llvm::disassemble(target, &code));
        let mut judge = |sample: &Sample| {
            let (bytes, Some(line)) = listing.next()? else { return None };
            let is_clean = !line.text.contains("/*");
            let mnemonic = line.text.split(' ').next()?;
            self.mnemonics_seen.insert(mnemonic.to_owned());
            let bytes = bytes.get(..line.size)?;
            let ours = isa::disassemble(target, bytes, 0).next()?;
            if ours.text == line.text && usize::from(ours.size) == line.size {
                self.equal += 1;
                self.mnemonics_equal.insert(mnemonic.to_owned());
            } else if is_clean {
                self.unequal.push((bytes.to_vec(), line.text.clone(), ours.text));
            }
            Some((is_clean, *sample))
        };
        let best = |samples: &Vec<Sample>| samples.iter().filter_map(&mut judge).max_by_key(|judged| judged.0);
        opcodes.iter().filter_map(best).map(|judged| judged.1).collect()
    }
}

fn sweep(target: Target, rounds: usize) -> Vec<String> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut tally = Tally::default();
    let mut walks = tally.compare(target, &starts(target));
    for _ in 0..rounds {
        // A walk stays where it is if LLVM reads none of its steps.
        let steps =
            |&at: &Sample| [at].into_iter().chain((0..STEPS_PER_ROUND).map(|_| at.mutated(&mut random))).collect();
        walks = tally.compare(target, &walks.iter().map(steps).collect_vec());
    }
    let valid = llvm::assemble(target, &tally.unequal.iter().map(|(_, theirs, _)| theirs).join("\n"));
    let wrong = tally
        .unequal
        .iter()
        .filter(|(bytes, ..)| valid.contains(bytes))
        .unique_by(|(_, theirs, _)| theirs.split(' ').next());
    let wrong = wrong.map(|(bytes, theirs, ours)| format!("{target:?} {bytes:02x?}\n  LLVM: {theirs}\n  ours: {ours}"));
    let unmatched = tally.mnemonics_seen.difference(&tally.mnemonics_equal);
    println!("{target:?}: {} equal, over {} mnemonics", tally.equal, tally.mnemonics_equal.len());
    assert!(tally.mnemonics_seen.len() > 1000, "LLVM read too little for {target:?}");
    wrong.chain(unmatched.map(|mnemonic| format!("{target:?}: no {mnemonic} was equal"))).collect()
}

#[test]
fn every_opcode_prints_as_llvm_does() {
    if !llvm::is_installed() {
        return;
    }
    let rounds = std::env::var("WAVELAKE_SWEEP_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let faults = Target::ALL.iter().take(4).flat_map(|&target| sweep(target, rounds)).collect_vec();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
