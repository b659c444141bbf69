//! What clap says of a command line that is wrong.

use std::io::{self, Write};

use clap::builder::StyledStr;
use clap::error::ContextValue;

use super::Status;
use crate::query::output::text::{printable, printable_lines};

/// clap quotes the words at fault as they are, and a script can have taken them from a capture.
pub fn report(usage: &clap::Error) -> Status {
    let mut words = usage.context().filter_map(|(_, value)| match value {
        ContextValue::String(word) => Some(word),
        _ => None,
    });
    // There is nowhere left to report that this failed.
    let _ = match words.find(|word| printable(word) != **word) {
        Some(word) => {
            let message = usage.render().ansi().to_string().replace(word, &printable(word));
            write!(io::stderr(), "{}", printable_lines(&StyledStr::from(message).to_string()))
        }
        None => usage.print(),
    };
    if usage.use_stderr() { Status::WrongUsage } else { Status::Done }
}
