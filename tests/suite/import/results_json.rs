//! `results.json`, generated and real.

use itertools::Itertools;
use serde_json::{Value, json};
use wavelake::import::results_json;
use wavelake::model::{DiagnosticKind as Kind, *};

use super::mutations::{Reader, damage, input};
use crate::support::{Scratch, real_captures};

const READER: Reader =
    Reader { runs: results_json::runs, samples: results_json::samples, counters: results_json::counters };

fn launch(id: i64) -> Value {
    json!({
        "correlation_id": {"internal": id + 10, "external": 0}, "start_timestamp": (1_i64 << 54) + id, "end_timestamp": 0,
        "dispatch_info": {
            "dispatch_id": id, "kernel_id": 1, "agent_id": {"handle": 900}, "queue_id": {"handle": 2},
            "group_segment_size": 640, "workgroup_size": {"x": 64, "y": 2, "z": 1}, "grid_size": {"x": 4096, "y": 2, "z": 3},
        },
    })
}

fn collection(id: i64, values: &[(u64, f64)]) -> Value {
    let records = values.iter().map(|(id, value)| json!({"counter_id": {"handle": id}, "value": value})).collect_vec();
    json!({"dispatch_data": launch(id), "records": records})
}

fn host_trap(time: i64, index: i64) -> Value {
    json!({"inst_index": index, "record": {
        "timestamp": time, "exec_mask": u64::MAX, "dispatch_id": 0, "corr_id": {"internal": 0, "external": 0},
        "pc": {"code_object_id": index + 1, "code_object_offset": 0x1100}, "hw_id": {"workgroup_id": 9},
    }})
}

fn stochastic() -> Value {
    json!({"inst_index": 0, "record": {
        "timestamp": 70, "exec_mask": 5, "dispatch_id": 1, "corr_id": {"internal": 11, "external": 12},
        "pc": {"code_object_id": 1, "code_object_offset": 0x1100}, "wrkgrp_id": {"x": 1, "y": 2, "z": 3}, "wave_in_grp": 4,
        "hw_id": {
            "chiplet": 1, "shader_engine_id": 2, "shader_array_id": 3, "cu_or_wgp_id": 4, "simd_id": 5, "wave_id": 6,
            "workgroup_id ": 7, "microengine_id": 8, "pipe_id": 9, "queue_id": 10, "vm_id": 11,
        },
        "wave_issued": 0, "inst_type": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_LDS_DIRECT", "wave_cnt": 20,
        "snapshot": {
            "stall_reason": "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_BARRIER_WAIT", "dual_issue_valu": 1,
            "arb_state_issue_valu": 0, "arb_state_issue_matrix": 1, "arb_state_stall_brmsg": 1, "lck_err": 0, "new": [1],
        },
        "flags": {"has_mem_cnt": 1},
        "memory_counters": {"load_cnt": 1, "store_cnt": 2, "bvh_cnt": 3, "sample_cnt": 4, "ds_cnt": 5, "km_cnt": 6},
    }})
}

/// Its keys come out sorted, so the records precede the tables that they refer to.
pub fn process() -> Value {
    json!({
        "metadata": {"pid": 77, "command": ["app", "--token=hunter2", "]}\"\\"]},
        "agents": [{"id": {"handle": 899}, "type": 1}, {"id": {"handle": 900}, "type": 2, "node_id": 3, "name": "gfx942"}],
        "counters": [{"id": {"handle": 4}, "name": "TCC_HIT"}, {"id": {"handle": 5}, "name": "SQ_WAVES"}],
        "code_objects": [
            {"code_object_id": 0, "uri": ""},
            {"code_object_id": 1, "rocp_agent": {"handle": 900}, "uri": "memory://77", "load_base": 0x5000, "load_delta": 0x4000},
        ],
        "kernel_symbols": [{"kernel_id": 0, "formatted_kernel_name": "0"}, {
            "kernel_id": 1, "code_object_id": 1, "kernel_name": "_Z4copyv.kd", "formatted_kernel_name": "copy() [clone .kd]",
            "kernel_object": 0x6200, "kernel_code_entry_byte_offset": -0x100, "arch_vgpr_count": 12, "accum_vgpr_count": 4,
        }],
        "strings": {
            "pc_sample_instructions": ["s_barrier"], "pc_sample_comments": ["a.h:7 -> a.cpp:13"],
            "att_filenames": ["77_900_shader_engine_0_1.att"], "code_object_snapshot_filenames": ["", "77_1.out"],
        },
        "callback_records": {"counter_collection": [collection(1, &[(4, 1.5), (5, 8.0), (4, 2.0)]), collection(2, &[(5, 0.1)])]},
        "buffer_records": {
            "hip_api": [{"name": "[[\\\"{"}], "kernel_dispatch": [launch(1)],
            "pc_sample_host_trap": [host_trap(50, 0), host_trap(60, -1)], "pc_sample_stochastic": [stochastic()],
        },
    })
}

