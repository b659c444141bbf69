//! Files that are no trace, or only part of one.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use wavelake::model::{DiagnosticKind as Kind, Enumeration, Generation};
use wavelake::trace::generate::{Listing, Plan};
use wavelake::trace::{Error, identify, survey};

use super::decoded::{WHOLE, decode, try_decode};
use super::kernels::{KERNEL, any_dispatch, generate, kernel};

fn sound() -> (Listing, Vec<u8>) {
    let code = kernel(&["v_nop", "ds_read_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "s_cbranch_scc1 65532", "s_endpgm"]);
    let (bytes, _) = generate(&code, &Plan { workgroups: 5, trips: 10, ..Plan::new(KERNEL) });
    (code, bytes)
}

#[test]
fn headers_tell_the_generations_apart() {
    use Generation::*;
    let headers = [0x1f_8011_u64, 0xc000, 0x111, 0x6890_0191, 0x0913_1008_6870_0211, 0x291, 0, 0x11, 0x311];
    let generations = [Some(Gfx9), Some(Gfx9), Some(Gfx10), Some(Gfx11), Some(Gfx12), Some(Gfx1250), None, None, None];
    assert_eq!(headers.map(|header| identify(&header.to_le_bytes())), generations);
}

#[test]
fn each_kind_of_unusable_file_has_its_own_error() {
    let (code, bytes) = sound();
    let error = |bytes: &[u8]| try_decode(bytes, &code, WHOLE).unwrap_err();
    let behind_header = |rest: &[u8]| error(&[&bytes[..8], rest].concat());
    assert_eq!(error(&[]), Error::Empty);
    assert_eq!(error(&[0; 4096]), Error::ZeroFilled);
    assert_eq!(behind_header(&[0; 4096]), Error::ZeroFilled);
    assert_eq!(error(&bytes[..5]), Error::Cut { length: 5 });
    assert_eq!(error(&bytes[..8]), Error::Cut { length: 8 });
    assert_eq!(error(b"version https://git-lfs.github.com/spec/v1\n"), Error::Foreign);
}

#[test]
fn other_data_behind_a_header_is_called_garbage() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut array = |value: &dyn Fn(u32, u32) -> u32| -> Vec<u8> {
        (0..2048).flat_map(|index| value(index, random.random()).to_le_bytes()).collect()
    };
    let mut kinds = vec![
        array(&|_, noise| noise),
        array(&|_, noise| noise % 100),
        array(&|_, noise| if noise % 20 == 0 { noise.rotate_left(7) } else { 0 }),
        array(&|_, noise| (noise as f32 / 4e9).to_bits()),
        array(&|_, _| 1.0_f32.to_bits()),
        array(&|index, _| (index as f32).to_bits()),
        array(&|index, _| index),
        [6_u64, 16, 1, 0].map(u64::to_le_bytes).concat().repeat(200),
        b"The quick brown fox jumps over the lazy dog. ".repeat(100),
    ];
    // An array of one number splits into the same tokens without end: waves, markers or counter samples.
    kinds.extend((1..=255).map(|byte| [byte, 0x04, 0x41, 0x00].repeat(200)));

    let (code, _) = sound();
    for &generation in Generation::ALL {
        let (sound, _) = generate(&code, &Plan::on(generation, KERNEL));
        for garbage in &kinds {
            let error = try_decode(&[&sound[..8], garbage].concat(), &code, WHOLE).err();
            assert!(matches!(error, Some(Error::Garbage { .. })), "{generation}, {:x?}: {error:?}", &garbage[..16]);
        }
    }
}

#[test]
fn a_cut_file_keeps_its_whole_waves_and_flags_the_others() {
    let (code, bytes) = sound();
    let (whole, cut) = (decode(&bytes, &code), decode(&bytes[..(bytes.len() / 2) | 1], &code));
    let (complete, incomplete): (Vec<_>, Vec<_>) = cut.waves.iter().partition(|wave| wave.end.unwrap().complete);
    assert!(!complete.is_empty() && complete.iter().all(|&wave| whole.waves.contains(wave)));
    assert_eq!(cut.diagnostic(Kind::IncompleteWaves).count, Some(incomplete.len() as i64));
    assert_eq!(cut.stays.iter().filter(|stay| stay.end.is_none()).count(), incomplete.len());
    assert!(cut.diagnostic(Kind::CutFile).message.contains(&format!("byte {}", (bytes.len() / 2) | 1)));
}

#[test]
fn damage_keeps_what_came_before_and_names_its_offset() {
    let (code, bytes) = sound();
    let wave_end_in_slot_15 = [0x06, 0x3c];
    let damaged = decode(&[&bytes[..], &wave_end_in_slot_15, &bytes[8..]].concat(), &code);
    assert_eq!(damaged.waves, decode(&bytes, &code).waves);
    assert_eq!(damaged.kinds(), [Kind::DamagedFile]);
    assert!(damaged.diagnostics[0].message.contains(&format!("byte {}", bytes.len())));
}

#[test]
fn cut_flipped_and_spliced_traces_never_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for seed in 0..200 {
        let (code, plan) = any_dispatch(seed);
        let (sound, _) = generate(&code, &plan);
        for _ in 0..10 {
            let mut bytes = sound.clone();
            let mut offset = || random.random_range(0..sound.len());
            match offset() % 3 {
                0 => bytes.truncate(offset()),
                1 => (0..8).for_each(|bit| bytes[offset()] ^= 1 << bit),
                _ => bytes = [&sound[..offset() & !1], &sound[offset() & !1..]].concat(),
            }
            let decoded = try_decode(&bytes, &code, 64);
            assert_eq!(decoded.err(), survey(&bytes, |_| {}).err());
        }
    }
}
