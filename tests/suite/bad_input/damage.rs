//! Every kind of input, cut, flipped and spliced.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use super::{CODE, KERNEL_TRACE, TRACE, capped, of_example};
use crate::code_object::bundles::{compress, plain_bundle};
use crate::import::mutations::damage;
use crate::import::{results_json, rocpd};
use crate::ingest::packed::{gzip, tar, zip};
use crate::support::Scratch;
use crate::trace::kernels::{any_dispatch, generate};

const ROUNDS: u64 = 12;

/// The files of a capture. `#` in a name stands for the number of the case, which keeps the cases apart.
type Files = Vec<(String, Vec<u8>)>;

/// The first file is the one that is damaged.
struct Kind {
    files: Box<dyn Fn(u64) -> Files>,
    /// Without one, a changed digit cannot be told from a true one.
    has_checksum: bool,
}

fn kind(files: &[(&str, &[u8])]) -> Kind {
    let files: Files = files.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())).collect();
    let numbered = move |case: u64| {
        files.iter().map(|(name, bytes)| (name.replace('#', &case.to_string()), bytes.clone())).collect()
    };
    Kind { files: Box::new(numbered), has_checksum: false }
}

/// What each case's captures hold, and what they say is wrong with them.
const STORED: &str = "
    with facts as (
        select capture_id, concat_ws(' ', 'wave', begin_time, end_time, total_latency) as fact from waves
        union all select capture_id, concat_ws(' ', 'sample', time_ns, exec_mask, dispatch_id) from pc_samples
        union all select capture_id, concat_ws(' ', 'counter', name, value) from counters
        union all select capture_id, concat_ws(' ', 'launch', start_ns, end_ns) from dispatches
        union all select capture_id, concat_ws(' ', 'gpu', target, compute_units) from agents
        union all select capture_id, concat_ws(' ', 'code', text, line) from code
        union all select capture_id, concat_ws(' ', 'source', line, text) from source_lines
        union all select capture_id, concat_ws(' ', 'flag', kind) from diagnostics where severity <> 'note')
    select split_part(split_part(name, '/', 1), '.', 1), fact from captures join facts using (capture_id)";

/// Rows that no sound dataset has.
const UNSOUND: &str = "
    select 'code id twice' from code group by capture_id, code_id having count(*) > 1
    union all select 'wave id twice' from waves group by capture_id, wave_id having count(*) > 1
    union all select 'no such code' from instruction_stats s left join code c using (capture_id, code_id)
        where s.code_id is not null and c.code_id is null
    union all select 'no such wave' from instructions i left join waves w using (capture_id, wave_id)
        where w.wave_id is null
    union all select 'no cause' from captures c left join diagnostics d using (capture_id)
        where health <> 'ok' and d.kind is null";

/// Returns the bytes, and whether they are only cut.
fn spoil(bytes: &[u8], seed: u64) -> (Vec<u8>, bool) {
    if seed % 4 < 3 {
        return (damage(bytes, seed), seed.is_multiple_of(4));
    }
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let [end, start] = [(); 2].map(|()| random.random_range(0..bytes.len()));
    ([&bytes[..end], &bytes[start..]].concat(), false)
}

/// One ingest takes a sound capture of each kind and all of its damaged twins.
fn check(kinds: Vec<Kind>) {
    let scratch = Scratch::empty();
    let (mut sound_cases, mut detectable) = (Vec::new(), Vec::new());
    for (sound, kind) in (1000..).step_by(1000).zip(&kinds) {
        sound_cases.push(sound);
        for case in sound..=sound + ROUNDS {
            let mut files = (kind.files)(case);
            if case > sound {
                let (spoilt, is_cut) = spoil(&files[0].1, case);
                files[0].1 = spoilt;
                detectable.extend((is_cut || kind.has_checksum).then_some((case, sound)));
            }
            files.iter().for_each(|(name, bytes)| scratch.write(&format!("in/{case}/{name}"), bytes));
        }
    }
    let (_, report) = capped(&scratch, "ingest in -o ds");
    assert_eq!(capped(&scratch, "verify ds").0, 0);
    assert_eq!(scratch.rows(UNSOUND), [""; 0]);

    let mut facts = BTreeMap::<String, BTreeSet<String>>::new();
    for row in scratch.rows(STORED) {
        let (case, fact) = row.split_once(',').unwrap();
        facts.entry(case.to_owned()).or_default().insert(fact.to_owned());
    }
    assert!(sound_cases.iter().all(|case| facts.contains_key(&case.to_string())), "{:?}\n{report}", facts.keys());
    for (case, sound) in detectable {
        // A launch or a GPU can be known with less said of it.
        let is_new = |fact: &&String| !facts[&sound.to_string()].iter().any(|true_fact| says(true_fact, fact));
        let new = facts.get(&case.to_string()).into_iter().flatten().filter(is_new).collect_vec();
        assert!(new.is_empty() || new.iter().any(|fact| fact.starts_with("flag")), "case {case}: {new:?}");
    }
}

