//! Colours what is being typed.

use super::words::{self, Kind};
use super::{commands, is_command};
use crate::query::output::colour::{AnsiColor, FAINT, Ink, Painter};
use crate::query::script::keywords;

const KEYWORD: Ink = AnsiColor::Green.on_default().bold();
const UNKNOWN: Ink = AnsiColor::Red.on_default();
const TEXT: Ink = AnsiColor::Yellow.on_default();
const NUMBER: Ink = AnsiColor::Magenta.on_default();

pub(super) fn highlighted(line: &str, painter: Painter) -> String {
    if is_command(line) {
        let (command, rest) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        let can_become_one = commands::names().any(|name| name.starts_with(command.trim_start_matches('.')));
        return painter.paint(if can_become_one { KEYWORD } else { UNKNOWN }, command) + rest;
    }
    let (mut painted, mut done) = (String::new(), 0);
    for piece in words::pieces(line) {
        let ink = match piece.kind {
            Kind::Comment => FAINT,
            Kind::Text => TEXT,
            Kind::Number => NUMBER,
            Kind::Word if keywords().any(|keyword| piece.is(keyword)) => KEYWORD,
            Kind::Word | Kind::Other => continue,
        };
        painted.extend([&line[done..piece.start], &painter.paint(ink, piece.text)]);
        done = piece.end();
    }
    painted + &line[done..]
}
