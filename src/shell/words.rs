//! Cuts SQL that is still being typed into pieces. Unlike a parser's tokenizer, it takes open quotes and keeps offsets.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Comment,
    Text,
    Number,
    Word,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

const PATTERNS: [(Kind, &str); 5] = [
    (Kind::Comment, r"--[^\n]*\n?|/\*(?s:.*?)(?:\*/|\z)"),
    (Kind::Text, r"'[^']*'?"),
    (Kind::Number, r"[0-9][0-9A-Za-z.]*"),
    (Kind::Word, r"[A-Za-z_][0-9A-Za-z_]*"),
    (Kind::Other, r#""[^"]*"?|=>|\S"#),
];

/// All but the spaces.
pub(super) fn pieces(sql: &str) -> impl Iterator<Item = Piece<'_>> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&PATTERNS.map(|(_, pattern)| format!("({pattern})")).join("|")).expect("the patterns are valid")
    });
    PIECE.captures_iter(sql).filter_map(|groups| {
        let (kind, found) =
            PATTERNS.iter().zip(1..).find_map(|((kind, _), group)| Some((*kind, groups.get(group)?)))?;
        Some(Piece { kind, text: found.as_str(), start: found.start() })
    })
}

impl Piece<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}
