//! Every CSV file of the real captures, against what the `csv` crate reads from it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::*;
use crate::support::real_captures;

type Record = HashMap<String, String>;

/// Each file that has one of the columns, with its records. Column names are in lower case.
fn files_with(columns: &[&str]) -> Vec<(PathBuf, Vec<Record>)> {
    let Some(captures) = real_captures() else { return Vec::new() };
    let paths = walkdir::WalkDir::new(captures).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let mut reader = ::csv::ReaderBuilder::new().trim(::csv::Trim::All).from_path(&path).unwrap();
        let names = reader.headers().unwrap().iter().map(str::to_lowercase).collect_vec();
        names.iter().find(|name| columns.contains(&name.as_str()))?;
        let named = |record: ::csv::StringRecord| names.iter().cloned().zip(record.iter().map(String::from)).collect();
        Some((path, reader.records().map(|record| named(record.unwrap())).collect()))
    };
    let files = paths.filter(|path| path.extension().is_some_and(|it| it == "csv")).filter_map(read).collect_vec();
    assert!(!files.is_empty());
    files
}

/// In any order. A file that is no measurement comes with one.
#[track_caller]
fn assert_gives(file: &Path, beside: Option<&str>, query: &str, expected: impl IntoIterator<Item = Vec<String>>) {
    let scratch = Scratch::empty();
    scratch.copy(file, &format!("in/{}", file.file_name().unwrap().display()));
    if let Some(text) = beside {
        let name = file.file_name().unwrap().to_str().unwrap();
        scratch.write(&format!("in/{}kernel_trace.csv", name.strip_suffix("agent_info.csv").unwrap_or("")), text);
    }
    let text = scratch.rows_in("in", query).join("\n");
    let mut reader = ::csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let rows = reader.deserialize::<Vec<String>>().map(Result::unwrap).sorted().collect_vec();
    let expected = expected.into_iter().sorted().collect_vec();
    assert_eq!(rows.iter().zip(&expected).find(|(ours, theirs)| ours != theirs), None, "{}", file.display());
    assert_eq!(rows.len(), expected.len(), "{}", file.display());
}

/// Of each list of names, the first that the record has.
fn fields(record: &Record, columns: &[&str]) -> Vec<String> {
    let field = |names: &&str| names.split(' ').find_map(|name| record.get(name)).cloned().unwrap_or_default();
    columns.iter().map(field).collect()
}

#[test]
fn samples() {
    let query = "select time_ns, exec_mask, dispatch_id, text, correlation_id, wave_count, issued,
        upper(coalesce(stall_reason, instruction_type)) from pc_samples join code using (code_id)";
    for (file, records) in files_with(&["sample_timestamp"]) {
        let row = |record: &Record| {
            let columns =
                ["sample_timestamp", "exec_mask", "dispatch_id", "instruction", "correlation_id", "wave_count"];
            let suffix = |column: &str, after| record[column].split_once(after).unwrap().1.to_owned();
            let snapshot = match record.get("wave_issued_instruction").map(String::as_str) {
                Some("1") => ["true".into(), suffix("instruction_type", "_TYPE_")],
                Some(_) => ["false".into(), suffix("stall_reason", "_REASON_")],
                None => Default::default(),
            };
            [fields(record, &columns), snapshot.into()].concat()
        };
        assert_gives(&file, None, query, records.iter().map(row));
    }
}

#[test]
fn samples_pasted_from_a_web_page() {
    let Some(captures) = real_captures() else { return };
    let read = |file| ingested(std::fs::read(captures.join(file)).unwrap());
    let (pasted, clean) =
        (read("pc-sampling-pasted/samples.txt"), read("pc-sampling-docs/pc_sampling_host_trap_debug.csv"));
    let query = format!("{SAMPLES}, 5");
    assert_eq!(pasted.rows(&query).len(), 21);
    assert_eq!(pasted.rows(&query), clean.rows(&query));
    assert_eq!(pasted.rows(FINDINGS), ["stray_rows,92"]);
}

