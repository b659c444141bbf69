//! The first rows of an answer as the text of a table, for a front end that prints it itself.

use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};

use anyhow::Result;
use arrow::array::RecordBatch;
use arrow::datatypes::Schema;

use super::{Destination, table};
use crate::query::{Answer, Header};

/// How to show the rows of an answer once they have been taken from it.
#[derive(Clone, Copy)]
pub struct Preview(Option<&'static Header>);

impl Preview {
    pub const ROWS: usize = 20;
    const WIDTH: usize = 120;

    pub fn of(answer: &Answer) -> Self {
        Self(answer.header)
    }

    /// Also says which columns were shortened or left out.
    pub fn table(self, schema: &Schema, batches: &[RecordBatch]) -> Result<(String, Option<String>)> {
        let mut room = Self::ROWS;
        let first = batches.iter().map_while(|batch| {
            let count = batch.num_rows().min(room);
            room -= count;
            (count > 0).then(|| batch.slice(0, count))
        });
        let (sender, written) = mpsc::channel();
        let mut out = Destination::new(Collector(sender), false);
        let losses = table::write_page(schema, self.0, first, Self::WIDTH, &mut out)?;
        out.finish()?;
        Ok((String::from_utf8(written.try_iter().flatten().collect())?, losses))
    }
}

/// A destination keeps its writer, so the bytes have to come back another way.
struct Collector(Sender<Vec<u8>>);

impl Write for Collector {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
