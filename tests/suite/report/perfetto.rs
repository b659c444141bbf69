//! `wavelake export --to perfetto`

use itertools::Itertools;
use serde_json::Value;

use super::looping;
use crate::support::Scratch;

fn events(scratch: &Scratch, source: &str, options: &[&str]) -> Vec<Value> {
    let text = scratch.run(&["export", source, "--to", "perfetto", "-o", "-"]).args(options).succeeds().stdout;
    serde_json::from_value(serde_json::from_str::<Value>(&text).unwrap()["traceEvents"].take()).unwrap()
}

fn cycles(microseconds: &Value) -> i64 {
    (microseconds.as_f64().unwrap_or(0.0) * 1000.0).round() as i64
}

#[test]
fn every_wave_pass_state_marker_and_count_is_there() {
    let Some(scratch) = looping(5) else { return };
    let events = events(&scratch, "ds", &["--states"]);
    for (category, sql) in [
        ("wave", "select count(*), sum(begin_time), sum(end_time - begin_time) from waves"),
        ("loop", "select count(*), sum(begin_time), sum(cycles) from loop_iterations"),
        ("state", "select count(*), sum(time), sum(duration) from wave_states"),
        ("marker", "select count(*), sum(time), 0 from markers"),
    ] {
        let found = events.iter().filter(|event| event["cat"] == category).collect_vec();
        let [begins, lengths] = ["ts", "dur"].map(|key| found.iter().map(|event| cycles(&event[key])).sum::<i64>());
        assert_eq!([format!("{},{begins},{lengths}", found.len())], *scratch.rows(sql), "{category}");
    }

    let area = |name: &str, unit: &str| -> i64 {
        let points = events.iter().filter(|event| event["name"] == name).collect_vec();
        assert_eq!(points.last().unwrap()["args"][unit], 0);
        let area =
            |(a, b): (&&Value, &&Value)| a["args"][unit].as_i64().unwrap() * (cycles(&b["ts"]) - cycles(&a["ts"]));
        points.iter().tuple_windows().map(area).sum()
    };
    assert_eq!(area("resident", "waves"), scratch.number("select sum(end_time - begin_time) from occupancy"));
    let counted = scratch.number("select sum(value) from trace_counters where counter = 0");
    assert_eq!(area("counter 0, CU 1,", "events"), counted * scratch.number("select counter_interval from traces"));
}

#[test]
fn a_chosen_launch_has_named_tracks_whose_slices_nest() {
    let scratch = Scratch::with_example();
    let events = events(&scratch, "in", &["--dispatch", "1"]);
    let named = |kind: &str| events.iter().filter(|event| event["name"] == kind).collect_vec();
    let processes = named("process_name").into_iter().map(|event| event["args"]["name"].as_str().unwrap().to_owned());
    assert!(processes.eq([0, 1].map(|engine| format!("gemm, dispatch 1, shader engine {engine}, generated/1000"))));

    let slices = events.iter().filter(|event| event["ph"] == "X").into_group_map_by(|event| event["tid"].as_i64());
    assert_eq!(slices.len(), named("thread_name").len());
    for slices in slices.values() {
        let spans = slices.iter().map(|it| (cycles(&it["ts"]), cycles(&it["ts"]) + cycles(&it["dur"]))).collect_vec();
        assert!(spans.iter().all(|a| spans.iter().all(|b| !(a.0 < b.0 && b.0 < a.1 && a.1 < b.1))));
    }
    let refused = scratch.run(&["export", "in", "--to", "perfetto", "--dispatch", "9"]).exits_with(1);
    assert!(refused.stderr.contains("dispatch 9 has no trace"));
}
