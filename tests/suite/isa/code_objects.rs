//! Whole code objects, captured and compiled, against `llvm-objdump`.

use std::collections::HashSet;
use std::path::Path;

use object::{Object, ObjectSection};
use wavelake::code_object::CodeObject;
use wavelake::isa;
use wavelake::model::{Instruction, Unit};

use super::{llvm, sweep};
use crate::support::{self, kernels};

/// Some captured libraries hold megabytes of code, which are compared in full only along with a longer sweep.
const USUAL_BYTES: u64 = 128 << 10;

/// Our listing, or `None` if the file is no code object for a chip that we know.
#[track_caller]
fn compared_with_llvm(path: &Path, bytes: &[u8]) -> Option<Vec<Instruction>> {
    let target = CodeObject::parse(bytes.to_vec().into()).ok()?.target()?;
    let file = object::File::parse(bytes).ok()?;
    let text = file.section_by_name(".text")?;
    let bytes = if sweep::rounds_asked_for().is_some() { text.size() } else { text.size().min(USUAL_BYTES) };
    let end = text.address() + bytes;
    let listing = isa::disassemble(target, text.data().unwrap(), text.address());
    let ours: Vec<_> =
        listing.take_while(|instruction| instruction.vaddr + u64::from(instruction.size) <= end).collect();
    let theirs = llvm::objdump(target, path, end).unwrap();
    // LLVM loses step after a word that it rejects.
    let mut in_step = true;
    for instruction in &ours {
        let place = || format!("{} at {:#x}", path.display(), instruction.vaddr);
        match theirs.get(&instruction.vaddr) {
            Some(line) if line.text.contains("/*Invalid") => {
                assert_eq!(line.size, usize::from(instruction.size), "{}", place())
            }
            Some(line) if !line.text.starts_with('.') => {
                assert_eq!((&instruction.text, instruction.size.into()), (&line.text, line.size), "{}", place());
                in_step = true;
            }
            Some(_) => in_step = false,
            None => assert!(!in_step, "{}", place()),
        }
    }
    Some(ours)
}

#[test]
fn captured_code_prints_as_llvm_does() {
    let Some(captures) = support::real_captures().filter(|_| llvm::is_installed()) else { return };
    let (mut seen, mut compared) = (HashSet::new(), 0);
    for entry in walkdir::WalkDir::new(captures).follow_links(true) {
        let path = entry.unwrap().into_path();
        if !path.extension().is_some_and(|extension| ["out", "hsaco", "co"].iter().any(|known| extension == *known)) {
            continue;
        }
        let bytes = std::fs::read(&path).unwrap();
        if seen.insert(blake3::hash(&bytes))
            && let Some(listing) = compared_with_llvm(&path, &bytes)
        {
            let unknown = listing.iter().find(|one| one.operation.unit == Unit::Unknown);
            assert!(unknown.is_none(), "{}: {unknown:?}", path.display());
            compared += listing.len();
        }
    }
    println!("{compared} instructions in {} files", seen.len());
    if compared == 0 {
        support::skip("captures that hold code objects");
    }
}

#[test]
fn compiled_radeon_code_prints_as_llvm_does() {
    let scratch = tempfile::tempdir().unwrap();
    let (source, output) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/isa/rdna.hip"), scratch.path().join("k"));
    for (chip, wave_size, expected) in [
        ("gfx1030", 32, "image_sample  v["),
        ("gfx10-3-generic", 64, "_sdwa "),
        ("gfx1100", 32, "v_dual_"),
        ("gfx11-generic", 64, ".h"),
        ("gfx1151", 32, "v_wmma_"),
        ("gfx1201", 32, "s_barrier_signal"),
        ("gfx12-generic", 64, "v_wmma_"),
        ("gfx1250", 32, "/*v["),
    ] {
        let mode = if wave_size == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" };
        let built = kernels::build_kernel(&source, chip, &output, &[mode, &format!("-DWAVE={wave_size}"), "-g0"]);
        if built.is_none() || !llvm::is_installed() {
            return;
        }
        let listing = compared_with_llvm(&output, &std::fs::read(&output).unwrap()).unwrap();
        for wanted in [expected, "dpp8:", "row_shr:", "_f64"] {
            assert!(listing.iter().any(|one| one.text.contains(wanted)), "{chip} has no {wanted}");
        }
    }
}
