//! LLVM 22 as the judge of what an instruction is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use wavelake::isa::Target;

pub fn is_installed() -> bool {
    ["llvm-mc-22", "llvm-objdump-22"].into_iter().all(crate::support::has_program)
}

pub struct Line {
    pub text: String,
    pub size: usize,
}

/// The instructions of `.text` that start before `end`, by address, or `None` if LLVM crashes.
pub fn objdump(target: Target, object: &Path, end: u64) -> Option<BTreeMap<u64, Line>> {
    let mut command = Command::new("llvm-objdump-22");
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").arg(format!("--stop-address={end}"));
    let output = command.args(["-dz", "-j.text", &format!("--mcpu={}", target.name())]).arg(object).output().unwrap();
    assert!(output.status.code()? == 0, "{}", String::from_utf8_lossy(&output.stderr));
    let parse = |line: &str| {
        let (text, comment) = line.strip_prefix('\t')?.split_once("// ")?;
        let (address, words) = comment.split_once(": ")?;
        let size = 4 * words.split(' ').take_while(|word| u32::from_str_radix(word, 16).is_ok()).count();
        Some((u64::from_str_radix(address, 16).ok()?, Line { text: text.trim_end().to_owned(), size }))
    };
    Some(String::from_utf8(output.stdout).unwrap().lines().filter_map(parse).collect())
}

fn assembler(target: Target, source: &str, folder: &Path) -> Command {
    fs::write(folder.join("code.s"), source).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn-amd-amdhsa", &format!("-mcpu={}", target.name()), "code.s"]).current_dir(folder);
    command
}

/// The instructions in `code`, by offset, or `None` if LLVM crashes.
pub fn listing(target: Target, code: &[u8]) -> Option<BTreeMap<u64, Line>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("code.bin"), code).unwrap();
    let mut command = assembler(target, ".incbin \"code.bin\"", folder.path());
    assert!(command.args(["-filetype=obj", "-o", "code.o"]).status().unwrap().success());
    objdump(target, &folder.path().join("code.o"), code.len().max(1) as u64)
}

/// What each sample starts with. Some invalid encodings crash LLVM, and are singled out by halving.
pub fn disassemble(target: Target, samples: &[Vec<u8>]) -> Vec<Option<Line>> {
    match listing(target, &samples.concat()) {
        Some(mut listing) => {
            let starts = samples.iter().scan(0, |at, sample| Some(std::mem::replace(at, *at + sample.len() as u64)));
            starts.map(|at| listing.remove(&at).filter(|line| !line.text.starts_with('.'))).collect()
        }
        None if samples.len() == 1 => vec![None],
        None => samples.chunks(samples.len().div_ceil(2)).flat_map(|half| disassemble(target, half)).collect(),
    }
}

/// The encodings of those lines that assemble.
pub fn assemble(target: Target, source: &str) -> BTreeSet<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let output = assembler(target, source, folder.path()).arg("-show-encoding").output().unwrap();
    assert!(output.status.code().is_some(), "{}", String::from_utf8_lossy(&output.stderr));
    let parse = |line: &str| {
        let bytes = line.split_once("encoding: [")?.1.strip_suffix(']')?.split(',');
        bytes.map(|byte| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok()).collect()
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(parse).collect()
}
