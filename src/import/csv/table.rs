//! Reads a file in chunks of whole lines, and hands each line that has the header's fields to a format's reader.

use std::io::Read;
use std::string::FromUtf8Error;

use super::fields::{Field, split, split_around, take_line, take_long_record, unwrapped};
use super::header::{Found, Header};
use super::ledger::Ledger;
use super::row::{Flaw, Row};
use crate::import::InputFile;
use crate::model::Diagnostic;

/// Also the size of the first chunk. The longest lines of real files, with template names or all counters, have 50 KB.
pub const MAX_LINE_BYTES: usize = 4 << 20;

pub struct Table<'a> {
    pub header: Header,
    pub chunks: Chunks<'a>,
    pub ledger: Ledger,
}

impl<'a> Table<'a> {
    pub fn open(file: &'a InputFile) -> Result<Self, Diagnostic> {
        let mut chunks =
            Chunks { file, reader: Box::new(file.unchecked_text()?), unread: Vec::new(), usual_bytes: MAX_LINE_BYTES };
        let start = chunks.next().transpose()?.unwrap_or_default().into_text(false);
        let Found { header, above, below } =
            Header::find(&start).ok_or_else(|| file.unreadable("it has no header of a rocprof CSV file"))?;
        if let Some(column) = header.lacking() {
            return Err(file.unreadable(format!("its header on line {} lacks the column {column}", above.len() + 1)));
        }
        chunks.unread = [below.as_bytes(), &chunks.unread].concat();

        let (mut ledger, mut fields) = (Ledger::default(), Vec::new());
        for line in above {
            ledger.lines += 1;
            let closed = split(line, header.separator, &mut fields);
            match fields.iter().filter(|field| !field.is_empty()).count() {
                0 if closed => {}
                filled if filled * 2 <= header.names.len() => ledger.titles += 1,
                _ => ledger.strays.add(ledger.lines, || "it is above the header".into()),
            }
        }
        ledger.lines += 1;
        Ok(Self { header, chunks, ledger })
    }

    /// Reads one chunk. Returns false at the end of the file.
    pub fn read_some(&mut self, mut read: impl FnMut(&mut Row) -> Result<(), Flaw>) -> Result<bool, Diagnostic> {
        let Some(chunk) = self.chunks.next().transpose()? else { return Ok(false) };
        let text = chunk.into_text(self.header.wrapped);
        let mut lines = Lines::new(&self.header, &text);
        while lines.read_one(&mut read) {}
        self.ledger.append(lines.ledger, self.chunks.file)?;
        Ok(true)
    }
}

pub struct Chunks<'a> {
    file: &'a InputFile,
    reader: Box<dyn Read + Send>,
    unread: Vec<u8>,
    /// A chunk grows past this only to hold a long line.
    pub usual_bytes: usize,
}

impl Chunks<'_> {
    /// `None` if the next `limit` bytes hold no line end, and are not the last.
    fn read_lines(&mut self, limit: usize) -> Result<Option<Vec<u8>>, Diagnostic> {
        let wanted = limit.saturating_sub(self.unread.len());
        self.unread.reserve_exact(wanted.min(self.file.size as usize));
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.unread);
        read.map_err(|error| self.file.unreadable(error))?;
        let length = match self.unread.get(..limit) {
            None => Some(self.unread.len()),
            // A CR at the very end may be half of a CRLF.
            Some(bytes) => {
                memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map(|end| end + 1)
            }
        };
        Ok(length.map(|length| {
            let rest = self.unread.split_off(length);
            std::mem::replace(&mut self.unread, rest)
        }))
    }
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        for limit in [self.usual_bytes, MAX_LINE_BYTES] {
            match self.read_lines(limit) {
                Ok(None) => {}
                Ok(Some(bytes)) => return (!bytes.is_empty()).then_some(Ok(Chunk(bytes))),
                Err(problem) => return Some(Err(problem)),
            }
        }
        let limit = MAX_LINE_BYTES >> 20;
        Some(Err(self.file.unreadable(format!("it has a line longer than the limit of {limit} MiB"))))
    }
}

#[derive(Default)]
pub struct Chunk(Vec<u8>);

