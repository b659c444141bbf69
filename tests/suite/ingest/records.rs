//! Files of records beside each other and beside traces: each fact comes from its best source, once.

use serde_json::{Value, json};
use wavelake::code_object::CodeObject;

use super::{GEMM_CODE, GEMM_TRACES, PROBLEMS};
use crate::support::Scratch;

const LOAD_BASE: u64 = 0x7f00_0010_0000;

/// A generated `results.json` of one launch of the example's GEMM, with a sample at each of its first instructions.
pub fn results(scratch: &Scratch, with_text: bool) -> Value {
    let object = CodeObject::parse(scratch.read(GEMM_CODE).into()).unwrap();
    let kernel = object.functions().iter().find(|function| function.is_kernel).unwrap();
    let sampled = &object.disassemble(kernel).unwrap()[..3];
    let sample = |(index, vaddr): (i64, u64)| {
        let record = json!({"pc": {"code_object_id": 1, "code_object_offset": vaddr}, "exec_mask": 255, "timestamp": 10 + index, "dispatch_id": 1});
        json!({"record": record, "inst_index": if with_text { index } else { -1 }})
    };
    let size = json!({"x": 256, "y": 1, "z": 1});
    json!({"rocprofiler-sdk-tool": [{
        "metadata": {"pid": 1000, "command": ["./app", "--token=SECRET"]},
        "agents": [{"id": {"handle": 4242}, "type": 2, "node_id": 2, "logical_node_id": 2, "name": "gfx942"}],
        "strings": {
            "pc_sample_instructions": sampled.iter().map(|line| &line.text).collect::<Vec<_>>(),
            "pc_sample_comments": ["k.hip:1", "k.hip:1", "k.hip:2"],
        },
        "code_objects": [{"code_object_id": 1, "uri": "memory://1000#offset=0x10&size=20", "load_base": LOAD_BASE,
                          "load_delta": LOAD_BASE, "load_size": object.loaded_size()}],
        "kernel_symbols": [{"kernel_id": 5, "code_object_id": 1, "kernel_name": format!("{}.kd", kernel.symbol.as_ref().unwrap()),
                            "kernel_object": LOAD_BASE, "kernel_code_entry_byte_offset": kernel.range.start}],
        "buffer_records": {
            "kernel_dispatch": [{"start_timestamp": 5, "end_timestamp": 905, "dispatch_info":
                {"agent_id": {"handle": 4242}, "kernel_id": 5, "dispatch_id": 1, "workgroup_size": size, "grid_size": size}}],
            "pc_sample_host_trap": (0..).zip(sampled.iter().map(|line| line.vaddr)).map(sample).collect::<Vec<_>>(),
        },
    }]})
}

const SAMPLES_CSV: &str = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n\
    10,255,1,s_nop 0,,1\n11,255,1,s_nop 0,,1\n12,255,2,s_nop 0,,2\n";

fn kernel_trace(start_ns: i64) -> String {
    let header =
        "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp";
    let row = |id, name| format!("KERNEL_DISPATCH,2,1,{id},{id},{name},{id},{start_ns},{}\n", start_ns + 900);
    format!("{header}\n{}{}", row(1, "gemm"), row(2, "saxpy"))
}

#[test]
fn samples_in_two_formats_count_once_and_share_a_row_with_the_trace() {
    let scratch = Scratch::with_example();
    scratch.write("in/generated/1000_results.json", results(&scratch, true).to_string());
    scratch.write("in/generated/1000_pc_sampling_host_trap.csv", SAMPLES_CSV);
    scratch.write("in/generated/1000_kernel_trace.csv", kernel_trace(5));
    scratch.ingest().arg("--strict").succeeds();
    assert_eq!(scratch.rows("select count(*), count(distinct code_id) from pc_samples"), ["3,3"]);
    assert_eq!(
        scratch.rows("select dispatch_id, hits, samples from instruction_stats where samples > 0"),
        ["1,48,1"; 3]
    );
    let launches = "select dispatch_id, split_part(name, '(', 1), end_ns - start_ns, agent_id, function_hash > 0 \
                    from dispatches d join kernels k on k.kernel_id = d.kernel_id order by 1";
    assert_eq!(scratch.rows(launches), ["1,gemm,900,2,true", "2,saxpy,900,2,true", "3,bias_gelu,,2,true"]);
    assert_eq!(scratch.number("select count(*) from kernels"), 3);
}

#[test]
fn the_command_line_of_the_process_is_not_stored() {
    let scratch = Scratch::with_example();
    scratch.write("in/generated/1000_results.json", results(&scratch, true).to_string());
    scratch.ingest().succeeds();
    let everything: String =
        wavelake::tables::ALL.iter().map(|table| format!("select * from {} limit 500;", table.name)).collect();
    let dump = scratch.run(&["sql", "ds", &everything, "--format=csv"]).succeeds().stdout;
    assert!(dump.contains("memory://1000") && !dump.contains("SECRET"));
}

