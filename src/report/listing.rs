//! Each kernel's code with its costs, loops and source text. The same code in several captures adds up.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub struct Listings {
    pub(super) kernels: Vec<Kernel>,
    /// Kernels past the limit.
    pub left_out: usize,
    /// Names the damaged captures.
    pub warning: Option<String>,
}

pub(super) struct Kernel {
    pub facts: Facts,
    pub instructions: Vec<Instruction>,
    /// Each comes before those inside it.
    pub loops: Vec<Loop>,
    /// By file and line.
    pub sources: HashMap<Rc<str>, BTreeMap<i64, String>>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Facts {
    pub variant: String,
    pub name: String,
    pub gpu: Option<String>,
    captures: i64,
    vgprs: Option<i64>,
    sgprs: Option<i64>,
    #[serde(flatten)]
    pub cost: Cost,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(super) struct Cost {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hits: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exposed: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blamed: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<i64>,
}

pub(super) struct Instruction {
    pub vaddr: Option<i64>,
    pub text: Rc<str>,
    /// The kernel or device function that holds it.
    pub function: Option<Rc<str>>,
    /// From the outermost.
    pub frames: Vec<Frame>,
    pub cost: Cost,
    /// The largest first, and those of cycles before those of samples.
    pub reasons: Vec<Reason>,
    /// What a wait waited for, the most blamed first.
    pub causes: Vec<Cause>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub function: Option<Rc<str>>,
    pub file: Option<Rc<str>>,
    pub line: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Reason {
    pub reason: String,
    pub sampled: bool,
    pub amount: i64,
}

#[derive(Serialize)]
pub(super) struct Cause {
    /// Its position in the listing. `None` if nothing was known to be outstanding.
    pub at: Option<usize>,
    pub cycles: i64,
}

#[derive(Serialize)]
pub(super) struct Loop {
    #[serde(skip)]
    pub site: Site,
    /// This and the next two are positions in the listing.
    pub header: usize,
    pub first: usize,
    pub last: usize,
    /// The column of its bracket, which no other bracket crosses.
    pub lane: usize,
    /// Its file and lines.
    pub source: Option<String>,
    #[serde(flatten)]
    pub totals: LoopTotals,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(super) struct LoopTotals {
    pub cycles: Option<i64>,
    pub mean_trips: Option<f64>,
    pub mean_cycles: Option<f64>,
}

/// The `home` and `place` of `code_sites`.
pub(super) type Site = (i64, i64);

/// 0 if the whole is.
pub(super) fn share(part: Option<i64>, whole: Option<i64>) -> f64 {
    part.zip(whole).filter(|&(_, whole)| whole > 0).map_or(0.0, |(part, whole)| part as f64 / whole as f64)
}

impl Cost {
    /// The largest of its shares of a kernel's cycles and samples.
    pub fn heat(&self, whole: &Self) -> f64 {
        share(self.cycles, whole.cycles).max(share(self.samples, whole.samples))
    }
}
