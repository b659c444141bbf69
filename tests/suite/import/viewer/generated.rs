//! Writes what the decoder gives as a viewer's folder, which must read back the same.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use wavelake::import::viewer::{self, Folder};
use wavelake::model::{DiagnosticKind as Kind, *};
use wavelake::trace::generate::{Listing, Plan};

use crate::import::mutations::{damage, input};
use crate::support::Scratch;
use crate::trace::decoded::{Decoded, DecodedWave, decode, read_all};
use crate::trace::kernels::{KERNEL, generate, kernel, random_dispatch};

type Files = BTreeMap<String, String>;

const FIRST_WAVE: &str = "se3_sm0_sl0_wv0.json";

fn folder(decoded: &Decoded, code: &Listing) -> Files {
    // As with unlabelled code, the rows list only what ran, and count from 1.
    let indices: BTreeMap<Vaddr, usize> =
        decoded.records().filter_map(|record| record.vaddr).unique().zip(1..).collect();
    let row = |(&vaddr, index)| {
        let (function, position) = code.locate(Pc::InObject(1, vaddr)).unwrap();
        json!([function.instructions[position].text, 0, index, "", 1, vaddr, 0, 0, 0, 0])
    };
    let mut files = BTreeMap::from([("code.json".to_owned(), json!({"code": indices.iter().map(row).collect_vec()}))]);

    let mut index = json!({"gfxip": 9, "counter_names": ["A", "B:3"]});
    let mut turns = BTreeMap::new();
    for wave in &decoded.waves {
        let Place { simd, slot, .. } = wave.wave.place;
        let turn = *turns.entry((simd, slot)).and_modify(|turn| *turn += 1).or_insert(0);
        let name = format!("se3_sm{simd}_sl{slot}_wv{turn}.json");
        index["wave_filenames"]["3"][simd.to_string()][slot.to_string()][turn.to_string()] = json!([name, 0, 0]);
        files.insert(name, wave_file(wave, &indices));
    }
    let events = decoded.stays.iter().flat_map(|stay| [(stay.begin, 1, stay.place), (stay.end, 0, stay.place)]);
    let events =
        events.sorted().filter_map(|(time, starts, at)| Some(json!([time?, at.cu, at.simd, at.slot, starts, 7])));
    let kernels = json!({"0": "0 / 0x0", "7": format!("1 / {KERNEL:#x}")});
    let clocks = decoded.clocks.iter().map(|pair| [pair.time, pair.realtime_ticks]).collect_vec();
    let counters = decoded
        .counter_samples
        .iter()
        .map(|&CounterSample { time, cu, bank, values: [a, b, c, d] }| json!([time, a, b, c, d, cu, bank]));
    let markers = decoded
        .markers
        .iter()
        .map(|&Marker { time, place, value, .. }| json!([time, value, place.cu, place.simd, place.slot, 0]));
    let markers = markers.collect_vec();
    let (early, late) = markers.split_at(markers.len() / 2);
    let side_files = [
        ("filenames.json", index),
        ("occupancy.json", json!({"3": events.collect_vec(), "dispatches": kernels})),
        ("realtime.json", json!({"SE3": clocks, "SE4": [[1, 2]], "metadata": {"frequency": decoded.realtime_hz}})),
        ("se3_perfcounter.json", json!({"data": counters.collect_vec()})),
        ("shaderdata_3_2.json", json!({"records": early, "records_schema": ["time"]})),
        ("shaderdata_3_10.json", json!({"records": late})),
    ];
    files.extend(side_files.map(|(name, json)| (name.to_owned(), json)));
    files.into_iter().map(|(name, json)| (name, json.to_string())).collect()
}

fn wave_file(wave: &DecodedWave, indices: &BTreeMap<Vaddr, usize>) -> Value {
    let instructions = wave.records.iter().map(|record| {
        let index = record.vaddr.map_or(0, |vaddr| indices[&vaddr]);
        json!([record.time, record.category.index(), record.stall, record.duration, index])
    });
    json!({"name": "SE3", "wave": {
        "begin": wave.wave.begin, "end": wave.end.unwrap().time, "cu": wave.wave.place.cu,
        "instructions": instructions.collect_vec(), "waitcnt": [[3, [[1, 0], [2, 0]]]],
        "timeline": wave.states.iter().map(|span| json!([span.state.index(), span.duration])).collect_vec(),
    }})
}

/// With the folder's findings before the reader's.
fn read(files: &Files, code: &Listing) -> Decoded {
    let scratch = Scratch::empty();
    let (folder, findings) =
        Folder::open(&files.iter().map(|(name, text)| (name.clone(), input(&scratch, name, text))).collect());
    assert_eq!(folder.engines(), [3]);
    let mut decoded = read_all(folder.reader(3, code), |_| {});
    decoded.diagnostics.splice(..0, findings);
    decoded
}

