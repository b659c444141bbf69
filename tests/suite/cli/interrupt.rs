//! Ctrl-C outside the shell.

use std::fs::{self, File};
use std::io::Read;
use std::process::{Child, Stdio};

use itertools::Itertools;

use crate::support::process::send;
use crate::support::{Scratch, eventually};

fn start(scratch: &Scratch, arguments: &[&str]) -> Child {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = scratch.run(arguments).env("TMPDIR", scratch.path("tmp")).0;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The files and folders under one, at any depth.
fn under(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(scratch.path(folder)).min_depth(1).into_iter().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

#[track_caller]
fn interrupt(scratch: &Scratch, mut child: Child) {
    send(&child, "INT");
    let status = eventually(|| child.try_wait().unwrap(), Option::is_some).unwrap();
    assert_eq!(status.code(), Some(130));
    assert!(!std::io::read_to_string(child.stderr.unwrap()).unwrap().contains("error"));
    assert_eq!(under(scratch, "tmp"), [""; 0]);
}

#[test]
fn a_statement_leaves_no_temporary_dataset_and_no_file() {
    let scratch = Scratch::with_example();
    fs::create_dir(scratch.path("out")).unwrap();
    let child = start(&scratch, &["sql", "in", "select * from range(1000000000000000)", "-o", "out/rows.csv"]);
    let written = || fs::read_dir(scratch.path("out")).unwrap().map(|it| it.unwrap().metadata().unwrap().len()).sum();
    eventually(written, |&bytes: &u64| bytes > 0);
    assert!(!under(&scratch, "tmp").is_empty());
    interrupt(&scratch, child);
    assert_eq!(under(&scratch, "out"), [""; 0]);
}

#[test]
fn waiting_for_a_reader_or_for_input_ends_too() {
    let scratch = Scratch::with_example();
    let mut unread = start(&scratch, &["sql", "in", "select repeat('x', 1000000)", "--format=csv"]);
    unread.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    interrupt(&scratch, unread);

    let mut unfed = start(&scratch, &["shell", "in"]);
    std::io::Write::write_all(unfed.stdin.as_mut().unwrap(), b"select 1;\n").unwrap();
    unfed.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    interrupt(&scratch, unfed);
}

#[test]
fn an_ingest_leaves_nothing_unpacked_staged_or_committed() {
    let scratch = Scratch::empty();
    let mut packed =
        zstd::Encoder::new(File::create(scratch.path("in/1_pc_sampling_host_trap.csv.zst")).unwrap(), 1).unwrap();
    let header = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n";
    let rows = (0..1000).map(|time| format!("{time},1,1,s_nop 0,,1\n")).join("");
    std::io::copy(&mut header.as_bytes().chain(rows.repeat(3000).as_bytes()), &mut packed).unwrap();
    packed.finish().unwrap();
    for busy in ["tmp", "ds/_staging"] {
        let child = start(&scratch, &["ingest", "in", "-o", "ds"]);
        eventually(|| under(&scratch, busy), |names| names.iter().any(|name| name == "1" || name.contains("samples")));
        interrupt(&scratch, child);
    }
    assert_eq!(under(&scratch, "ds/_staging"), [""; 0]);
    assert_eq!(scratch.number("select count(*) from captures"), 0);
}