impl Chunk {
    /// `wrapped` is the header's.
    pub fn into_text(self, wrapped: bool) -> String {
        let lossy = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
        let mut text = String::from_utf8(self.0).unwrap_or_else(lossy);
        // Text copied off a web page has no-break spaces.
        if memchr::memchr(0xa0, text.as_bytes()).is_some() {
            text = text.replace('\u{a0}', " ");
        }
        if wrapped { text.lines().map(|line| unwrapped(line) + "\n").collect() } else { text }
    }
}

/// The lines of a chunk.
pub struct Lines<'a> {
    header: &'a Header,
    fields: Vec<Field<'a>>,
    pub rest: &'a str,
    /// It counts lines from the chunk's start.
    pub ledger: Ledger,
}

impl<'a> Lines<'a> {
    pub fn new(header: &'a Header, text: &'a str) -> Self {
        Self { header, fields: Vec::new(), rest: text, ledger: Ledger::default() }
    }

    /// `read` keeps a row's record, or says why it has none. Returns false at the end.
    pub fn read_one(&mut self, read: impl FnOnce(&mut Row) -> Result<(), Flaw>) -> bool {
        let Self { header, fields, rest, ledger } = self;
        let (from_here, Some((mut line, terminated))) = (*rest, take_line(rest)) else { return false };
        ledger.lines += 1;
        let mut closed = split(line, header.separator, fields);
        if !closed && let Some(long) = long_record(header, from_here) {
            (line, *fields, *rest, closed) = (long.text, long.fields, long.rest, true);
            ledger.lines += long.lines - 1;
        }
        if closed && fields.iter().all(|field| field.is_empty()) {
            return true;
        }
        let outcome = fit(header, line, fields, closed, terminated)
            .and_then(|()| read(&mut Row { header, fields, unterminated: !terminated, ledger }));
        let (tally, cause) = match outcome {
            Ok(()) => {
                ledger.records += 1;
                return true;
            }
            Err(Flaw::Ambiguous(cause)) => (&mut ledger.ambiguous, cause),
            Err(Flaw::Stray(cause)) if !terminated && may_be_cut(header, line, fields) => (&mut ledger.cut, cause),
            Err(Flaw::Stray(cause)) => (&mut ledger.strays, cause),
        };
        tally.add(ledger.lines, || cause);
        true
    }
}

/// A record with a line end in a quoted field, as in the command line in `sysinfo.csv`.
struct LongRecord<'a> {
    text: &'a str,
    fields: Vec<Field<'a>>,
    lines: i64,
    rest: &'a str,
}

#[cold]
fn long_record<'a>(header: &Header, mut rest: &'a str) -> Option<LongRecord<'a>> {
    let (text, lines) = take_long_record(&mut rest)?;
    let mut fields = Vec::new();
    let fits = split(text, header.separator, &mut fields) && fields.len() == header.names.len();
    fits.then_some(LongRecord { text, fields, lines, rest })
}

/// Makes sure that `fields` are the header's.
#[inline]
fn fit<'a>(
    header: &Header,
    line: &'a str,
    fields: &mut Vec<Field<'a>>,
    closed: bool,
    terminated: bool,
) -> Result<(), Flaw> {
    let width = header.names.len();
    let ends_in_text = || header.free_text() == Some(width - 1);
    if !terminated && fields.len() == width && line.as_bytes().last() == Some(&header.separator) && !ends_in_text() {
        return Err(Flaw::Stray("its last field is missing".into()));
    }
    let whole = fields.get(width..).is_some_and(|beyond| beyond.iter().all(|field| field.is_empty()));
    // Some programs leave out an empty last field.
    if closed && (whole || terminated && fields.len() + 1 == width && ends_in_text()) {
        return Ok(());
    }
    let around = |text: usize| split_around(line, header.separator, text, width - 1 - text);
    *fields = header.free_text().and_then(around).ok_or_else(|| match (closed, fields.len()) {
        (false, _) => Flaw::Stray("a quote is not closed".into()),
        (true, 1) => Flaw::Stray(format!("it has 1 field, not {width}")),
        (true, count) => Flaw::Stray(format!("it has {count} fields, not {width}")),
    })?;
    Ok(())
}

/// Whether a last line could be the start of a record, and not some remark below the table.
fn may_be_cut(header: &Header, line: &str, fields: &[Field]) -> bool {
    fields.len() <= header.names.len()
        && (fields.len() > 1 || line.starts_with(|first: char| first == '"' || first.is_ascii_digit()))
}
