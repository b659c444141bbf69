//! Offload bundles, as clang and its bundler write them.

use std::io::Write;
use std::process::Command;

use bytes::Bytes;
use wavelake::code_object::{CodeObject, Embedded, Error, embedded, extract, may_hold_code};

use super::Workshop;
use crate::support::has_program;
use crate::support::kernels::output_of;

/// Bundles an object for gfx90a and one for gfx942. Returns the bundle and the two.
pub fn bundle(compressed_version: Option<&str>) -> Option<(Bytes, [Bytes; 2])> {
    let shop = Workshop::new();
    let mut command = Command::new("clang-offload-bundler-22");
    command.current_dir(shop.path(".")).args(["--type=o", "--output=bundle", "--input=/dev/null"]);
    command
        .arg("--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a,hipv4-amdgcn-amd-amdhsa--gfx942");
    for target in ["gfx90a", "gfx942"] {
        shop.write(target, shop.assemble("s_endpgm", target)?.bytes());
        command.arg(format!("--input={target}"));
    }
    if let Some(version) = compressed_version {
        command.arg("--compress").env("COMPRESSED_BUNDLE_FORMAT_VERSION", version);
    }
    has_program("clang-offload-bundler-22").then(|| output_of(&mut command))?;
    Some((shop.read("bundle"), [shop.read("gfx90a"), shop.read("gfx942")]))
}

/// Needs no LLVM. Each object is stored once, and listed `times` times.
pub fn plain_bundle(objects: &[&[u8]], times: usize) -> Vec<u8> {
    let count = objects.len() * times;
    let (mut numbers, mut offset) = (vec![count], 32 + 24 * count);
    for object in objects {
        numbers.extend([offset, object.len(), 0].repeat(times));
        offset += object.len();
    }
    let numbers = numbers.into_iter().flat_map(|number| (number as u64).to_le_bytes()).collect();
    [b"__CLANG_OFFLOAD_BUNDLE__".to_vec(), numbers, objects.concat()].concat()
}

/// LLVM 22 writes neither version 1 nor zlib, but it reads them.
pub fn compress(plain: &[u8], version: u16, method: u16) -> Vec<u8> {
    let stream = if method == 0 {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    } else {
        zstd::encode_all(plain, 1).unwrap()
    };
    let sizes = match version {
        1 => (plain.len() as u32).to_le_bytes().to_vec(),
        2 => [stream.len() as u32 + 24, plain.len() as u32].map(u32::to_le_bytes).concat(),
        _ => [stream.len() as u64 + 32, plain.len() as u64].map(u64::to_le_bytes).concat(),
    };
    [&b"CCOB"[..], &version.to_le_bytes(), &method.to_le_bytes(), &sizes, &[0; 8], &stream].concat()
}

fn contents(found: &[Embedded]) -> Vec<Bytes> {
    found.iter().map(|found| found.bytes.clone()).collect()
}

fn assert_offsets(file: &[u8], found: &[Embedded], compressed: bool) {
    for Embedded { bytes, offset } in found {
        assert_eq!(offset.map(|offset| file[offset as usize..].starts_with(bytes)), (!compressed).then_some(true));
    }
}

#[test]
fn the_bundlers_output_gives_back_its_inputs() {
    for version in [None, Some("2"), Some("3")] {
        let Some((file, objects)) = bundle(version) else { return };
        assert!(may_hold_code(&file[..24]));
        let found = extract(file.clone()).unwrap();
        assert_eq!(contents(&found), objects);
        assert_offsets(&file, &found, version.is_some());
    }
}

#[test]
fn bundles_of_every_version_and_method_follow_each_other() {
    let Some((plain, objects)) = bundle(None) else { return };
    let shop = Workshop::new();
    let mut row = plain.to_vec();
    for (version, method) in itertools::iproduct!(1..=3, 0..=1) {
        let compressed = compress(&plain, version, method);
        shop.write("bundle", &compressed);
        let listed = shop.llvm("clang-offload-bundler", &["--list", "--type=o", "--input=bundle"]).unwrap();
        assert!(listed.contains("gfx942"), "LLVM must accept version {version} with method {method}");
        row.extend(compressed);
        row.resize(row.len() + usize::from(version - 1) * 100, 0);
    }
    assert_eq!(contents(&extract(row.into()).unwrap()), vec![objects; 7].concat());
}

#[test]
fn a_host_library_has_a_bundle_for_each_source_file() {
    for options in [&[][..], &["--offload-compress"]] {
        let Some(library) = Workshop::new().host_library(options) else { return };
        let found = extract(library.clone()).unwrap();
        let describe = |bytes| {
            let object = CodeObject::parse(bytes).unwrap();
            format!("{} {}", object.functions()[0].symbol.as_ref().unwrap(), object.target_name())
        };
        let described: Vec<_> = contents(&found).into_iter().map(describe).collect();
        assert_eq!(described, ["first gfx90a", "first gfx942", "second gfx90a", "second gfx942"]);
        assert_offsets(&library, &found, !options.is_empty());
        assert_eq!(CodeObject::parse(library).unwrap_err(), Error::OtherMachine);
    }
}

#[test]
fn a_code_object_holds_itself_and_an_ordinary_program_nothing() {
    let Some(object) = Workshop::new().assemble("s_endpgm", "gfx942") else { return };
    assert_eq!(extract(object.bytes().clone()), Ok(vec![Embedded { bytes: object.bytes().clone(), offset: Some(0) }]));
    assert_eq!(extract(std::fs::read("/bin/sh").unwrap().into()), Ok(vec![]));
}

#[test]
fn what_precedes_a_cut_bundle_is_still_found() {
    let Some((plain, objects)) = bundle(None) else { return };
    let mut found = embedded([&plain, &plain[..plain.len() - 1]].concat().into());
    assert_eq!(contents(&found.by_ref().take(2).collect::<Result<Vec<_>, _>>().unwrap()), objects);
    assert!(matches!(found.next(), Some(Err(Error::Cut { .. }))));
    assert_eq!(found.next(), None);
}

#[test]
fn a_compressed_header_is_checked() {
    let error = |change: fn(&mut Vec<u8>)| {
        let mut bundle = compress(b"not a bundle, but long enough for one", 3, 1);
        change(&mut bundle);
        extract(bundle.into()).unwrap_err().to_string()
    };
    assert!(error(|_| ()).contains("its magic is wrong"));
    assert!(error(|bundle| bundle[4] = 4).contains("has version 4"));
    assert!(error(|bundle| bundle[6] = 2).contains("has compression method 2"));
    assert!(error(|bundle| bundle[8] += 1).contains("cut short"));
    assert!(error(|bundle| bundle[16] = 5).contains("does not decompress to the 5 bytes"));
    assert!(error(|bundle| bundle[21] = 1).contains("limit of 8 GiB"));
}
