//! Turns a table's arrays into a Parquet file.
//!
//! The `parquet` crate writes the file, and encodes text, flags and floats. Integers and enumerations are nearly all
//! of the data, and get ready-made pages: the crate's encoders hash every value and pack bits across byte borders,
//! which is several times slower and hides repeats from zstd.

mod chunk;
mod pages;

use std::io::Write;
use std::mem::take;

use anyhow::{Result, ensure};
use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use crate::tables::{Column, ColumnType, Table};
use chunk::{Compressor, EnumerationChunk, IntegerChunk, PAGE_ROWS};

/// A row group ends once it passes either limit. It is what a filter can skip, and what a writer holds in memory.
const GROUP_ROWS: usize = 250_000;
const GROUP_BYTES: usize = 4 << 20;

pub fn empty_file(table: &Table) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    FileEncoder::new(&mut bytes, table, 0, 0)?.finish()?;
    Ok(bytes)
}

pub struct FileEncoder<W: Write + Send> {
    file: SerializedFileWriter<W>,
    stock_writers: ArrowRowGroupWriterFactory,
    compressor: Compressor,
    schema: SchemaRef,
    columns: &'static [Column],
    capture_id: i64,
    /// The open row group, from the column after `capture_id` on. Empty if it has no rows.
    group: Vec<Chunk>,
    group_rows: usize,
}

/// One column of one row group.
enum Chunk {
    Integer(IntegerChunk),
    Enumeration(EnumerationChunk),
    Stock(Box<ArrowColumnWriter>),
}

impl<W: Write + Send> FileEncoder<W> {
    /// `first_rows` is the length of the first write. A short one is taken to be the only one.
    pub fn new(sink: W, table: &Table, capture_id: i64, first_rows: usize) -> Result<Self> {
        let schema = table.schema();
        let (file, stock_writers) =
            ArrowWriter::try_new(sink, schema.clone(), Some(properties(table)))?.into_serialized_writer()?;
        let compressor = Compressor::for_rows(first_rows)?;
        let columns = table.columns;
        Ok(Self { file, stock_writers, compressor, schema, columns, capture_id, group: Vec::new(), group_rows: 0 })
    }

    /// Takes an array for each column after `capture_id`. They must be of one length.
    pub fn write(&mut self, arrays: &[ArrayRef]) -> Result<()> {
        let rows = arrays.first().map_or(0, |array| array.len());
        ensure!(arrays.iter().all(|array| array.len() == rows), "its columns differ in length");
        // A short page costs nearly as much as a full one, so none is left over.
        let page_rows = rows.div_ceil(rows.div_ceil(PAGE_ROWS).max(1)).max(1);
        for start in (0..rows).step_by(page_rows) {
            if self.group.is_empty() {
                self.open_group()?;
            }
            let length = page_rows.min(rows - start);
            for ((chunk, array), field) in self.group.iter_mut().zip(arrays).zip(self.schema.fields().iter().skip(1)) {
                let page = array.slice(start, length);
                match chunk {
                    Chunk::Integer(chunk) => chunk.write(page.as_primitive(), &mut self.compressor)?,
                    Chunk::Enumeration(chunk) => chunk.write(page.as_dictionary().keys(), &mut self.compressor)?,
                    Chunk::Stock(writer) => {
                        compute_leaves(field, &page)?.iter().try_for_each(|leaf| writer.write(leaf))?
                    }
                }
            }
            self.group_rows += length;
            if self.group_rows >= GROUP_ROWS || self.group.iter().map(Chunk::bytes).sum::<usize>() >= GROUP_BYTES {
                self.close_group()?;
            }
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<()> {
        let stock = self.stock_writers.create_column_writers(self.file.flushed_row_groups().len())?;
        let descriptors = self.file.schema_descr().columns().iter().cloned();
        let chunks = self.columns.iter().zip(descriptors).zip(stock).skip(1).map(|((column, descriptor), stock)| {
            if is_stock(column) {
                Chunk::Stock(Box::new(stock))
            } else if column.choices.is_empty() {
                Chunk::Integer(IntegerChunk::new(descriptor))
            } else {
                Chunk::Enumeration(EnumerationChunk::new(descriptor, column.choices))
            }
        });
        self.group = chunks.collect();
        Ok(())
    }

    fn close_group(&mut self) -> Result<()> {
        let descriptor = self.file.schema_descr().column(0);
        let ids =
            IntegerChunk::constant(descriptor, self.capture_id, take(&mut self.group_rows), &mut self.compressor)?;
        let mut group = self.file.next_row_group()?;
        for chunk in [Chunk::Integer(ids)].into_iter().chain(take(&mut self.group)) {
            match chunk {
                Chunk::Integer(chunk) => chunk.append_to(&mut group, &mut self.compressor)?,
                Chunk::Enumeration(chunk) => chunk.append_to(&mut group, &mut self.compressor)?,
                Chunk::Stock(writer) => writer.close()?.append_to_row_group(&mut group)?,
            }
        }
        group.close()?;
        Ok(())
    }

    /// Returns the size of the file.
    pub fn finish(mut self) -> Result<u64> {
        if !self.group.is_empty() {
            self.close_group()?;
        }
        self.file.finish()?;
        Ok(self.file.bytes_written() as u64)
    }
}

fn is_stock(column: &Column) -> bool {
    column.column_type != ColumnType::Integer && column.choices.is_empty()
}

fn properties(table: &Table) -> WriterProperties {
    // Ready-made chunks have no page index, and a file must have one for all columns or for none.
    let mut properties = WriterProperties::builder()
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_dictionary_enabled(false);
    // The crate makes a writer for every column. Unused ones must stay bare: setting up zstd outweighs a small table.
    for column in table.columns.iter().filter(|column| is_stock(column)) {
        properties = properties
            .set_column_compression(column.name.into(), Compression::ZSTD(Default::default()))
            .set_column_dictionary_enabled(column.name.into(), true);
    }
    properties.build()
}

impl Chunk {
    fn bytes(&self) -> usize {
        match self {
            Self::Integer(chunk) => chunk.bytes(),
            Self::Enumeration(chunk) => chunk.bytes(),
            Self::Stock(writer) => writer.memory_size(),
        }
    }
}
