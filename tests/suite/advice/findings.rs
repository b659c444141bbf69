//! `advise` finds what was planted, and nothing else.

use itertools::Itertools;

use super::traced::{LOAD, MFMA, answer, traced};
use crate::support::{Scratch, real_captures};

const WAIT: &str = "s_waitcnt vmcnt(0) lgkmcnt(0)";

fn looped<'a>(body: &[&'a str]) -> Vec<&'a str> {
    [&["top: s_mov_b32 s0, 0"], body, &["s_cbranch_scc1 top"]].concat()
}

#[test]
fn the_first_finding_is_the_planted_cause_at_its_line() {
    for (cause, finding) in [
        (LOAD, "Waves wait for loads from memory"),
        ("global_store_dword v[2:3], v0, off", "Waves wait for stores to memory"),
        ("global_atomic_add v[2:3], v0, off", "Waves wait for atomics on memory"),
        ("scratch_load_dword v0, off, s2", "Waves wait for scratch memory: spilled registers, or a private array"),
        ("ds_read_b32 v0, v1", "Waves wait for LDS"),
        ("s_load_dword s0, s[2:3], 0", "Waves wait for scalar loads, such as kernel arguments"),
        ("s_nop 15", "Waves sit in s_nop"),
    ] {
        let Some(scratch) = traced(&looped(&[cause, WAIT]), &[50], |_| ()) else { return };
        assert_eq!(answer(&scratch, "advise --limit 1", "finding source"), [format!("{finding}|/k.s:2")]);
    }
}

#[test]
fn the_gain_is_the_dead_time_and_not_the_time_in_the_wait() {
    let body = [&[LOAD, WAIT], &[MFMA; 64][..]].concat();
    let Some(alone) = traced(&looped(&body), &[50], |_| ()) else { return };
    assert_eq!(answer(&alone, "advise --limit 1", "finding gain_share"), ["Waves wait for loads from memory|0.49"]);

    let hidden = traced(&looped(&body), &[50], |plan| {
        (plan.simds, plan.waves_per_workgroup, plan.resident_workgroups) = (1, 8, 1);
        plan.latencies.vector_memory = 100..=2000;
    });
    assert_eq!(answer(&hidden.unwrap(), "advise", "finding gain_share remedy"), ["No rule finds 5% to gain|-|-"]);
}

#[test]
fn a_limit_is_named_only_if_it_kept_waves_out() {
    let findings = |workgroups, lds_granules| {
        let scratch = traced(&looped(&[LOAD, WAIT]), &[20], |plan| {
            (plan.workgroups, plan.lds_granules) = (workgroups, lds_granules);
            (plan.waves_per_workgroup, plan.resident_workgroups) = (4, 1);
        })?;
        Some(answer(&scratch, "advise", "finding gain_share").split_off(1))
    };
    let Some(kept_out) = findings(2, 128) else { return };
    assert_eq!(kept_out, ["LDS holds the kernel to one wave per SIMD|0.5"]);
    assert_eq!(findings(1, 128).unwrap(), [""; 0]);
    assert_eq!(findings(1, 0).unwrap(), ["The launch has too few waves to fill the SIMDs|0.88"]);
}

#[test]
fn a_half_empty_last_round_is_found() {
    let Some(scratch) = traced(&looped(&[LOAD, WAIT]), &[100], |plan| (plan.workgroups, plan.simds) = (3, 2)) else {
        return;
    };
    let findings = answer(&scratch, "advise", "finding gain_share");
    assert_eq!(findings[1..], ["SIMDs run out of waves before the launch ends|0.25"]);
}

#[test]
fn a_busy_simd_is_told_to_do_less() {
    let Some(scratch) = traced(&looped(&["v_add_f32 v1, v1, v1"; 200]), &[20], |_| ()) else { return };
    assert_eq!(answer(&scratch, "advise", "finding"), ["Issuing ordinary instructions takes most of the time"]);
}

#[test]
fn a_narrow_terminal_loses_none_of_the_advice() {
    let scratch = Scratch::with_example();
    let outcome = scratch.run(&["advise", "in", "--kernel", "saxpy"]).env("COLUMNS", "70").succeeds();
    assert!(outcome.stdout.lines().all(|line| line.chars().count() <= 70), "{}", outcome.stdout);
    scratch.ingest().succeeds();
    let words = outcome.stdout.split_whitespace().join(" ");
    for text in answer(&scratch, "advise --kernel saxpy", "evidence remedy").iter().flat_map(|row| row.split('|')) {
        assert!(words.contains(text), "{text} is not in {words}");
    }
}

