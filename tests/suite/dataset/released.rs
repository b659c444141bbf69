//! A dataset of each released format version, made from the generated example. Every later release must open it whole.

use std::fs::File;
use std::path::Path;

use wavelake::tables;

use crate::support::Scratch;

#[test]
fn a_dataset_of_format_1_opens_whole_and_can_be_added_to() {
    let scratch = Scratch::with_example();
    let packed = File::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/datasets/format-1.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(packed)).unpack(scratch.path("")).unwrap();

    let kept = "select count(*), count(distinct wave_id), max(value) from instructions i \
                join labels l on l.capture_id = i.capture_id where key = 'run'";
    assert_eq!(scratch.rows(kept), ["6432,48,first"]);
    assert_eq!(scratch.number("select count(*) from pc_samples"), 1);

    // Other readers fail on a folder of mixed schemas, so a change of columns needs a new version and a migration.
    for table in tables::ALL {
        let file = File::open(scratch.path(&format!("ds/{}/0-empty-0.parquet", table.name))).expect(table.name);
        let stored = parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
        let columns = |schema: &arrow::datatypes::Schema| {
            let fields = schema.fields().iter();
            fields
                .map(|field| (field.name().clone(), field.data_type().clone(), field.is_nullable()))
                .collect::<Vec<_>>()
        };
        assert_eq!(columns(stored.schema()), columns(&table.schema()), "{}", table.name);
    }

    scratch.write("other/se0.att", scratch.read("in/generated/1000_4242_shader_engine_0_1.att"));
    scratch.run(&["ingest", "other", "-o", "ds"]).succeeds();
    scratch.run(&["verify", "ds"]).succeeds();
    assert_eq!(scratch.rows(kept), ["6432,48,first"]);
}
