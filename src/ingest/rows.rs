//! A table's builder joined to its file.

use anyhow::Result;

use crate::dataset::{Attempt, TableWriter};
use crate::tables::Columns;

/// Enough to spread the cost of a write, and few enough to stay in the cache.
const ROWS_A_WRITE: usize = 32 << 10;
/// Rows can repeat a name of many kilobytes.
const TEXT_BYTES_A_WRITE: usize = 8 << 20;

pub struct Rows<C: Columns> {
    columns: C,
    waiting: usize,
    text_bytes: usize,
    /// If not, rows are dropped as they come.
    is_kept: bool,
    writer: TableWriter<C>,
}

impl<C: Columns> Rows<C> {
    pub fn new(attempt: &Attempt, part: u32) -> Self {
        Self {
            columns: C::default(),
            waiting: 0,
            text_bytes: 0,
            is_kept: attempt.keeps(C::TABLE),
            writer: attempt.writer(part),
        }
    }

    pub fn push(&mut self, row: C::Row) -> Result<()> {
        self.text_bytes += C::text_bytes(&row);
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
        if self.waiting >= ROWS_A_WRITE || self.text_bytes >= TEXT_BYTES_A_WRITE {
            (self.waiting, self.text_bytes) = (0, 0);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::{Admission, Dataset, FileDigest, Submission, digest};
    use crate::tables::{LabelRow, Labels};

    #[test]
    fn rows_with_long_text_do_not_pile_up() {
        let dataset = Dataset::temporary().unwrap();
        let measurements = vec![FileDigest { name: "a".to_owned(), digest: digest(b"a") }];
        let admission = dataset.admit(Submission { measurements, ..Submission::default() }).unwrap();
        let Admission::Write(attempt) = admission else { panic!("known") };
        let mut rows = Rows::<Labels>::new(&attempt, 0);
        let row = LabelRow { key: String::new(), value: "x".repeat(TEXT_BYTES_A_WRITE / 8) };
        rows.extend(std::iter::repeat_n(row, 10)).unwrap();
        assert_eq!(rows.columns.value.len(), 2);
    }
}
