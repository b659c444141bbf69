//! A whole ingest of a generated `results.json` of stochastic PC samples, on two threads.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use wavelake::model::{Enumeration, InstructionType, Pipe, StallReason};

use crate::Bench;
use crate::ingest::FLAT_MEMORY;
use crate::interface::Ingest;
use crate::sample_csv::{SAMPLES_A_DISPATCH, SITES, site, spelled};
use crate::table::{Row, megabytes, millions};

const USUAL_SAMPLES: u64 = 125_000;

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let (scratch, samples) = (crate::scratch()?, size * USUAL_SAMPLES);
    let input = scratch.path().join("generated_results.json");
    generate(&input, samples, bench.seed)?;

    let job = Ingest { input: &input, threads: 2, stores: ("pc_samples", samples) };
    let size = format!("{}, {}", millions(samples, "generated samples"), megabytes(input.metadata()?.len()));
    Row { path: "PC sample JSON import, two threads", input: &size, peer: "", goal: FLAT_MEMORY }
        .print_each(bench, |interface| interface.ingest(&job, bench.rounds))
}

/// With the sites and the spread of the generated CSV.
fn generate(path: &Path, samples: u64, seed: u64) -> Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    let document = json!({"rocprofiler-sdk-tool": [process(samples.div_ceil(SAMPLES_A_DISPATCH))]}).to_string();
    let [before, after] = document.split("\"SAMPLES\"").collect_array().expect("the placeholder is there once");
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (types, reasons) = (spelled::<InstructionType>("TYPE"), spelled::<StallReason>("NOT_ISSUED_REASON"));
    write!(file, "{before}")?;
    for number in 0..samples {
        let time = 400_000_000_000_000 + number * 50 + random.random_range(0..100_000);
        let mask = if random.random_ratio(1, 8) { random.random() } else { u64::MAX };
        let dispatch = 1 + number / SAMPLES_A_DISPATCH;
        let site = (random.random::<f64>().powi(3) * SITES as f64) as usize;
        let (offset, issued) = (0x1000 + 8 * site, u8::from(random.random_ratio(1, 4)));
        let (kind, reason) = (&types[random.random_range(1..8)], &reasons[random.random_range(1..8)]);
        let [chiplet, slot, simd, cu, engine, group, waves] =
            [8, 8, 4, 9, 4, 50_000, 32].map(|end| random.random_range(0..end));
        let separator = if number == 0 { "" } else { "," };
        write!(
            file,
            r#"{separator}{{"record":{{"flags":{{"has_mem_cnt":0}},"hw_id":{{"chiplet":{chiplet},"wave_id":{slot},"#
        )?;
        write!(
            file,
            r#""simd_id":{simd},"pipe_id":0,"cu_or_wgp_id":{cu},"shader_array_id":0,"shader_engine_id":{engine},"#
        )?;
        write!(file, r#""workgroup_id ":{slot},"vm_id":3,"queue_id":2,"microengine_id":1}},"#)?;
        write!(
            file,
            r#""pc":{{"code_object_id":1,"code_object_offset":{offset}}},"exec_mask":{mask},"timestamp":{time},"#
        )?;
        write!(file, r#""dispatch_id":{dispatch},"corr_id":{{"internal":{dispatch},"external":94902744975584}},"#)?;
        write!(file, r#""wrkgrp_id":{{"x":{group},"y":0,"z":0}},"wave_in_grp":{simd},"wave_issued":{issued},"#)?;
        write!(
            file,
            r#""inst_type":{kind},"wave_cnt":{waves},"snapshot":{{"stall_reason":{reason},"dual_issue_valu":0"#
        )?;
        for (state, pipe) in ["issue", "stall"].into_iter().cartesian_product(Pipe::NAMES) {
            write!(file, r#","arb_state_{state}_{pipe}":{}"#, u8::from(random.random_ratio(1, 8)))?;
        }
        write!(file, r#","lck_err":0}}}},"inst_index":{site}}}"#)?;
    }
    write!(file, "{after}")?;
    Ok(file.into_inner()?.sync_all()?)
}

fn process(dispatches: u64) -> Value {
    let (instructions, comments): (Vec<_>, Vec<_>) = (0..SITES).map(site).unzip();
    let dispatch = |id: u64| json!({"dispatch_info": {"dispatch_id": id, "kernel_id": 1}});
    json!({
        "code_objects": [{"code_object_id": 1, "uri": "memory://1#offset=0x1000&size=40000"}],
        "kernel_symbols": [{"kernel_id": 1, "code_object_id": 1, "kernel_name": "generated.kd"}],
        "strings": {"pc_sample_instructions": instructions, "pc_sample_comments": comments},
        "buffer_records": {
            "kernel_dispatch": (1..=dispatches).map(dispatch).collect_vec(),
            "pc_sample_stochastic": ["SAMPLES"],
        },
    })
}
