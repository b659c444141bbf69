//! A disassembly with totals, which rocprof writes in several formats.

use crate::model::{CodeObjectId, Cycles, Enumeration, Frame, Pc, StallReason, Vaddr};

/// An instruction, or the label of the function that starts at its address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListingRow {
    pub text: String,
    pub source: String,
    /// 0 if unknown. The address is then a load address.
    pub code_object_id: CodeObjectId,
    /// `None` if the file has line numbers in place of addresses.
    pub vaddr: Option<Vaddr>,
    /// The number by which wave files refer to the row, or its line in an assembly file.
    pub index: Option<i64>,
    /// `None` in a listing of samples.
    pub totals: Option<ListedTotals>,
    pub samples: Option<ListedSamples>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListedTotals {
    pub hits: i64,
    pub latency: Cycles,
    pub stall: Option<Cycles>,
    pub idle: Option<Cycles>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ListedSamples {
    /// Host-trap samples, which do not say whether the wave issued.
    pub unexplained: i64,
    pub issued: i64,
    /// For each [`StallReason`].
    pub stalled: [i64; StallReason::ALL.len()],
}

impl ListingRow {
    pub fn ran(&self) -> bool {
        self.totals.is_some_and(|totals| totals.hits > 0)
            || self.samples.is_some_and(|samples| samples != ListedSamples::default())
    }

    pub fn pc(&self) -> Option<Pc> {
        self.vaddr.map(|vaddr| {
            if self.code_object_id == 0 { Pc::Loaded(vaddr) } else { Pc::InObject(self.code_object_id, vaddr) }
        })
    }

    pub fn label(&self) -> Option<&str> {
        self.text.strip_prefix(';').map(str::trim)
    }
}

/// Parses `inner.h:7 -> outer.cpp:13`, which lists inline frames from the innermost.
pub fn frames(source: &str) -> Vec<Frame> {
    let frame = |location: &str| {
        let (file, line) = location.rsplit_once(':')?;
        let line = line.parse().ok().filter(|&line| line > 0);
        Some(Frame { file: Some(file.to_owned()), line, ..Frame::default() })
    };
    source.split(" -> ").filter_map(frame).collect()
}
