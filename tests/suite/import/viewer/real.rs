//! Real folders, against values read from their own files.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Scratch, real_captures};

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn sum(rows: &[Value], position: usize) -> i64 {
    rows.iter().map(|row| row[position].as_i64().unwrap()).sum()
}

/// The wave files' totals must be those of `code.json`, which rocprofv3 worked out apart from them.
fn check(folder: &Path) {
    let scratch = Scratch::empty();
    scratch.run(&["ingest", "-o", "ds"]).arg(folder).succeeds();
    let code = json(&folder.join("code.json"));
    let (hits, latency) = (sum(list(&code["code"]), 6), sum(list(&code["code"]), 7));

    let index = json(&folder.join("filenames.json"));
    let inner = |level: Vec<&'_ Value>| -> Vec<Value> {
        level.iter().flat_map(|map| map.as_object().unwrap().values()).cloned().collect()
    };
    let named = (0..4).fold(vec![index["wave_filenames"].clone()], |level, _| inner(level.iter().collect()));
    let waves = named.into_iter().filter(|wave| folder.join(wave[0].as_str().unwrap()).exists()).collect_vec();

    let occupancy = json(&folder.join("occupancy.json"));
    let starts = |event: &&Value| event.as_u64().map_or_else(|| event[4] == 1, |word| word >> 18 & 1 == 1);
    let stays = occupancy.as_object().unwrap().values().flat_map(list).filter(starts).count();

    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let streamed = files.filter(|file| file.to_string_lossy().ends_with("_perfcounter.json"));
    let counted: i64 =
        streamed.map(|file| json(&file)).flat_map(|file| (1..=4).map(move |slot| sum(list(&file["data"]), slot))).sum();

    let query = "select * from (select sum(hits), sum(latency) from instruction_stats),
        (select count(kernel_id) n, coalesce(sum(end_time - begin_time), 0) cycles from waves where complete),
        (select count(kernel_id) stays from occupancy), (select coalesce(sum(value), 0) counted from trace_counters)";
    let cycles = sum(&waves, 2) - sum(&waves, 1);
    assert_eq!(
        scratch.rows(query),
        [format!("{hits},{latency},{},{cycles},{stays},{counted}", waves.len())],
        "{folder:?}"
    );
}

#[test]
fn every_folder_agrees_with_its_listing_index_occupancy_and_counters() {
    let Some(captures) = real_captures() else { return };
    let files = walkdir::WalkDir::new(captures).into_iter().map(|entry| entry.unwrap().into_path());
    let folders = files.filter(|file| file.ends_with("occupancy.json")).collect_vec();
    assert!(!folders.is_empty());
    folders.iter().for_each(|file| check(file.parent().unwrap()));
}

#[test]
fn the_viewers_samples_keep_their_reasons() {
    let Some(folder) = real_captures().map(|captures| captures.join("pc-sampling-viewer")) else { return };
    let code = json(&folder.join("code.json"));
    let reasons = list(&code["code"]).iter().map(|row| row[12].clone()).collect_vec();
    let expected = format!("{},{},{}", sum(list(&code["code"]), 10), sum(list(&code["code"]), 11), sum(&reasons, 3));
    let query = "select sum(samples) filter (where issued), sum(samples) filter (where not issued),
                        sum(samples) filter (where stall_reason = 'waitcnt') from sample_stats";
    assert_eq!(Scratch::empty().rows_in(folder.to_str().unwrap(), query), [expected]);
}
