//! The disassembler, against LLVM and on bytes that are no code.

mod describe;
mod llvm;
mod sweep;

use std::collections::HashSet;

use object::{FileFlags, Object, ObjectSection};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::isa::{self, Target};
use wavelake::model::{Reporting, Unit};

use crate::support;

/// By `EF_AMDGPU_MACH`.
const CHIPS: &[(u32, &str)] = &[(0x30, "gfx908"), (0x3f, "gfx90a"), (0x4c, "gfx942"), (0x4f, "gfx950")];

fn target_of(file: &object::File) -> Option<Target> {
    let FileFlags::Elf { e_flags, .. } = file.flags() else { return None };
    Target::from_name(CHIPS.iter().find(|chip| chip.0 == e_flags.0 & 0xff)?.1)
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
        let Ok(file) = object::File::parse(&*bytes) else { continue };
        let (Some(target), Some(text)) = (target_of(&file), file.section_by_name(".text")) else { continue };
        if !seen.insert(blake3::hash(&bytes)) {
            continue;
        }
        for (vaddr, line) in llvm::objdump(target, &path).unwrap() {
            let code = &text.data().unwrap()[(vaddr - text.address()) as usize..];
            let ours = isa::disassemble(target, code, vaddr).next().unwrap();
            assert_eq!((ours.text, ours.size.into()), (line.text, line.size), "{} at {vaddr:#x}", path.display());
            compared += 1;
        }
    }
    println!("{compared} instructions in {} code objects", seen.len());
    if compared == 0 {
        support::skip("captures that hold code objects");
    }
}

#[test]
fn any_bytes_are_covered_exactly() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for &target in Target::ALL {
        for length in 0..600 {
            let bytes: Vec<u8> = (0..length).map(|_| random.random()).collect();
            let mut at = 0;
            for instruction in isa::disassemble(target, &bytes, u64::MAX - 99) {
                let mut text = b"kept ".to_vec();
                assert_eq!(isa::write_instruction(target, &bytes[at..], &mut text), Some(instruction.size));
                assert_eq!(text, format!("kept {}", instruction.text).as_bytes());
                assert_eq!(instruction.vaddr, (at as u64).wrapping_sub(100));
                at += usize::from(instruction.size);
            }
            assert_eq!(at, length);
        }
    }
}

#[test]
fn an_unknown_opcode_keeps_its_size_and_unit() {
    let words: [u32; 6] = [0xd37f_0000, 0, 0xbe80_feff, 0x1234, 0xffff_ffff, 0xd37f_0000];
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).chain([1, 2]).collect();
    let listing: Vec<_> = isa::disassemble(Target::from_name("gfx942").unwrap(), &bytes, 0).collect();
    let found: Vec<_> = listing.iter().map(|one| (&*one.text, one.operation.unit, one.operation.reporting)).collect();
    let expected = [
        (".long 0xd37f0000, 0x00000000", Unit::Vector, Reporting::Usual),
        (".long 0xbe80feff, 0x00001234", Unit::Scalar, Reporting::Usual),
        (".long 0xffffffff", Unit::Unknown, Reporting::Silent),
        (".long 0xd37f0000", Unit::Unknown, Reporting::Silent),
        (".byte 0x01, 0x02", Unit::Unknown, Reporting::Silent),
    ];
    assert_eq!(found, expected);
}
