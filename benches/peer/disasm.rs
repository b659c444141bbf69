//! Disassembly of the largest real code object, beside LLVM's. Both are whole processes.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use itertools::Itertools;
use wavelake::code_object::CodeObject;

use crate::Bench;
use crate::corpus::code_objects;
use crate::process::{self, fastest, wavelake};
use crate::table::{Figures, Row, duration, megabytes};

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let files = bench.corpus.folders().flat_map(code_objects);
    let objects = files.filter_map(|file| Some((CodeObject::parse(fs::read(&file).ok()?.into()).ok()?, file)));
    let (object, file) = objects.max_by_key(|(object, _)| code_bytes(object)).context("there is no code object")?;
    let scratch = crate::scratch()?;
    let file = if size == 1 { file } else { repeat(&object, size, scratch.path())? };

    let llvm = fastest(bench.rounds, || process::time(Command::new("llvm-objdump-22").arg("-d").arg(&file)))?;
    let ours = fastest(bench.rounds, || process::time(&mut wavelake("disasm", &file)))?;
    let row = Row {
        path: "Disassembly",
        input: &format!("{} of real {} code", megabytes(size * code_bytes(&object)), object.target_name()),
        peer: &format!("`llvm-objdump-22`, {}", duration(llvm)),
        goal: Figures::ratio(10.0),
    };
    row.print(Figures::time(ours).against(llvm));
    Ok(())
}

fn code_bytes(object: &CodeObject) -> u64 {
    object.functions().iter().map(|function| function.range.end - function.range.start).sum()
}

/// Links a code object that holds each function so many times.
fn repeat(object: &CodeObject, times: u64, folder: &Path) -> Result<PathBuf> {
    let mut assembly = String::new();
    for (number, function) in object.functions().iter().enumerate() {
        fs::write(folder.join(number.to_string()), object.code(function).unwrap_or_default())?;
    }
    for (number, copy) in (0..object.functions().len()).cartesian_product(0..times) {
        let name = format!("function_{number}_{copy}");
        writeln!(
            assembly,
            ".globl {name}\n.type {name}, @function\n{name}:\n.incbin \"{number}\"\n.size {name}, . - {name}"
        )?;
    }
    fs::write(folder.join("repeated.s"), assembly)?;
    let chip = format!("-mcpu={}", object.target_name());
    let assemble = ["-triple=amdgcn-amd-amdhsa", &chip, "-filetype=obj", "repeated.s", "-o", "repeated.o"];
    process::run(Command::new("llvm-mc-22").args(assemble).current_dir(folder))?;
    process::run(Command::new("ld.lld-22").args(["-shared", "repeated.o", "-o", "repeated.co"]).current_dir(folder))?;
    Ok(folder.join("repeated.co"))
}
