//! Reads a long list a stretch at a time, and the records of each stretch in parallel.

use std::ops::Range;

use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::import::json::{Cursor, Flaw, Result};
use crate::import::{Contents, InputFile};
use crate::model::{Diagnostic, DiagnosticKind, limits};

const STRETCH_BYTES: usize = 4 << 20;

/// A list that the first pass found.
#[derive(Clone, Copy)]
pub struct List {
    pub start: usize,
    /// If not, that pass has reported it.
    pub is_whole: bool,
}

pub fn has_any(contents: &Contents, list: Option<List>) -> bool {
    list.is_some_and(|list| {
        let mut cursor = Cursor::at(contents, list.start);
        cursor.enter_list() != Ok(false) && (list.is_whole || cursor.skip().is_ok())
    })
}

pub fn deserialize<T: DeserializeOwned>(contents: &Contents, record: Range<usize>) -> Result<T> {
    // Checking the record's UTF-8 at once is faster than checking each key.
    let text = str::from_utf8(&contents[record.clone()]);
    let text = text.map_err(|error| Flaw::Damaged { position: record.start, cause: error.to_string() })?;
    serde_json::from_str(text).map_err(|error| Flaw::within(record.start, &error))
}

pub fn check_size(record: &Range<usize>) -> Result<()> {
    if record.len() > limits::JSON_VALUE_BYTES {
        return Err(Flaw::too_long(record.start));
    }
    Ok(())
}

/// The records that could not be read.
#[derive(Default)]
pub struct Rejects {
    first: Option<(usize, String)>,
    count: i64,
}

impl Rejects {
    pub fn add(&mut self, position: usize, flaw: &Flaw) {
        self.first.get_or_insert_with(|| match flaw {
            Flaw::Damaged { cause, .. } => (position, cause.clone()),
            Flaw::Cut => (position, "it is incomplete".to_owned()),
        });
        self.count += 1;
    }

    pub fn finding(self, file: &InputFile, what: &str) -> Option<Diagnostic> {
        let (position, cause) = self.first?;
        let message = format!("some {what} cannot be read and are left out, the first at byte {position}: {cause}");
        Some(file.problem(DiagnosticKind::DamagedFile, message).counting(self.count))
    }
}

/// Hands `take` the whole records of the list, in order.
pub fn for_each<T: Send, E>(
    contents: &Contents,
    list: Option<List>,
    rejects: &mut Rejects,
    parse: impl Fn(&Contents, Range<usize>) -> Result<T> + Sync,
    mut take: impl FnMut(T) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let Some(list) = list else { return Ok(()) };
    let mut cursor = Cursor::at(contents, list.start);
    let mut record = list.start;
    let mut more = cursor.enter_list();
    while more == Ok(true) {
        let (start, mut records) = (cursor.position(), Vec::new());
        while more == Ok(true) && cursor.position() - start < STRETCH_BYTES {
            record = cursor.position();
            more = cursor.skip().and_then(|()| {
                records.push(record..cursor.position());
                cursor.next_item()
            });
        }
        let parsed: Vec<_> = records
            .par_iter()
            .map(|record| check_size(record).and_then(|()| parse(contents, record.clone())))
            .collect();
        contents.release(start..cursor.position());
        for (record, parsed) in records.iter().zip(parsed) {
            match parsed {
                Ok(parsed) => take(parsed)?,
                Err(flaw) => rejects.add(record.start, &flaw),
            }
        }
    }
    if more.is_err_and(|flaw| list.is_whole || flaw != Flaw::Cut) {
        let cause = "its brackets do not match, so the rest of the list is lost too".to_owned();
        rejects.add(record, &Flaw::Damaged { position: record, cause });
    }
    Ok(())
}
