//! Steps through a mapped JSON file, and hands its records to `serde_json` one at a time.
//!
//! `serde_json` alone cannot pause in a list, say which pages it is done with, or keep what precedes a cut.

use std::borrow::Cow;

use memchr::{memchr_iter, memchr2, memchr3};
use serde::Deserialize;

use super::{Contents, InputFile};
use crate::model::limits::JSON_VALUE_BYTES;
use crate::model::{Diagnostic, DiagnosticKind};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// How much is read before its pages are handed back.
const STRIDE: usize = 1 << 20;

/// Why reading stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Cut,
    Damaged { position: usize, cause: String },
}

pub type Result<T> = std::result::Result<T, Flaw>;

impl Flaw {
    pub fn finding(&self, file: &InputFile) -> Diagnostic {
        let (kind, what) = match self {
            Self::Cut if file.size == 0 => return file.problem(DiagnosticKind::CutFile, "is empty"),
            Self::Cut => (DiagnosticKind::CutFile, format!("is cut short at byte {}", file.size)),
            Self::Damaged { position, cause } => {
                (DiagnosticKind::DamagedFile, format!("is damaged at byte {position}: {cause}"))
            }
        };
        file.problem(kind, format!("{what}; its whole records are kept"))
    }

    pub fn too_long(position: usize) -> Self {
        Self::Damaged { position, cause: format!("a value is longer than the limit of {} MiB", JSON_VALUE_BYTES >> 20) }
    }

    /// For an error in a value that begins at `start`.
    pub fn within(start: usize, error: &serde_json::Error) -> Self {
        if error.is_eof() {
            return Self::Cut;
        }
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned();
        Self::Damaged { position: start, cause }
    }
}

/// Visits the members of a file's outermost object. Returns what stopped that early.
pub fn members(file: &InputFile, visit: impl FnMut(&mut Cursor, &str) -> Result<()>) -> Option<Diagnostic> {
    match file.contents() {
        Ok(contents) => Cursor::new(&contents).object(visit).err().map(|flaw| flaw.finding(file)),
        Err(problem) => Some(problem),
    }
}