fn says(whole: &str, part: &str) -> bool {
    whole.strip_prefix(part).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
}

fn traced(first: &[(&str, &[u8])]) -> Kind {
    kind(&[first, &[(&format!("#_{TRACE}"), &of_example(TRACE))]].concat())
}

#[test]
fn traces() {
    let (trace, code) = (format!("#_{TRACE}"), format!("#_{CODE}"));
    let mut kinds = vec![kind(&[(&trace, &of_example(TRACE)), (&code, &of_example(CODE))])];
    for seed in 1..5 {
        let (code, plan) = any_dispatch(seed);
        let bytes = generate(&code, &plan).0;
        let lines = code.functions().iter().flat_map(|function| &function.instructions);
        let listing =
            json!({"code": lines.map(|line| json!([line.text, 0, 0, "", 1, line.vaddr, 0, 0, 0, 0])).collect_vec()});
        let (trace, folder) = ("#_#_shader_engine_0_1.att", "ui_output_agent_#_dispatch_1/code.json");
        kinds.push(kind(&[(trace, &bytes), (folder, listing.to_string().as_bytes())]));
    }
    check(kinds);
}

#[test]
fn code_objects_and_sources() {
    let (code, dump) = (of_example(CODE), format!("#_{CODE}"));
    let bundle = plain_bundle(&[&code], 1);
    let snapshots = json!({"/": {"kernels": {"elementwise.hip": "source_0_a", "device.h": "source_1_b"}}}).to_string();
    let with_snapshots = kind(&[
        ("ui_output_agent_#_dispatch_2/snapshots.json", snapshots.as_bytes()),
        ("ui_output_agent_#_dispatch_2/source_0_a", b"first\nsecond\n"),
        ("#_#_shader_engine_0_2.att", &of_example(TRACE)),
        (&dump, &code),
    ]);
    let compressed = traced(&[("k.hsaco", &compress(&bundle, 3, 0))]);
    check(vec![
        traced(&[(&dump, &code)]),
        traced(&[("k.hsaco", &bundle)]),
        Kind { has_checksum: true, ..compressed },
        with_snapshots,
    ]);
}

#[test]
fn files_of_records() {
    let samples = "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment,Correlation_Id\n\
        1011,255,1,s_nop 0,a.h:1,1\n1022,65535,1,\"v_mov_b32 v0, v1\",a.h:2,1\n1033,255,2,s_endpgm,,2\n";
    let counters = "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n\
        1,2,k,SQ_WAVES,1024.000000,1005,1009\n1,2,k,TCC_HIT,77.500000,1005,1009\n\
        2,2,k,SQ_WAVES,512.000000,1015,1029\n";
    let wide =
        "Index,KernelName,gpu-id,SQ_WAVES,TCC_HIT,BeginNs,EndNs\n0,k,0,1024,77,1005,1009\n1,k,0,512,31,1015,1029\n";
    let listing = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n\
        1,4096,s_nop 0,10,40,0,0,a.h:1\n1,4100,s_endpgm,10,44,4,8,a.h:2\n";
    let agents = "Node_Id,Logical_Node_Id,Agent_Type,Name,Cu_Count\n0,0,CPU,cpu,64\n2,2,GPU,gfx942,304\n";
    let rocminfo = "Agent 1\n Name: gfx942\n Node: 2\n Device Type: GPU\n Compute Unit: 304\n Segment: GROUP\n Size: 64(0x40) KB\n";
    let note = "k_v0 dispatch[2] GPU[0]: saxpy.kd\n0x7f0000200000 0x4000 2 k.out\n";
    let launches = ("#_kernel_trace.csv", KERNEL_TRACE.as_bytes());
    let mut process = results_json::process();
    process["strings"]["att_filenames"] = json!([]);
    process["strings"]["code_object_snapshot_filenames"] = json!([]);
    check(vec![
        kind(&[("#_results.json", results_json::file(&[process]).as_bytes())]),
        kind(&[("#_results.db", &rocpd::generated(|_| {}))]),
        kind(&[("#_pc_sampling_host_trap.csv", samples.as_bytes())]),
        kind(&[("#_counter_collection.csv", counters.as_bytes())]),
        kind(&[("#.csv", wide.as_bytes())]),
        kind(&[("stats_ui_output_agent_#_dispatch_1.csv", listing.as_bytes())]),
        kind(&[launches]),
        kind(&[("#_agent_info.csv", agents.as_bytes()), launches]),
        kind(&[("rocminfo.txt", rocminfo.as_bytes()), launches]),
        kind(&[("#_kernel.txt", note.as_bytes()), ("#_se0.att", &of_example(TRACE)), ("k.out", &of_example(CODE))]),
    ]);
}