pub fn file(processes: &[Value]) -> String {
    json!({"rocprofiler-sdk-tool": processes}).to_string()
}

#[test]
fn tables_and_launches_are_read_without_their_placeholders() {
    let records = READER.only(file(&[process()]));
    assert_eq!(records.counters, ["1 TCC_HIT 3.5", "1 SQ_WAVES 8", "2 SQ_WAVES 0.1"]);
    let Run { agents, code_objects, kernels, dispatches, trace_files, diagnostics, .. } = records.run;
    assert_eq!(agents.iter().map(|agent| &agent.names).collect_vec(), [&[AgentRef::Node(3), AgentRef::Handle(900)]]);
    let [object] = &code_objects[..] else { panic!("{code_objects:?}") };
    assert_eq!((object.agent, object.dump.as_deref()), (Some(AgentRef::Handle(900)), Some("77_1.out")));
    let [kernel] = &kernels[..] else { panic!("{kernels:?}") };
    assert_eq!((&*kernel.name, kernel.symbol.as_deref()), ("copy()", Some("_Z4copyv")));
    assert_eq!((kernel.entry, kernel.resources.vgprs), (Some((1, 0x2100)), Some(16)));
    let expected = |id: i64| Dispatch {
        id: Some(id),
        kernel: Some(0),
        agent: Some(AgentRef::Handle(900)),
        queue_id: Some(2),
        correlation_id: Some(id + 10),
        grid: Extent::from_axes([4096, 2, 3]),
        workgroup: Extent::from_axes([64, 2, 1]),
        start_ns: Some((1 << 54) + id),
        end_ns: None,
        lds_bytes: Some(640),
    };
    assert_eq!(dispatches, [expected(1), expected(2)]);
    assert_eq!((trace_files.len(), diagnostics), (1, vec![]));
}

#[test]
fn samples_keep_every_field_whether_resolved_or_not() {
    let records = READER.only(file(&[process()]));
    let barrier = Site { pc: Some((1, 0x1100)), text: Some("s_barrier".into()), source: "a.h:7 -> a.cpp:13".into() };
    let hardware = Some(HardwarePlace { workgroup_slot: Some(9), ..HardwarePlace::default() });
    let trapped = |time_ns| Sample { time_ns, exec_mask: u64::MAX, hardware, ..Sample::default() };
    let [chiplet, shader_engine, shader_array, cu, simd, slot, workgroup_slot, microengine, pipe, queue, vm] =
        std::array::from_fn(|index| Some(index as u8 + 1));
    let full = Sample {
        time_ns: 70,
        exec_mask: 5,
        dispatch_id: Some(1),
        correlation_id: Some(11),
        external_correlation_id: Some(12),
        site: 0,
        snapshot: Some(WaveSnapshot {
            issued: false,
            instruction_type: Some(InstructionType::LdsDirect),
            stall_reason: Some(StallReason::BarrierWait),
            wave_count: Some(20),
            arbiter: Some(Arbiter { issue: 1 << 1, stall: 1 << 9 }),
            dual_issue: Some(true),
            lock_error: Some(false),
            memory_counters: Some(MemoryCounters { load: 1, store: 2, bvh: 3, sample: 4, ds: 5, km: 6 }),
        }),
        hardware: Some(HardwarePlace {
            chiplet,
            shader_engine,
            shader_array,
            cu,
            simd,
            slot,
            workgroup_slot,
            microengine,
            pipe,
            queue,
            vm,
        }),
        workgroup: Some([1, 2, 3]),
        wave_in_workgroup: Some(4),
    };
    let unknown = Site { pc: Some((0, 0x1100)), ..Site::default() };
    assert_eq!(records.samples, [(barrier.clone(), trapped(50)), (unknown, trapped(60)), (barrier, full)]);
    assert_eq!(records.run.sample_methods.len(), 2);
}

#[test]
fn a_file_saved_again_reads_the_same() {
    let pretty = serde_json::to_string_pretty(&json!({"note": 1, "rocprofiler-sdk-tool": [process()]})).unwrap();
    let saved = format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n"));
    assert!(results_json::recognise(saved.as_bytes()) && !results_json::recognise(b"{\"code\":[]}"));
    assert_eq!(READER.only(saved), READER.only(file(&[process()])));
}

