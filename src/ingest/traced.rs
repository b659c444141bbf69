//! What the tables of a whole capture need of each trace.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Cycles, Diagnostic, Function, Launch, Pc, Stay, Wave, WaveEnd};
use crate::tables::TraceRow;

/// What is left of a trace once its rows are written.
pub struct Traced {
    pub row: TraceRow,
    pub agent: Option<u64>,
    pub entries: BTreeMap<Pc, EntryUse>,
    /// Of the waves whose entry point is unknown.
    pub without_entry: WaveSums,
    pub launches: Vec<Launch>,
    /// Those that were hit.
    pub functions: Vec<Arc<Function>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// How much ran from an entry point.
#[derive(Clone, Copy, Debug, Default)]
pub struct EntryUse {
    pub kernel_id: Option<i64>,
    pub instructions: i64,
    pub stays: i64,
    pub sums: WaveSums,
}

/// What the waves from one entry point did in one trace.
#[derive(Clone, Copy, Debug, Default)]
pub struct WaveSums {
    pub complete_waves: i64,
    pub life: f64,
    pub cycles: f64,
    pub instructions: f64,
    /// The first start and the last end, on any compute unit.
    pub span: Option<(Cycles, Cycles)>,
    /// A wave lacks its start or its end, so the kernel ran for longer than the span.
    pub is_cut: bool,
}

impl WaveSums {
    pub fn add_wave(&mut self, wave: &Wave, end: &WaveEnd, instructions: i64, cycles: Cycles) {
        // An engine with instruction tracing off still has waves, which would pass for ones that did nothing.
        if end.complete && instructions > 0 {
            let life = end.time as f64 - wave.begin as f64;
            let (cycles, instructions) = (cycles as f64, instructions as f64);
            self.add(Self { complete_waves: 1, life, cycles, instructions, ..Self::default() });
        }
    }

    pub fn add_stay(&mut self, stay: &Stay) {
        let span = stay.begin.zip(stay.end);
        self.add(Self { span, is_cut: span.is_none(), ..Self::default() });
    }

    pub fn add(&mut self, other: Self) {
        self.complete_waves += other.complete_waves;
        self.life += other.life;
        self.cycles += other.cycles;
        self.instructions += other.instructions;
        self.span = self.span.into_iter().chain(other.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.is_cut |= other.is_cut;
    }
}
