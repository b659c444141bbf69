//! The numbers that the canned queries give.

use wavelake::tables::Health;

use super::fixture::{Fixture, Recording, gemm, tiny};

#[test]
fn hotspots_rank_by_latency_and_idle_and_add_up() {
    let rows =
        Fixture::new([gemm()]).columns("hotspots", "kernel share total_cycles hits mean_cycles instruction source");
    let expected = [
        "gemm|0.5|5000|10|500.0|s_waitcnt vmcnt(0)|/src/gemm.hip:2",
        "gemm|0.2|2000|100|20.0|v_add_f32 v0, v1, v2|/inc/math.h:7",
        "gemm|0.15|1500|100|15.0|v_add_f32 v3, v4, v5|/src/gemm.hip:3",
        "gemm|0.07|700|25|28.0|s_barrier|",
        "gemm|0.05|500|5|100.0|(address not certain)|",
        "gemm|0.03|300|10|30.0|s_nop 0|",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn hotspots_take_another_measure_or_grouping() {
    let fixture = Fixture::new([gemm()]);
    let top = |options: &str| fixture.columns(&format!("hotspots --limit 2 {options}"), "share instruction vaddr");
    assert_eq!(top("--by idle"), ["1.0|v_add_f32 v0, v1, v2|4100", "0.0|s_waitcnt vmcnt(0)|4096"]);
    assert_eq!(top("--by mean"), ["0.5|s_waitcnt vmcnt(0)|4096", "0.05|(address not certain)|"]);
    assert_eq!(top("--group opcode"), ["0.5|s_waitcnt|", "0.35|v_add_f32|"]);
    assert_eq!(top("--group class --by hits"), ["0.8|valu|", "0.18|other|"]);
}

#[test]
fn stalls_add_up_also_without_a_dispatch_number() {
    let fixture = Fixture::new([Recording { dispatch_id: None, ..gemm() }]);
    let expected = [
        "gemm|0.496|4960|wait_vector_memory",
        "gemm|0.21|2100|busy_valu",
        "gemm|0.1|1000|issue",
        "gemm|0.06|600|barrier",
        "gemm|0.06|600|idle",
        "gemm|0.048|480|wait_other",
        "gemm|0.026|260|nop",
    ];
    assert_eq!(fixture.columns("stalls", "kernel share total_cycles reason"), expected);
}

const LINE_COLUMNS: &str = "self_share self_cycles inclusive_cycles file line text";

#[test]
fn lines_add_up_and_count_a_recurring_line_once() {
    let expected = [
        "0.5|5000|5000|/src/gemm.hip|2|float x = a[i];",
        "0.2|2000|2000|/inc/math.h|7|",
        "0.15|1500|3500|/src/gemm.hip|3|sum += f(x);",
        "0.1|1000|1000|||(no source line)",
        "0.05|500|500|||(address not certain)",
    ];
    assert_eq!(Fixture::new([gemm()]).columns("lines", LINE_COLUMNS), expected);
}

#[test]
fn rollup_charges_headers_to_the_line_that_called_them() {
    let mut recording = gemm();
    recording.instructions[0].frames = &[("/inc/load.h", 1), ("/src/gemm.hip", 2), ("/src/gemm.hip", 9)];
    recording.instructions[4].frames = &[("/src/gemm.hip", 0), ("/src/gemm.hip", 3)];
    let expected = [
        "0.5|5000|5000|/src/gemm.hip|2|float x = a[i];",
        "0.38|3800|3800|/src/gemm.hip|3|sum += f(x);",
        "0.07|700|700|||(no source line)",
        "0.05|500|500|||(address not certain)",
        "0.0|0|5000|/src/gemm.hip|9|",
    ];
    assert_eq!(Fixture::new([recording]).columns("lines --rollup", LINE_COLUMNS), expected);
}

#[test]
fn the_same_code_adds_up_and_different_code_never_merges() {
    let captures = [("a", Some(1)), ("b", Some(1)), ("c", Some(2)), ("d", None), ("e", None)];
    let fixture = Fixture::new(captures.map(|(name, hash)| tiny(name, "gemm", hash)));
    for words in ["hotspots", "hotspots --group opcode"] {
        assert_eq!(fixture.columns(words, "share total_cycles"), ["1.0|80", "1.0|40", "1.0|40", "1.0|40"]);
    }
    assert_eq!(fixture.columns("lines", "self_cycles"), ["80", "40", "40", "40"]);
    assert_eq!(fixture.columns("stalls", "total_cycles"), ["72", "8", "36", "4", "36", "4", "36", "4"]);
}

#[test]
fn summary_gives_waves_coverage_and_health() {
    let fixture = Fixture::new([gemm(), Recording { health: Health::Partial, ..tiny("second", "copy", None) }]);
    let names =
        "capture health kernel dispatches launched waves complete instructions total_cycles placed_share source_share";
    let expected = ["first|ok|gemm|1|80|8|6|250|10000|0.98|0.84", "second|partial|copy|1|80|8|6|1|40|1.0|1.0"];
    assert_eq!(fixture.columns("summary", names), expected);
}

#[test]
fn only_answers_from_a_partial_capture_warn() {
    let fixture = Fixture::new([gemm(), Recording { health: Health::Partial, ..tiny("cut", "copy", None) }]);
    let warning = "warning: capture cut is partial";
    assert!(fixture.ask("stalls").succeeds().stderr.contains(warning));
    assert!(fixture.sql("select count(*) from code").succeeds().stderr.contains(warning));
    assert!(!fixture.ask("stalls --label commit=a").succeeds().stderr.contains("partial"));
    let sound_only = format!("select count(*) from code where capture_id = {}", fixture.capture_id("first"));
    assert_eq!(fixture.sql(&sound_only).succeeds().stderr, "");
}
