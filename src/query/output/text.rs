//! Keeps text from captures and users text: in terminals, in spreadsheets and in Markdown.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Writes what could steer a terminal as an escape, such as `\u001b`, which JSON reads back as the same character.
pub fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, steers)
}

/// Like [`printable`], but keeps line ends.
pub fn printable_lines(text: &str) -> Cow<'_, str> {
    escaped(text, |letter| letter != '\n' && steers(letter))
}

/// Control characters, separators of lines, and those that reorder the text around them.
fn steers(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let escape = |letter| if needs_escape(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() };
    text.chars().map(escape).collect()
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// For a table cell.
pub fn markdown(text: &str) -> String {
    let letters = printable(text).chars().collect_vec();
    let is_in_word = |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|it| it.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        // An underscore inside a word starts no emphasis.
        let is_plain = letter == '_' && is_in_word(at.checked_sub(1)) && is_in_word(Some(at + 1));
        if r"\`*_[]<>|~&$@#".contains(letter) && !is_plain {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    // GitHub would make links of these.
    escaped.replace("://", r"\://").replace("www.", r"www\.")
}

/// Of a path that a compiler wrote, on any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Replaces the middle with `…`. A path keeps its file's name if it can.
pub fn shortened(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let file_name = text.rfind('/').map(|slash| &text[slash..]).filter(|name| !name.contains(' '));
    let tail_room = file_name.map_or(room / 3, |name| name.width().max(room * 2 / 3).min(room));
    let head = fitting(text.chars(), room - tail_room);
    let tail = fitting(text.chars().rev(), tail_room);
    format!("{}…{}", &text[..head], &text[text.len() - tail..]).into()
}

/// The bytes of the first letters that fit.
fn fitting(letters: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or_default();
        used <= width
    };
    letters.take_while(fits).map(char::len_utf8).sum()
}

/// Breaks one line into several, at spaces where it can.
pub fn wrapped(mut text: &str, width: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        let most = fitting(text.chars(), width.max(2));
        if most == text.len() {
            lines.push(text);
            return lines;
        }
        let at_space = text[..most].rfind(' ').filter(|&space| space > 0 && !text[most..].starts_with(' '));
        let (line, rest) = text.split_at(at_space.unwrap_or(most).max(text.ceil_char_boundary(1)));
        lines.push(line);
        text = rest.trim_start();
    }
}

/// Puts separators into the whole part of a number.
pub fn grouped(number: &str) -> String {
    let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
    let digits = unsigned.bytes().take_while(u8::is_ascii_digit).count();
    let mut grouped = sign.to_owned();
    for (at, letter) in unsigned.char_indices() {
        if 0 < at && at < digits && (digits - at) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(letter);
    }
    grouped
}
