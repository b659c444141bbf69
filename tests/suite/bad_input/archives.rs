//! Archives as tools write them, and flaws that show only late or deep inside.

use super::{CODE, KERNEL_TRACE, TRACE, assert_ingest_says, capped, of_example};
use crate::ingest::packed::{gzip, tar};
use crate::support::Scratch;

fn entry(name: &str, bytes: impl AsRef<[u8]>) -> (String, Vec<u8>) {
    (name.to_owned(), bytes.as_ref().to_vec())
}

fn traced(prefix: &str) -> Vec<(String, Vec<u8>)> {
    [CODE, TRACE].map(|name| entry(&format!("{prefix}_{name}"), of_example(name))).into()
}

#[test]
fn zeros_behind_a_compressed_archive_and_skippable_frames_are_harmless() {
    let scratch = Scratch::empty();
    let zstd = |prefix| zstd::encode_all(&*tar(traced(prefix)), 1).unwrap();
    scratch.write("in/a.tar.gz", [gzip(&tar(traced("1"))), vec![0; 5000]].concat());
    scratch.write("in/b.tar.zst", [zstd("2"), vec![0; 3]].concat());
    scratch.write("in/c.tar.zst", [&b"\x50\x2a\x4d\x18\x04\0\0\0size"[..], &zstd("3")].concat());
    scratch.ingest().arg("--strict").succeeds();
    assert_eq!(scratch.number("select count(*) from traces"), 3);
}

#[test]
fn a_wrong_checksum_behind_the_last_entry_refuses_the_archive() {
    let (scratch, mut packed) = (Scratch::empty(), gzip(&tar(traced("1"))));
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    scratch.write("in/a.tar.gz", packed);
    assert_ingest_says(&scratch, 1, "a.tar.gz", "checksum");
    assert!(!scratch.path("ds").exists());
}

#[test]
fn a_tar_file_that_ends_early_or_goes_on_flags_its_captures() {
    let whole = tar(traced("1"));
    let (at_an_entry, in_an_entry) = (&whole[..whole.len() - 1024], &whole[..whole.len() - 5000]);
    let joined = [whole.clone(), tar(traced("2"))].concat();
    for (bytes, cause) in
        [(at_an_entry, "cut short"), (in_an_entry, "cut short"), (&joined, "behind the mark of its end")]
    {
        let scratch = Scratch::empty();
        scratch.write("in/a.tar", bytes);
        assert_ingest_says(&scratch, 0, "a.tar: ", cause);
        assert_eq!(scratch.rows("select health from captures"), ["partial"]);
    }
}

#[test]
fn a_damaged_file_in_an_archive_costs_only_itself_and_flags_its_capture() {
    let scratch = Scratch::empty();
    let damaged = entry("1_4242_shader_engine_1_2.att.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\0\xff\xff\xff\xff");
    scratch.write("in/a.tar", tar([vec![damaged], traced("1"), traced("10")].concat()));
    assert_ingest_says(&scratch, 1, "a.tar/1_4242_shader_engine_1_2.att.gz", "cannot be read");
    assert_eq!(scratch.rows("select name, health from captures order by 1"), ["a.tar/1,partial", "a.tar/10,ok"]);
}

#[test]
fn a_hard_link_gives_an_earlier_entry_and_no_link_leads_out() {
    let scratch = Scratch::empty();
    scratch.write("private/3_kernel_trace.csv", KERNEL_TRACE);
    let private = scratch.path("private/3_kernel_trace.csv");
    let mut archive = tar::Builder::new(Vec::new());
    let header = |kind, size| {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(size as u64);
        header
    };
    for (name, bytes) in traced("1").into_iter().chain(traced("2").pop()) {
        archive.append_data(&mut header(tar::EntryType::Regular, bytes.len()), name, &*bytes).unwrap();
    }
    let mut link = |kind, name: &str, target: &str| archive.append_link(&mut header(kind, 0), name, target).unwrap();
    link(tar::EntryType::Link, &format!("2_{CODE}"), &format!("./1_{CODE}"));
    link(tar::EntryType::Link, "3_kernel_trace.csv", private.to_str().unwrap());
    link(tar::EntryType::Link, "4_kernel_trace.csv", "../private/3_kernel_trace.csv");
    link(tar::EntryType::Symlink, "5_kernel_trace.csv", private.to_str().unwrap());
    link(tar::EntryType::Symlink, "folder", "../private");
    scratch.write("in/a.tar", archive.into_inner().unwrap());

    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.add_symlink("6_kernel_trace.csv", private.to_str().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
    scratch.write("in/b.zip", zip.finish().unwrap().into_inner());

    let (_, said) = capped(&scratch, "ingest in -o ds");
    assert!((3..=6).all(|prefix| said.contains(&format!("/{prefix}_kernel_trace.csv: is a link"))), "{said}");
    assert_eq!(scratch.rows("select name, health from captures order by 1"), ["a.tar/1,ok", "a.tar/2,ok"]);
}