/// Leaves out what a folder cannot hold, and orders what has no one order.
fn comparable(mut decoded: Decoded) -> Decoded {
    let ordinals = decoded.waves.iter().map(|wave| wave.wave).sorted_by_key(|wave| (wave.begin, wave.place));
    let ordinals: BTreeMap<_, _> = ordinals.map(|wave| wave.ordinal).zip(0..).collect();
    for wave in &mut decoded.waves {
        wave.wave = Wave { ordinal: ordinals[&wave.wave.ordinal], lanes: None, workgroup: None, ..wave.wave };
        // A folder does not tell them from traps.
        wave.end = wave.end.map(|end| WaveEnd { context_switches: 0, ..end });
    }
    for marker in &mut decoded.markers {
        *marker =
            Marker { wave: marker.wave.map(|ordinal| ordinals[&ordinal]), launched: None, entry: None, ..*marker };
    }
    decoded.waves.sort_by_key(|wave| wave.wave.ordinal);
    decoded.stays.sort_by_key(|stay| (stay.place, stay.begin));
    Decoded { launches: Vec::new(), ..decoded }
}

fn looping(workgroups: u32, trips: u32) -> (Listing, Vec<u8>) {
    let lines = ["s_ttracedata", "ds_read_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "s_cbranch_scc1 65532", "s_endpgm"];
    let (code, markers) = (kernel(&lines), BTreeMap::from([(KERNEL, 0xFFFF_FFF0)]));
    let plan = Plan { workgroups, trips, markers, counter_interval: Some(256), clocks: true, ..Plan::new(KERNEL) };
    let (bytes, _) = generate(&code, &plan);
    (code, bytes)
}

fn small() -> (Listing, Decoded, Files) {
    let (code, bytes) = looping(2, 3);
    let decoded = decode(&bytes, &code);
    let files = folder(&decoded, &code);
    (code, comparable(decoded), files)
}

#[test]
fn a_folder_gives_what_the_raw_trace_gives() {
    let random = (0..12).map(random_dispatch).map(|(code, plan)| (generate(&code, &plan).0, code));
    let many_and_long = [looping(100, 2), looping(2, 3000)].map(|(code, bytes)| (bytes, code));
    for (case, (bytes, code)) in random.chain(many_and_long).enumerate() {
        let raw = decode(&bytes, &code);
        let decoded = read(&folder(&raw, &code), &code);
        assert!(decoded.waves.is_sorted_by_key(|wave| wave.wave.begin));
        let (mut decoded, mut raw) = (comparable(decoded), comparable(raw));
        for (wave, raw) in decoded.waves.drain(..).zip_eq(raw.waves.drain(..)) {
            assert_eq!((wave.wave, wave.end), (raw.wave, raw.end), "case {case}");
            assert!(wave == raw, "case {case}");
        }
        assert_eq!(decoded, raw, "case {case}");
    }
}

#[test]
fn long_waves_come_in_many_batches_that_settle_in_turn() {
    let (scratch, (code, bytes)) = (Scratch::empty(), looping(2, 3000));
    let files = folder(&decode(&bytes, &code), &code);
    let files = files.iter().map(|(name, text)| (name.clone(), input(&scratch, name, text))).collect();
    let (folder, _) = Folder::open(&files);
    assert_eq!(
        (files.index().generation(), files.index().counter_names()),
        (Some(Generation::Gfx9), &["A".into(), "B:3".into()][..])
    );
    let (mut reader, mut batch, mut settled) = (folder.reader(3, &code), TraceBatch::default(), Vec::new());
    while reader.read(&mut batch) {
        settled.push(batch.settled_until);
    }
    assert!(settled.len() > 3 && settled.is_sorted() && settled.iter().dedup().count() > 3, "{settled:?}");
    assert_eq!(settled.last(), Some(&Cycles::MAX));
}

#[test]
fn files_saved_again_read_the_same() {
    let (code, raw, mut files) = small();
    for text in files.values_mut() {
        *text = format!("\u{feff}{:#}\n", serde_json::from_str::<Value>(text).unwrap()).replace('\n', "\r\n");
    }
    assert_eq!(comparable(read(&files, &code)), raw);
}

#[test]
fn waves_need_neither_the_index_nor_the_occupancy() {
    let (code, raw, mut files) = small();
    files.retain(|name, _| name == "code.json" || viewer::wave_engine(name) == Some(3));
    assert_eq!(comparable(read(&files, &code)).waves, raw.waves);

    files.remove("code.json");
    let decoded = read(&files, &code);
    assert_eq!(decoded.diagnostic(Kind::UnknownAddresses).count, Some(raw.records().count() as i64));
}

#[test]
fn absent_waves_are_one_finding() {
    let (code, raw, mut files) = small();
    files.retain(|name, _| viewer::wave_engine(name).is_none());
    let decoded = read(&files, &code);
    assert_eq!(
        (decoded.kinds(), decoded.diagnostics[0].count),
        (vec![Kind::MissingFile], Some(raw.waves.len() as i64))
    );
    assert_eq!(decoded.stays.len(), raw.stays.len());
}

#[test]
fn waves_that_the_trace_cut_are_incomplete_with_or_without_occupancy() {
    let (code, bytes) = looping(2, 50);
    let raw = decode(&bytes[..bytes.len() / 2], &code);
    assert!(raw.waves.iter().all(|wave| !wave.end.unwrap().complete));
    let mut files = folder(&raw, &code);
    for _ in 0..2 {
        assert_eq!(read(&files, &code).diagnostic(Kind::IncompleteWaves).count, Some(raw.waves.len() as i64));
        files.remove("occupancy.json");
    }
}

#[test]
fn a_cut_wave_file_keeps_its_whole_records() {
    let (code, raw, mut files) = small();
    let whole = files[FIRST_WAVE].clone();
    let is_first = |wave: &&DecodedWave| (wave.wave.place.simd, wave.wave.place.slot) == (0, 0);
    let records = &raw.waves.iter().find(is_first).unwrap().records;
    let list = whole.find("[[").unwrap();
    for length in (list..whole.len()).step_by(11) {
        files.insert(FIRST_WAVE.into(), whole[..length].into());
        let decoded = read(&files, &code);
        let kept = whole[list..length].matches(']').count().min(records.len());
        assert_eq!(decoded.waves.iter().find(is_first).unwrap().records, records[..kept], "{length}");
        assert_eq!(decoded.kinds(), [Kind::CutFile, Kind::IncompleteWaves], "{length}");
    }
}

#[test]
fn every_form_of_occupancy_gives_stays() {
    let place = Place { cu: 9, simd: 2, slot: 5 };
    let packed = |time: u64, starts: u64| (time / 8) << 23 | 9 << 19 | starts << 18 | 5 << 14 | 2 << 12 | 7;
    let (begin, end) = (1 << 43, (1 << 43) + 80);
    let announced =
        json!({"3": [{"kind": "event"}, {"kernel_id": 7, "entry_point": {"code_object_id": 1, "address": KERNEL}}]});
    let forms = [
        (json!({"3": [packed(begin, 1), packed(end, 0)], "dispatches": {"7": "1 / 0x1000"}}), None),
        (json!({"3": [[begin, 9, 2, 5, 1, 7], [end, 9, 2, 5, 0, 7]], "dispatches": {"7": "_Z4copyv"}}), None),
        (
            json!({"3": [[begin, 9, 2, 5, 1, 7, 1, 0, true, 21, 0], [end, 9, 2, 5, 0, 7, 0, 0, 0, 0, 0]], "events": announced}),
            Some(21),
        ),
    ];
    for (occupancy, workgroup) in forms {
        let files = [
            ("occupancy.json", occupancy),
            ("code.json", json!({"code": [["; _Z4copyv", 100, 0, "", 1, KERNEL, 0, 0]]})),
            (
                "se3_sm2_sl5_wv0.json",
                json!({"wave": {"cu": 9, "begin": begin + 4, "end": end + 4, "instructions": null}}),
            ),
        ];
        let decoded = read(&files.map(|(name, json)| (name.to_owned(), json.to_string())).into(), &kernel(&[]));
        let entry = Some(Pc::InObject(1, KERNEL));
        assert_eq!(decoded.stays, [Stay { place, begin: Some(begin as i64), end: Some(end as i64), entry }]);
        assert_eq!((decoded.waves[0].wave.entry, decoded.waves[0].wave.workgroup), (entry, workgroup));
    }
}

/// Each round damages every file of a folder of its own, and one ingest takes them all.
#[test]
fn damage_never_panics() {
    let (scratch, (_, _, files)) = (Scratch::empty(), small());
    for round in 0..60 {
        for (seed, (name, text)) in (round * 100..).zip(&files) {
            let bytes = if name == "code.json" && round % 5 > 0 {
                text.clone().into()
            } else {
                damage(text.as_bytes(), seed + round)
            };
            scratch.write(&format!("in/ui_output_agent_1_dispatch_{}/{name}", round + 1), bytes);
        }
    }
    let far = (1_i64 << 48) - 1;
    let rows = json!([
        [far, 6, 0, 4, 1],
        [-far, 6, -9, -4, 2],
        [5, 99, 1_i64 << 35, 4, 3],
        [0, -1, 0, 1_i64 << 35, -1],
        [i64::MAX, 6, 0, 4, 1]
    ]);
    let wave = json!({"wave": {"cu": 0, "begin": far, "end": -far, "instructions": rows, "timeline": [[9, far], [2, far], [2, -5]]}});
    scratch.write("in/ui_output_agent_1_dispatch_2/se3_sm3_sl9_wv0.json", wave.to_string());
    scratch.ingest().succeeds();
    assert_eq!(scratch.rows("select distinct health from captures"), ["partial"]);
    assert!(scratch.number("select count(code_id) from instructions") > 1000);
}
