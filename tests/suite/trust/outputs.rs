//! An output file is the old one or the whole new one, and nothing temporary stays.

use std::fs;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::writers;
use crate::support::{Scratch, Wavelake};

fn prepared() -> Scratch {
    let scratch = Scratch::with_example();
    scratch.write("out/file", "old");
    fs::create_dir(scratch.path("tmp")).unwrap();
    scratch
}

fn command(scratch: &Scratch, words: &str) -> Wavelake {
    scratch.command(words).env("TMPDIR", scratch.path("tmp"))
}

/// The one output file.
#[track_caller]
fn left(scratch: &Scratch) -> Vec<u8> {
    let paths = ["out", "tmp"].map(|folder| scratch.tree(folder).into_keys().collect::<Vec<_>>());
    assert_eq!(paths, [vec![scratch.path("out/file")], vec![]]);
    scratch.read("out/file")
}

#[test]
fn a_full_disk_or_a_late_failure_leaves_the_old_file() {
    let scratch = prepared();
    scratch.ingest().succeeds();
    for words in writers("ds", "out/file").chain(["export ds --to duckdb -o out/file".to_owned()]) {
        let error = command(&scratch, &words).limited("-f 1").exits_with(1).stderr;
        assert!(error.ends_with("error: cannot write out/file: File too large (os error 27)\n"), "{words}: {error}");
        assert_eq!(left(&scratch), b"old");
    }
    command(&scratch, "hotspots in -o out/file").limited("-f 8").exits_with(1);
    command(&scratch, "man -o out").limited("-f 1").exits_with(1);
    command(&scratch, "sql in -o out/file").arg("select 1 / (20000 - value) from range(30000)").exits_with(1);
    assert_eq!(left(&scratch), b"old");
}

#[test]
fn ctrl_c_or_kill_at_any_moment_leaves_the_old_file_or_the_new() {
    let (scratch, mut random) = (prepared(), ChaCha8Rng::seed_from_u64(1));
    for (words, signal) in [
        ("report in -o out/file", "INT"),
        ("export in --to perfetto --states -o out/file", "INT"),
        ("diff in in -o out/file", "INT"),
        ("annotate in -o out/file", "TERM"),
    ] {
        let usual = command(&scratch, words).duration();
        let (whole, mut stops) = (left(&scratch), 0);
        while stops < 2 {
            scratch.write("out/file", "old");
            stops += usize::from(command(&scratch, words).stopped(signal, usual, &mut random));
            let file = left(&scratch);
            assert!(file == b"old" || file.len() == whole.len(), "{words}");
        }
    }
}
