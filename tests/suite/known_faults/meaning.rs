//! Numbers that can be misread.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value};
use wavelake::query::queries;
use wavelake::tables;

use super::samples_csv;
use crate::advice::traced::answer;
use crate::support::Scratch;
use crate::support::kernels::example;

/// Numbers that measure nothing, besides ids and hashes. A new one is added here or gets a unit.
const NOT_MEASURES: &[&str] = &[
    "shader_engine",
    "cu",
    "traced_cu",
    "simd",
    "slot",
    "workgroup",
    "seq",
    "slice",
    "depth",
    "nest_order",
    "last_nest_order",
    "first_line",
    "last_line",
    "entry",
    "iteration",
    "launch_round",
    "line",
    "column_number",
    "counter",
    "markers.value",
    "pc_samples.workgroup_x",
    "pc_samples.workgroup_y",
    "pc_samples.workgroup_z",
    "wave_in_workgroup",
    "chiplet",
    "shader_array",
    "workgroup_slot",
    "arbiter_issue",
    "arbiter_stall",
];

/// The same for canned queries, whose fractions have no unit either. The rest have theirs in another column.
const NOT_MEASURES_OF_QUERIES: &[&str] = &["rank", "change", "baseline", "newest"];

/// Each result of a script, as JSON.
fn results<Row: for<'a> Deserialize<'a>>(scratch: &Scratch, source: &str, script: &str) -> Vec<Vec<Row>> {
    let json = scratch.run(&["shell", source, "--format=json"]).stdin(script).succeeds().stdout;
    serde_json::Deserializer::from_str(&json).into_iter().map(Result::unwrap).collect()
}

/// rocprof-compute-viewer 14: nothing on its plots told the unit.
#[test]
fn every_column_has_a_description_and_every_measure_a_unit() {
    #[derive(Deserialize)]
    struct Column {
        name: String,
        r#type: String,
        unit: String,
        meaning: String,
    }
    let tables = tables::ALL.iter().map(|table| table.name.to_owned());
    let sources = tables.chain(queries().iter().map(|query| format!("{}()", query.name))).collect_vec();
    let script = sources.iter().map(|source| format!(".describe {source}\n")).join("");
    for (source, columns) in sources.iter().zip_eq(results(&Scratch::with_example(), "in", &script)) {
        // A note is no part of an answer.
        for Column { name, r#type, unit, meaning } in columns.into_iter().filter(|it: &Column| it.name != "note") {
            let place = format!("{source}.{name}");
            assert!(meaning.ends_with('.'), "{place} needs a sentence");
            let is_listed = NOT_MEASURES.iter().any(|&it| it == name || it == place)
                || source.ends_with("()") && (name.ends_with("share") || NOT_MEASURES_OF_QUERIES.contains(&&*name));
            let is_name = name.ends_with("_id") || name.ends_with("_hash");
            let is_measure = ["bigint", "double"].contains(&&*r#type) && !is_name && !is_listed;
            assert_eq!(!unit.is_empty(), is_measure, "{place} needs a unit or a place in NOT_MEASURES");
            for (suffix, expected) in [("_ns", "ns"), ("_bytes", "bytes"), ("_time", "cycles")] {
                assert!(!(is_measure && name.ends_with(suffix)) || unit == expected, "{place}");
            }
        }
    }
}

/// 10782: 23% of the samples of a run had no instruction.
#[test]
fn samples_without_an_instruction_are_counted_and_a_share_names_its_whole() {
    let scratch = Scratch::empty();
    scratch.write("in/1_pc_sampling_host_trap.csv", samples_csv([vec!["s_nop 0"; 77], vec![""; 23]].concat()));
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows("select count(*), count(code_id) from pc_samples"), ["100,77"]);
    let rows = answer(&scratch, "hotspots", "samples sample_share instruction");
    assert_eq!(rows, ["77|0.77|s_nop 0", "23|0.23|(unknown instruction)"]);
    assert_eq!(answer(&scratch, "summary", "samples placed_share"), ["100|0.77"]);
    assert!(scratch.command("hotspots ds").succeeds().stderr.contains("sample_share is of all the kernel's samples"));
}

/// rocm-libraries 10577: figures that were sums over all waves were understood as those of one.
#[test]
fn a_second_run_doubles_the_totals_and_only_names_of_means_and_extremes_stay() {
    let scratch = Scratch::empty();
    for (run, name) in itertools::iproduct!([1, 2], ["4242_shader_engine_0_1.att", "gfx942_code_object_id_1.out"]) {
        scratch.copy(&example(&format!("trace/generated/1000_{name}")), &format!("in/{run}/{run}_{name}"));
    }
    let names = ["hotspots", "lines", "stalls", "loops", "waits", "barriers", "matrix"];
    let script = names.map(|name| format!("from {name}() limit 1;\n")).concat();
    let [once, twice] = ["in/1", "in"].map(|source| results::<Map<String, Value>>(&scratch, source, &script).concat());
    for (query, once, twice) in itertools::izip!(names, once, twice) {
        let columns = &queries().iter().find(|it| it.name == query).unwrap().header.columns;
        let in_cycles = columns.iter().filter(|it| it.metadata().get("unit").is_some_and(|unit| unit == "cycles"));
        let measured = in_cycles.filter_map(|it| Some((&it.name, once[&it.name].as_f64()?))).collect_vec();
        assert!(!measured.is_empty(), "{query}");
        for (name, value) in measured {
            let is_total = !name.split('_').any(|word| ["mean", "min", "max", "per", "stddev"].contains(&word));
            let expected = if is_total { 2.0 * value } else { value };
            assert!((twice[name].as_f64().unwrap() - expected).abs() <= expected / 100.0, "{query}.{name}");
        }
    }
}
