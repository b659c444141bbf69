//! The dataset, through its library interface and through the commands that look after it.

mod bucket;
mod columns;
mod commits;
mod declarations;
mod housekeeping;
mod index;
mod processes;
mod released;
mod rules;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::support::kernels::example;
use crate::support::{Scratch, Wavelake};
use arrow::array::{AsArray, RecordBatch};
use arrow::compute::concat_batches;
use itertools::Itertools;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use wavelake::dataset::{Admission, Attempt, Dataset, FileDigest, Outcome, Submission, digest};
use wavelake::tables::{self, Columns, CounterRow, Counters, Health, Labels, Table};

/// Copies one small dispatch of the example as the output of another process, which makes it another capture.
fn add_run(scratch: &Scratch, run: u32) -> String {
    let folder = format!("in/run{run}");
    for name in ["4242_shader_engine_0_2.att", "4242_shader_engine_1_2.att", "gfx942_code_object_id_2.out"] {
        scratch.copy(&example(&format!("trace/generated/1000_{name}")), &format!("{folder}/{run}_{name}"));
    }
    folder
}

/// Runs 1 to `count`, not yet ingested.
fn runs(count: u32) -> Scratch {
    let scratch = Scratch::empty();
    (1..=count).for_each(|run| drop(add_run(&scratch, run)));
    scratch
}

fn command(scratch: &Scratch, words: &str) -> Wavelake {
    scratch.run(&words.split(' ').collect_vec())
}

/// A file for each letter.
fn files(letters: &str) -> Vec<FileDigest> {
    letters.chars().map(String::from).map(|name| FileDigest { digest: digest(name.as_bytes()), name }).collect()
}

fn submission(letters: &str) -> Submission {
    Submission { name: letters.to_owned(), measurements: files(letters), ..Submission::default() }
}

fn labelled(letters: &str, key: &str, value: &str) -> Submission {
    Submission { labels: [(key.to_owned(), value.to_owned())].into(), ..submission(letters) }
}

fn write<C: Columns>(attempt: &Attempt, part: u32, rows: impl IntoIterator<Item = C::Row>) {
    let (mut builder, mut writer) = (C::default(), attempt.writer(part));
    rows.into_iter().for_each(|row| builder.push(row));
    writer.write(&mut builder).unwrap();
    writer.finish().unwrap();
}

fn counter(name: &str) -> CounterRow {
    CounterRow { dispatch_id: None, name: name.to_owned(), value: 1.0 }
}

/// Writes a row of `counters` for each measurement file, unless they are known.
fn try_begin(dataset: &Dataset, submission: Submission) -> anyhow::Result<Option<Attempt>> {
    let rows = submission.measurements.iter().map(|file| counter(&file.name)).collect_vec();
    let Admission::Write(attempt) = dataset.admit(submission)? else { return Ok(None) };
    write::<Counters>(&attempt, 0, rows);
    Ok(Some(attempt))
}

fn begin(dataset: &Dataset, submission: Submission) -> Attempt {
    try_begin(dataset, submission).unwrap().expect("the files are known")
}

fn store(dataset: &Dataset, submission: Submission) {
    assert_eq!(begin(dataset, submission).commit(Health::Ok).unwrap(), Outcome::Committed);
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).sorted().collect()
}

/// Reads every file of the table's folder, as a reader does that knows nothing of manifests.
fn read(dataset: &Dataset, table: &Table) -> RecordBatch {
    let batches = entries(dataset.path().join(table.name)).into_iter().flat_map(|path| {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
        assert_eq!(reader.schema().fields(), table.schema().fields());
        reader.build().unwrap().map(Result::unwrap)
    });
    concat_batches(&table.schema(), &batches.collect_vec()).unwrap()
}

fn texts(batch: &RecordBatch, column: &str) -> Vec<String> {
    batch[column].as_string::<i32>().iter().map(|text| text.unwrap().to_owned()).collect()
}

/// The letters of the stored measurement files, each as often as it is counted.
fn stored(dataset: &Dataset) -> String {
    assert_tidy(dataset);
    texts(&read(dataset, Counters::TABLE), "name").iter().sorted().join("")
}

fn labels(dataset: &Dataset) -> String {
    let rows = read(dataset, Labels::TABLE);
    texts(&rows, "key")
        .iter()
        .zip(texts(&rows, "value"))
        .map(|(key, value)| format!("{key}={value}"))
        .sorted()
        .join(" ")
}

/// Nothing is staged, and each table's folder holds the committed files and the one without rows.
fn assert_tidy(dataset: &Dataset) {
    assert_eq!(entries(dataset.path().join("_staging")), [] as [PathBuf; 0]);
    let snapshot = Dataset::open(dataset.path()).unwrap().snapshot().unwrap();
    for table in tables::ALL {
        let folder = dataset.path().join(table.name);
        let committed = snapshot
            .files(table)
            .unwrap()
            .into_iter()
            .inspect(|file| assert_eq!(file.path.metadata().unwrap().len(), file.size));
        let expected = committed.map(|file| file.path).chain([folder.join("0-empty-0.parquet")]);
        assert_eq!(entries(&folder), expected.sorted().collect_vec());
    }
}