#[test]
fn viewer_folders() {
    let rows =
        [("; k", 0, 4096), ("ds_read_b32 v0, v1", 1, 4096), ("s_waitcnt lgkmcnt(0)", 2, 4104), ("s_endpgm", 3, 4108)];
    let row = |(text, index, vaddr)| json!([text, 0, index, "a.h:1", 1, vaddr, 1.min(index), 4 * index, 0, 0]);
    let executed = [[104, 5, 0, 4, 1], [108, 9, 60, 64, 2], [172, 9, 0, 4, 3]];
    let wave = json!({"cu": 1, "begin": 100, "end": 180, "instructions": executed, "timeline": [[2, 8], [3, 72]]});
    let files = [
        ("code.json", json!({"code": rows.map(row)})),
        ("se0_sm0_sl0_wv0.json", json!({"wave": wave})),
        ("filenames.json", json!({"gfxip": 9, "wave_filenames": {"0": {"0": {"0": {"0": ["se0_sm0_sl0_wv0.json"]}}}}})),
        (
            "occupancy.json",
            json!({"0": [[100, 1, 0, 0, 1, 7], [180, 1, 0, 0, 0, 7]], "dispatches": {"7": "1 / 0x1000"}}),
        ),
        ("realtime.json", json!({"SE0": [[100, 5], [180, 9]], "metadata": {"frequency": 100_000_000}})),
        ("se0_perfcounter.json", json!({"data": [[128, 1, 2, 3, 4, 1, 0]]})),
        ("shaderdata_0_0.json", json!({"records": [[150, 6, 1, 0, 0, 0]]})),
        ("other_simd_se0_0.json", json!({"wgp": 0, "instructions": [[120, 2, 3]]})),
    ];
    let files = files.map(|(name, json)| (format!("ui_output_agent_#_dispatch_1/{name}"), json.to_string()));
    let mut files = files.each_ref().map(|(name, text)| (name.as_str(), text.as_bytes()));
    let with_next_first = |_| {
        files.rotate_left(1);
        kind(&files)
    };
    check((0..8).map(with_next_first).collect());
}

#[test]
fn archives() {
    fn zstd(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.include_checksum(true).and_then(|()| encoder.write_all(bytes)).unwrap();
        encoder.finish().unwrap()
    }
    /// Damage to stored blocks shows only in the checksum at the very end.
    fn stored_gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }
    let packed = |suffix: &'static str, has_checksum, pack: fn(Files) -> Vec<u8>| {
        let inner = traced(&[(&format!("#_{CODE}"), &of_example(CODE))]).files;
        Kind { files: Box::new(move |case| vec![(format!("{case}.{suffix}"), pack(inner(case)))]), has_checksum }
    };
    let lone =
        kind(&[(&format!("#_{TRACE}.gz"), &gzip(&of_example(TRACE))), (&format!("#_{CODE}"), &of_example(CODE))]);
    check(vec![
        packed("tar", false, tar),
        packed("tar.gz", true, |files| stored_gzip(&tar(files))),
        packed("tar.zst", true, |files| zstd(&tar(files))),
        packed("zip", true, zip),
        Kind { has_checksum: true, ..lone },
    ]);
}
