//! What is written is what the stock Parquet reader reads.

use arrow::compute::{cast, max, min};
use arrow::datatypes::Int64Type;
use parquet::file::statistics::Statistics;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use wavelake::model::{Enumeration, StallReason, WaveState};
use wavelake::tables::{CaptureRow, Captures, PcSampleRow, PcSamples, Timestamp, WaveStateRow, WaveStates};

use super::*;

/// Writes the rows in batches of `batch`, and checks the values and the statistics. Returns the number of row groups.
fn round_trip<C: Columns<Row: Clone>>(rows: &[C::Row], batch: usize) -> usize {
    let dataset = Dataset::temporary().unwrap();
    let Admission::Write(attempt) = dataset.admit(submission("a")).unwrap() else { panic!("known") };
    let (id, mut writer, mut builder) = (attempt.capture_id(), attempt.writer(0), C::default());
    for rows in rows.chunks(batch) {
        rows.iter().for_each(|row| builder.push(row.clone()));
        writer.write(&mut builder).unwrap();
    }
    writer.finish().unwrap();
    attempt.commit(Health::Ok).unwrap();

    let found = read(&dataset, C::TABLE);
    assert!(found["capture_id"].as_primitive::<Int64Type>().iter().all(|value| value == Some(id)));
    rows.iter().for_each(|row| builder.push(row.clone()));
    for (expected, column) in builder.take_arrays().iter().zip_eq(&C::TABLE.columns[1..]) {
        assert_eq!(&found[column.name], &cast(expected, &column.column_type.arrow()).unwrap(), "{}", column.name);
    }

    let file = dataset.snapshot().unwrap().files(C::TABLE).unwrap().remove(0);
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(file.path).unwrap()).unwrap();
    let mut start = 0;
    for group in reader.metadata().row_groups() {
        let rows = found.slice(start, group.num_rows() as usize);
        start += rows.num_rows();
        for (chunk, array) in group.columns().iter().zip(rows.columns()) {
            let statistics = chunk.statistics().unwrap();
            assert_eq!(statistics.null_count_opt(), Some(array.null_count() as u64));
            if let (Statistics::Int64(bounds), Some(array)) = (statistics, array.as_primitive_opt::<Int64Type>()) {
                assert_eq!((bounds.min_opt().copied(), bounds.max_opt().copied()), (min(array), max(array)));
            }
        }
    }
    reader.metadata().num_row_groups()
}

fn sample(value: Option<i64>) -> PcSampleRow {
    let plain = value.unwrap_or(7);
    PcSampleRow {
        time_ns: plain,
        dispatch_id: value,
        code_id: None,
        exec_mask: !plain as u64,
        active_lanes: plain % 64,
        issued: value.map(|value| value % 2 == 0),
        stall_reason: value.map(|value| StallReason::ALL[value as usize % 3]),
        ..PcSampleRow::default()
    }
}

#[test]
fn integers_of_every_shape_round_trip_with_nulls() {
    let shapes: [fn(i64, i64) -> i64; 11] = [
        |_, _| -5,
        |row, _| row,
        |row, _| row / 100,
        |row, _| row % 300,
        |row, _| if row < 40 { row % 2 } else { 7 - row / 200 },
        |row, _| (i64::MAX - 100).wrapping_add(row),
        |row, _| if row == 70 { 0 } else { 5 + row },
        |_, random| random % 100,
        |_, random| random,
        |row, random| if row % 50 == 49 { random >> (row % 64) } else { row * row },
        |row, _| [i64::MAX, i64::MIN].get(row as usize % 100).copied().unwrap_or(row),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for shape in shapes {
        for (count, batch, nulls) in [(1, 1, 0.0), (129, 129, 0.0), (1000, 333, 0.0), (1000, 161, 0.2), (60, 2, 0.7)] {
            let mut value = |row| Some(shape(row, random.random())).filter(|_| !random.random_bool(nulls));
            round_trip::<PcSamples>(&(0..count).map(|row| sample(value(row))).collect_vec(), batch);
        }
    }
}

#[test]
fn a_long_table_is_cut_into_row_groups_and_outgrows_a_dictionary() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let rows = (0..320_000).map(|row| WaveStateRow {
        wave_id: row / 3000,
        time: row * 4 % 100_000,
        state: WaveState::ALL[random.random_range(0..WaveState::ALL.len())],
        duration: random.random_range(0..1 << 20),
    });
    assert_eq!(round_trip::<WaveStates>(&rows.collect_vec(), 100_001), 2);
}

#[test]
fn timestamps_text_and_floats_round_trip() {
    let time = Timestamp::from_timestamp_micros(1_700_000_000_123_456).unwrap();
    let capture = |full: bool| CaptureRow {
        name: "a\0\n名".to_owned(),
        gpu: full.then(String::new),
        ingested_at: time,
        recorded_at: full.then_some(time),
        input_digest: digest(b""),
        producer: None,
        wavelake_version: String::new(),
        timing_rules: None,
        health: if full { Health::Ok } else { Health::Partial },
    };
    round_trip::<Captures>(&[capture(true), capture(false)], 2);
    round_trip::<Counters>(&[0.1, -1e300].map(|value| CounterRow { value, ..counter("a") }), 1);
}
