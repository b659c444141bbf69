//! What the page holds agrees with the tables.

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::looping;
use crate::query::fixture::{Executed, Fixture, Recording, gemm};
use crate::support::{Scratch, real_captures};

fn data(page: &str) -> Value {
    let json = page.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(json).unwrap()
}

fn first_kernel(scratch: &Scratch) -> Value {
    data(&scratch.run(&["report", "ds", "-o", "-"]).succeeds().stdout)["kernels"][0].take()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: i64, tolerance: f64) {
    assert!(expected > 0 && (found / expected as f64 - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn a_summarised_timeline_keeps_the_totals() {
    let Some(scratch) = looping(300) else { return };
    let kernel = first_kernel(&scratch);
    let timeline = &kernel["timelines"][0];
    let step = number(&timeline["step"]);
    assert!(step > 1.0);

    let bin = Regex::new(r"(\d*)\D\D(\D)").unwrap();
    let waiting = items(&timeline["waves"]).iter().flat_map(|wave| bin.captures_iter(wave["states"].as_str().unwrap()));
    let letters = ('a'..='z').chain('A'..='Y').collect::<String>();
    let fiftieths = waiting.map(|bin| bin[1].parse().unwrap_or(1) * letters.find(&bin[2]).unwrap()).sum::<usize>();
    let waited = scratch.number("select sum(duration) from wave_states where state = 'wait'");
    assert_near(fiftieths as f64 * step / 50.0, waited, 0.001);

    let area =
        |curve: &Value| items(&curve["values"]).iter().map(number).sum::<f64>() * number(&timeline["curve_step"]);
    let curves = items(&timeline["curves"]);
    assert_near(area(&curves[0]), scratch.number("select sum(end_time - begin_time) from occupancy"), 0.01);
    assert_near(area(&curves[1]), scratch.number("select sum(value) from trace_counters where counter = 0"), 0.01);

    let ranges = items(&kernel["iterations"][0]);
    assert_eq!((ranges.len(), number(&ranges[0]["last"]), number(&ranges[99]["last"])), (100, 2.0, 298.0));
    let longest = scratch.number("select max(cycles) from loop_iterations where iteration between 3 and 5");
    assert_eq!(ranges[1]["longest"], longest);
}

#[test]
fn a_huge_listing_keeps_its_costliest_instructions() {
    let hot = gemm().instructions.remove(0);
    // Each of these characters takes six bytes in the page.
    let cheap = Executed { text: Some("<".repeat(240).leak()), hits: 1, stall: (hot.stall.0, 0), ..hot.clone() };
    let instructions = std::iter::repeat_n(cheap, 7000).chain([hot]).collect_vec();
    let page = Fixture::new([Recording { instructions, ..gemm() }]).ask("report -o -").succeeds().stdout;
    assert!(page.len() < 10_000_000);
    let code = &data(&page)["kernels"][0]["code"];
    assert!(items(&code["instructions"]).len() < 7000 && code["length"] == 7001);
    assert_eq!(items(&code["instructions"]).last().unwrap()["cycles"], 5000);
}

#[test]
fn diagnostics_name_their_file() {
    let Some(scratch) = looping(1) else { return };
    let trace = "in/1/1_7_shader_engine_0_1.att";
    let bytes = scratch.read(trace);
    scratch.write(trace, &bytes[..bytes.len() / 2]);
    let page = data(&scratch.run(&["report", "in", "-o", "-"]).succeeds().stdout);
    let table = &page["tables"][1];
    assert_eq!(table["columns"][2]["name"], "file");
    assert!(
        items(&table["rows"]).iter().any(|row| row[2].as_str().is_some_and(|file| file.ends_with(trace))),
        "{table}"
    );
}

#[test]
fn a_refusal_leaves_no_file() {
    let (fixture, scratch) = (Fixture::new([gemm()]), Scratch::empty());
    let outcome = fixture.ask("report --kernel nonsense -o").arg(scratch.path("in/r.html")).exits_with(1);
    assert!(outcome.stderr.contains("no kernel matches"), "{outcome:?}");
    assert_eq!(scratch.path("in").read_dir().unwrap().count(), 0);
}

#[test]
fn counters_cover_their_interval_where_a_trace_does_not_state_it() {
    let Some(captures) = real_captures() else { return };
    let scratch = Scratch::empty();
    scratch.copy(&captures.join("gfx950-wave-32se"), "in");
    scratch.ingest().succeeds();
    let kernel = first_kernel(&scratch);
    let timeline = items(&kernel["timelines"]).iter().find(|it| it["counter_interval"].is_null()).unwrap();
    let busy = &timeline["curves"][1];
    assert_eq!(busy["name"], "SQ_BUSY_CU_CYCLES");
    // A compute unit that holds waves throughout is busy in every cycle.
    assert!(items(&busy["values"])[200..300].iter().all(|rate| number(rate) >= 1.0), "{busy}");
}
