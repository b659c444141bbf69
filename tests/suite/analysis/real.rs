//! Real captures: the sums that must hold, and values that were measured independently on rocprofv3's own files.

use std::path::Path;

use walkdir::WalkDir;

use crate::support::{Scratch, real_captures};

/// Each gives two columns whose sums must be equal. Totals from a listing have no exposed cycles to compare.
const SUMS: &[&str] = &[
    "select 'exposed' as name, capture_id, dispatch_id as id, exposed as a, 0 as b from instruction_stats
     union all select 'exposed', capture_id, dispatch_id, null, dead_cycles from simd_stats",
    "select 'reasons', capture_id, dispatch_id, exposed, 0 from instruction_stats
     union all select 'reasons', capture_id, dispatch_id, 0, exposed as b from cycle_reasons",
    "select 'waits', capture_id, wait_code_id, cycles, 0 from wait_blame
     union all select 'waits', c.capture_id, c.code_id, 0, duration from instructions i
     join code c on c.capture_id = i.capture_id and c.code_id = i.code_id where class = 'wait'",
    "select 'lives', capture_id, trace_id, wave_cycles, 0 from simd_stats
     union all select 'lives', w.capture_id, w.trace_id, 0, w.end_time - w.begin_time from waves w
     join traces t on t.capture_id = w.capture_id and t.trace_id = w.trace_id where t.instructions > 0",
    "select 'phases', capture_id, wave_id, before_loops + in_loops + between_loops + after_loops, end_time - begin_time
     from waves where in_loops is not null",
];

fn holds_a_trace(capture: &Path) -> bool {
    let names =
        WalkDir::new(capture).into_iter().map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned());
    names.into_iter().any(|name| name.ends_with(".att") || name.starts_with("se0_sm"))
}

#[test]
fn the_sums_hold_on_every_real_capture() {
    let Some(captures) = real_captures() else { return };
    let query = format!(
        "select name, id, sum(a), sum(b) from ({}) as sums
         group by name, capture_id, id having sum(a) <> sum(b)",
        SUMS.join(" union all ")
    );
    for capture in captures.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| holds_a_trace(path)) {
        let scratch = Scratch::empty();
        scratch.run(&["ingest", capture.to_str().unwrap(), "-o", "ds"]).succeeds();
        assert_eq!(scratch.rows(&query), [""; 0], "{}", capture.display());
    }
}

fn ingested(name: &str) -> Option<Scratch> {
    let scratch = Scratch::empty();
    scratch.run(&["ingest", real_captures()?.join(name).to_str().unwrap(), "-o", "ds"]).succeeds();
    Some(scratch)
}

const LOOP: &str =
    "select vaddr, min_trips, max_trips, waves, circles, round(cast(circle_cycles as double) / circles, 1)
    from loop_stats s join code c on c.code_id = s.loop_id";
const LIFE: &str = "select round(avg(end_time - begin_time)), round(avg(before_loops)) from waves";
const ROUNDS: &str = "select sum(cycles) / sum(waves) from wave_rounds group by launch_round order by launch_round";
const MAIN_WAIT: &str = "select vaddr, sum(cycles), sum(sum(cycles)) over () from wait_blame b
    join code c on c.code_id = wait_code_id group by 1 order by 2 desc limit 1";
const MAIN_LOAD: &str = "select vaddr, line, cycles, round(cast(issue_to_completion as double) / awaited),
        count(*) over (partition by wait_code_id, group_cycles) as group_size
    from wait_blame b join code c on c.code_id = b.code_id order by cycles desc limit 1";
const DEAD: &str = "select sum(dead_cycles), sum(resident_cycles) from simd_stats";

fn answers(scratch: &Scratch) -> [String; 6] {
    [LOOP, LIFE, ROUNDS, MAIN_WAIT, MAIN_LOAD, DEAD].map(|query| scratch.rows(query).join(" "))
}

#[test]
fn a_gemm_before_its_loads_were_moved() {
    let Some(scratch) = ingested("gfx950-triton-before") else { return };
    let expected = [
        "8712,31,31,12,360,3362.6",
        "116809.0,9026.0",
        "123535 103358",
        "8900,538700,717564",
        "9932,98,538652,2187.0,10",
        "935136,1401712",
    ];
    assert_eq!(answers(&scratch), expected);
}

#[test]
fn the_same_gemm_with_earlier_loads() {
    let Some(scratch) = ingested("gfx950-triton-after") else { return };
    let expected = [
        "8812,31,31,12,360,3315.4",
        "111503.0,6226.0",
        "126098 82314",
        "9064,573072,689832",
        "9396,98,547744,2712.0,10",
        "882172,1338040",
    ];
    assert_eq!(answers(&scratch), expected);
}

#[test]
fn most_releases_of_a_ping_pong_kernel_are_from_different_barriers() {
    let Some(scratch) = ingested("gfx950-triton-m128") else { return };
    assert_eq!(scratch.rows("select sum(mixed_releases), sum(releases) from barrier_stats"), ["875,938"]);
    assert_eq!(scratch.rows("select distinct waves from barrier_releases"), ["8"]);
}

#[test]
fn a_gfx11_kernel_with_nops_after_its_barriers_and_engines_that_trace_no_instructions() {
    let Some(scratch) = ingested("gfx1100-barriers") else { return };
    assert_eq!(scratch.number("select sum(waves) from wave_rounds"), 48);
    if scratch.number("select count(*) from code") == 0 {
        return eprintln!("skipped phases and reasons: the capture lacks its code object");
    }
    assert_eq!(scratch.rows("select count(*), count(before_loops) from waves"), ["140,48"]);
    let reasons =
        "select reason, sum(cycles) from cycle_reasons where reason in ('barrier', 'nop') group by 1 order by 1";
    assert_eq!(scratch.rows(reasons), ["barrier,5436", "nop,768"]);
}
