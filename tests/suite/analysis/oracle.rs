//! The measures, straight from their definitions in `docs/measures.md`, with no regard for speed.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use wavelake::analysis::{Pass, SimdTotals};
use wavelake::model::{Category, Class, CodeId, Counter, CounterUse, Cycles, Executed, Flow, Generation, Unit};

use super::recording::{RecordedWave, Recording, matrix_cycles};

impl Recording {
    fn matrix_time(&self, record: &Executed) -> Cycles {
        let text = self.program.instruction(record.line).map_or("", |(_, instruction)| &instruction.text);
        matrix_cycles(text).unwrap_or(0)
    }

    fn works(&self, record: &Executed) -> bool {
        match self.program.line(record.line) {
            Some(line) => line.operation.unit != Unit::Sequencer,
            None => (Category::Smem..=Category::Next).contains(&record.category),
        }
    }

    fn resident(&self, simd: u8, cycle: Cycles) -> impl Iterator<Item = &RecordedWave> {
        let is_there = move |it: &&RecordedWave| (it.wave.begin..it.end.time).contains(&cycle);
        self.waves.iter().filter(move |it| it.wave.place.simd == simd).filter(is_there)
    }

    /// The record that a wave is in or comes to next. On gfx10 and gfx11, the time held after a barrier is the barrier's.
    fn held_at<'a>(&self, records: &'a [Executed], cycle: Cycles) -> Option<&'a Executed> {
        let (position, next) = records.iter().find_position(|record| record.end() > cycle)?;
        let class = |record: &Executed| Some(self.program.line(record.line)?.operation.class);
        let is_held = self.program.instruction(next.line).is_some_and(|(_, instruction)| {
            let waits = class(next) == Some(Class::Wait) || instruction.text.starts_with("s_sleep");
            cycle < next.time || next.category == Category::Immed && !waits && cycle < next.time + next.stall
        });
        let holds_after = is_held && matches!(self.generation, Generation::Gfx10 | Generation::Gfx11);
        let before = records[..position].iter().rfind(|record| record.category != Category::Context);
        Some(before.filter(|before| holds_after && class(before) == Some(Class::Barrier)).unwrap_or(next))
    }

    /// Looks at every cycle of a SIMD. Adds each instruction's share of the dead ones to `exposed`.
    pub fn sweep(&self, simd: u8, exposed: &mut BTreeMap<Option<CodeId>, f64>) -> SimdTotals {
        let waves = self.waves.iter().filter(|it| it.wave.place.simd == simd).collect_vec();
        let (mut work, mut matrix) = (BTreeSet::new(), BTreeSet::new());
        for record in waves.iter().flat_map(|it| &it.records).filter(|record| self.works(record)) {
            let issued = record.time + record.stall;
            work.extend(issued..record.end());
            matrix.extend(issued..issued + self.matrix_time(record));
        }
        let (mut totals, mut matrix_busy) = (SimdTotals { waves: waves.len() as i64, ..Default::default() }, 0);
        for cycle in waves[0].wave.begin..waves.iter().map(|it| it.end.time).max().unwrap() {
            let resident = self.resident(simd, cycle).collect_vec();
            let Some(count) = Some(resident.len() as i64).filter(|&count| count > 0) else { continue };
            totals.resident_cycles += 1;
            totals.wave_cycles += count;
            totals.max_waves = totals.max_waves.max(count);
            matrix_busy += i64::from(matrix.contains(&cycle));
            if !work.contains(&cycle) && !matrix.contains(&cycle) {
                totals.dead_cycles += 1;
                for RecordedWave { records, .. } in resident {
                    let last = || records.iter().rfind(|record| record.category != Category::Context);
                    let held_at = self.held_at(records, cycle).or_else(last);
                    let code_id = held_at.and_then(|record| Some(self.program.line(record.line)?.code_id));
                    *exposed.entry(code_id).or_default() += 1.0 / count as f64;
                }
            }
        }
        let is_unknown = |record: &Executed| {
            self.program.line(record.line).is_none() && matches!(record.category, Category::Valu | Category::None)
        };
        let is_known = !waves.iter().flat_map(|it| &it.records).any(is_unknown);
        SimdTotals { matrix_busy_cycles: is_known.then_some(matrix_busy), ..totals }
    }

    /// The resident waves, summed over the cycles of a pass.
    pub fn resident_during(&self, pass: &Pass) -> Cycles {
        let simd = self.waves[pass.wave as usize].wave.place.simd;
        let overlap = |it: &RecordedWave| it.end.time.min(pass.begin + pass.cycles) - it.wave.begin.max(pass.begin);
        self.waves.iter().filter(|it| it.wave.place.simd == simd).map(|it| overlap(it).max(0)).sum()
    }

    /// The lines that can follow one of the first function, whose instructions are 4 bytes long.
    fn successors(&self, line: usize) -> Vec<usize> {
        match self.program.lines()[line].operation.flow {
            Flow::Next | Flow::Call => vec![line + 1],
            Flow::Branch { offset, conditional } => {
                let target = line.strict_add_signed(offset as isize / 4);
                if conditional { vec![target, line + 1] } else { vec![target] }
            }
            Flow::Indirect | Flow::End => Vec::new(),
        }
    }

    fn reached(&self, from: usize, avoiding: usize) -> BTreeSet<usize> {
        let (mut reached, mut next) = (BTreeSet::new(), vec![from]);
        while let Some(line) = next.pop() {
            if line != avoiding && reached.insert(line) {
                next.extend(self.successors(line));
            }
        }
        reached
    }

    /// The natural loops of the first function, by header. It dominates the source of an edge back to it, and the body
    /// reaches such a source without passing it.
    fn natural_loops(&self) -> BTreeMap<usize, BTreeSet<usize>> {
        let lines = 0..self.program.functions()[0].1.instructions.len();
        let mut loops = BTreeMap::<_, BTreeSet<_>>::new();
        for (source, header) in
            lines.clone().flat_map(|line| self.successors(line).into_iter().map(move |to| (line, to)))
        {
            if header <= source && !self.reached(0, header).contains(&source) {
                let body = lines.clone().filter(|&line| self.reached(line, header).contains(&source));
                loops.entry(header).or_default().extend(body.chain([header]));
            }
        }
        loops
    }

    /// The passes through the first function's loops, if all addresses are known.
    pub fn passes(&self) -> Vec<Pass> {
        let mut passes = Vec::new();
        for ((header, body), it) in self.natural_loops().into_iter().cartesian_product(&self.waves) {
            let (loop_id, wave) = (self.program.lines()[header].code_id, it.wave.ordinal);
            let (mut entries, mut open) = (0, None::<Pass>);
            for (line, time, matrix) in self.kernel_path(it) {
                if line == header || !body.contains(&line) {
                    let full_circle = line == header;
                    passes.extend(open.map(|pass| Pass { cycles: time - pass.begin, full_circle, ..pass }));
                    entries += i64::from(full_circle && open.is_none());
                    open = full_circle.then_some(Pass {
                        loop_id,
                        wave,
                        entry: entries - 1,
                        iteration: open.map_or(0, |pass| pass.iteration + 1),
                        begin: time,
                        cycles: 0,
                        matrix_cycles: Some(0),
                        full_circle,
                    });
                }
                open.iter_mut().for_each(|pass| pass.matrix_cycles = pass.matrix_cycles.map(|sum| sum + matrix));
            }
        }
        passes
    }

    /// Each line of the first function that a wave passed, recorded or not, with its time and its matrix cycles.
    /// Those of a call go to the calling line.
    fn kernel_path(&self, wave: &RecordedWave) -> Vec<(usize, Cycles, Cycles)> {
        let length = self.program.functions()[0].1.instructions.len();
        let (mut path, mut next) = (Vec::new(), 0);
        for record in wave.records.iter().filter(|record| record.category != Category::Context) {
            if record.line.get() < length {
                path.extend((next..=record.line.get()).map(|line| (line, record.time, 0)));
                let exits = self.successors(record.line.get());
                next = *if record.category == Category::Jump { exits.first() } else { exits.last() }.unwrap_or(&0);
            }
            path.last_mut().unwrap().2 += self.matrix_time(record);
        }
        path
    }

    /// How often each wait waited for each operation on each counter, if all addresses are known.
    pub fn awaited(&self) -> BTreeMap<(CodeId, Option<(CodeId, Counter)>), i64> {
        let mut counts = BTreeMap::new();
        for wave in &self.waves {
            let mut in_flight = Vec::<(Counter, bool, CodeId)>::new();
            for line in wave.records.iter().filter_map(|record| self.program.line(record.line)) {
                let mut awaited = Vec::new();
                match line.operation.counters {
                    CounterUse::Raises { counter, also, in_order } => {
                        in_flight.extend(also.into_iter().chain([counter]).map(|on| (on, in_order, line.code_id)));
                    }
                    CounterUse::Awaits(limits) => {
                        limits.iter().for_each(|(counter, limit)| wait(&mut in_flight, counter, limit, &mut awaited));
                    }
                    CounterUse::None => {}
                }
                let nothing = (line.operation.class == Class::Wait && awaited.is_empty()).then_some(None);
                for operation in awaited.into_iter().map(Some).chain(nothing) {
                    *counts.entry((line.code_id, operation)).or_default() += 1;
                }
            }
        }
        counts
    }
}

fn wait(
    in_flight: &mut Vec<(Counter, bool, CodeId)>,
    counter: Counter,
    limit: u8,
    awaited: &mut Vec<(CodeId, Counter)>,
) {
    let (before, limit) = (awaited.len(), usize::from(limit));
    let on_counter = in_flight.iter().filter(|access| access.0 == counter).count();
    while let Some(&oldest) =
        in_flight.iter().positions(|access| access.0 == counter && access.1).collect_vec().iter().rev().nth(limit)
    {
        awaited.push((in_flight.remove(oldest).2, counter));
    }
    if on_counter > limit && (limit == 0 || awaited.len() == before) {
        awaited.extend(in_flight.iter().filter(|access| access.0 == counter && !access.1).map(|it| (it.2, counter)));
    }
    in_flight.retain(|access| access.0 != counter || limit > 0);
}
