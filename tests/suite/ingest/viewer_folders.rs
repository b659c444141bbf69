//! Which capture a decoded dispatch belongs to, and when its listing stands in for waves. On real captures.

use std::fs;

use crate::support::{Scratch, real_captures};

const FOLDER: &str = "in/att/ui_output_agent_34975_dispatch_20";
const HITS: &str = "select sum(hits) from instruction_stats group by capture_id order by 1";

fn triton() -> Option<Scratch> {
    let scratch = Scratch::empty();
    scratch.copy(&real_captures()?.join("gfx950-triton-before/att"), "in/att");
    Some(scratch)
}

#[test]
fn a_renamed_folder_goes_only_with_the_trace_that_it_was_decoded_from() {
    let Some((scratch, captures)) = triton().zip(real_captures()) else { return };
    fs::rename(scratch.path(FOLDER), scratch.path("in/att/baseline")).unwrap();
    scratch.copy(&captures.join("gfx942-viewer-small/ui_output_agent_6426_dispatch_608"), "in/att/another");
    assert_eq!(scratch.rows_in("in", HITS), ["7688", "107628"]);
    assert_eq!(scratch.rows_in("in", "select count(code_id) from instructions"), ["115316"]);
}

#[test]
fn folders_of_two_processes_with_close_handles_stay_apart() {
    let Some((scratch, captures)) = triton().zip(real_captures()) else { return };
    let other = captures.join("gfx950-triton-after/att/ui_output_agent_45114_dispatch_20/code.json");
    scratch.copy(&other, "in/att/ui_output_agent_34980_dispatch_20/code.json");
    assert_eq!(scratch.rows_in("in", HITS), ["103812", "107628"]);
    fs::remove_dir_all(scratch.path("in/att/bg-126-035d")).unwrap();
    assert_eq!(scratch.rows_in("in", HITS), ["103812", "107628"]);
}

#[test]
fn each_engine_comes_from_its_best_source_and_the_listing_covers_what_is_gone() {
    let Some(scratch) = triton() else { return };
    scratch.take("in/att/bg-126-035d/13738_34975_shader_engine_2_20.att");
    assert_eq!(scratch.rows_in("in", "select count(code_id) from instructions"), ["107628"]);

    for (simd, turn) in itertools::iproduct!(0..4, 0..2) {
        scratch.take(&format!("{FOLDER}/se2_sm{simd}_sl0_wv{turn}.json"));
    }
    let report = scratch.ingest().arg("--strict").exits_with(3).stderr;
    assert!(report.contains("counts 107628 executions, and the waves at hand hold 35876"), "{report}");
    assert_eq!(scratch.rows(HITS), ["107628"]);
    let of_waves = "select (select sum(duration + idle) from instructions), sum(dead_cycles) from simd_stats";
    assert_eq!(scratch.rows("select sum(blamed), sum(exposed) from instruction_stats"), scratch.rows(of_waves));
    assert_eq!(scratch.rows("select sum(cycles), sum(exposed) from cycle_reasons"), scratch.rows(of_waves));
}

#[test]
fn the_other_simds_accesses_are_stored() {
    let Some(scratch) = triton() else { return };
    scratch
        .write(&format!("{FOLDER}/other_simd_se2_0.json"), r#"{"wgp": 0, "instructions": [[500, 2, 3], [640, 1, 5]]}"#);
    assert_eq!(scratch.rows_in(FOLDER, "select time, category from other_simd_instructions"), ["500,vmem", "640,lds"]);
}
