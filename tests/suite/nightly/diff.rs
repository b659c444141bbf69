//! What a diff shows of a change in the code.

use wavelake::dataset::Dataset;
use wavelake::diff::{Diff, Side};
use wavelake::query::{Filters, Session};

use super::{ADD, Rows, WAIT, kernel, launches, trace};
use crate::advice::traced::{LOAD, add_capture};
use crate::support::kernels::example;
use crate::support::{Scratch, real_captures, skip, wavelake};

const LABELLED: &str = "diff runs --before run=1 --after run=2";

fn pair(before: (&[&str], i64), after: (&[&str], i64)) -> Option<Scratch> {
    let scratch = Scratch::empty();
    trace(&scratch, 1, before.0, before.1)?;
    trace(&scratch, 2, after.0, after.1)?;
    Some(scratch)
}

#[test]
fn a_capture_against_itself_gives_zeros_in_every_section() {
    let scratch = Scratch::with_example();
    scratch.ingest().succeeds();
    let mut session = Session::new(Dataset::open(scratch.path("ds")).unwrap()).unwrap();
    let side = Side::measure(&mut session, &Filters::default()).unwrap();
    let diff = Diff::new(&side, &side, "0%".parse().ok());
    let sections: Vec<_> = diff.sections().unwrap().into_iter().map(|(section, _)| section.to_string()).collect();
    assert_eq!(sections.join(" "), "kernels totals phases loops rounds lines reasons opcodes instructions");
    assert!(diff.passes() && diff.warnings().is_empty());

    let rows = Rows::of(scratch.command("diff ds").arg(example("trace")), 0);
    assert_eq!(rows.section("kernels").show("status"), ["steady"; 3]);
    assert!(rows.show("delta change").iter().all(|row| row == "0|0"));
    assert_eq!(rows.show("status").iter().filter(|status| *status != "-").count(), 3);
}

#[test]
fn code_inserted_before_a_loop_leaves_the_loop_alone() {
    let inserted = kernel(&["v_mul_f32 v5, v5, v5", "v_mul_f32 v6, v6, v6"]);
    let Some(scratch) = pair((&kernel(&[]), 1000), (&inserted, 1000)) else { return };
    for (words, moved_line) in [(LABELLED, WAIT), ("diff in/1 in/2", "-")] {
        let rows = Rows::of(scratch.command(words), 0);
        assert_eq!(rows.section("loops").show("unit delta status"), ["cycles per iteration|0|-", "trips|0|-"]);
        assert_eq!(rows.section("phases").show("delta delta_share"), ["8|1", "0|0", "0|0", "0|0"]);
        let added = rows.cycles("instructions").with("status", "added").show("item before after");
        assert_eq!(added, ["v_mul_f32_e32 v5, v5, v5|-|4", "v_mul_f32_e32 v6, v6, v6|-|4"]);
        // Without their text, lines are known by their instructions.
        let lines = rows.cycles("lines");
        assert_eq!(lines.with("status", "added").show("after_at delta"), ["2|4", "3|4"]);
        assert_eq!(lines.with("before_at", "4").show("item after_at delta"), [format!("{moved_line}|6|0")]);
    }
    let undone = Rows::of(scratch.command("diff runs --before run=2 --after run=1"), 0);
    assert_eq!(undone.cycles("opcodes").with("status", "removed").show("item delta"), ["v_mul_f32_e32|-8"]);
}

#[test]
fn a_new_loop_is_not_taken_for_the_old_one_and_an_edited_line_keeps_its_row() {
    let mut changed = kernel(&["first: v_mul_f32 v5, v5, v5", "s_cbranch_vccz first"]);
    changed.iter_mut().filter(|line| **line == ADD).for_each(|line| *line = "v_add_f32 v9, v0, v9");
    let Some(scratch) = pair((&kernel(&[]), 1000), (&changed, 1000)) else { return };
    let rows = Rows::of(scratch.command(LABELLED), 0);
    let loops = rows.section("loops").with("unit", "cycles per iteration");
    assert_eq!(loops.show("source delta status"), ["k.s:4-8|0|-", "k.s:2-3|-|added"]);
    assert_eq!(rows.cycles("lines").with("status", "edited").show("before_at after_at delta"), ["5|7|0"]);
}

#[test]
fn a_slower_load_shows_at_its_wait_in_every_format() {
    let Some(scratch) = pair((&kernel(&[]), 1000), (&kernel(&[]), 1200)) else { return };
    let rows = Rows::of(scratch.command(LABELLED).arg("--limit=1"), 0);
    assert_eq!(rows.section("loops").show("delta"), ["200", "0"]);
    for (section, item) in
        [("lines", WAIT), ("reasons", "wait_vector_memory"), ("opcodes", "s_waitcnt"), ("instructions", WAIT)]
    {
        assert_eq!(rows.cycles(section).show("item delta"), [format!("{item}|2000")]);
    }
    assert!(scratch.command(LABELLED).succeeds().stdout.contains("+2,000.00"));
    scratch.command(LABELLED).arg("-odiff.parquet").succeeds();
    assert!(scratch.read("diff.parquet").starts_with(b"PAR1"));
}

