//! `loops`, `matrix`, `waits`, `barriers` and `occupancy` on generated traces whose answers are known.

use super::traced::{LOAD, MFMA, add_capture, answer, traced};

const ADD: &str = "v_add_f32 v1, v1, v1";
const WAIT: &str = "s_waitcnt vmcnt(0)";

/// A persistent loop over tiles, which holds two loops in a row.
#[rustfmt::skip]
const NEST: &[&str] = &[
    ADD,
    "tile: s_mov_b32 s0, 0",
    "first: ds_read_b32 v0, v1", MFMA, MFMA, "s_cbranch_scc1 first",
    "second: v_add_f32 v1, v1, v1", "s_cbranch_scc1 second",
    LOAD, WAIT,
    "s_cbranch_scc1 tile",
    ADD,
];

#[test]
fn nested_and_repeated_loops_have_their_trips_and_mix() {
    let Some(scratch) = traced(NEST, &[4, 5, 3], |plan| plan.waves_per_workgroup = 2) else { return };
    let expected = ["1|2-11|2|3|8|5|11|4|1|1", "2|3-6|6|4|2|0|1|1|0|0", "2|7-8|6|5|0|1|1|0|0|0"];
    assert_eq!(answer(&scratch, "loops", "depth lines entries mean_trips matrix valu salu lds memory other"), expected);
}

#[test]
fn the_time_of_an_iteration_is_that_from_header_to_header() {
    let lines = ["top: s_nop 0", LOAD, WAIT, "s_cbranch_scc1 top"];
    let Some(scratch) = traced(&lines, &[40], |plan| plan.latencies.vector_memory = 500..=1500) else { return };
    let gaps = "select lead(time) over (order by seq) - time as gap from executions where line = 1";
    let measured = scratch
        .rows(&format!("select round(avg(gap), 2), round(stddev_pop(gap), 2), min(gap), max(gap) from ({gaps})"));
    let numbers = |row: &str| row.split([',', '|']).map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    assert_eq!(
        numbers(&answer(&scratch, "loops", "mean_cycles stddev min_cycles max_cycles")[0]),
        numbers(&measured[0])
    );
    assert_eq!(answer(&scratch, "loops", "before_loops_share in_loops_share between_loops_share"), ["0|1|-"]);
}

#[test]
fn the_same_code_adds_up_and_other_code_stays_apart() {
    let body = |last| ["top: s_barrier", MFMA, LOAD, WAIT, "s_cbranch_scc1 top", last];
    let Some(scratch) = traced(&body(ADD), &[4], |_| ()) else { return };
    add_capture(&scratch, 2, &body(ADD), &[8], |_| ());
    add_capture(&scratch, 3, &body("s_nop 0"), &[3], |_| ());
    assert_eq!(answer(&scratch, "loops", "entries mean_trips"), ["2|6", "1|3"]);
    assert_eq!(answer(&scratch, "matrix", "simd mean_matrix_cycles"), ["-|16", "0|-", "-|16", "0|-"]);
    assert_eq!(answer(&scratch, "waits", "awaited"), ["12", "3"]);
    assert_eq!(answer(&scratch, "occupancy", "peak_waves"), ["1", "1"]);
    assert_eq!(answer(&scratch, "advise", "rank").iter().filter(|&rank| rank == "1").count(), 2);
}

#[test]
fn the_published_matrix_efficiency_is_reproduced() {
    let lines = [&["top: s_nop 0"], &[MFMA; 128][..], &[LOAD, WAIT, "s_cbranch_scc1 top"]].concat();
    let Some(scratch) = traced(&lines, &[127], |plan| {
        plan.latencies.vector_memory = 1172..=1172;
        plan.latencies.fetch = 376;
    }) else {
        return;
    };
    let columns = "total_cycles mean_matrix_cycles mean_cycles resident_waves busy_share";
    assert_eq!(answer(&scratch, "matrix --limit 1", columns), ["456316|2048|3593.04|1|0.57"]);
}

