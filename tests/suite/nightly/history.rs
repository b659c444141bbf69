//! `trend`, `regressions`, and the job in `examples/nightly`.

use std::fs;
use std::process::Command;

use wavelake::dataset::Dataset;

use super::{Rows, WAIT, kernel, launches, sized_launches, trace};
use crate::support::Scratch;
use crate::support::kernels::example;

#[test]
fn runs_are_in_recorded_order_and_the_baseline_is_their_median() {
    let scratch = Scratch::empty();
    // Neither the names nor the order of ingesting is the recorded order.
    let nights = [
        ("b", 1, vec![("gemm", 1500), ("copy", 1100), ("flat", 10)]),
        ("z", 4, vec![("gemm", 1000), ("copy", 800), ("flat", 10), ("gone", 10)]),
        ("m", 3, vec![("gemm", 1010), ("copy", 1200), ("flat", 10), ("gone", 99)]),
        ("a", 2, vec![("gemm", 990), ("copy", 1000), ("flat", 10)]),
    ];
    for ((commit, days_ago, times), process) in nights.iter().zip(1..) {
        launches(&scratch, commit, process, *days_ago, times);
        scratch.command(&format!("ingest {commit} -o ds --label commit={commit}")).succeeds();
    }
    let trend = Rows::of(scratch.command("trend ds --by commit --kernel copy"), 0);
    let expected = ["z|800|-|▁█▅▆", "m|1200|0.5|▁█▅▆", "a|1000|-0.167|▁█▅▆", "b|1100|0.1|▁█▅▆"];
    assert_eq!(trend.show("run time_ns change sparkline"), expected);
    let last = Rows::of(scratch.command("trend ds --by commit --kernel copy --last 2"), 0);
    assert_eq!(last.show("run change sparkline"), ["a|-0.167|▁█", "b|0.1|▁█"]);

    let worse = Rows::of(scratch.command("regressions ds --by commit"), 0);
    let expected = ["gemm|b|z|0.5|0.02|slower", "copy|b|a|0.1|0.4|inconclusive"];
    assert_eq!(worse.show("kernel run baseline_run change noise_share verdict"), expected);
}

#[test]
fn regressions_name_the_line_and_open_only_the_runs_that_they_compare() {
    let scratch = Scratch::empty();
    let moved = kernel(&["v_mul_f32 v5, v5, v5"]);
    for (process, lines, load_cycles) in [(1, kernel(&[]), 1000), (2, kernel(&[]), 1020), (3, moved, 1500)] {
        let Some(()) = trace(&scratch, process, &lines, load_cycles) else { return };
    }
    scratch.command("reindex runs").succeeds();
    let snapshot = Dataset::open(scratch.path("runs")).unwrap().snapshot().unwrap();
    let unused = snapshot.captures().find(|capture| capture.labels["run"] == "2").unwrap().id;
    for table in ["instruction_stats", "code", "source_lines", "dispatches", "wait_blame"] {
        let files = fs::read_dir(scratch.path("runs").join(table)).unwrap().map(Result::unwrap);
        let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(&format!("{unused}-")));
        assert_eq!(files.map(|file| fs::remove_file(file.path()).unwrap()).count(), 1);
    }
    let rows = Rows::of(scratch.command("regressions runs --by run"), 0);
    let expected = format!("1|2|k.s:5 +5000  {WAIT}|k.s:2 +4 (new or edited)  v_mul_f32 v5, v5, v5|-");
    assert_eq!(rows.show("baseline_run runs line_1 line_2 line_3"), [expected]);
    assert_eq!(Rows::of(scratch.command("trend runs --by run"), 0).show("run measure"), ["1|span", "2|span", "3|span"]);
}

#[test]
fn the_example_job_gates_against_the_last_good_run() {
    let scratch = Scratch::empty();
    // The last night is as slow as the failed one before it, so only the last good run shows the change.
    for (night, days_ago, ns, status) in [(1, 400, 1000, 0), (2, 3, 1000, 0), (3, 2, 1200, 3), (4, 1, 1200, 3)] {
        let (folder, run) = (format!("out {night}"), format!("night-{night}"));
        launches(&scratch, &folder, night, days_ago, &[("gemm", ns)]);
        job(&scratch, &folder, &run, status);
    }
    let report = |name| String::from_utf8(scratch.read(&format!("reports/{name}"))).unwrap();
    assert!(report("gate.md").contains("| gemm | slower | +20.0% |"), "{}", report("gate.md"));
    assert!(report("regressions.md").contains("| gemm | night-4 | +20.0% |"), "{}", report("regressions.md"));
    assert!(report("trend.csv").contains("▁██,night-2"), "the oldest run is pruned: {}", report("trend.csv"));
}

/// Gives what it wrote to standard error.
#[track_caller]
fn job(scratch: &Scratch, folder: &str, run: &str, status: i32) -> String {
    let mut job = Command::new(example("nightly/job.sh"));
    job.args([folder, "ds", run, "reports"]).env("WAVELAKE", env!("CARGO_BIN_EXE_wavelake"));
    let output = job.current_dir(scratch.path("")).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(status), "{errors}");
    errors
}

#[test]
fn the_example_job_keeps_its_baseline() {
    let scratch = Scratch::empty();
    // The only good run is old enough to be pruned, and its name needs quotes in CSV and in SQL.
    let first = "it's \"one\", main";
    launches(&scratch, "tonight", 1, 400, &[("gemm", 1000)]);
    job(&scratch, "tonight", first, 0);
    launches(&scratch, "tonight", 2, 0, &[("gemm", 2000)]);
    assert!(job(&scratch, "tonight", "two", 1).contains("already stored under another run"));
    fs::remove_file(scratch.path("tonight/1_kernel_trace.csv")).unwrap();
    job(&scratch, "tonight", "two", 3);
    let trend = Rows::of(scratch.command("trend ds --by run"), 0);
    assert_eq!(trend.show("run time_ns"), [format!("{first}|1000"), "two|2000".to_owned()]);

    scratch.command("label ds --remove gate --all").succeeds();
    assert!(job(&scratch, "tonight", "two", 3).contains("No other run has passed"));
}

#[test]
fn another_mix_of_launch_sizes_is_no_change() {
    let scratch = Scratch::empty();
    let nights: [(&[_], &[_]); 5] = [
        (&[(64, 1, 100), (4096, 1, 1000)], &[]),
        (&[(64, 1, 100), (4096, 2, 1000)], &[]),
        (&[(64, 3, 150), (4096, 1, 1500)], &["2|700|1050|0.5|0|-"]),
        (&[(128, 9, 10), (4096, 1, 2000)], &["1|1000|2000|1|0.577|some differ"]),
        (&[(256, 1, 1100)], &["3|487.5|1100|1.256|0.843|all differ"]),
    ];
    for ((sizes, expected), night) in nights.into_iter().zip(1..) {
        sized_launches(&scratch, &night.to_string(), night, sizes);
        scratch.command(&format!("ingest {night} -o ds --label run={night}")).succeeds();
        let worse = Rows::of(scratch.command("regressions ds --by run"), 0);
        assert_eq!(worse.show("baseline_run baseline newest change noise_share sizes"), expected);
    }
    let trend = Rows::of(scratch.command("trend ds --by run"), 0);
    let expected = ["550|-|-", "700|0|-", "487.5|0.5|-", "209|0.333|some differ", "1100|4.263|all differ"];
    assert_eq!(trend.show("time_ns change sizes"), expected);
    assert_eq!(trend.show("sparkline")[0], "▁▁▁▂█");
}
