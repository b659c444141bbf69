//! A trace held whole, which can be cut into batches in any way.

use wavelake::analysis::{
    BatchFindings, CodeTotals, LoopCache, Machine, Pass, Phases, Reason, ReasonCycles, Release, Rollup, TraceTotals,
};
use wavelake::isa;
use wavelake::model::{
    Category, Cycles, Executed, Function, Generation, Instruction, LineIndex, Place, Program, TraceBatch, TraceReader,
    Wave, WaveEnd, WaveRun,
};

pub const ADD: &str = "v_add_f32_e32 v0, v1, v2";
pub const MFMA: &str = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]";
pub const END: &str = "s_endpgm";
/// The line of a vector instruction with no address.
pub const UNKNOWN: u32 = u32::MAX;

pub struct Recording {
    pub generation: Generation,
    pub program: Program,
    /// In the order of their ordinals.
    pub waves: Vec<RecordedWave>,
}

pub struct RecordedWave {
    pub wave: Wave,
    pub end: WaveEnd,
    pub records: Vec<Executed>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Analysed {
    pub totals: TraceTotals,
    /// By wave, then as they ended.
    pub passes: Vec<Pass>,
    pub releases: Vec<Release>,
    pub phases: Vec<Option<Phases>>,
}

/// Every instruction is 4 bytes long, and its code id is `first` plus its position.
pub fn function(generation: Generation, first: i64, lines: &[&str]) -> Function {
    let instruction = |(vaddr, &text): (u64, &&str)| Instruction {
        vaddr,
        size: 4,
        operation: isa::describe(generation, text),
        text: text.to_owned(),
    };
    let instructions = (4 * first as u64..).step_by(4).zip(lines).map(instruction).collect();
    Function { code_object_id: 1, first_code_id: first, symbol: None, instructions }
}

/// Matrix instructions take 32 cycles, and sparse ones are not known.
pub fn matrix_cycles(text: &str) -> Option<Cycles> {
    text.starts_with("v_mfma").then_some(32)
}

impl Recording {
    /// Code ids equal lines.
    pub fn new(generation: Generation, functions: &[&[&str]]) -> Self {
        let mut program = Program::default();
        for lines in functions {
            program.enter(&function(generation, program.lines().len() as i64, lines).into());
        }
        Self { generation, program, waves: Vec::new() }
    }

    pub fn gfx9(lines: &[&str]) -> Self {
        Self::new(Generation::Gfx9, &[lines])
    }

    /// Adds a wave on SIMD 0 that ends with its last record. Each is a line, a time, a stall and a duration.
    pub fn wave(mut self, begin: Cycles, records: &[(u32, Cycles, Cycles, Cycles)]) -> Self {
        let record = |&(line, time, stall, duration): &_| Executed {
            queued: wavelake::model::Queued::UNKNOWN,
            time,
            stall,
            duration,
            line: LineIndex(line),
            category: Category::Valu,
        };
        let records: Vec<_> = records.iter().map(record).collect();
        let (ordinal, place) = (self.waves.len() as u32, Place { cu: 0, simd: 0, slot: 0 });
        let wave = Wave { ordinal, place, begin, entry: None, lanes: None, workgroup: None };
        let end = WaveEnd { time: records.last().map_or(begin, Executed::end), complete: true, context_switches: 0 };
        self.waves.push(RecordedWave { wave, end, records });
        self
    }

    /// Adds a wave that begins at 0 and takes 10 cycles for each line.
    pub fn path(self, lines: &[u32]) -> Self {
        self.wave(0, &lines.iter().zip((0..).step_by(10)).map(|(&line, time)| (line, time, 0, 10)).collect::<Vec<_>>())
    }

    pub fn with_last(mut self, change: impl FnOnce(&mut RecordedWave)) -> Self {
        change(self.waves.last_mut().unwrap());
        self
    }

    pub fn read(generation: Generation, mut reader: impl TraceReader) -> Self {
        let (mut batch, mut waves) = (TraceBatch::default(), std::collections::BTreeMap::new());
        while reader.read(&mut batch) {
            for run in &batch.runs {
                let (_, end, records) = waves.entry(run.wave.ordinal).or_insert((run.wave, None, Vec::new()));
                records.extend_from_slice(&batch.instructions[run.instructions.clone()]);
                *end = run.end;
            }
        }
        let waves = waves.into_values().map(|(wave, end, records)| RecordedWave { wave, end: end.unwrap(), records });
        Self { generation, program: reader.program().clone(), waves: waves.collect() }
    }

    /// Gives each wave a batch of its own.
    pub fn analyse(&self) -> Analysed {
        let batches = self.waves.iter().enumerate().map(|(position, RecordedWave { wave, end, records })| TraceBatch {
            runs: vec![WaveRun { wave: *wave, instructions: 0..records.len(), states: 0..0, end: Some(*end) }],
            instructions: records.clone(),
            settled_until: self.waves.get(position + 1).map_or(Cycles::MAX, |next| next.wave.begin),
            ..TraceBatch::default()
        });
        self.analyse_batches(batches)
    }

    pub fn analyse_reader(&self, mut reader: impl TraceReader) -> Analysed {
        self.analyse_batches(std::iter::from_fn(|| {
            let mut batch = TraceBatch::default();
            reader.read(&mut batch).then_some(batch)
        }))
    }

    pub fn analyse_batches(&self, batches: impl Iterator<Item = TraceBatch>) -> Analysed {
        let (loops, mut findings, mut analysed) = (LoopCache::default(), BatchFindings::default(), Analysed::default());
        let matrix_cycles = &|_: &Function, instruction: &Instruction| matrix_cycles(&instruction.text);
        let mut rollup = Rollup::new(Machine { generation: self.generation, loops: &loops, matrix_cycles });
        analysed.phases.resize(self.waves.len(), None);
        for batch in batches {
            rollup.add(&self.program, &batch, &mut findings);
            analysed.passes.append(&mut findings.passes);
            analysed.releases.append(&mut findings.releases);
            for (run, totals) in batch.runs.iter().zip(&findings.waves) {
                analysed.phases[run.wave.ordinal as usize] = totals.phases;
            }
        }
        analysed.passes.sort_by_key(|pass| pass.wave);
        Analysed { totals: rollup.finish(&self.program), ..analysed }
    }
}

impl Analysed {
    pub fn code(&self, code_id: i64) -> &CodeTotals {
        &self.totals.code.instructions[&Some(code_id)]
    }

    /// Each reason of an instruction, with its cycles and the exposed ones.
    pub fn reasons(&self, code_id: i64) -> Vec<(Reason, Cycles, Cycles)> {
        self.code(code_id)
            .reasons()
            .map(|(reason, ReasonCycles { cycles, exposed })| (reason, cycles, exposed))
            .collect()
    }
}
