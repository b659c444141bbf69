//! Decodes a whole trace into memory, and checks what every reader relies on while it does.

use std::collections::BTreeSet;

use wavelake::model::*;
use wavelake::trace::{Decoder, Error};

pub const WHOLE: usize = usize::MAX;

#[derive(Debug, PartialEq)]
pub struct DecodedWave {
    pub wave: Wave,
    pub end: Option<WaveEnd>,
    pub records: Vec<Record>,
    pub states: Vec<StateSpan>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub vaddr: Option<Vaddr>,
    pub category: Category,
    pub time: Cycles,
    pub stall: Cycles,
    pub duration: Cycles,
    pub queued: Option<Cycles>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub waves: Vec<DecodedWave>,
    pub stays: Vec<Stay>,
    pub markers: Vec<Marker>,
    pub counter_samples: Vec<CounterSample>,
    pub clocks: Vec<ClockPair>,
    pub other_simd: Vec<OtherSimdIssue>,
    pub mismatched_waves: i64,
    pub launches: Vec<Launch>,
    pub realtime_hz: Option<i64>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Decoded {
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.waves.iter().flat_map(|wave| &wave.records)
    }

    pub fn kinds(&self) -> Vec<DiagnosticKind> {
        self.diagnostics.iter().map(|diagnostic| diagnostic.kind).collect()
    }

    pub fn diagnostic(&self, kind: DiagnosticKind) -> &Diagnostic {
        let found = self.diagnostics.iter().find(|diagnostic| diagnostic.kind == kind);
        found.unwrap_or_else(|| panic!("no {kind} in {:?}", self.diagnostics))
    }
}

pub fn decode(bytes: &[u8], code: &dyn CodeSource) -> Decoded {
    try_decode(bytes, code, WHOLE).unwrap()
}

pub fn try_decode(bytes: &[u8], code: &dyn CodeSource, batch_bytes: usize) -> Result<Decoded, Error> {
    let decoder = Decoder::new(bytes, code)?.with_batch_bytes(batch_bytes);
    Ok(read_all(decoder, |decoder| assert_eq!(decoder.position(), bytes.len())))
}

pub fn read_all<R: TraceReader>(mut decoder: R, check_at_end: impl FnOnce(&R)) -> Decoded {
    let (mut decoded, mut batch) = (Decoded::default(), TraceBatch::default());
    let (mut settled, mut open) = (Cycles::MIN, BTreeSet::new());
    while decoder.read(&mut batch) {
        batch.runs.sort_by_key(|run| run.wave.ordinal);
        assert!(open.is_subset(&batch.runs.iter().map(|run| run.wave.ordinal).collect()), "an open wave has no run");
        assert!(
            batch.instructions.iter().all(|record| record.time >= settled && record.stall >= 0 && record.duration >= 0)
        );
        for run in &batch.runs {
            if run.wave.ordinal as usize == decoded.waves.len() {
                assert!(run.wave.begin >= settled);
                open.insert(run.wave.ordinal);
                decoded.waves.push(DecodedWave { wave: run.wave, end: None, records: Vec::new(), states: Vec::new() });
            }
            let wave = &mut decoded.waves[run.wave.ordinal as usize];
            assert_eq!((wave.wave, wave.end), (run.wave, None));
            wave.records.extend(batch.instructions[run.instructions.clone()].iter().map(|record| {
                let Executed { time, stall, duration, line, category, queued } = *record;
                assert!(batch.has_queued || queued.get().is_none());
                let vaddr = decoder.program().instruction(line).map(|(_, instruction)| instruction.vaddr);
                Record { vaddr, category, time, stall, duration, queued: queued.get() }
            }));
            wave.states.extend(&batch.states[run.states.clone()]);
            wave.end = run.end;
            if run.end.is_some() {
                open.remove(&run.wave.ordinal);
            }
        }
        decoded.stays.extend(&batch.stays);
        decoded.markers.extend(&batch.markers);
        decoded.counter_samples.extend(&batch.counter_samples);
        decoded.clocks.extend(&batch.clocks);
        decoded.other_simd.extend(&batch.other_simd);
        settled = settled.max(batch.settled_until);
    }
    assert!(open.is_empty() && batch.runs.is_empty());
    check_at_end(&decoder);
    let TraceSummary { launches, realtime_hz, mismatched_waves, diagnostics, .. } = decoder.finish();
    Decoded { launches, realtime_hz, mismatched_waves, diagnostics, ..decoded }
}
