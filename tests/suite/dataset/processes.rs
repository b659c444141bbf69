//! Real processes that race, are stopped, may not write, or run out of space.

#![cfg(unix)]

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::thread;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;

/// For each capture: whether it has all its waves, and the share of its executions that are stored.
const WHOLENESS: &str = "\
    select t.waves = w.waves, coalesce(cast(i.executions as double) / t.executions, 0) from captures c
    full join (select capture_id, sum(traced_waves) as waves, sum(instructions) as executions from traces group by 1) t
        on t.capture_id = c.capture_id
    full join (select capture_id, count(*) as waves from waves group by 1) w on w.capture_id = c.capture_id
    full join (select capture_id, count(*) as executions from instructions group by 1) i on i.capture_id = c.capture_id";

/// Checks that each capture is whole, and counts those with detail and those without.
#[track_caller]
fn whole_captures(scratch: &Scratch) -> (usize, usize) {
    let rows = scratch.rows(WHOLENESS);
    let count = |wanted: &str| rows.iter().filter(|row| *row == wanted).count();
    let counts = (count("true,1.0"), count("true,0.0"));
    assert_eq!(counts.0 + counts.1, rows.len(), "{rows:?}");
    command(scratch, "verify ds --rows").succeeds();
    counts
}

#[track_caller]
fn assert_finished(scratch: &Scratch, expected: (usize, usize)) {
    assert_eq!(whole_captures(scratch), expected);
    assert_tidy(&Dataset::open(scratch.path("ds")).unwrap());
}

#[test]
fn eight_ingests_add_to_a_dataset_while_it_is_queried() {
    let scratch = runs(21);
    command(&scratch, "ingest in/run21 -o ds").succeeds();
    thread::scope(|scope| {
        let start = |writer: u32| {
            // Each shares captures with its neighbours, and all of them relabel the last one.
            let folders = (2 * writer + 1..=2 * writer + 6).chain([21]).map(|run| format!("in/run{run}")).join(" ");
            let ingest = command(&scratch, &format!("ingest {folders} -o ds --label writer{writer}=yes"));
            scope.spawn(move || ingest.succeeds())
        };
        let writers = (0..8).map(start).collect_vec();
        while !writers.iter().all(|writer| writer.is_finished()) {
            assert_eq!(whole_captures(&scratch).1, 0);
            scratch.number("select count(*) from labels");
        }
    });
    assert_finished(&scratch, (21, 0));
    assert_eq!(scratch.number("select count(*) from labels"), 8 * 7);
    assert!(scratch.path("ds/_index").exists());
}

/// A new dataset, a prune, a revision that undoes it, and the removal of everything; each with what it leaves.
const STEPS: [(&str, (usize, usize)); 4] = [
    ("ingest in -o ds --label run=a", (3, 0)),
    ("prune ds --keep-last 1 --yes", (1, 2)),
    ("ingest in -o ds", (3, 0)),
    ("prune ds --all --whole --yes", (0, 0)),
];

/// Goes round the steps until the signal has ended so many. `check` sees what it left of a dataset.
fn stop_steps(signal: &str, mut count: usize, check: impl Fn(&Scratch)) {
    let scratch = runs(3);
    let durations = STEPS.map(|(words, _)| command(&scratch, words).duration());
    let mut random = ChaCha8Rng::seed_from_u64(7);
    while count > 0 {
        fs::remove_dir_all(scratch.path("ds")).unwrap();
        for ((words, expected), usual) in STEPS.into_iter().zip(durations) {
            count = count.saturating_sub(command(&scratch, words).stopped(signal, usual, &mut random).into());
            if Dataset::exists_at(scratch.path("ds")) {
                whole_captures(&scratch);
                check(&scratch);
            }
            command(&scratch, words).succeeds();
            assert_finished(&scratch, expected);
        }
    }
}

/// 200 kills take minutes, so without `CI` there are fewer.
#[test]
fn killed_ingests_and_prunes_leave_whole_captures_and_can_be_run_again() {
    stop_steps("KILL", if std::env::var_os("CI").is_some() { 200 } else { 6 }, |_| ());
}

#[test]
fn interrupted_ingests_and_prunes_also_clear_up() {
    stop_steps("INT", 6, |scratch| assert_tidy(&Dataset::open(scratch.path("ds")).unwrap()));
}

#[test]
fn a_read_only_dataset_answers_and_refuses_changes() {
    let scratch = runs(2);
    command(&scratch, "ingest in/run1 -o ds").succeeds();
    command(&scratch, "reindex ds").succeeds();
    command(&scratch, "label ds newer=yes --all").succeeds();

    // Permissions do not bind root, so then another user runs the binary, from a place that it can reach.
    let (built, binary) = (env!("CARGO_BIN_EXE_wavelake"), scratch.path("wavelake"));
    let is_root = scratch.path("ds").metadata().unwrap().uid() == 0;
    if is_root {
        fs::hard_link(built, &binary).or_else(|_| fs::copy(built, &binary).map(drop)).unwrap();
    }
    let reader = |words: &str| {
        let mut reader = Command::new(if is_root { binary.as_path() } else { Path::new(built) });
        reader.args(words.split(' ')).current_dir(scratch.path(""));
        if is_root {
            reader.uid(65_534).gid(65_534);
        }
        Wavelake(reader)
    };
    let chmod = |mode, path| {
        assert!(Command::new("chmod").args(["-R", mode]).arg(scratch.path(path)).status().unwrap().success())
    };
    chmod("a+rX", "");
    chmod("a-w", "ds");
    for words in ["hotspots ds --label newer=yes", "captures ds", "prune ds --all", "verify ds"] {
        assert_eq!(reader(words).succeeds().stdout, command(&scratch, words).succeeds().stdout);
    }
    for words in ["ingest in -o ds", "label ds a=b --all", "prune ds --all --yes", "reindex ds"] {
        assert!(reader(words).exits_with(1).stderr.contains("Permission denied"), "{words}");
    }
    chmod("u+w", "ds");
    assert_finished(&scratch, (1, 0));
    scratch.ingest().succeeds();
    assert_finished(&scratch, (2, 0));
}

/// A limit on the size of files stands in for a full disk: with its signal ignored, writes fail part of the way.
#[test]
fn writes_that_fail_lose_nothing() {
    let scratch = runs(2);
    command(&scratch, "ingest in/run1 -o ds").succeeds();
    let limited = |blocks: u32, words: &str| {
        let stderr = command(&scratch, words).limited(&format!("-f {blocks}")).exits_with(1).stderr;
        assert!(stderr.contains("cannot write") && stderr.contains("File too large"), "{stderr}");
        assert_finished(&scratch, (1, 0));
    };
    limited(0, "ingest in -o ds");
    limited(6, "ingest in -o ds");
    limited(1, "prune ds --all --yes");
    limited(1, "reindex ds");
    assert_eq!(entries(scratch.path("ds/_index")), [] as [PathBuf; 0]);
    scratch.ingest().succeeds();
    assert_finished(&scratch, (2, 0));
}
