//! `filenames.json`: the chip, the streamed counters, and the files that the folder should have.

use std::collections::{BTreeMap, BTreeSet};

use super::names;
use crate::import::InputFile;
use crate::import::json::{self, Cursor, Result};
use crate::model::{Diagnostic, DiagnosticKind, Generation};

#[derive(Clone, Debug, Default)]
pub struct Index {
    generation: Option<Generation>,
    counter_names: Vec<String>,
    engines: BTreeSet<i64>,
    pub(super) findings: Vec<Diagnostic>,
}

impl Index {
    pub(super) fn read(file: &InputFile, files: &BTreeMap<String, InputFile>) -> Self {
        let (mut index, mut named) = (Self::default(), Vec::new());
        let flaw = json::members(file, |cursor, key| match key {
            "gfxip" => cursor.value().map(|major| index.generation = generation(major)),
            "counter_names" => cursor.items(&mut index.counter_names),
            // By engine, SIMD, slot and turn.
            "wave_filenames" => nested(cursor, 4, &mut |cursor| name(cursor, &mut named)),
            "shaderdata_filenames" | "other_simd_filenames" => {
                nested(cursor, 1, &mut |cursor| cursor.list(|cursor| name(cursor, &mut named)))
            }
            _ => cursor.skip(),
        });
        index.findings.extend(flaw);
        index.engines = named.iter().filter_map(|name| names::wave_engine(name)).collect();
        let absent: Vec<_> = named.iter().filter(|&name| !files.contains_key(name)).collect();
        index.findings.extend(absent.first().map(|first| {
            let (absent, named) = (absent.len(), named.len());
            let message = format!("{absent} of the {named} files that it names are not in the folder, such as {first}");
            file.problem(DiagnosticKind::MissingFile, message).counting(absent as i64)
        }));
        index
    }

    /// Those that had traced waves, whether or not their files are still there.
    pub fn indexed_engines(&self) -> &BTreeSet<i64> {
        &self.engines
    }

    pub fn generation(&self) -> Option<Generation> {
        self.generation
    }

    /// The streamed counters, in the order of their slots.
    pub fn counter_names(&self) -> &[String] {
        &self.counter_names
    }
}

fn generation(major: i64) -> Option<Generation> {
    match major {
        9 => Some(Generation::Gfx9),
        10 => Some(Generation::Gfx10),
        11 => Some(Generation::Gfx11),
        12 => Some(Generation::Gfx12),
        _ => None,
    }
}

fn nested(cursor: &mut Cursor, depth: u8, visit: &mut dyn FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
    if depth == 0 { visit(cursor) } else { cursor.object(|cursor, _| nested(cursor, depth - 1, visit)) }
}

/// From a row of a name, a begin and an end.
fn name(cursor: &mut Cursor, names: &mut Vec<String>) -> Result<()> {
    cursor
        .list(|cursor| if cursor.peek()? == b'"' { cursor.value().map(|name| names.push(name)) } else { cursor.skip() })
}
