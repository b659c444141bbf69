//! Cuts SQL text into statements, so that each can run before the next is parsed.

use std::io::{self, Read};

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::tokenizer::{Location, Token, Tokenizer};

use crate::interrupt;

/// Those worth completing and colouring. The parser knows a thousand, many of which are names of columns here.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    "select from where group by order having limit offset as and or not in is null like ilike between case when then \
     else end join left right full inner outer cross natural on using union all except intersect distinct with \
     recursive over partition rows range unbounded preceding following current row filter qualify asc desc nulls first \
     last cast exists true false values create replace drop view table describe explain analyze show set escape \
     exclude interval bigint double varchar boolean"
        .split(' ')
}

/// Editors on Windows open a file with a byte order mark.
pub fn read(source: impl Read + Send + 'static) -> io::Result<String> {
    interrupt::wait_for(|| io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(source)))
}

#[derive(Debug, PartialEq, Eq)]
pub struct Statement<'a> {
    pub sql: &'a str,
    /// Where it starts, from 1.
    pub line: u64,
    /// A semicolon ends it. Only the last can lack one.
    pub is_closed: bool,
}

/// Comments between statements, and empty statements, are dropped.
pub fn split(text: &str) -> Vec<Statement<'_>> {
    let mut tokens = Vec::new();
    // After an error, such as an open quote, the rest is one open statement. Running it reports the error.
    let is_whole = Tokenizer::new(&GenericDialect, text).tokenize_with_location_into_buf(&mut tokens).is_ok();
    let mut cursor = Cursor { text, offset: 0, location: Location::new(1, 1) };
    let mut statements = Vec::new();
    let mut start = None;
    for token in &tokens {
        let here = cursor.offset;
        let line = cursor.location.line;
        cursor.advance_to(token.span.end);
        match token.token {
            Token::Whitespace(_) => {}
            Token::SemiColon => statements.extend(start.take().map(|(start, line)| Statement {
                sql: &text[start..here],
                line,
                is_closed: true,
            })),
            _ => start = start.or(Some((here, line))),
        }
    }
    let open = start.or((!is_whole).then_some((cursor.offset, cursor.location.line)));
    statements.extend(open.map(|(start, line)| Statement { sql: &text[start..], line, is_closed: false }));
    statements
}

/// Turns the tokenizer's lines and columns into byte offsets.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    location: Location,
}

impl Cursor<'_> {
    fn advance_to(&mut self, target: Location) {
        while self.location < target
            && let Some(letter) = self.text[self.offset..].chars().next()
        {
            let Location { line, column } = self.location;
            self.location = if letter == '\n' { Location::new(line + 1, 1) } else { Location::new(line, column + 1) };
            self.offset += letter.len_utf8();
        }
    }
}