#[test]
fn more_waves_are_no_change_per_wave_but_get_a_warning() {
    let scratch = Scratch::empty();
    let Some(()) = add_capture(&scratch, 1, &[LOAD, WAIT], &[], |_| {}) else { return };
    add_capture(&scratch, 2, &[LOAD, WAIT], &[], |plan| {
        (plan.workgroups, plan.resident_workgroups, plan.traced_cu) = (3, 1, 2);
    });
    let outcome = scratch.command("diff in/1 in/2 --format=json").succeeds();
    let rows = Rows(serde_json::from_str(&outcome.stdout).unwrap());
    assert!(rows.cycles("lines").show("delta").iter().all(|delta| delta == "0"), "{}", outcome.stdout);
    assert_eq!(rows.section("rounds").show("item status"), ["round 1|-", "round 2|added", "round 3|added"]);
    for warning in ["in waves of an engine: 1 before, 3 after", "all figures per wave: 1 before, 2 after"] {
        assert!(outcome.stderr.contains(warning), "{}", outcome.stderr);
    }
}

#[test]
fn samples_and_counters_compare_per_launch() {
    let scratch = Scratch::empty();
    for (side, calls, samples, misses) in [("old", 1, 2, 100), ("new", 2, 6, 150)] {
        launches(&scratch, side, 1, 0, &vec![("gemm", 500); calls]);
        let header = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n";
        let rows = format!("1000100,1,1,{WAIT},/src/k.hip:7,1\n").repeat(samples);
        scratch.write(&format!("{side}/1_pc_sampling_host_trap.csv"), format!("{header}{rows}"));
        let header = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,\
                      Kernel_Name,Workgroup_Size,Counter_Name,Counter_Value\n";
        let rows: String =
            (1..=calls).map(|id| format!("{id},{id},1,1,1,1,64,0,gemm,64,TCC_MISS,{misses}\n")).collect();
        scratch.write(&format!("{side}/1_counter_collection.csv"), format!("{header}{rows}"));
    }
    let rows = Rows::of(scratch.command("diff old new"), 0);
    assert_eq!(rows.section("counters").show("item before after change"), ["TCC_MISS|100|150|0.5"]);
    assert_eq!(rows.section("lines").show("source after_at unit before after"), ["k.hip|7|samples per launch|2|3"]);
    assert_eq!(rows.section("instructions").show("item delta"), [format!("{WAIT}|1")]);

    // Without a listing each capture is a build of its own, and its instructions are of its launches alone.
    for file in ["kernel_trace", "pc_sampling_host_trap"] {
        scratch.write(&format!("old/2_{file}.csv"), scratch.read(&format!("old/1_{file}.csv")));
    }
    let rows = Rows::of(scratch.command("diff old new"), 0);
    assert_eq!([rows.section("lines").show("before"), rows.section("instructions").show("before")], [["2"], ["2"]]);
}

#[test]
fn reasons_add_up_to_a_wave_where_a_real_listing_stands_in_for_waves() {
    let Some(captures) = real_captures() else { return };
    let capture = captures.join("gfx942-rocprofv2");
    let rows = Rows::of(wavelake(["diff", "--kernel=flash_fwd"]).args([&capture, &capture]), 0);
    let life = rows.section("totals").with("item", "wave life").0[0]["after"].as_f64().unwrap();
    let sum: f64 = rows.cycles("reasons").0.iter().map(|row| row["after"].as_f64().unwrap()).sum();
    assert!((sum / life - 1.0).abs() < 1e-3, "the reasons have {sum} of {life} cycles");
}

#[test]
fn half_of_the_real_gain_comes_before_the_loop_and_the_main_wait_grew() {
    let Some(captures) = real_captures() else { return };
    let sides = ["before", "after"].map(|side| captures.join(format!("gfx950-triton-{side}")));
    let rows = Rows::of(wavelake(["diff"]).args(sides), 0);
    assert_eq!(rows.section("kernels").show("status item change noise_from"), ["faster|engine span|-0.037|engines"]);
    assert_eq!(rows.section("rounds").show("change"), ["0.021", "-0.204"]);
    if rows.section("loops").0.is_empty() {
        return skip("the code objects of the real captures");
    }
    assert_eq!(rows.section("phases").show("item before after delta_share")[0], "before loops|9026.333|6226|0.528");
    assert_eq!(rows.section("loops").show("before after"), ["3362.611|3315.367", "31|31"]);
    assert_eq!(rows.cycles("instructions").show("before_at after_at before after")[0], "0x22c4|0x2368|44891.667|47756");
}

#[test]
fn waves_of_engines_that_trace_no_instructions_are_left_out() {
    let Some(captures) = real_captures() else { return };
    // Only the first two of its four engines recorded instructions.
    let scratch = Scratch::empty();
    for (folder, engines) in [("two", 2), ("four", 4)] {
        for file in (0..engines).map(|engine| format!("se{engine}.att")) {
            let trace = std::fs::read(captures.join("gfx1200-barriers").join(&file)).unwrap();
            scratch.write(&format!("{folder}/{file}"), trace);
        }
    }
    let totals = Rows::of(scratch.command("diff two four"), 0).section("totals");
    assert_eq!(totals.with("item", "instructions").show("before after"), ["29|29"]);
    assert_eq!(totals.with("item", "complete traced waves").show("change"), ["0"]);
}

#[test]
fn a_windows_file_is_known_by_its_name_too() {
    let scratch = Scratch::empty();
    let header = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id";
    for (side, instruction) in [("old", "s_nop 0"), ("new", "v_nop")] {
        let rows = format!("{header}\n1,1,1,{instruction},C:\\{side}\\k.hip:3,1\n");
        scratch.write(&format!("{side}/1_pc_sampling_host_trap.csv"), rows);
    }
    let lines = Rows::of(scratch.command("diff old new"), 0).section("lines");
    assert_eq!(lines.show("source before_at after_at status"), ["k.hip|3|3|-"]);
}
