//! `ingest --rollups-only`, `captures`, `label`, `prune` and `verify`.

use std::time::{Duration, SystemTime};

use wavelake::query::queries;
use wavelake::tables::{Role, Waves};

use super::*;

/// Runs 1, 2 and 3, which were recorded 30, 20 and 10 days ago. The odd ones have the label `odd=yes`.
fn three_nights() -> Scratch {
    let scratch = runs(3);
    for run in 1..=3 {
        let recorded = SystemTime::now() - Duration::from_secs((4 - run) * 10 * 86_400);
        let files = entries(scratch.path(&format!("in/run{run}")));
        files.iter().for_each(|file| File::open(file).unwrap().set_modified(recorded).unwrap());
    }
    command(&scratch, "ingest in/run3 in/run1 -o ds --label odd=yes").succeeds();
    scratch.ingest().succeeds();
    scratch
}

/// Of each capture that the command lists: the run, whether it has detail, and its labels.
fn listed(scratch: &Scratch, words: &str) -> String {
    let json = command(scratch, words).arg("--format=json").succeeds().stdout;
    let describe = |row: &serde_json::Value| {
        let (run, labels) = (row["name"].as_str().unwrap().chars().last().unwrap(), row["labels"].as_str().unwrap());
        format!("{run}{} {labels}", if row["has_detail"] == true { "+" } else { "-" }).trim().to_owned()
    };
    serde_json::from_str::<Vec<_>>(&json).unwrap().iter().map(describe).join(", ")
}

#[test]
fn rollups_answer_every_canned_query_and_the_rest_says_what_is_missing() {
    let scratch = Scratch::with_example();
    scratch.ingest().arg("--rollups-only").succeeds();
    for table in tables::ALL.iter().filter(|table| table.role == Role::Detail) {
        assert_eq!(entries(scratch.path("ds").join(table.name)).len(), 1, "{}", table.name);
    }
    for query in queries() {
        let stderr = scratch.run(&[query.name, "ds"]).succeeds().stderr;
        assert!(!stderr.contains("lacks the detail"), "{}: {stderr}", query.name);
    }
    let count = || scratch.run(&["sql", "ds", "select count(*) as n from executions", "--format=csv"]).succeeds();
    let name = scratch.rows("select name from captures").concat();
    assert!(count().stderr.contains(&format!("lacks the detail of {name}")));

    assert!(scratch.ingest().succeeds().stderr.contains("a new revision"));
    assert!(scratch.ingest().arg("--rollups-only").succeeds().stderr.contains("already stored"));
    let restored = count();
    assert_eq!(restored.stdout, format!("n\n{}\n", scratch.number("select sum(hits) from instruction_stats")));
    assert_eq!(restored.stderr, "");
}

#[test]
fn labels_are_set_and_removed_on_the_chosen_captures() {
    let scratch = three_nights();
    assert_eq!(listed(&scratch, "captures ds"), "1+ odd=yes, 2+, 3+ odd=yes");
    command(&scratch, "label ds seen=1").exits_with(2);
    command(&scratch, "label ds seen=1 --label odd=no").exits_with(1);
    assert!(command(&scratch, "label ds seen=1 --capture 5").exits_with(1).stderr.contains("no capture 5"));
    command(&scratch, "label ds seen=1 --all").succeeds();
    command(&scratch, "label ds seen=2 --remove odd --label odd=yes").succeeds();
    assert_eq!(listed(&scratch, "captures ds --label seen=2"), "1+ seen=2, 3+ seen=2");
    assert_eq!(labels(&Dataset::open(scratch.path("ds")).unwrap()), "seen=1 seen=2 seen=2");
    assert_eq!(
        command(&scratch, "label ds seen=2 --all").succeeds().stderr,
        "Changed the labels of 1 of 3 captures.\n"
    );
}

#[test]
fn prune_shows_what_meets_every_condition_and_changes_nothing() {
    let scratch = three_nights();
    let second = scratch.number("select capture_id from captures where name like '%2'");
    for (conditions, expected) in [
        ("--older-than 15d", "1+ odd=yes, 2+"),
        ("--older-than 5w", ""),
        ("--keep-last 2", "1+ odd=yes"),
        ("--keep-last 1 --label odd=yes --whole", "1+ odd=yes"),
        ("--keep-last 1 --older-than 600h", "1+ odd=yes"),
        (&format!("--capture {second}"), "2+"),
    ] {
        assert_eq!(listed(&scratch, &format!("prune ds {conditions}")), expected, "{conditions}");
    }
    command(&scratch, "prune ds --yes").exits_with(2);
    command(&scratch, "prune ds --older-than 3 --yes").exits_with(2);
    assert_eq!(entries(scratch.path("ds/_commits")).len(), 3);
}

#[test]
fn ingesting_again_brings_back_what_was_pruned() {
    let scratch = three_nights();
    let counts = || ["instructions", "waves"].map(|table| scratch.number(&format!("select count(*) from {table}")));
    let (before, hotspots) = (counts(), command(&scratch, "hotspots ds").succeeds().stdout);
    command(&scratch, "prune ds --keep-last 1 --yes").succeeds();
    assert_eq!(command(&scratch, "hotspots ds").succeeds().stdout, hotspots);
    assert_eq!(scratch.number("select count(distinct capture_id) from instructions"), 1);
    command(&scratch, "prune ds --keep-last 2 --whole --yes").succeeds();
    assert_eq!(listed(&scratch, "captures ds"), "2-, 3+ odd=yes");
    assert_tidy(&Dataset::open(scratch.path("ds")).unwrap());

    // A part of a capture cannot restore its detail, and must not displace it.
    let trace = "in/run2/2_4242_shader_engine_0_2.att";
    let taken = scratch.take(trace);
    assert!(command(&scratch, "ingest in/run2 -o ds").succeeds().stderr.contains("already stored"));
    scratch.write(trace, taken);

    scratch.ingest().succeeds();
    assert_eq!(listed(&scratch, "captures ds"), "1+, 3+ odd=yes, 2+");
    assert_eq!(counts(), before);
    command(&scratch, "verify ds --rows").succeeds();
}

