//! `*_kernel.txt`: what rocprofv2 notes about a traced dispatch.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::CodeObjectLoad;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelNote {
    pub dispatch_id: i64,
    pub symbol: String,
    /// Each with the name of its dump, or its URI.
    pub code_objects: Vec<(CodeObjectLoad, String)>,
}

static DISPATCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"dispatch\[([0-9]+)\] GPU\[[0-9]+\]: *(.+)").expect("the pattern is valid"));

/// `None` if the text names no dispatch.
pub fn read(text: &str) -> Option<KernelNote> {
    let (_, [dispatch_id, symbol]) = DISPATCH.captures(text)?.extract();
    Some(KernelNote {
        dispatch_id: dispatch_id.parse().ok()?,
        symbol: symbol.trim().trim_end_matches(".kd").to_owned(),
        code_objects: text.lines().filter_map(code_object).collect(),
    })
}

fn code_object(line: &str) -> Option<(CodeObjectLoad, String)> {
    let hex = |field: &str| u64::from_str_radix(field.strip_prefix("0x")?, 16).ok();
    let mut fields = line.trim().splitn(4, ' ');
    let (address, size, id) = (hex(fields.next()?)?, hex(fields.next()?)?, fields.next()?.parse().ok()?);
    Some((CodeObjectLoad { id, address, size }, fields.next()?.to_owned()))
}
