//! Lists of rows of integers, which are nearly all that a folder holds, read a stretch at a time.

use crate::import::Contents;
use crate::import::json::{Cursor, Flaw, Result};
use crate::model::{Cycles, Place};

/// No more are read from one list for one batch.
const MOST_ROWS: usize = 1 << 16;

/// How much is read before its pages are handed back. Each open wave has two lists.
const STRIDE: usize = 256 << 10;

/// Notes where a member's list of rows begins, and passes over it.
pub fn mark(cursor: &mut Cursor, start: &mut Option<usize>) -> Result<()> {
    *start = Some(cursor.position());
    cursor.skip_numbers()
}

/// More than a day of cycles is damage, and would overflow sums.
#[inline]
pub fn is_time(cycles: Cycles) -> bool {
    cycles.unsigned_abs() < 1 << 48
}

#[inline]
pub fn is_duration(cycles: Cycles) -> bool {
    cycles.unsigned_abs() < 1 << 36
}

pub fn place(cu: i64, simd: i64, slot: i64) -> Option<Place> {
    Some(Place { cu: cu.try_into().ok()?, simd: simd.try_into().ok()?, slot: slot.try_into().ok()? })
}

/// What became of a row.
pub enum Step {
    Taken,
    /// It is left for a later batch, since it starts at this time.
    Later(Cycles),
    OutOfRange,
}

/// A position in a list.
#[derive(Default)]
pub struct Rows {
    /// Of the next row. `None` at the end.
    position: Option<usize>,
    released: usize,
    /// No row that is left starts before this.
    next_time: Cycles,
    pub flaw: Option<Flaw>,
}

impl Rows {
    pub fn new(contents: &Contents, start: Option<usize>) -> Self {
        let Some(start) = start else { return Self::default() };
        let mut cursor = Cursor::at(contents, start);
        let entered = cursor.enter_list();
        let position = (entered == Ok(true)).then(|| cursor.position());
        Self { position, released: start, next_time: Cycles::MIN, flaw: entered.err() }
    }

    /// `None` at the end.
    pub fn next_time(&self) -> Option<Cycles> {
        self.position.map(|_| self.next_time)
    }

    /// Offers `take` the next rows, each of at least `least` integers.
    #[inline]
    pub fn read<const N: usize>(&mut self, contents: &Contents, least: usize, mut take: impl FnMut([i64; N]) -> Step) {
        let Some(position) = self.position else { return };
        let mut cursor = Cursor::at(contents, position);
        let mut read = || {
            for count in 1.. {
                let position = cursor.position();
                match take(cursor.integers(least)?) {
                    Step::Taken if !cursor.next_item()? => break,
                    Step::Taken if count == MOST_ROWS => return Ok(Some(cursor.position())),
                    Step::Taken => {}
                    Step::Later(time) => {
                        self.next_time = time;
                        return Ok(Some(position));
                    }
                    Step::OutOfRange => return Err(cursor.damaged("a number is out of range")),
                }
            }
            Ok(None)
        };
        self.position = read().unwrap_or_else(|flaw| {
            self.flaw = Some(flaw);
            None
        });
        if let Some(position) = self.position.filter(|position| position - self.released >= STRIDE) {
            contents.release(std::mem::replace(&mut self.released, position)..position);
        }
    }
}