#[test]
fn verify_names_each_kind_of_fault() {
    let scratch = three_nights();
    let files = Dataset::open(scratch.path("ds")).unwrap().snapshot().unwrap().files(Waves::TABLE).unwrap();
    let (file, sound) = (&files[0].path, fs::read(&files[0].path).unwrap());
    let manifest = scratch.path(&format!("ds/_commits/{}-1.json", files[0].capture_id));
    let finds = |words: &str, path: &Path, cause: &str| {
        let found = command(&scratch, words).exits_with(3).stdout;
        let is_named = found.contains(path.file_name().unwrap().to_str().unwrap());
        assert!(is_named && found.contains(cause) && found.ends_with(": 1 fault.\n"), "{found}");
    };
    let overwritten = |range: std::ops::Range<usize>| {
        let mut bytes = sound.clone();
        bytes[range].fill(0xff);
        fs::write(file, bytes).unwrap();
    };

    fs::remove_file(file).unwrap();
    finds("verify ds", file, "cannot open");
    fs::write(file, &sound[..100]).unwrap();
    finds("verify ds", file, "it has 100 bytes");
    overwritten(sound.len() - 4..sound.len());
    finds("verify ds", file, "is damaged");
    overwritten(4..40);
    finds("verify ds --rows", file, "is damaged");

    let listed = fs::read_to_string(&manifest).unwrap();
    let other_table = entries(scratch.path("ds/traces")).pop().unwrap();
    for (other, cause) in [(&files[1].path, "rows of another capture"), (&other_table, "other columns")] {
        let name = file.file_name().unwrap().to_str().unwrap();
        let entry = |size| format!(r#""waves","name":"{name}","size":{size}"#);
        fs::write(&manifest, listed.replace(&entry(files[0].size), &entry(fs::copy(other, file).unwrap()))).unwrap();
        finds("verify ds", file, cause);
    }
    fs::write(file, &sound).unwrap();
    fs::write(&manifest, "{").unwrap();
    finds("verify ds", &manifest, "is damaged");
    fs::write(&manifest, listed).unwrap();

    scratch.write("ds/waves/copy.parquet", &sound);
    finds("verify ds", Path::new("copy.parquet"), "belongs to no capture");
    scratch.take("ds/waves/copy.parquet");
    assert!(command(&scratch, "verify ds --rows").succeeds().stdout.ends_with(": 0 faults.\n"));
}

#[test]
fn kernel_totals_agree_with_the_waves_and_traces() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let totals = "select kernel_id, calls, spans, mean_span, round(stddev_span, 3), complete_waves, mean_wave_life, \
                  cycles_per_wave, instructions_per_wave, traced_cu from kernel_totals order by 1";
    let derived = "with spans as (select kernel_id, count(*) as n, avg(end_time - begin_time) as mean, \
                       round(stddev(end_time - begin_time), 3) as spread \
                       from traces join dispatches using (dispatch_id) group by 1) \
                   select kernel_id, 1, n, mean, spread, count(*), avg(end_time - begin_time), \
                       avg(total_latency + total_idle), avg(instruction_count), min(cu) \
                   from waves join spans using (kernel_id) group by kernel_id, n, mean, spread order by 1";
    assert_eq!(scratch.rows(totals), scratch.rows(derived));
    assert_eq!(scratch.rows(totals).len(), 3);

    // A trace that stops early would pass for a faster kernel.
    let trace = "in/generated/1000_4242_shader_engine_0_1.att";
    let whole = scratch.read(trace);
    scratch.write(trace, &whole[..whole.len() / 3]);
    scratch.ingest().arg("--replace").succeeds();
    assert_eq!(scratch.rows("select spans from kernel_totals order by 1"), ["1", "2", "2"]);
}

#[test]
fn kernel_totals_have_the_mean_and_spread_of_launch_times() {
    let scratch = Scratch::empty();
    let launch = |(id, (name, grid, ns)): (usize, (&str, u32, usize))| {
        format!("KERNEL_DISPATCH,1,1,{id},{name},{id},{},{},64,1,1,{grid},1,1\n", id * 1000, id * 1000 + ns)
    };
    let header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
                  Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z\n";
    let launches = (1..).zip([("a", 64, 100), ("a", 128, 200), ("a", 64, 300), ("b", 256, 50)]).map(launch).join("");
    scratch.write("in/1_kernel_trace.csv", format!("{header}{launches}"));
    scratch.ingest().succeeds();
    let totals = "select name, plain_calls, cast(mean_plain_ns as int), cast(stddev_plain_ns as int), serialized_calls, \
                  min_grid_size, max_grid_size, workgroup_size from kernel_totals join kernels using (kernel_id) order by 1";
    assert_eq!(scratch.rows(totals), ["a,3,200,100,0,64,128,64", "b,1,50,,0,256,256,64"]);
}
