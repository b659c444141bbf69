//! Real traces against what AMD's decoder 0.1.6 returns for them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use arrow::util::display::array_value_to_string;
use itertools::Itertools;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::decoded::{Decoded, try_decode};
use super::kernels::kernel;
use crate::support::real_captures;

/// Each row's values in the named columns, with spaces between them.
fn expected(case: &Path, table: &str, columns: &str) -> Vec<String> {
    let file = File::open(case.join(format!("expected/{table}.parquet"))).unwrap();
    let mut rows = Vec::new();
    for batch in ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap().map(Result::unwrap) {
        let columns = columns.split(' ').map(|name| batch.column_by_name(name).unwrap()).collect_vec();
        let row = |row| columns.iter().map(|column| array_value_to_string(column, row).unwrap()).join(" ");
        rows.extend((0..batch.num_rows()).map(row));
    }
    rows
}

fn decode_all(case: &Path) -> BTreeMap<String, Decoded> {
    let files = walkdir::WalkDir::new(case).into_iter().map(Result::unwrap);
    let traces = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "att"));
    let decode = |path: &Path| try_decode(&fs::read(path).unwrap(), &kernel(&[]), 10_000).unwrap();
    traces.map(|file| (file.file_name().to_str().unwrap().to_owned(), decode(file.path()))).collect()
}

/// These captures have no scaled matrix instructions or suppressed barrier waits, so their timings do not depend on their code.
#[test]
fn timings_and_states_equal_amds() {
    let Some(captures) = real_captures() else { return };
    let gfx9 = ["gfx942-rocprofv2", "gfx950-tinygrad-gemm", "gfx950-wave-32se"];
    let gfx11 = ["gfx1100-barriers", "gfx1100-gemm", "gfx1100-gemm-small", "gfx1100-lds-barrier"];
    let gfx12 = ["gfx1200-gemm", "gfx1200-gemm-small", "gfx1200-handwritten", "gfx1200-wmma"];
    for case in [&gfx9[..], &gfx11, &gfx12].concat().into_iter().map(|case| captures.join(case)) {
        let (mut waves, mut records, mut states) = (Vec::new(), Vec::new(), Vec::new());
        for (file, decoded) in decode_all(&case) {
            for wave in decoded.waves {
                let key = format!("{file} {} {} {}", wave.wave.place.simd, wave.wave.place.slot, wave.wave.begin);
                waves.push(format!("{key} {}", wave.end.unwrap().time));
                for (seq, record) in wave.records.iter().enumerate() {
                    records.push(format!(
                        "{key} {seq} {} {} {} {}",
                        record.time, record.category, record.stall, record.duration
                    ));
                }
                for (seq, span) in wave.states.iter().enumerate() {
                    states.push(format!("{key} {seq} {} {}", span.state, span.duration));
                }
            }
        }
        for (table, columns, ours) in [
            ("waves", "end_time", waves),
            ("instructions", "seq time category stall duration", records),
            ("wave_states", "seq state duration", states),
        ] {
            let theirs = expected(&case, table, &format!("file simd slot begin_time {columns}"));
            assert_eq!(ours.len(), theirs.len(), "{table} of {case:?}");
            let difference = ours.iter().sorted().zip(theirs.iter().sorted()).find(|(ours, theirs)| ours != theirs);
            assert_eq!(difference, None, "{table} of {case:?}");
        }
    }
}
