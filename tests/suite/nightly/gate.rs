//! The verdicts and exit statuses of `diff --fail-above`.

use super::{Rows, kernel, launches, sized_launches, trace};
use crate::support::Scratch;

const GATE: &str = "diff old new --fail-above 5%";

/// Each slice is a capture.
fn sides(before: &[&[(&str, i64)]], after: &[&[(&str, i64)]]) -> Scratch {
    let scratch = Scratch::empty();
    for (folder, captures) in [("old", before), ("new", after)] {
        captures.iter().zip(1..).for_each(|(times, process)| launches(&scratch, folder, process, 0, times));
    }
    scratch
}

#[track_caller]
fn verdicts(scratch: &Scratch, status: i32) -> Vec<String> {
    Rows::of(scratch.command(GATE), status).section("kernels").show("kernel status change noise_share noise_from")
}

#[test]
fn with_one_measurement_the_threshold_alone_decides() {
    let scratch = sides(&[&[("a<b>|", 1000), ("edge", 1000)]], &[&[("edge", 1050), ("a<b>|", 1051), ("extra", 9)]]);
    let expected = ["a<b>||slower|0.051|-|one measurement", "edge|steady|0.05|-|one measurement", "extra|new|-|-|-"];
    assert_eq!(verdicts(&scratch, 3), expected);
    let page = scratch.command(GATE).arg("--format=markdown").exits_with(3).stdout;
    assert!(page.starts_with("### Failed the gate at 5%: 1 slower, 1 steady, 1 new\n"), "{page}");
    for part in ["the threshold alone decides", r"| a\<b\>\| | slower | +5.1% |", "<code>a&lt;b&gt;|</code>"] {
        assert!(page.contains(part), "{page}");
    }
    scratch.command("diff old new").succeeds();
    scratch.command("diff old new --fail-above 0.05").exits_with(2);
}

#[test]
fn repeats_tell_noise_from_a_change() {
    let [low, high]: [&[_]; 2] = [&[("gemm", 900)], &[("gemm", 1100)]];
    let noisy = sides(&[low, high], &[&[("gemm", 990)], &[("gemm", 1210)]]);
    assert_eq!(verdicts(&noisy, 0), ["gemm|inconclusive|0.1|0.283|repeats"]);
    let quiet = sides(&[&[("gemm", 990)], &[("gemm", 1010)]], &[high]);
    assert_eq!(verdicts(&quiet, 3), ["gemm|slower|0.1|0.035|repeats"]);
}

#[test]
fn a_vanished_kernel_or_a_side_without_data_fails() {
    let scratch = sides(&[&[("gemm", 1000), ("copy", 50)]], &[&[("gemm", 800)]]);
    assert_eq!(verdicts(&scratch, 3), ["copy|vanished|-|-|-", "gemm|faster|-0.2|-|one measurement"]);
    let outcome = scratch.command(GATE).arg("--before=run=typo").exits_with(3);
    assert!(outcome.stderr.contains("before: no capture matches --label run=typo"), "{}", outcome.stderr);
    scratch.write("zeros/1_7_shader_engine_0_1.att", [0; 4096]);
    scratch.command("diff old zeros --fail-above 5%").exits_with(3);
    scratch.command("diff old zeros").exits_with(1);
    scratch.command("diff old").exits_with(2);
}

#[test]
fn engines_give_the_noise_of_a_lone_trace() {
    let scratch = Scratch::empty();
    for (process, load_cycles) in [(1, 800), (2, 1200), (3, 1100), (4, 2000)] {
        let Some(()) = trace(&scratch, process, &kernel(&[]), load_cycles) else { return };
    }
    scratch.write("in/1/1_7_shader_engine_1_1.att", scratch.read("in/2/2_7_shader_engine_0_1.att"));
    for (after, status, verdict) in [("in/3", 0, "inconclusive"), ("in/4", 3, "slower")] {
        let rows = Rows::of(scratch.command("diff --fail-above 5% in/1").arg(after), status).section("kernels");
        assert_eq!(rows.show("status item noise_from"), [format!("{verdict}|engine span|engines")]);
    }

    // A dispatch time outranks the spans, and is never compared with one.
    launches(&scratch, "in/3", 3, 0, &[("k", 700)]);
    launches(&scratch, "in/4", 4, 0, &[("k", 700)]);
    launches(&scratch, "timed", 5, 0, &[("k", 700)]);
    let rows = Rows::of(scratch.command("diff --fail-above 5% in/3 in/4"), 0);
    assert_eq!(rows.section("kernels").show("status unit"), ["steady|ns"]);
    let rows = Rows::of(scratch.command("diff --fail-above 5% in/2 timed"), 3);
    assert_eq!(rows.section("kernels").show("status"), ["unmeasured"]);
}

type Sizes<'a> = &'a [(u32, usize, i64)];

/// The verdict with its levels, and the warnings. Each slice is a capture.
#[track_caller]
fn by_size(before: &[Sizes], after: &[Sizes], status: i32) -> (String, String) {
    let scratch = Scratch::empty();
    for (folder, captures) in [("old", before), ("new", after)] {
        captures.iter().zip(1..).for_each(|(sizes, process)| sized_launches(&scratch, folder, process, sizes));
    }
    let outcome = scratch.command(GATE).arg("--format=json").exits_with(status);
    let rows = Rows(serde_json::from_str(&outcome.stdout).unwrap()).section("kernels");
    (rows.show("status before after noise_share noise_from").concat(), outcome.stderr)
}

#[test]
fn launch_sizes_compare_like_for_like() {
    let old: &[Sizes] = &[&[(64, 1, 100), (4096, 1, 1000)]];
    assert_eq!(by_size(old, &[&[(64, 3, 150), (4096, 1, 1500)]], 3).0, "slower|550|825|-|one measurement");
    assert_eq!(by_size(old, &[&[(64, 1, 100), (4096, 2, 1000)]], 0).0, "steady|550|550|-|one measurement");

    let (verdict, warnings) = by_size(old, &[&[(128, 9, 10), (4096, 1, 1200)]], 3);
    assert_eq!(verdict, "slower|1000|1200|-|one measurement");
    for part in ["only before are not judged: 64 in workgroups of 64", "only after are not judged: 128 in"] {
        assert!(warnings.contains(part), "{warnings}");
    }
    let (verdict, warnings) = by_size(old, &[&[(128, 1, 1100)]], 3);
    assert_eq!(verdict, "slower|550|1100|-|one measurement");
    assert!(warnings.contains("the launch size differs"), "{warnings}");
}

#[test]
fn different_benchmarks_are_no_repeats() {
    let old: &[Sizes] = &[&[(64, 5, 100)], &[(64, 5, 1000)]];
    let (verdict, warnings) = by_size(old, &[&[(64, 5, 2000)], &[(64, 50, 200)]], 3);
    assert_eq!(verdict, "slower|550|1100|0|pairs");
    assert!(warnings.contains("differ too much to be repeats; they are paired"), "{warnings}");
    assert_eq!(by_size(old, &[&[(64, 5, 100)], &[(64, 5, 2000)]], 3).0, "slower|550|1050|0.331|pairs");
    let (_, warnings) = by_size(old, &[&[(64, 5, 1100)]], 0);
    assert!(warnings.contains("they cannot be paired"), "{warnings}");

    // These differ by no more than their own launches do.
    let noisy = |ns: i64| [(64, 1, ns - 200), (64, 1, ns + 200)];
    let (verdict, _) = by_size(&[&noisy(900), &noisy(1100)], &[&noisy(990), &noisy(1210)], 0);
    assert_eq!(verdict, "inconclusive|1000|1100|0.283|repeats");
}
