//! One pass over a trace's executions, which sums them by instruction and by wave.

use foldhash::HashMap;

use super::in_flight::{Access, InFlight, Memory, WaitCycles};
use super::{CodeTotals, Costs, Reason};
use crate::model::{Category, CodeId, CounterUse, Cycles, Executed, Line, Program, TraceBatch, WaveOrdinal, WaveRun};

/// What a batch's rows need beyond the batch itself.
#[derive(Debug, Default)]
pub struct BatchFindings {
    /// The gap before each of the batch's instructions, in the order of its runs.
    pub idle: Vec<Cycles>,
    /// For each run, the wave's totals up to the end of that run.
    pub waves: Vec<Costs>,
}

/// The totals of each instruction that was hit. Those under `None` have no address.
pub type TraceTotals = Vec<(Option<CodeId>, CodeTotals)>;

#[derive(Default)]
pub struct Rollup {
    lines: Vec<LineSums>,
    unplaced: CodeTotals,
    waves: HashMap<WaveOrdinal, OpenWave>,
}

/// One cache line.
#[derive(Clone, Copy, Default)]
struct LineSums {
    costs: Costs,
    waits: WaitCycles,
}

impl Rollup {
    pub fn add(&mut self, program: &Program, batch: &TraceBatch, findings: &mut BatchFindings) {
        self.lines.resize(program.lines().len(), LineSums::default());
        findings.idle.clear();
        findings.waves.clear();
        for run in &batch.runs {
            let totals = self.add_run(program, run, &batch.instructions[run.instructions.clone()], &mut findings.idle);
            findings.waves.push(totals);
        }
    }

    fn add_run(&mut self, program: &Program, run: &WaveRun, records: &[Executed], idle: &mut Vec<Cycles>) -> Costs {
        let wave = self.waves.entry(run.wave.ordinal).or_insert_with(|| OpenWave::new(run.wave.begin));
        idle.extend(records.iter().map(|record| {
            match program.line(record.line).zip(self.lines.get_mut(record.line.get())) {
                Some((line, sums)) => wave.add_placed(record, line, sums),
                None => wave.add_unplaced(record),
            }
        }));
        let totals = wave.totals;
        if run.end.is_some() {
            self.unplaced += wave.unplaced.map(|stretch| stretch.totals).unwrap_or_default();
            self.unplaced.costs.hits += wave.bridged;
            self.waves.remove(&run.wave.ordinal);
        }
        totals
    }

    pub fn finish(self, program: &Program) -> TraceTotals {
        let hit = program.lines().iter().zip(self.lines).filter(|(_, sums)| sums.costs.hits > 0);
        let placed = hit.map(|(line, sums)| {
            let mut totals = CodeTotals::new(sums.costs, Reason::of(line.operation.class, line.operation.unit));
            for (memory, cycles) in Memory::ALL.into_iter().zip(sums.waits) {
                totals.explain_wait(memory.reason(), cycles);
            }
            (Some(line.code_id), totals)
        });
        placed.chain((self.unplaced.costs.hits > 0).then_some((None, self.unplaced))).collect()
    }
}

struct OpenWave {
    totals: Costs,
    /// The latest end of the records that have an address.
    frontier: Cycles,
    /// The records since the last one with an address.
    unplaced: Option<UnplacedStretch>,
    /// Records of earlier stretches. AMD's rules make their time the idle of the next record with an address.
    bridged: i64,
    in_flight: InFlight,
}

#[derive(Clone, Copy)]
struct UnplacedStretch {
    totals: CodeTotals,
    frontier: Cycles,
    /// Whether it may hide memory operations or waits. A suspension alone does not.
    hides_code: bool,
}

impl OpenWave {
    fn new(begin: Cycles) -> Self {
        Self { totals: Costs::default(), frontier: begin, unplaced: None, bridged: 0, in_flight: InFlight::default() }
    }

    /// Returns the gap before the record.
    #[inline]
    fn add_placed(&mut self, record: &Executed, line: &Line, sums: &mut LineSums) -> Cycles {
        if self.unplaced.is_some() {
            self.bridge_unplaced();
        }
        let costs = Costs::of(record, (record.time - self.frontier).max(0));
        self.frontier = self.frontier.max(record.end());
        self.totals += costs;
        sums.costs += costs;

        match &line.operation.counters {
            CounterUse::None => {}
            &CounterUse::Raises { counter, also, in_order } => {
                let access = Access { issued: record.time + record.stall, memory: Memory::of(line.operation.unit) };
                self.in_flight.raise(counter, in_order, access);
                if let Some(counter) = also {
                    self.in_flight.raise(counter, in_order, access);
                }
            }
            CounterUse::Awaits(limits) => {
                let shares = self.in_flight.wait(limits, record);
                sums.waits.iter_mut().zip(shares).for_each(|(sum, cycles)| *sum += cycles);
            }
        }
        costs.idle
    }

    fn add_unplaced(&mut self, record: &Executed) -> Cycles {
        let fresh = UnplacedStretch { totals: CodeTotals::default(), frontier: self.frontier, hides_code: false };
        let stretch = self.unplaced.get_or_insert(fresh);
        let costs = Costs::of(record, (record.time - stretch.frontier).max(0));
        stretch.frontier = stretch.frontier.max(record.end());
        stretch.totals += CodeTotals::new(costs, Reason::of_category(record.category));
        stretch.hides_code |= record.category != Category::Context;
        self.totals += costs;
        costs.idle
    }

    #[cold]
    fn bridge_unplaced(&mut self) {
        let Some(stretch) = self.unplaced.take() else { return };
        self.bridged += stretch.totals.costs.hits;
        if stretch.hides_code {
            self.in_flight = InFlight::default();
        }
    }
}