#[test]
fn replays_are_not_summed_and_any_number_is_a_value() {
    let mut process = process();
    let mut replays = [collection(1, &[(4, 3.0)]), collection(1, &[(4, 4.0), (5, 123.25), (6, 1.0)])];
    replays.iter_mut().zip(0..).for_each(|(replay, pass)| replay["replay_pass"] = json!(pass));
    process["callback_records"]["counter_collection"] = json!(replays);
    let records = READER.only(file(&[process]).replace("123.25", "NaN"));
    assert_eq!(records.counters, ["1 TCC_HIT 3", "1 SQ_WAVES NaN"]);
    assert_eq!((records.run.dispatches.len(), records.findings()), (1, vec![(Kind::StrayRows, Some(1))]));
}

#[test]
fn counters_that_are_no_numbers_are_not_stored() {
    let (scratch, mut process) = (Scratch::empty(), process());
    let values = [collection(1, &[(4, 3.0), (5, 123.25)]), collection(2, &[(4, 456.75)])];
    process["callback_records"]["counter_collection"] = json!(values);
    scratch.write("in/1_results.json", file(&[process]).replace("123.25", "NaN").replace("456.75", "Infinity"));
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows("select name, value from counters"), ["TCC_HIT,3.0"]);
    assert_eq!(scratch.rows("select affected from diagnostics where kind = 'damaged_file'"), ["2"]);
}

#[test]
fn each_process_is_a_run() {
    let bytes = file(&[process(), json!({"metadata": {"pid": 77}, "buffer_records": {"kernel_dispatch": []}})]);
    let [busy, idle] = READER.read(&input(&Scratch::empty(), "in/a.json", bytes)).unwrap().try_into().unwrap();
    assert_ne!(busy.run.process, idle.run.process);
    assert_eq!((busy.samples.len(), idle.samples.len(), idle.findings()), (3, 0, vec![(Kind::NoRecords, None)]));
}

#[test]
fn a_bad_record_costs_only_itself() {
    let text =
        file(&[process()]).replace("\"timestamp\":50", "\"timestamp\":\"x\"").replace("\"type\":1", "\"type\":[]");
    let latin1 =
        text.replace("a.cpp", "\u{1}.cpp").bytes().map(|byte| if byte == 1 { 0xE9 } else { byte }).collect_vec();
    let records = READER.only(latin1);
    assert_eq!(records.samples.iter().map(|(_, sample)| sample.time_ns).collect_vec(), [60, 70]);
    assert_eq!(records.samples[1].0.source, "a.h:7 -> \u{fffd}.cpp:13");
    assert_eq!((records.run.agents.len(), records.findings()), (1, vec![(Kind::DamagedFile, Some(1)); 2]));
}

#[test]
fn a_record_that_never_closes_is_reported() {
    let records = READER.only(file(&[process()]).replace("\"timestamp\":70", "\"timestamp\":{{{{{{"));
    assert_eq!((records.samples.len(), records.findings()), (2, vec![(Kind::DamagedFile, Some(1))]));
}

#[test]
fn a_cut_keeps_the_whole_records_and_says_so_once() {
    let text = file(&[process()]);
    let entries = [host_trap(50, 0), host_trap(60, -1), stochastic()].map(|entry| entry.to_string());
    let ends = entries.map(|entry| text.find(&entry).unwrap() + entry.len());
    for length in (0..text.len()).step_by(7).chain(ends) {
        let records = READER.only(&text[..length]);
        assert_eq!(records.samples.len(), ends.iter().filter(|&&end| end <= length).count(), "{length}");
        let findings = records.findings().into_iter().filter(|&(kind, _)| kind != Kind::StrayRows).collect_vec();
        assert_eq!(findings, [(Kind::CutFile, None)], "{length}");
    }
}

#[test]
fn damage_never_panics_or_invents_samples() {
    let (scratch, text) = (Scratch::empty(), file(&[process()]));
    for seed in 0..600 {
        let records = READER.read(&input(&scratch, "in/a.json", damage(text.as_bytes(), seed))).unwrap();
        assert!(records.iter().map(|records| records.samples.len()).sum::<usize>() <= 3, "seed {seed}");
    }
}

#[test]
fn samples_keep_their_order_and_sites_across_batches() {
    let mut process = process();
    process["buffer_records"]["pc_sample_host_trap"] = (0..30_000).map(|time| host_trap(time, time % 3 - 1)).collect();
    let samples = READER.only(file(&[process])).samples;
    assert_eq!(samples.len(), 30_001);
    for (time, (site, sample)) in (0..30_000).zip(samples) {
        assert_eq!((sample.time_ns, site.pc.unwrap().0, site.text.is_some()), (time, time as u64 % 3, time % 3 == 1));
    }
}

