//! What is said beside results, on stderr.

use std::io::{self, IsTerminal, Write};

use super::colour::{AnsiColor, FAINT, Painter};
use super::text;

/// Tells the user something on stderr, such as a `note`, a `warning` or an `error`.
pub fn say(kind: &str, message: &str) {
    let ink = match kind {
        "error" => AnsiColor::Red.on_default().bold(),
        "warning" => AnsiColor::Yellow.on_default().bold(),
        _ => FAINT,
    };
    // A line end in a name must not start what passes for another message. Only errors have lines of their own.
    let message = match kind {
        "error" => text::printable_lines(&message.replace('\t', "  ")).replace('\n', "\n  "),
        _ => text::printable(message).into_owned(),
    };
    let kind = Painter::new(io::stderr().is_terminal()).paint(ink, &format!("{kind}:"));
    // There is nowhere left to report that stderr failed.
    let _ = writeln!(io::stderr(), "{kind} {message}");
}
