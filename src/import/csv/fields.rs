//! Cuts text into lines, and a line into fields.
//!
//! rocprofv3 does not escape the quotes in its strings, so a general CSV parser would let one of them swallow the
//! lines after it. Here a record goes on past its line only if that gives it exactly the header's fields.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

pub type Field<'a> = Cow<'a, str>;

/// Takes the first line off `text`. Also says whether it had a line end: LF, CRLF or CR.
#[inline]
pub fn take_line<'a>(text: &mut &'a str) -> Option<(&'a str, bool)> {
    let Some(end) = memchr2(b'\n', b'\r', text.as_bytes()) else {
        return (!text.is_empty()).then(|| (std::mem::take(text), false));
    };
    let (line, rest) = text.split_at(end);
    *text = rest.strip_prefix("\r\n").unwrap_or(&rest[1..]);
    Some((line, true))
}

/// Fills `fields`, without their quotes and padding. Returns false if it stopped at a quote that never closes.
pub fn split<'a>(line: &'a str, separator: u8, fields: &mut Vec<Field<'a>>) -> bool {
    fields.clear();
    let mut rest = Some(line);
    while let Some(text) = rest {
        let Some((field, after)) = first_field(text, separator) else { return false };
        fields.push(field);
        rest = after;
    }
    true
}

/// Takes a record whose quoted text goes on over several lines, and says how many. Its quotes must pair up.
pub fn take_long_record<'a>(text: &mut &'a str) -> Option<(&'a str, i64)> {
    const MAX_LINES: i64 = 32;
    let (start, mut quotes) = (*text, 0);
    for lines in 1..=MAX_LINES {
        let offset = start.len() - text.len();
        let (line, _) = take_line(text)?;
        quotes += memchr::memchr_iter(b'"', line.as_bytes()).count();
        if quotes.is_multiple_of(2) {
            return Some((&start[..offset + line.len()], lines));
        }
    }
    None
}

/// A spreadsheet that expects semicolons takes a line of commas for one cell, and saves it in quotes. This undoes it.
pub fn unwrapped(line: &str) -> String {
    let mut cells = Vec::new();
    if split(line, b';', &mut cells) { cells.join(";").trim_end_matches(';').to_owned() } else { line.to_owned() }
}

/// For a line that [`split`] got wrong: takes `before` fields from its start and `after` from its end, and leaves
/// what is between as one. That must be quoted text, unless it ends the line.
pub fn split_around(line: &str, separator: u8, before: usize, after: usize) -> Option<Vec<Field<'_>>> {
    let (mut fields, mut rest) = (Vec::new(), line);
    for _ in 0..before {
        let (field, following) = first_field(rest, separator)?;
        fields.push(field);
        rest = following?;
    }
    let mut pieces = rest.rsplitn(after + 1, char::from(separator)).map(str::trim_ascii).collect::<Vec<_>>();
    let middle = pieces.pop().filter(|_| pieces.len() == after)?;
    let bare_end = (after == 0 && !middle.starts_with('"')).then_some(middle);
    fields.push(unquoted(middle).or(bare_end)?.into());
    fields.extend(pieces.into_iter().rev().map(|piece| unquoted(piece).unwrap_or(piece).into()));
    Some(fields)
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

/// The field, and what follows its separator if it has one.
#[inline]
fn first_field(text: &str, separator: u8) -> Option<(Field<'_>, Option<&str>)> {
    let Some(quoted) = unpadded(text).strip_prefix('"') else {
        let end = text.bytes().position(|byte| byte == separator).unwrap_or(text.len());
        return Some((text[..end].trim_ascii().into(), text.get(end + 1..)));
    };
    let (mut searched, mut escaped) = (0, false);
    loop {
        let quote = searched + memchr(b'"', &quoted.as_bytes()[searched..])?;
        searched = quote + 1;
        if quoted.as_bytes().get(searched) == Some(&b'"') {
            (searched, escaped) = (searched + 1, true);
            continue;
        }
        let after = unpadded(&quoted[searched..]);
        if after.bytes().next().is_none_or(|byte| byte == separator) {
            let field = quoted[..quote].trim_ascii();
            return Some((if escaped { field.replace("\"\"", "\"").into() } else { field.into() }, after.get(1..)));
        }
    }
}

#[inline]
fn unpadded(text: &str) -> &str {
    &text[text.bytes().take_while(|&byte| byte == b' ').count()..]
}
