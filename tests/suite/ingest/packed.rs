//! Compressed files and archives give what their contents give.

use std::io::{Cursor, Write};

use super::{GEMM_CODE, GEMM_TRACES, PROBLEMS};
use crate::support::Scratch;

const FINGERPRINT: &str =
    "select capture_id, (select count(code_id) from instructions), (select count(*) from source_lines) from captures";

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(entries: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Names are written as they are, which the crate's own setters would refuse.
pub fn tar(entries: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        tar.append(&header, bytes.as_slice()).unwrap();
    }
    tar.into_inner().unwrap()
}

fn entries(scratch: &Scratch) -> Vec<(String, Vec<u8>)> {
    let files = walkdir::WalkDir::new(scratch.path("in")).sort_by_file_name().into_iter().map(Result::unwrap);
    let names = files
        .filter(|file| file.path().is_file())
        .map(|file| file.path().strip_prefix(scratch.path("")).unwrap().display().to_string());
    names.map(|name| (name.clone(), scratch.read(&name))).collect()
}

#[test]
fn every_packing_gives_the_same_capture() {
    let scratch = Scratch::with_example();
    let expected = scratch.rows_in("in", FINGERPRINT);
    scratch.write("run.tar.gz", gzip(&tar(entries(&scratch))));
    scratch.write("run.zip", zip(entries(&scratch)));
    scratch.write(
        "nested/all.zip",
        zip([("run.tar.zst".to_owned(), zstd::encode_all(&*tar(entries(&scratch)), 1).unwrap())]),
    );
    scratch.write(&format!("{GEMM_CODE}.zst"), zstd::encode_all(&*scratch.take(GEMM_CODE), 1).unwrap());
    scratch.write(&format!("{}.gz", GEMM_TRACES[0]), gzip(&scratch.take(GEMM_TRACES[0])));
    scratch.write(&format!("{}.gz", GEMM_TRACES[1]), gzip(&scratch.read(GEMM_TRACES[1])));
    for source in ["run.tar.gz", "run.zip", "nested", "in"] {
        assert_eq!(scratch.rows_in(source, FINGERPRINT), expected, "{source}");
    }
}

#[test]
fn no_entry_lands_outside_the_scratch_folder_and_that_is_removed() {
    let scratch = Scratch::with_example();
    let names = ["../../a_se0.att".to_owned(), scratch.path("b_se0.att").display().to_string()];
    let escaping = || names.clone().map(|name| (name, scratch.read(GEMM_TRACES[0])));
    scratch.write("packed/x.tar", tar(escaping()));
    scratch.write("packed/y.zip", zip(escaping()));
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let before = walkdir::WalkDir::new(scratch.path("")).into_iter().count();
    let traces = scratch
        .run(&["sql", "packed", "select count(*) from traces", "--format=csv"])
        .env("TMPDIR", scratch.path("tmp"))
        .succeeds();
    assert_eq!(traces.stdout.lines().last(), Some("2"));
    assert_eq!(walkdir::WalkDir::new(scratch.path("")).into_iter().count(), before);
}

#[test]
fn a_cut_archive_keeps_what_precedes_the_cut_and_says_so() {
    let scratch = Scratch::with_example();
    let packed = gzip(&tar(entries(&scratch).into_iter().rev()));
    scratch.write("run.tar.gz", &packed[..packed.len() * 9 / 10]);
    assert!(scratch.run(&["ingest", "run.tar.gz", "-o", "ds"]).succeeds().stderr.contains("run.tar.gz: is cut short"));
    assert!(scratch.rows(PROBLEMS).contains(&"cut_file".to_owned()));
    assert!(scratch.number("select count(code_id) from instructions") > 0);
}