#[test]
fn a_real_gemm_is_held_by_its_loads_and_by_lds() {
    let Some(captures) = real_captures() else { return };
    let scratch = Scratch::empty();
    scratch.run(&["ingest", "-o", "ds"]).arg(captures.join("gfx950-triton-before")).succeeds();
    let rows = answer(&scratch, "advise", "finding vaddr source");
    assert!(rows[0].starts_with("Waves wait for loads from memory|8900|") && rows[0].ends_with(":98"), "{rows:?}");
    assert!(rows.contains(&"LDS holds the kernel to one wave per SIMD|-|-".to_owned()), "{rows:?}");

    assert_eq!(answer(&scratch, "loops", "vaddr mean_trips mean_cycles"), ["8712|31|3362.61"]);
    assert_eq!(answer(&scratch, "waits --limit 1", "wait_vaddr wait_cycles vaddr"), ["8900|538700|9932"]);
}

/// Samples of one kernel: how many, their mask, their instruction, and the reason of those that did not issue.
fn sampled(groups: &[(usize, u64, &str, Option<&str>)]) -> Vec<String> {
    let header = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id,\
                  Wave_Issued_Instruction,Instruction_Type,Stall_Reason,Wave_Count\n";
    let rows = groups.iter().zip(1..).map(|(&(count, mask, text, reason), line)| {
        let (issued, reason) = (u8::from(reason.is_none()), reason.unwrap_or("OTHER_WAIT"));
        format!(
            "1,{mask},1,\"{text}\",/k.hip:{line},1,{issued},ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_VALU,\
             ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_{reason},4\n"
        )
        .repeat(count)
    });
    let scratch = Scratch::empty();
    scratch.write("in/1_pc_sampling_stochastic.csv", header.to_owned() + &rows.collect::<String>());
    scratch.ingest().succeeds();
    answer(&scratch, "advise", "finding gain_share source")
}

#[test]
fn samples_give_findings_only_if_there_are_enough() {
    let groups = |scale: usize| {
        [(6 * scale, u64::MAX, WAIT, Some("WAITCNT")), (4 * scale, 0xffff, "v_add_f32_e32 v0, v1, v2", None)]
    };
    let expected = [
        "Sampled waves wait for memory or LDS|0.6|/k.hip:1",
        "Vector instructions run with lanes switched off|0.3|/k.hip:2",
    ];
    assert_eq!(sampled(&groups(10)), expected);
    assert_eq!(sampled(&groups(1)), ["No rule finds 5% to gain|-|-"]);
}

/// Each pass is a process that launches two workgroups for 1,000 ns.
fn counted(passes: &[&[(&str, i64)]], with_gpu: bool) -> Scratch {
    let header = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,Kernel_Name,\
                  Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,Counter_Name,\
                  Counter_Value,Start_Timestamp,End_Timestamp\n";
    let gpu = "Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Wave_Front_Size,Max_Engine_Clk_Fcompute,Name\n\
               2,2,GPU,304,64,2000,gfx942\n";
    let scratch = Scratch::empty();
    for (counters, pass) in passes.iter().zip(1..) {
        let times = format!("{pass}1001,{pass}2001");
        let row = |(name, value): &_| format!("1,1,Agent 2,1,{pass},9,512,7,k,256,0,0,8,0,32,{name},{value},{times}\n");
        let rows: String = counters.iter().map(row).collect();
        scratch.write(&format!("in/pmc_{pass}/{pass}_counter_collection.csv"), header.to_owned() + &rows);
        if with_gpu {
            scratch.write(&format!("in/pmc_{pass}/{pass}_agent_info.csv"), gpu);
        }
    }
    scratch.ingest().succeeds();
    scratch
}

const CONFLICTS: &str = "SQ_LDS_BANK_CONFLICT";

#[test]
fn counters_of_several_passes_give_findings_together() {
    let scratch = counted(&[&[(CONFLICTS, 1200), ("SQ_WAIT_ANY", 70)], &[("SQ_WAVE_CYCLES", 100)]], true);
    let expected = [
        "0.7|SQ_WAIT_ANY is 70% of SQ_WAVE_CYCLES. Counters do not tell how much of it other waves hid.",
        "0.3|Conflict cycles of a launch: 1,200, of about 4,000 on the compute units that it could use.",
    ];
    assert_eq!(answer(&scratch, "advise", "gain_share evidence"), expected);
}

#[test]
fn conflicts_gain_nothing_unless_they_are_known_to_be_much_of_the_launch() {
    for (conflicts, with_gpu) in [(1, true), (1200, false)] {
        let scratch = counted(&[&[(CONFLICTS, conflicts), ("SQ_INSTS_LDS", 1)]], with_gpu);
        assert_eq!(answer(&scratch, "advise", "finding"), ["No rule finds 5% to gain"]);
    }
}

#[test]
fn captures_that_repeat_a_counter_show_their_range() {
    let scratch = counted(&[&[(CONFLICTS, 400)], &[(CONFLICTS, 2000)]], true);
    assert_eq!(answer(&scratch, "cache", "captures widest_range"), ["2|SQ_LDS_BANK_CONFLICT 400.0 to 2000.0"]);
    assert!(answer(&scratch, "advise", "evidence")[0].contains("Its 2 captures differ, from 400 to 2,000"));
    assert_eq!(answer(&scratch, "kernels", "calls captures low_mean_ns high_mean_ns"), ["2|2|1000|1000"]);
}
