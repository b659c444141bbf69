//! Turns a table's arrays into a Parquet file.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, Int64Array, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;

use crate::tables::Table;

pub fn empty_file(table: &Table) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    FileEncoder::new(&mut bytes, table, 0)?.finish()?;
    Ok(bytes)
}

pub struct FileEncoder<W: Write + Send> {
    file: ArrowWriter<W>,
    schema: SchemaRef,
    capture_id: i64,
}

impl<W: Write + Send> FileEncoder<W> {
    pub fn new(sink: W, table: &Table, capture_id: i64) -> Result<Self> {
        Ok(Self { file: ArrowWriter::try_new(sink, table.schema(), None)?, schema: table.schema(), capture_id })
    }

    pub fn write(&mut self, arrays: &[ArrayRef]) -> Result<()> {
        let mut columns: Vec<ArrayRef> = vec![Arc::new(Int64Array::from_value(self.capture_id, arrays[0].len()))];
        for (array, field) in arrays.iter().zip(self.schema.fields().iter().skip(1)) {
            columns.push(cast(array, field.data_type())?);
        }
        Ok(self.file.write(&RecordBatch::try_new(self.schema.clone(), columns)?)?)
    }

    /// Returns the size of the file.
    pub fn finish(mut self) -> Result<u64> {
        self.file.finish()?;
        Ok(self.file.bytes_written() as u64)
    }
}
