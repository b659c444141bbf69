//! Compares every opcode with LLVM, on a seeded walk through its encodings.
//!
//! An encoding is valid if LLVM assembles its own text back to the same bytes. `WAVELAKE_SWEEP_ROUNDS` walks further.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::isa::{self, Target};
use wavelake::model::{Generation, Instruction};

use super::llvm;
use super::spaces::{self, Crash, Space};

const ROUNDS: usize = 4;
const STEPS_PER_ROUND: usize = 3;
/// `s_add_u32 s0, s0, s0`, which brings LLVM back in step after a sample that it cannot read.
const PADDING: u32 = 0x8000_0000;

/// Bit patterns that mean something special in a source or a literal, and that chance would seldom hit.
const SPECIAL: &[u128] =
    &[0, 0x7f, 0xff, 0xf2, 0xf8, 0xc1, 0x6a, 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0_0000, 0xffff_ffff];

#[derive(Clone, Copy)]
struct Sample {
    bits: u128,
    fixed: u128,
    words: usize,
    crashes: &'static [Crash],
}

impl Sample {
    fn mutated(mut self, random: &mut ChaCha8Rng) -> Self {
        for _ in 0..random.random_range(1..=3) {
            let (low, width, value) = if random.random_ratio(1, 4) {
                let value = SPECIAL[random.random_range(0..SPECIAL.len())];
                let low = [0, 8, 32, 32, 41, 48, 50][random.random_range(0..7)];
                (low, if value > 0xff { 32 } else { 9 }, value)
            } else {
                (random.random_range(0..32 * self.words.min(4)), random.random_range(1..=12), random.random())
            };
            let mask = ((1 << width) - 1) << low & !self.fixed;
            self.bits = self.bits & !mask | value << low & mask;
        }
        self
    }