#[test]
fn dispatches() {
    let query =
        "select dispatch_id, start_ns, end_ns, coalesce(grid_x, grid_size), coalesce(workgroup_x, workgroup_size),
        sgprs, name from dispatches join kernels using (kernel_id)";
    let columns = [
        "dispatch_id",
        "start_timestamp",
        "end_timestamp",
        "grid_size_x grid_size",
        "workgroup_size_x workgroup_size",
        "sgpr_count sgpr",
        "kernel_name",
    ];
    for (file, records) in files_with(&["kernel_name"]) {
        let row = |record| {
            let mut row = fields(record, &columns);
            row[1..3].iter_mut().for_each(|time| time.truncate(time.find('.').unwrap_or(time.len())));
            row[6] = row[6].replace(" [clone .kd]", "").replace(" (.kd)", "").replace(".kd", "");
            row
        };
        assert_gives(&file, None, query, records.iter().unique_by(|record| &record["dispatch_id"]).map(row));
    }
}

#[test]
fn counters() {
    let query = "select dispatch_id, lower(name), cast(value as bigint) from counters";
    let launch_columns = ["dispatch", "gpu", "grid", "workgroup", "lds", "scratch", "arch", "accum", "sgpr", "wave"];
    let other_columns = ["kernel", "correlation", "start", "end", "obj"];
    for (file, records) in files_with(&["counter_name", "sq_waves"]) {
        let mut totals = BTreeMap::<_, f64>::new();
        for record in &records {
            let values = match record.get("counter_name") {
                Some(name) => vec![(name, &record["counter_value"])],
                None => record.iter().collect(),
            };
            for (name, value) in values {
                let block = name.split('_').next().unwrap();
                if !launch_columns.contains(&block) && !other_columns.contains(&block) && !value.is_empty() {
                    let counter = name.split('[').next().unwrap().to_lowercase();
                    *totals.entry((record["dispatch_id"].clone(), counter)).or_default() +=
                        value.parse::<f64>().unwrap();
                }
            }
        }
        let rows = totals.into_iter().map(|((id, name), value)| vec![id, name, (value as i64).to_string()]);
        assert_gives(&file, None, query, rows);
    }
}

#[test]
fn agents() {
    let query =
        "select name, target, compute_units, wave_size, lds_bytes / 1024, l1_bytes / 1024, l2_bytes / 1024 from agents";
    let columns = [
        "product_name gpu_model",
        "name gpu_arch",
        "cu_count cu_per_gpu",
        "wave_front_size wave_size",
        "lds_size_in_kb",
        "gpu_l1",
        "gpu_l2",
    ];
    let launch = "Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n1,k,5,9\n";
    for (file, records) in files_with(&["agent_type", "gpu_arch"]) {
        let gpus = records.iter().filter(|record| record.get("agent_type").is_none_or(|kind| kind == "GPU"));
        assert_gives(&file, Some(launch), query, gpus.map(|record| fields(record, &columns)));
    }
}

#[test]
fn listings() {
    let query =
        "select text, hits, latency, stall, idle from instruction_stats join code using (code_id) where hits > 0";
    for (file, records) in files_with(&["hitcount"]) {
        let hit = records.iter().filter(|record| record["hitcount"] != "0").collect_vec();
        let row = |record| fields(record, &["instruction", "hitcount", "latency cycles", "stall", "idle"]);
        assert_gives(&file, None, query, hit.into_iter().map(row));
    }
}

/// They are not imported, but the kernel trace beside them must add up to them.
#[test]
fn derived_totals() {
    for (file, records) in files_with(&["totaldurationns"]) {
        let total = |column: &str| records.iter().map(|record| record[column].parse::<i64>().unwrap()).sum::<i64>();
        let folder = file.parent().unwrap().to_str().unwrap();
        let query = "select count(*), sum(end_ns - start_ns) from dispatches where start_ns is not null";
        let scratch = Scratch::empty();
        for entry in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if entry.extension().is_some_and(|extension| extension == "csv") {
                scratch.copy(&entry, &format!("in/{}", entry.file_name().unwrap().display()));
            }
        }
        assert_eq!(scratch.rows_in("in", query), [format!("{},{}", total("calls"), total("totaldurationns"))]);
    }
}
