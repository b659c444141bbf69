//! What went wrong in a trace, summed up for its diagnostics.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Damage;
use super::stitch::{Doubt, Stitcher};
use super::userdata::Userdata;
use crate::model::{Cycles, Diagnostic, DiagnosticKind as Kind};

/// Why a trace's tokens ran out before its data did.
#[derive(Clone, Copy, Debug)]
pub enum Break {
    Cut { length: usize },
    Damaged(Damage),
}

#[derive(Debug, Default)]
pub struct Health {
    pub broken: Option<Break>,
    pub losses: i64,
    pub waves: i64,
    pub incomplete_waves: i64,
    pub instructions: u64,
    /// Instructions that belong to no wave, because the trace lacks its start.
    pub strays: i64,
    stalls: i64,
    stalled_cycles: Cycles,
    stalled_since: Option<Cycles>,
}

impl Health {
    /// The trace unit began to hold the shaders back, because it could not write fast enough.
    pub fn stall_began(&mut self, time: Cycles) {
        self.stalls += i64::from(self.stalled_since.is_none());
        self.stalled_since.get_or_insert(time);
    }

    pub fn stall_ended(&mut self, time: Cycles) {
        self.stalled_cycles += self.stalled_since.take().map_or(0, |since| (time - since).max(0));
    }

    pub fn diagnostics(&self, traced_cu: u8, busy_cus: impl Iterator<Item = u8>) -> impl Iterator<Item = Diagnostic> {
        let lost = "the GPU dropped trace data; trace fewer SIMDs or counters";
        let incomplete = format!(
            "the trace lacks the start, the end or a part of {} of its {} waves; if the trace buffer filled up, raise \
             --att-buffer-size",
            self.incomplete_waves, self.waves
        );
        let strays = format!("{} instructions are left out, because the trace lacks their waves' starts", self.strays);
        let stalled = format!(
            "tracing held the shaders back for {} cycles in all, which the timings include; trace fewer SIMDs",
            self.stalled_cycles
        );
        let untraced = "waves ran on the traced CU, but the trace holds no instructions; instruction tracing was off, \
                        or those waves ran on SIMDs that were not traced";
        [
            self.broken.map(describe_break),
            counted(Kind::LostData, self.losses, lost),
            counted(Kind::IncompleteWaves, self.incomplete_waves, incomplete),
            (self.strays > 0).then(|| Diagnostic::new(Kind::IncompleteWaves, strays)),
            counted(Kind::TracingStalled, self.stalls, stalled),
            counted(Kind::NoInstructions, if self.instructions == 0 { self.waves } else { 0 }, untraced),
            (self.waves == 0).then(|| no_traced_waves(traced_cu, &busy_cus.collect())),
        ]
        .into_iter()
        .flatten()
    }
}

fn counted(kind: Kind, count: i64, message: impl Into<String>) -> Option<Diagnostic> {
    (count > 0).then(|| Diagnostic::new(kind, message).counting(count))
}

fn describe_break(broken: Break) -> Diagnostic {
    match broken {
        Break::Cut { length } => Diagnostic::new(
            Kind::CutFile,
            format!("the trace is cut short at byte {length}; what comes before is kept"),
        ),
        Break::Damaged(damage) => {
            Diagnostic::new(Kind::DamagedFile, format!("the trace is damaged: {damage}; what comes before is kept"))
        }
    }
}

fn no_traced_waves(traced_cu: u8, busy_cus: &BTreeSet<u8>) -> Diagnostic {
    let others = busy_cus.iter().filter(|&&cu| cu != traced_cu).join(", ");
    let message = if busy_cus.contains(&traced_cu) {
        format!("no wave started on the traced SIMD of CU {traced_cu}; choose another with --att-simd-select")
    } else if others.is_empty() {
        format!("no wave ran on the traced CU {traced_cu}, nor on any other of this shader engine")
    } else {
        format!("no wave ran on the traced CU {traced_cu}; choose one that ran some with --att-target-cu: {others}")
    };
    Diagnostic::new(Kind::NoTracedWaves, message)
}

pub fn repairs(userdata: &Userdata) -> impl Iterator<Item = Diagnostic> {
    let doubled = "repaired the sizes of code objects, whose low half rocprofv2 writes into both halves";
    let unannounced = "accepted code object records although the word that should come before them is missing";
    let unannounced = userdata.lacked_enabling_word.then(|| Diagnostic::new(Kind::Repaired, unannounced));
    counted(Kind::Repaired, userdata.doubled_sizes, doubled).into_iter().chain(unannounced)
}

/// One for each cause.
pub fn unknown_addresses(stitcher: &Stitcher) -> impl Iterator<Item = Diagnostic> {
    stitcher.unplaced.iter().filter_map(|(doubt, &count)| {
        let cause = match doubt {
            Doubt::NoCode => return None,
            Doubt::NoEntry => "the trace does not say where their waves started".into(),
            Doubt::LostData => "they follow lost data".into(),
            Doubt::NoJumpTarget => "they follow a jump whose destination is not in the trace".into(),
            Doubt::NoKind => "the trace lacks the kind of one of them, and so the way on from it".into(),
            Doubt::PastTheEnd => "they come after s_endpgm; is this the code object that ran?".into(),
            Doubt::OutsideTheCode => "their waves ran out of the code that is known".into(),
            Doubt::Mismatch => {
                let (line, category) = stitcher.first_mismatch?;
                let (_, instruction) = stitcher.program().instruction(line)?;
                let (opcode, vaddr) = (instruction.opcode(), instruction.vaddr);
                format!(
                    "the trace stops fitting the code, first where it has {category} for the {opcode} at {vaddr:#x}; \
                     is this the code object that ran?"
                )
            }
        };
        counted(Kind::UnknownAddresses, count, format!("some executed instructions have no address: {cause}"))
    })
}