#[test]
fn command_arguments_are_not_stored() {
    let scratch = Scratch::empty();
    scratch.write("in/77_results.json", file(&[process()]));
    scratch.ingest().succeeds();
    assert_eq!(scratch.number("select count(*) from pc_samples"), 3);
    assert_eq!(scratch.rows("select sum(value) from counters where dispatch_id = 1"), ["11.5"]);
    for table in ["captures", "labels", "diagnostics", "code_objects"] {
        assert!(!scratch.rows(&format!("select * from {table}")).concat().contains("hunter2"));
    }
}

#[test]
fn reported_registers_are_added_up_only_where_they_share_a_file() {
    let scratch = Scratch::empty();
    for chip in ["gfx908", "gfx942", "gfx1250"] {
        let mut process = process();
        process["agents"][1]["name"] = json!(chip);
        process["kernel_symbols"][1]["accum_vgpr_count"] = json!(12);
        scratch.write(&format!("in/{chip}_results.json"), file(&[process]));
    }
    let registers = "select gpu, vgprs, agprs from captures join kernels using (capture_id) order by 1";
    assert_eq!(scratch.rows_in("in", registers), ["gfx1250,,", "gfx908,12,", "gfx942,24,12"]);
}

/// Ingests a real file, and gives its process.
fn ingest_real(name: &str) -> Option<(Scratch, Value)> {
    let (scratch, bytes) = (Scratch::empty(), std::fs::read(real_captures()?.join(name)).unwrap());
    scratch.write("in/real_results.json", &bytes);
    scratch.ingest().succeeds();
    Some((scratch, serde_json::from_slice::<Value>(&bytes).unwrap()["rocprofiler-sdk-tool"][0].take()))
}

/// For each record, the values at the JSON pointers as a line of CSV.
fn lines(records: &Value, pointers: &str) -> Vec<String> {
    let line = |record: &Value| pointers.split_whitespace().map(|pointer| record.pointer(pointer).unwrap()).join(",");
    records.as_array().unwrap().iter().map(line).sorted().collect()
}

#[test]
fn a_real_kernel_trace_gives_its_dispatches_and_gpu() {
    let Some((scratch, process)) = ingest_real("gfx1100-results-json/143113_results.json") else { return };
    let stored = scratch.rows("select dispatch_id, start_ns, end_ns, grid_x, workgroup_y, lds_bytes from dispatches");
    let pointers = "/dispatch_info/dispatch_id /start_timestamp /end_timestamp /dispatch_info/grid_size/x
                    /dispatch_info/workgroup_size/y /dispatch_info/group_segment_size";
    assert_eq!(
        stored.into_iter().sorted().collect_vec(),
        lines(&process["buffer_records"]["kernel_dispatch"], pointers)
    );
    let symbol = "select symbol from dispatches join kernels using (capture_id, kernel_id) where dispatch_id = 2828";
    assert_eq!(json!(scratch.rows(symbol).concat() + ".kd"), process["kernel_symbols"][214]["kernel_name"]);
    assert_eq!(
        scratch.rows("select name, target, compute_units, wave_size, clock_mhz, l1_bytes, l2_bytes from agents"),
        ["AMD Radeon RX 7900 XTX,gfx1100,96,32,2304,32768,6291456"]
    );
}

#[test]
fn real_samples_keep_their_places_and_kernel() {
    let Some((scratch, process)) = ingest_real("pc-sampling-json/ps_file_results.json") else { return };
    let columns = "time_ns, exec_mask, wave_count, workgroup_x, chiplet, cu, slot, workgroup_slot, arbiter_issue % 2";
    let stored = scratch.rows(&format!("select {columns} from pc_samples"));
    let pointers = "/record/timestamp /record/exec_mask /record/wave_cnt /record/wrkgrp_id/x /record/hw_id/chiplet
                    /record/hw_id/cu_or_wgp_id /record/hw_id/wave_id /record/hw_id/workgroup_id
                    /record/snapshot/arb_state_issue_valu";
    let samples =
        process["buffer_records"]["pc_sample_stochastic"].to_string().replace("workgroup_id ", "workgroup_id");
    assert_eq!(stored.into_iter().sorted().collect_vec(), lines(&serde_json::from_str(&samples).unwrap(), pointers));
    let kernels = "select distinct symbol from sample_stats join kernels using (capture_id, kernel_id)";
    assert_eq!(scratch.rows(kernels), ["_Z7vecCopyPdS_S_ii"]);
}