#[test]
fn samples_without_addresses_take_their_kernels_from_the_kernel_trace() {
    let scratch = Scratch::empty();
    scratch.write("in/7_pc_sampling_host_trap.csv", SAMPLES_CSV);
    scratch.write("in/7_kernel_trace.csv", kernel_trace(5));
    let query = "select name, text, samples from sample_stats s join code c on c.code_id = s.code_id \
                 join kernels k on k.kernel_id = c.kernel_id and k.kernel_id = s.kernel_id order by 1";
    assert_eq!(scratch.rows_in("in", query), ["gemm,s_nop 0,2", "saxpy,s_nop 0,1"]);
}

#[test]
fn samples_borrow_the_code_that_a_traced_run_dumped() {
    let scratch = Scratch::with_example();
    scratch.write("in/sampled/1_results.json", results(&scratch, true).to_string());
    let same_code = "select count(distinct capture_id), count(distinct function_hash) from kernels \
                     where name like 'gemm%' and function_hash is not null";
    assert_eq!(scratch.rows_in("in", same_code), ["2,1"]);
}

#[test]
fn files_that_results_json_names_must_be_there() {
    let scratch = Scratch::with_example();
    let mut results = results(&scratch, true);
    let name = |path: &str| path.rsplit('/').next().unwrap().to_owned();
    let strings = &mut results["rocprofiler-sdk-tool"][0]["strings"];
    strings["att_filenames"] = json!(GEMM_TRACES.map(name));
    strings["code_object_snapshot_filenames"] = json!(["", name(GEMM_CODE)]);
    scratch.write("in/generated/1000_results.json", results.to_string());
    scratch.run(&["ingest", "in", "-o", "whole", "--strict"]).succeeds();

    scratch.take(GEMM_TRACES[1]);
    scratch.write(GEMM_CODE, "");
    let report = scratch.ingest().arg("--strict").exits_with(3).stderr;
    assert!(
        report.contains(&format!("names {}", name(GEMM_TRACES[1]))) && report.contains("loaded from memory"),
        "{report}"
    );
}

#[test]
fn a_file_that_an_earlier_run_left_under_the_prefix_is_another_capture() {
    let scratch = Scratch::with_example();
    scratch.write("reused/out_results.json", results(&scratch, true).to_string());
    scratch.write("reused/out_kernel_trace.csv", kernel_trace(60_000_000_000));
    let launches = "select count(*), min(start_ns) from dispatches group by capture_id order by 1";
    assert_eq!(scratch.rows_in("reused", launches), ["1,5", "2,60000000000"]);
}

#[test]
fn a_profile_with_no_rows_is_reported_and_does_not_tie_runs_together() {
    let scratch = Scratch::empty();
    let header = SAMPLES_CSV.lines().next().unwrap();
    scratch.write("in/out_pc_sampling_host_trap.csv", header);
    assert!(scratch.ingest().succeeds().stderr.contains("a header and no rows"));
    assert_eq!(scratch.rows(PROBLEMS), ["empty_profile"]);
    for start_ns in [5, 6] {
        scratch.write("in/out_kernel_trace.csv", kernel_trace(start_ns));
        scratch.ingest().arg("--strict").succeeds();
    }
    assert_eq!(scratch.number("select count(*) from dispatches"), 4);
}

#[test]
fn a_damaged_file_of_records_is_named_and_another_program_s_is_passed_over() {
    let scratch = Scratch::with_example();
    scratch.write("in/benchmark_results.json", "{}");
    scratch.write("in/generated/1000_kernel_trace.csv", "");
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows("select kind, file from diagnostics"), ["empty_file,in/generated/1000_kernel_trace.csv"]);
}

#[test]
fn samples_that_an_earlier_run_left_take_no_kernels_from_a_later_one() {
    let scratch = Scratch::empty();
    scratch.write("in/out_pc_sampling_host_trap.csv", SAMPLES_CSV);
    scratch.write("in/out_kernel_trace.csv", kernel_trace(3_600_000_000_000));
    assert_eq!(scratch.rows_in("in", "select sum(samples), count(kernel_id) from sample_stats"), ["3,0"]);
}

#[test]
fn a_copy_under_another_name_is_left_out() {
    let scratch = Scratch::empty();
    scratch.write("in/out_kernel_trace.csv", kernel_trace(5));
    scratch.write("in/out_kernel_trace (1).csv", kernel_trace(5));
    assert!(scratch.ingest().succeeds().stderr.contains("(1).csv: is a copy"));
    assert_eq!(scratch.number("select count(*) from dispatches"), 2);
}

#[test]
fn times_that_a_spreadsheet_rounded_give_no_duration() {
    let scratch = Scratch::empty();
    scratch.write("in/out_kernel_trace.csv", kernel_trace(5).replace(",5,905", ",8.1097E+14,8.1097E+14"));
    assert_eq!(scratch.rows_in("in", "select start_ns, end_ns from dispatches"), ["810970000000000,"; 2]);
}

#[test]
fn samples_of_many_interleaved_launches_add_up() {
    let scratch = Scratch::empty();
    let row = |number: u32| format!("{number},1,{},s_nop {},,1\n", 1 + number % 150, number / 150 % 100);
    scratch.write(
        "in/samples.csv",
        SAMPLES_CSV.lines().next().unwrap().to_owned() + "\n" + &(0..45_000).map(row).collect::<String>(),
    );
    assert_eq!(
        scratch.rows_in("in", "select count(*), min(samples), max(samples) from instruction_stats"),
        ["15000,3,3"]
    );
}
