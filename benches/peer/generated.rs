//! A generated trace of any length: the example's GEMM, in waves that last from its start to its end.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use wavelake::code_object::CodeObject;
use wavelake::model::{CodeObjectLoad, Flow, Function};
use wavelake::trace::generate::{self, Branch, Listing, Plan};

use crate::corpus::copy_into;

const SAMPLED_STEPS: u32 = 100;

pub struct LongTrace {
    pub folder: TempDir,
    pub instructions: u64,
    pub bytes: u64,
}

pub fn example_file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/trace/generated").join(format!("1000_{name}"))
}

/// It has about so many instructions.
pub fn long_trace(instructions: u64, seed: u64) -> Result<LongTrace> {
    let (object_file, folder) = (example_file("gfx942_code_object_id_1.out"), crate::scratch()?);
    let object = CodeObject::parse(fs::read(&object_file)?.into())?;
    let span = object.functions().iter().find(|span| span.is_kernel).context("the example has no kernel")?;
    let lines = object.disassemble(span).context("the example's kernel has no code")?;
    let outer_loop = lines.iter().rfind(|line| matches!(line.operation.flow, Flow::Branch { offset: ..0, .. }));
    let outer_loop = outer_loop.context("the example's kernel has no loop")?.vaddr;
    let plan = |steps| Plan {
        seed,
        code_object: CodeObjectLoad { id: 1, address: 0x7f00_0000_0000, size: object.loaded_size() },
        workgroups: 3,
        resident_workgroups: 3,
        branches: [(outer_loop, Branch::Repeats(steps))].into(),
        // The one forward branch leads into the loops.
        taken_chance: 1.0,
        longest_wave: u64::MAX,
        keep_steps: false,
        ..Plan::new(span.range.start)
    };
    let code = Listing::new([Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions: lines }]);
    let sample = generate::write(&code, &plan(SAMPLED_STEPS), io::sink())?.instructions;
    let steps = (instructions * u64::from(SAMPLED_STEPS) / sample).try_into()?;

    copy_into(&object_file, folder.path())?;
    let file = File::create(folder.path().join("1000_4242_shader_engine_0_1.att"))?;
    let instructions = generate::write(&code, &plan(steps), &file)?.instructions;
    file.sync_all()?;
    Ok(LongTrace { folder, instructions, bytes: file.metadata()?.len() })
}