#[test]
fn waves_that_share_a_simd_fill_its_matrix_unit_together() {
    let lines = [&["top: s_nop 0"], &[MFMA; 32][..], &["s_cbranch_scc1 top"]].concat();
    let Some(scratch) = traced(&lines, &[100], |plan| plan.waves_per_workgroup = 8) else { return };
    let rows = answer(&scratch, "matrix", "simd busy_share resident_waves wave_share");
    assert_eq!(rows, ["-|1|2|0.5", "0|1|2|-", "1|1|2|-", "2|1|2|-", "3|1|2|-"]);
}

#[test]
fn a_wait_shows_its_whole_group_and_blames_the_youngest() {
    let lines = [LOAD, LOAD, LOAD, "s_waitcnt vmcnt(1)", WAIT];
    let Some(scratch) = traced(&lines, &[], |_| ()) else { return };
    let first = scratch.number("select duration from executions where line = 4");
    let second = scratch.number("select duration from executions where line = 5");
    let expected =
        [format!("/k.s:4|/k.s:2|1|1|{first}"), "/k.s:4|/k.s:1|1|0|0".to_owned(), format!("/k.s:5|/k.s:3|1|1|{second}")];
    assert_eq!(answer(&scratch, "waits", "wait_source source awaited youngest blamed_cycles"), expected);

    assert_eq!(answer(&scratch, "hotspots --limit 1", "source blamed"), ["/k.s:4|-"]);
    assert_eq!(answer(&scratch, "hotspots --by blamed --limit 1", "source"), ["/k.s:2"]);
    assert_eq!(answer(&scratch, "lines --by blamed --limit 1", "line"), ["2"]);
    let sum = |query, column| answer(&scratch, query, column).iter().map(|it| it.parse::<i64>().unwrap()).sum::<i64>();
    assert_eq!(sum("hotspots --by blamed", "blamed"), sum("hotspots", "total_cycles"));
    assert_eq!(sum("lines --by blamed", "blamed"), sum("hotspots", "total_cycles"));
    let dead = scratch.number("select sum(dead_cycles) from simd_stats");
    assert_eq!(["hotspots", "lines", "stalls"].map(|query| sum(query, "exposed")), [dead; 3]);
}

#[test]
fn barriers_name_the_stretch_of_the_late_wave() {
    let lines = ["s_barrier", LOAD, WAIT, "s_barrier", ADD, "s_barrier"];
    let Some(scratch) = traced(&lines, &[], |plan| {
        plan.waves_per_workgroup = 4;
        plan.latencies.vector_memory = 500..=5000;
    }) else {
        return;
    };
    let times = "select max(time) - min(time), sum(duration) from executions where line = 4";
    let expected = format!("/k.s:2|/k.s:4|1|4|{}", scratch.rows(times)[0].replace(',', "|"));
    let columns = "from_source source releases mean_waves mean_spread total_cycles";
    assert_eq!(answer(&scratch, "barriers --limit 1", columns), [expected]);
}

#[test]
fn occupancy_counts_dynamic_lds_and_shows_the_last_round() {
    let lines = ["top: s_nop 0", LOAD, WAIT, "s_cbranch_scc1 top"];
    let Some(scratch) = traced(&lines, &[200], |plan| {
        (plan.workgroups, plan.waves_per_workgroup, plan.resident_workgroups, plan.lds_granules) = (3, 4, 2, 64);
    }) else {
        return;
    };
    let columns = "lds_bytes wave_limit limiter next_wave_limit lds_bytes_to_save vgprs_to_save peak_waves mean_waves";
    assert_eq!(answer(&scratch, "occupancy", columns), ["81920|2|lds|3|28160|-|2|1.5"]);
    assert_eq!(answer(&scratch, "occupancy", "over_time"), ["████████▄▄▄▄▄▄▄▄"]);
}
