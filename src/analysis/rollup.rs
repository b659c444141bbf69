//! One pass over a trace's batches, which feeds all of the analyses.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::barriers::{BarrierTotals, Release, Stretch};
use super::blame::{BlameTotals, Blamed};
use super::loop_totals::{LoopTotals, Pass, Phases};
use super::loop_walk::Surroundings;
use super::simd::{Ledger, Rounds, Simd, SimdTotals};
use super::steps::{Machine, Steps};
use super::wave::{OpenWave, Sums};
use super::{CodeTotals, Costs, Reason};
use crate::model::{CodeId, Cycles, LineIndex, Program, TraceBatch, WaveOrdinal};

/// What follows a silent wave has to be kept until that wave is heard from. After this many records of other waves,
/// it is taken to have been resident and held meanwhile, so that memory stays flat.
const PATIENCE: usize = 1 << 19;

/// What a batch's rows need beyond the batch itself.
#[derive(Debug, Default)]
pub struct BatchFindings {
    /// The gap before each of the batch's instructions, in the order of its runs.
    pub idle: Vec<Cycles>,
    /// For each run, the wave's totals up to the end of that run.
    pub waves: Vec<WaveTotals>,
    pub passes: Vec<Pass>,
    /// They can be of earlier batches' records.
    pub releases: Vec<Release>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveTotals {
    pub costs: Costs,
    /// Known at the end of a complete wave that was followed all the way.
    pub phases: Option<Phases>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceTotals {
    pub code: CodeSums,
    /// By CU and SIMD.
    pub simds: BTreeMap<(u8, u8), SimdTotals>,
    pub rounds: Rounds,
}

/// The totals that add up over the traces of a dispatch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeSums {
    /// Each instruction that was hit. Those under `None` have no address.
    pub instructions: BTreeMap<Option<CodeId>, CodeTotals>,
    /// Each loop that was entered, by its header.
    pub loops: BTreeMap<CodeId, LoopTotals>,
    pub blame: BTreeMap<Blamed, BlameTotals>,
    pub barriers: BTreeMap<Stretch, BarrierTotals>,
}

impl CodeSums {
    pub fn merge(&mut self, other: Self) {
        fn merge<K: Ord, V: Default + std::ops::AddAssign>(sums: &mut BTreeMap<K, V>, other: BTreeMap<K, V>) {
            other.into_iter().for_each(|(key, totals)| *sums.entry(key).or_default() += totals);
        }
        merge(&mut self.instructions, other.instructions);
        merge(&mut self.loops, other.loops);
        merge(&mut self.blame, other.blame);
        merge(&mut self.barriers, other.barriers);
    }
}

pub struct Rollup<'a> {
    machine: Machine<'a>,
    steps: Steps,
    sums: Sums,
    ledger: Ledger,
    waves: HashMap<WaveOrdinal, OpenWave>,
    simds: BTreeMap<(u8, u8), Simd>,
    /// The latest `last_seen` of any wave.
    latest: Cycles,
}

