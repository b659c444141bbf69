//! Text files that are small enough to be held in memory.

use std::io::Read;

use super::InputFile;
use crate::model::Diagnostic;

pub fn whole_text(file: &InputFile, most_bytes: u64) -> Result<String, Diagnostic> {
    if file.size > most_bytes {
        return Err(file.unreadable(format!("it is larger than the limit of {} MiB", most_bytes >> 20)));
    }
    let mut text = String::new();
    // The files of `/proc` claim to be empty, and some of them never end.
    if file.size > 0 {
        file.text()?.read_to_string(&mut text).map_err(|error| file.unreadable(error))?;
    }
    Ok(text)
}
