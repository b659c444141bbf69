//! A kernel's listing as the page's script reads it: each name and frame once, and only as much as there is room for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::{Value, json};

use super::listing::{Frame, Instruction, Kernel, share};
use crate::query::output::text::shortened;

/// Longer names and source lines are shortened.
const TEXT_WIDTH: usize = 240;

/// A file of up to this many lines is shown whole. Of a longer one, the lines that have code are, with some around.
const WHOLE_FILE_LINES: usize = 400;
const CONTEXT_LINES: i64 = 4;

/// With the `most` costliest instructions. The rest refers to an instruction by `at`, its position among them all.
pub(super) fn code(kernel: &Kernel, most: usize) -> Value {
    let total = &kernel.facts.cost;
    let weight = |it: &Instruction| it.cost.heat(total).max(share(it.cost.blamed, total.blamed));
    let costliest = kernel.instructions.iter().enumerate().sorted_by(|(_, a), (_, b)| weight(b).total_cmp(&weight(a)));
    let (mut names, mut frames) = (IndexSet::<&str>::new(), IndexSet::<(Option<usize>, &Frame)>::new());

    let mut instructions = Vec::new();
    for (at, it) in costliest.take(most).sorted_by_key(|&(at, _)| at) {
        let mut row = json!(it.cost);
        row["at"] = at.into();
        row["text"] = shortened(&it.text, TEXT_WIDTH).into();
        let reasons = it.reasons.iter().map(|it| json!([it.reason, it.amount, u8::from(it.sampled)])).collect_vec();
        let frame = it.frames.iter().fold(None, |caller, frame| Some(frames.insert_full((caller, frame)).0));
        let optional = [
            ("vaddr", it.vaddr.map(|vaddr| json!(format!("{vaddr:#x}")))),
            ("home", it.function.as_deref().map(|name| names.insert_full(name).0.into())),
            ("frame", frame.map(Value::from)),
            ("reasons", (!reasons.is_empty()).then(|| reasons.into())),
            ("causes", (!it.causes.is_empty()).then(|| json!(it.causes))),
        ];
        for (key, value) in optional {
            value.into_iter().for_each(|value| row[key] = value);
        }
        instructions.push(row);
    }

    let (mut files, mut used_lines) = (IndexSet::<&str>::new(), HashMap::<_, BTreeSet<_>>::new());
    let mut frame_rows = Vec::new();
    for (caller, frame) in frames {
        let file = frame.file.as_deref().zip(frame.line).map(|(file, line)| {
            used_lines.entry(file).or_default().insert(line);
            files.insert_full(file).0
        });
        frame_rows.push(json!([
            caller,
            frame.function.as_deref().map(|name| names.insert_full(name).0),
            file,
            frame.line
        ]));
    }
    let file = |&path: &&str| {
        let lines = source(kernel.sources.get(path), &used_lines.remove(path).unwrap_or_default());
        json!({ "path": path, "lines": lines })
    };
    json!({
        "instructions": instructions,
        "length": kernel.instructions.len(),
        "frames": frame_rows,
        "names": names.iter().map(|name| shortened(name, TEXT_WIDTH)).collect_vec(),
        "files": files.iter().map(file).collect_vec(),
    })
}

/// Each line's number and text, which is null if the capture lacks it.
fn source(text: Option<&BTreeMap<i64, String>>, used: &BTreeSet<i64>) -> Value {
    let mut lines: BTreeMap<_, _> = used.iter().map(|&line| (line, None)).collect();
    let is_whole = text.is_some_and(|text| text.len() <= WHOLE_FILE_LINES);
    for (&line, text) in text.into_iter().flatten() {
        let near = line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES);
        if is_whole || used.range(near).next().is_some() {
            lines.insert(line, Some(shortened(text, TEXT_WIDTH)));
        }
    }
    json!(lines.into_iter().collect_vec())
}
