//! Bad input gets an error or a sound answer, never a panic.

use bytes::Bytes;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::code_object::{CodeObject, Error, demangle, embedded, extract};

use super::Workshop;
use super::bundles::{bundle, compress};

#[test]
fn each_kind_of_unreadable_file_has_its_own_error() {
    for (bytes, error) in [(&b""[..], Error::Empty), (&[0; 99], Error::ZeroFilled), (b"hello", Error::Foreign)] {
        assert_eq!(CodeObject::parse(Bytes::from_static(bytes)).unwrap_err(), error);
        assert_eq!(extract(Bytes::from_static(bytes)), Err(error));
    }
}

#[test]
fn a_cut_anywhere_is_called_a_cut() {
    let Some(object) = Workshop::new().assemble("s_endpgm", "gfx942") else { return };
    for length in 4..object.bytes().len() {
        let error = CodeObject::parse(object.bytes().slice(..length)).unwrap_err();
        assert!(matches!(error, Error::Cut { found, .. } if found == length as u64), "{length}: {error}");
    }
}

/// Asks everything of a file. Returns how many of its code objects could be parsed.
fn exercise(file: Bytes) -> usize {
    let objects = embedded(file).flatten().filter_map(|found| CodeObject::parse(found.bytes).ok());
    objects
        .inspect(|object| {
            assert!(object.functions().is_sorted_by(|left, right| left.range.end <= right.range.start));
            for function in object.functions() {
                assert_eq!(object.function_at(function.range.start), Some(function));
                assert_eq!(object.code(function).unwrap().len() as u64, function.range.end - function.range.start);
                object.resources(function);
                function.symbol.as_deref().map(demangle);
                for vaddr in function.range.clone().step_by(40).take(5) {
                    object.is_entry_point(vaddr);
                    object.frames(vaddr);
                }
            }
        })
        .count()
}

#[test]
fn seeded_damage_never_panics() {
    let shop = Workshop::new();
    let Some((plain, _)) = bundle(None) else { return };
    let mut files = vec![compress(&plain, 1, 0), compress(&plain, 3, 1), plain.to_vec()];
    for options in [&["-gdwarf-5"][..], &["-gdwarf-4", "-Xoffload-linker", "--compress-debug-sections=zlib"]] {
        let Some(object) = shop.compile("elementwise.hip", "gfx942", options) else { return };
        files.push(object.bytes().to_vec());
    }
    let Some(_) = shop.compile_unlinked("elementwise.hip", &[]) else { return };
    files.push(shop.read("k.o").to_vec());

    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut parsed = 0;
    for file in files.iter().cycle().take(3000) {
        let mut file = file.clone();
        for _ in 0..random.random_range(1..6) {
            let start = random.random_range(0..file.len());
            let value = [0, 0xff, random.random()][random.random_range(0..3)];
            let length = [1, 1, 4, 8][random.random_range(0..4)];
            file.iter_mut().skip(start).take(length).for_each(|byte| *byte = value);
        }
        parsed += exercise(file.into());
    }
    assert!(parsed > 1000, "the damage must leave enough to reach the deeper readers");
}
