//! Machine code, and instruction text as listings hold it. The first byte picks the chip.

#![no_main]

use wavelake::analysis::LoopForest;
use wavelake::isa::{self, Target};
use wavelake::model::Function;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&chip, bytes)) = input.split_first() else { return };
    let target = Target::ALL[usize::from(chip) % Target::ALL.len()];
    let instructions: Vec<_> = isa::disassemble(target, bytes, 0).collect();
    assert_eq!(instructions.iter().map(|line| usize::from(line.size)).sum::<usize>(), bytes.len());
    assert!(instructions.iter().all(|line| !line.text.is_empty() && line.text.is_ascii()));

    let listed = String::from_utf8_lossy(bytes);
    listed.lines().for_each(|text| _ = isa::describe(target.generation(), text));
    for text in instructions.iter().map(|line| line.text.as_str()).chain(listed.lines()) {
        isa::matrix_cycles(Some(target.name()), target.generation(), text);
    }
    LoopForest::of(&Function { code_object_id: 1, first_code_id: 0, symbol: None, instructions });
});