    fn bytes(self) -> Vec<u8> {
        let mut words = (0..self.words).map(|index| self.bits.rotate_right(32 * index as u32) as u32).collect_vec();
        words.push(PADDING);
        for index in 0..self.words {
            let pair = u64::from(words[index]) | u64::from(words[index + 1]) << 32;
            let banned = self.crashes.iter().filter(|crash| pair & crash.0 == crash.1).flat_map(|crash| crash.2);
            let safe = banned.filter(|(mask, value)| pair & mask == *value).fold(pair, |pair, (mask, _)| pair & !mask);
            (words[index], words[index + 1]) = (safe as u32, (safe >> 32) as u32);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// For each opcode, the samples that its walk may start from.
fn starts(target: Target) -> Vec<Vec<Sample>> {
    let (groups, crashes) = spaces::of(target.generation());
    let mut opcodes = Vec::new();
    for &(spaces, starts) in groups {
        for &Space(mask, value, opcode_bits, words) in spaces {
            let fixed = mask | opcode_bits;
            let used = !fixed & u128::MAX >> (128 - 32 * words.min(4));
            let starts = starts.iter().map(|start| start & used).unique().collect_vec();
            let next = |last: &u128| Some(last.checked_sub(1)? & opcode_bits);
            for opcode in std::iter::successors(Some(opcode_bits), next) {
                let sample = |start| Sample { bits: value | opcode | start, fixed, words, crashes };
                opcodes.push(starts.iter().map(sample).collect());
            }
        }
    }
    opcodes
}

#[derive(Default)]
struct Tally {
    equal: usize,
    /// With an example of each.
    mnemonics_seen: BTreeMap<String, String>,
    /// With the number of VGPR operands and the bytes of the example that has most.
    mnemonics_equal: BTreeMap<String, (usize, Vec<u8>)>,
    /// The bytes, LLVM's text and ours.
    unequal: Vec<(Vec<u8>, String, String)>,
}

impl Tally {
    /// For each piece of code that LLVM reads, whether it has no objection to it.
    fn compare(&mut self, target: Target, code: &[Vec<u8>]) -> Vec<Option<bool>> {
        let judge = |(bytes, line): (&Vec<u8>, Option<llvm::Line>)| {
            let line = line?;
            let is_clean = !line.text.contains("/*");
            let mnemonic = line.text.split(' ').next()?;
            let bytes = bytes.get(..line.size)?;
            let ours = isa::disassemble(target, bytes, 0).next()?;
            self.mnemonics_seen.entry(mnemonic.to_owned()).or_insert_with(|| line.text.clone());
            if ours.text == line.text && usize::from(ours.size) == line.size {
                self.equal += 1;
                let example = (line.text.matches(" v").count(), bytes.to_vec());
                let best = self.mnemonics_equal.entry(mnemonic.to_owned()).or_default();
                *best = example.max(std::mem::take(best));
            } else if is_clean {
                self.unequal.push((bytes.to_vec(), line.text, ours.text));
            }
            Some(is_clean)
        };
        code.iter().zip(llvm::disassemble(target, code)).map(judge).collect()
    }

    /// Compares the samples of each opcode, and returns one that LLVM read without objection, or else one that it read.
    fn step(&mut self, target: Target, opcodes: &[Vec<Sample>]) -> Vec<Sample> {
        let code = opcodes.iter().flatten().map(|sample| sample.bytes()).collect_vec();
        let mut verdicts = self.compare(target, &code).into_iter();
        let mut judge = |sample: &Sample| Some((verdicts.next()??, *sample));
        let best = |samples: &Vec<Sample>| samples.iter().filter_map(&mut judge).max_by_key(|judged| judged.0);
        opcodes.iter().filter_map(best).map(|judged| judged.1).collect()
    }

    /// What LLVM assembles from its texts of the unequal samples: the same instructions without stray bits.
    fn reassembled(&self, target: Target) -> BTreeSet<Vec<u8>> {
        llvm::assemble(target, &self.unequal.iter().map(|(_, theirs, _)| theirs).join("\n"))
    }
}

/// Puts each instruction of gfx1250 between a choice of VGPR banks and an instruction that shows what became of it.
fn faults_in_high_banks<'a>(target: Target, instructions: impl Iterator<Item = &'a Vec<u8>>) -> Vec<String> {
    const SET_BANKS: [u32; 2] = [0xbf86_00e4, 0xbf86_001b];
    const MOVE: u32 = 0x7e00_0301;
    let framed = |(bytes, set): (&Vec<u8>, u32)| [&set.to_le_bytes()[..], bytes, &MOVE.to_le_bytes()].concat();
    let code = instructions.cartesian_product(SET_BANKS).flat_map(framed).collect_vec();
    let theirs = llvm::listing(target, &code).unwrap();
    assert!(theirs.values().any(|line| line.text.contains("/*v768*/")));
    let fault = |(before, ours): (Instruction, Instruction)| {
        let theirs = theirs.get(&ours.vaddr).map_or("", |line| &line.text);
        (theirs != ours.text)
            .then(|| format!("{target:?} [after {}]\n  LLVM: {theirs}\n  ours: {}", before.text, ours.text))
    };
    isa::disassemble(target, &code, 0).tuple_windows().filter_map(fault).collect()
}

fn sweep(target: Target, rounds: usize) -> Vec<String> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut tally = Tally::default();
    let mut walks = tally.step(target, &starts(target));
    for _ in 0..rounds {
        // A walk stays where it is if LLVM reads none of its steps.
        let steps =
            |&at: &Sample| [at].into_iter().chain((0..STEPS_PER_ROUND).map(|_| at.mutated(&mut random))).collect();
        walks = tally.step(target, &walks.iter().map(steps).collect_vec());
    }
    let tidied = tally.reassembled(target).into_iter().map(|bytes| [&bytes[..], &PADDING.to_le_bytes()].concat());
    tally.unequal.clear();
    tally.compare(target, &tidied.collect_vec());
    let valid = tally.reassembled(target);
    let wrong = tally
        .unequal
        .iter()
        .filter(|(bytes, ..)| valid.contains(bytes))
        .unique_by(|(_, theirs, _)| theirs.split(' ').next());
    let wrong = wrong.map(|(bytes, theirs, ours)| format!("{target:?} {bytes:02x?}\n  LLVM: {theirs}\n  ours: {ours}"));
    let unmatched = tally.mnemonics_seen.iter().filter(|(mnemonic, _)| !tally.mnemonics_equal.contains_key(*mnemonic));
    println!("{target:?}: {} equal, over {} mnemonics", tally.equal, tally.mnemonics_equal.len());
    assert!(tally.mnemonics_seen.len() > 1000, "LLVM read too little for {target:?}");
    let unmatched = unmatched.map(|(_, example)| format!("{target:?}: nothing like `{example}` was equal"));
    let mut faults = wrong.chain(unmatched).collect_vec();
    if target.generation() == Generation::Gfx1250 {
        faults.extend(faults_in_high_banks(target, tally.mnemonics_equal.values().map(|example| &example.1)));
    }
    faults
}

pub fn rounds_asked_for() -> Option<usize> {
    std::env::var("WAVELAKE_SWEEP_ROUNDS").ok().map(|rounds| rounds.parse().unwrap())
}

/// The first chip stands for the others, which use the same rows, unless a longer walk is asked for.
fn assert_prints_as_llvm_does(chips: &[&str]) {
    if !llvm::is_installed() {
        return;
    }
    let asked = rounds_asked_for();
    let first = sweep(Target::from_name(chips[0]).unwrap(), asked.unwrap_or(ROUNDS));
    let aliases = chips[1..].iter().filter(|_| asked.is_some());
    let faults = aliases.flat_map(|chip| sweep(Target::from_name(chip).unwrap(), ROUNDS)).chain(first).collect_vec();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn every_opcode_of_gfx908() {
    assert_prints_as_llvm_does(&["gfx908"]);
}

#[test]
fn every_opcode_of_gfx90a() {
    assert_prints_as_llvm_does(&["gfx90a"]);
}

#[test]
fn every_opcode_of_gfx942() {
    assert_prints_as_llvm_does(&["gfx942", "gfx9-4-generic"]);
}

#[test]
fn every_opcode_of_gfx950() {
    assert_prints_as_llvm_does(&["gfx950"]);
}

#[test]
fn every_opcode_of_gfx1030() {
    assert_prints_as_llvm_does(&[
        "gfx1030",
        "gfx1031",
        "gfx1032",
        "gfx1033",
        "gfx1034",
        "gfx1035",
        "gfx1036",
        "gfx10-3-generic",
    ]);
}

#[test]
fn every_opcode_of_gfx1100() {
    assert_prints_as_llvm_does(&["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"]);
}

#[test]
fn every_opcode_of_gfx1150() {
    assert_prints_as_llvm_does(&["gfx1150", "gfx1151", "gfx1152", "gfx1153"]);
}

#[test]
fn every_opcode_of_gfx1200() {
    assert_prints_as_llvm_does(&["gfx1200", "gfx1201", "gfx12-generic"]);
}

#[test]
fn every_opcode_of_gfx1250() {
    assert_prints_as_llvm_does(&["gfx1250"]);
}
