//! The disassembler, against LLVM and on bytes that are no code.

mod code_objects;
mod describe;
mod llvm;
mod spaces;
mod sweep;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::isa::{self, Target};
use wavelake::model::{Class, Reporting, Unit};

#[test]
fn any_bytes_are_covered_exactly() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for &target in Target::ALL {
        for length in (0..600).step_by(7) {
            let bytes: Vec<u8> = (0..length).map(|_| random.random()).collect();
            let (mut writer, mut at) = (isa::Writer::new(target), 0);
            for instruction in isa::disassemble(target, &bytes, u64::MAX - 99) {
                let mut text = b"kept ".to_vec();
                assert_eq!(writer.write_instruction(&bytes[at..], &mut text), Some(instruction.size));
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

#[test]
fn words_that_llvm_rejects_keep_their_size_and_class() {
    for (chip, words, class, unit) in [
        // ds_store_b32 and ds_add_u32, with a register in a field that they do not use.
        ("gfx1100", &[0xd834_0000_u32, 0x2040_3000][..], Class::Store, Unit::Lds),
        ("gfx1200", &[0xd800_0000, 0x2040_3000], Class::Atomic, Unit::Lds),
        // Opcodes that do not exist: with a literal, with DPP, as half of a pair, with scattered addresses.
        ("gfx1030", &[0xd7ff_0000, 0xff, 1], Class::Other, Unit::Vector),
        ("gfx1100", &[0xd7ff_0000, 0xfa, 1], Class::Other, Unit::Vector),
        ("gfx1200", &[0xc8be_0000, 0, 1], Class::Other, Unit::Vector),
        ("gfx1030", &[0xf1fc_0005, 0, 1, 2], Class::Other, Unit::VectorMemory),
        ("gfx1200", &[0xec3f_c000, 0, 1], Class::Other, Unit::Flat),
        ("gfx1250", &[0xbe80_fefe, 1, 2], Class::Other, Unit::Scalar),
    ] {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let listing = isa::disassemble(Target::from_name(chip).unwrap(), &bytes, 0);
        let found: Vec<_> = listing.map(|one| (one.operation.class, one.operation.unit)).collect();
        assert_eq!(found, [(class, unit)], "{chip} {words:08x?}");
    }
}