pub struct Cursor<'a> {
    contents: &'a Contents,
    bytes: &'a [u8],
    position: usize,
    released: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(contents: &'a Contents) -> Self {
        Self::at(contents, if contents.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 })
    }

    pub fn at(contents: &'a Contents, position: usize) -> Self {
        Self { contents, bytes: contents, position, released: position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            match self.bytes.get(self.position) {
                Some(byte) if byte.is_ascii_whitespace() => self.position += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(Flaw::Cut),
            }
        }
    }

    #[cold]
    pub fn damaged(&self, cause: impl Into<String>) -> Flaw {
        Flaw::Damaged { position: self.position, cause: cause.into() }
    }

    pub fn value<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let within_limit = self.rest().get(..=JSON_VALUE_BYTES);
        let mut values = serde_json::Deserializer::from_slice(within_limit.unwrap_or(self.rest())).into_iter();
        let value =
            values.next().ok_or(Flaw::Cut).and_then(|value| value.map_err(|error| Flaw::within(self.position, &error)));
        if within_limit.is_some() && (matches!(value, Err(Flaw::Cut)) || values.byte_offset() > JSON_VALUE_BYTES) {
            return Err(Flaw::too_long(self.position));
        }
        let value = value?;
        self.position += values.byte_offset();
        // A number that touches the end of the file may have lost digits.
        let cut_number = self.rest().is_empty() && self.bytes.last().is_some_and(u8::is_ascii_digit);
        if cut_number { Err(Flaw::Cut) } else { Ok(value) }
    }

    /// Rounds correctly and accepts `NaN` and `Infinity`, neither of which `serde_json` does.
    pub fn float(&mut self) -> Result<f64> {
        self.peek()?;
        let length = memchr3(b',', b'}', b']', self.rest()).ok_or(Flaw::Cut)?;
        let number = str::from_utf8(&self.rest()[..length]).ok().and_then(|text| text.trim().parse().ok());
        let number = number.ok_or_else(|| self.damaged("expected a number"))?;
        self.position += length;
        Ok(number)
    }

    /// Visits each member, whose value `visit` must read or skip. `null` has none.
    pub fn object(&mut self, mut visit: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut more = self.enter(b'{', b'}')?;
        while more {
            let Key(key) = self.value()?;
            self.expect(b':')?;
            visit(self, &key)?;
            more = self.separator(b'}')?;
        }
        Ok(())
    }

    /// Visits each item, which `visit` must read or skip. `null` has none.
    pub fn list(&mut self, mut visit: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = self.enter_list()?;
        while more {
            visit(self)?;
            more = self.next_item()?;
        }
        Ok(())
    }

    /// Adds a list's items one by one, so that those before a flaw are kept.
    pub fn items<T: Deserialize<'a>>(&mut self, items: &mut Vec<T>) -> Result<()> {
        self.list(|cursor| cursor.value().map(|item| items.push(item)))
    }

    /// Returns whether the list has an item.
    pub fn enter_list(&mut self) -> Result<bool> {
        self.enter(b'[', b']')
    }

    /// After an item, returns whether another follows.
    #[inline]
    pub fn next_item(&mut self) -> Result<bool> {
        self.separator(b']')
    }

    /// Reads a list of at least `least` integers. Missing ones are -1, and those past `N` are dropped.
    #[inline(always)]
    pub fn integers<const N: usize>(&mut self, least: usize) -> Result<[i64; N]> {
        let Some((row, rest)) = plain_row(self.rest()) else { return self.any_integers(least) };
        self.position = self.bytes.len() - rest.len();
        Ok(row)
    }

    #[inline(never)]
    fn any_integers<const N: usize>(&mut self, least: usize) -> Result<[i64; N]> {
        self.expect(b'[')?;
        let mut row = [-1; N];
        for (count, cell) in (1..).zip(&mut row) {
            *cell = self.integer()?;
            if !self.next_item()? {
                return if count < least { Err(self.damaged("a row is too short")) } else { Ok(row) };
            }
        }
        loop {
            self.skip()?;
            if !self.next_item()? {
                return Ok(row);
            }
        }
    }

    /// Passes over a value. Only its brackets and quotes are checked, which is many times faster than parsing it.
    pub fn skip(&mut self) -> Result<()> {
        let (open, close) = match self.peek()? {
            b'[' => (b'[', b']'),
            b'{' => (b'{', b'}'),
            _ => return self.value::<serde::de::IgnoredAny>().map(drop),
        };
        let (mut depth, mut quoted) = (0_usize, false);
        loop {
            let window = self.window()?;
            let found = memchr3(open, close, b'\\', window);
            let plain = &window[..found.unwrap_or(window.len())];
            quoted ^= memchr_iter(b'"', plain).count() % 2 == 1;
            self.position += plain.len();
            match window.get(plain.len()) {
                None => continue,
                Some(b'\\') => self.position += 1,
                Some(_) if quoted => {}
                Some(&bracket) if bracket == open => depth += 1,
                Some(_) => depth -= 1,
            }
            self.position += 1;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Passes over a value, and gives its bytes.
    pub fn raw(&mut self) -> Result<&'a [u8]> {
        let start = self.position;
        self.skip().map(|()| &self.bytes[start..self.position])
    }

    /// Passes over a member's value that holds only lists and numbers, without looking at its many brackets.
    pub fn skip_numbers(&mut self) -> Result<()> {
        let start = self.position;
        loop {
            let window = self.window()?;
            let found = memchr2(b'"', b'}', window);
            self.position += found.unwrap_or(window.len());
            if found.is_some() {
                let passed = self.bytes[start..self.position].trim_ascii_end();
                self.position = start + passed.strip_suffix(b",").unwrap_or(passed).len();
                return Ok(());
            }
        }
    }

    /// The digits of nearly every number take the short way.
    #[inline]
    fn integer(&mut self) -> Result<i64> {
        let Some((number, rest)) = plain_integer(self.rest()) else { return self.unusual_integer() };
        self.position = self.bytes.len() - rest.len();
        Ok(number)
    }

    #[cold]
    fn unusual_integer(&mut self) -> Result<i64> {
        if matches!(self.peek()?, b't' | b'f') { self.value::<bool>().map(i64::from) } else { self.value() }
    }

    fn enter(&mut self, open: u8, close: u8) -> Result<bool> {
        if self.peek()? == b'n' {
            return self.value::<()>().map(|()| false);
        }
        self.expect(open)?;
        let empty = self.peek()? == close;
        self.position += usize::from(empty);
        Ok(!empty)
    }

    #[inline]
    fn separator(&mut self, close: u8) -> Result<bool> {
        if self.bytes.get(self.position) == Some(&b',') || self.peek()? == b',' {
            self.position += 1;
            return Ok(true);
        }
        self.expect(close).map(|()| false)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.bytes.get(self.position) != Some(&byte) && self.peek()? != byte {
            return Err(self.missing(byte));
        }
        self.position += 1;
        Ok(())
    }

    #[cold]
    fn missing(&self, byte: u8) -> Flaw {
        self.damaged(format!("expected `{}`", char::from(byte)))
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    /// The next stretch to search.
    fn window(&mut self) -> Result<&'a [u8]> {
        self.release();
        self.rest().chunks(STRIDE).next().ok_or(Flaw::Cut)
    }

    /// Hands back the pages behind the cursor, once there are enough of them.
    pub fn release(&mut self) {
        if self.position.saturating_sub(self.released) >= STRIDE {
            self.contents.release(self.released..self.position);
            self.released = self.position;
        }
    }
}

/// A row of exactly `N` integers with no signs or spaces, as nearly every row is, and what follows it.
#[inline(always)]
fn plain_row<const N: usize>(mut rest: &[u8]) -> Option<([i64; N], &[u8])> {
    let mut row = [0; N];
    for (position, cell) in row.iter_mut().enumerate() {
        (*cell, rest) = plain_integer(rest.strip_prefix(if position == 0 { b"[" } else { b"," })?)?;
    }
    Some((row, rest.strip_prefix(b"]")?))
}

/// These numbers are so short that taking one digit at a time is fastest.
#[inline(always)]
fn plain_integer(bytes: &[u8]) -> Option<(i64, &[u8])> {
    const SAFE_DIGITS: usize = 18;
    let (mut number, mut rest) = (0_i64, bytes);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        (number, rest) = (number.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), after);
    }
    (1..=SAFE_DIGITS).contains(&(bytes.len() - rest.len())).then_some((number, rest))
}