impl<'a> Rollup<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        Self {
            machine,
            steps: Steps::default(),
            sums: Sums::default(),
            ledger: Ledger::default(),
            waves: HashMap::default(),
            simds: BTreeMap::new(),
            latest: Cycles::MIN,
        }
    }

    pub fn add(&mut self, program: &Program, batch: &TraceBatch, findings: &mut BatchFindings) {
        self.steps.catch_up(program, &self.machine);
        self.sums.lines.resize(program.lines().len(), Default::default());
        self.ledger.exposure.cover(program.lines().len());
        self.ledger.loops.resize(self.steps.loops.len(), LoopTotals::default());
        findings.idle.clear();
        findings.waves.clear();
        findings.passes.clear();
        findings.releases.clear();

        for run in &batch.runs {
            let simd = self.simds.entry((run.wave.place.cu, run.wave.place.simd)).or_insert_with(Simd::new);
            let around = &mut Surroundings {
                program,
                steps: &self.steps,
                totals: &mut self.ledger.loops,
                passes: &mut findings.passes,
                track: simd.track(&run.wave),
            };
            let wave = self.waves.entry(run.wave.ordinal).or_insert_with(|| OpenWave::new(&run.wave));
            wave.overtaken_by += batch.instructions.len();
            wave.add(&batch.instructions[run.instructions.clone()], &mut findings.idle, &mut self.sums, around);
            self.latest = self.latest.max(wave.last_seen);
            let costs = wave.totals;
            let phases =
                run.end.and_then(|end| self.waves.remove(&run.wave.ordinal)?.finish(&end, &mut self.sums, around));
            findings.waves.push(WaveTotals { costs, phases });
        }

        let horizon = self.horizon(batch.settled_until);
        self.simds.values_mut().for_each(|simd| simd.advance(horizon, &mut self.ledger));
        self.sums.barriers.advance(horizon, &mut findings.releases);
    }

    /// The time before which all is known. A wave whose end is missing ends where it was last seen.
    fn horizon(&self, settled_until: Cycles) -> Cycles {
        let is_silent = |wave: &OpenWave| wave.overtaken_by > PATIENCE;
        let limit = if self.waves.values().any(is_silent) { self.latest } else { settled_until };
        self.waves.values().filter(|wave| !is_silent(wave)).map(|wave| wave.last_seen).fold(limit, Cycles::min)
    }

    pub fn finish(mut self, program: &Program) -> TraceTotals {
        let blame = std::mem::take(&mut self.sums.blame).finish(program).collect();
        let loops = self.steps.loops.iter().map(|traced| traced.loop_id).zip(self.ledger.loops.iter().copied());
        let loops = loops.filter(|(_, totals)| totals.waves > 0).collect();
        let mut instructions = self.instruction_totals(program, &blame);
        // An engine can report its waves with instruction tracing off. Their time is then unknown, and not dead.
        if instructions.values().all(|totals| totals.costs.hits == 0) {
            instructions.clear();
            self.simds.clear();
        }
        TraceTotals {
            code: CodeSums { instructions, loops, blame, barriers: self.sums.barriers.totals },
            simds: self.simds.into_iter().map(|(place, simd)| (place, simd.totals)).collect(),
            rounds: self.ledger.rounds,
        }
    }

    fn instruction_totals(
        &mut self,
        program: &Program,
        blame: &BTreeMap<Blamed, BlameTotals>,
    ) -> BTreeMap<Option<CodeId>, CodeTotals> {
        let lines = (0..).map(LineIndex).zip(program.lines()).zip(&self.sums.lines);
        let mut hit: Vec<_> = lines.filter(|(_, sums)| sums.costs.hits > 0).collect();
        // The order decides which way exposed cycles are rounded.
        hit.sort_by_key(|((_, line), _)| line.code_id);

        let exposure = &mut self.ledger.exposure;
        let mut unplaced = self.sums.unplaced;
        unplaced.expose(exposure.take_unplaced());
        let placed = hit.into_iter().map(|((index, line), sums)| {
            let (mut totals, reasons) = (CodeTotals::default(), self.steps.steps[index.get()].reasons);
            totals.add(sums.costs, reasons);
            totals.add_cycles(Reason::Idle, -sums.idle_in_barrier - sums.idle_suspended);
            totals.add_cycles(Reason::Suspended, sums.idle_suspended);
            totals.add_cycles(reasons.0, -sums.stall_in_barrier);
            totals.add_cycles(Reason::Barrier, sums.held_after);
            totals.expose(exposure.take_placed(index, reasons.0));
            (Some(line.code_id), totals)
        });
        let unplaced = (unplaced != CodeTotals::default()).then_some((None, unplaced));
        let mut instructions: BTreeMap<_, _> = unplaced.into_iter().chain(placed).collect();
        for (blamed, totals) in blame {
            let wait = instructions.entry(Some(blamed.wait)).or_default();
            wait.add_cycles(Reason::WaitOther, -totals.cycles);
            wait.add_cycles(blamed.reason, totals.cycles);
        }
        instructions
    }
}
