//! A table's builder joined to its file.

use anyhow::Result;

use crate::dataset::{Attempt, TableWriter};
use crate::tables::Columns;

/// Enough to spread the cost of a write, and few enough to stay in the cache.
const ROWS_A_WRITE: usize = 32 << 10;

pub struct Rows<C: Columns> {
    columns: C,
    waiting: usize,
    /// If not, rows are dropped as they come.
    is_kept: bool,
    writer: TableWriter<C>,
}

impl<C: Columns> Rows<C> {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self { columns: C::default(), waiting: 0, is_kept: attempt.keeps(C::TABLE), writer: attempt.writer(part) }
    }

    pub fn push(&mut self, row: C::Row) -> Result<()> {
        self.append(1, |columns| columns.push(row))
    }

    pub fn extend(&mut self, rows: impl IntoIterator<Item = C::Row>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.push(row))
    }

    /// For long tables: `fill` adds `count` values to each column.
    #[inline]
    pub fn append(&mut self, count: usize, fill: impl FnOnce(&mut C)) -> Result<()> {
        if !self.is_kept {
            return Ok(());
        }
        fill(&mut self.columns);
        self.waiting += count;
        if self.waiting >= ROWS_A_WRITE {
            self.waiting = 0;
            self.writer.write(&mut self.columns)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.write(&mut self.columns)?;
        self.writer.finish()
    }
}

/// Writes all of a capture's rows of a table.
pub fn write_table<C: Columns>(attempt: &Attempt, rows: impl IntoIterator<Item = C::Row>) -> Result<()> {
    let mut table = Rows::<C>::new(attempt, 0);
    table.extend(rows)?;
    table.finish()
}
