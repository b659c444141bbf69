//! Follows one wave into, around and out of loops.

use foldhash::HashMap;

use super::loop_totals::{LoopTotals, Pass, Phases};
use super::steps::{LoopIndex, Steps, Zone};
use super::track::{PassEdge, Track};
use crate::model::{Cycles, Flow, LineIndex, Program, Wave, WaveEnd, WaveOrdinal};

/// Calls that never return would otherwise pile up.
const DEEPEST_CALL: usize = 1024;

/// Where a walk reads the code and leaves its results.
pub(super) struct Surroundings<'a> {
    pub program: &'a Program,
    pub steps: &'a Steps,
    /// For each of the steps' loops.
    pub totals: &'a mut [LoopTotals],
    pub passes: &'a mut Vec<Pass>,
    pub track: &'a mut Track,
}

pub(super) struct LoopWalk {
    /// A record in this zone changes nothing.
    pub zone: Zone,
    wave: WaveOrdinal,
    /// It never runs backwards, although records can.
    now: Cycles,
    /// Outermost first, through all calls.
    open: Vec<OpenPass>,
    calls: Vec<Call>,
    entries: HashMap<LoopIndex, i64>,
    matrix: MatrixClock,
    /// Some of the wave's path is not known, and with it the calls that it is in.
    lost: bool,
    phases: Phases,
    /// When the wave last came into a loop from outside all, or left the last one. At first, its begin.
    phase_began: Cycles,
}

#[derive(Clone, Copy)]
struct OpenPass {
    index: LoopIndex,
    entry: i64,
    iteration: i64,
    /// `None` if the wave was already under way when it was found.
    begin: Option<Cycles>,
    from_header: bool,
    /// The wave was seen to enter the loop.
    entered: bool,
    matrix: MatrixClock,
}

#[derive(Clone, Copy)]
struct Call {
    returns_to: LineIndex,
    /// How many passes are the callers'.
    open: usize,
}

/// The matrix instructions so far.
#[derive(Clone, Copy, Default)]
struct MatrixClock {
    cycles: Cycles,
    unknown: u64,
}

impl LoopWalk {
    pub fn new(wave: &Wave) -> Self {
        Self {
            zone: Zone::NOWHERE,
            wave: wave.ordinal,
            now: wave.begin,
            open: Vec::new(),
            calls: Vec::new(),
            entries: HashMap::default(),
            matrix: MatrixClock::default(),
            lost: false,
            phases: Phases::default(),
            phase_began: wave.begin,
        }
    }

    #[inline]
    pub fn add_matrix(&mut self, cycles: Option<Cycles>) {
        self.matrix.cycles += cycles.unwrap_or(0);
        self.matrix.unknown += u64::from(cycles.is_none());
    }

    /// Moves to a record outside [`Self::zone`]. `previous` is the line of the record before, if that is known.
    #[inline(never)]
    pub fn arrive(&mut self, previous: LineIndex, line: LineIndex, time: Cycles, around: &mut Surroundings) {
        let way = around.steps.ways[line.get()];
        let leads_here = |from: &LineIndex| (way.silent_from..=line).contains(from);
        self.now = self.now.max(time);

        let (from, seen) = match around.program.line(previous).map(|line| line.operation.flow) {
            None if self.lost => (line, false),
            // A wave that was running when the trace began is first seen anywhere.
            None => (way.silent_from, around.program.functions().iter().any(|&(start, _)| start == way.silent_from)),
            Some(Flow::Call) => {
                self.call(previous, around.track);
                (way.silent_from, true)
            }
            Some(Flow::Indirect) => match self.calls.pop_if(|call| leads_here(&call.returns_to)) {
                Some(call) => {
                    self.leave_down_to(call.open, around);
                    (call.returns_to, true)
                }
                None => (around.steps.ways[previous.get()].target.filter(leads_here).unwrap_or(line), !self.lost),
            },
            Some(_) => {
                let exits = [around.steps.ways[previous.get()].target, Some(LineIndex(previous.0 + 1))];
                (exits.into_iter().flatten().find(leads_here).unwrap_or(line), true)
            }
        };
        // A header can be an instruction that leaves no record.
        for passed in from.0..=line.0 {
            self.visit(LineIndex(passed), seen, around);
        }
        self.zone = Zone::of(way.innermost);
    }

    /// Drops the passes under way, since there is no telling when they end.
    pub fn lose(&mut self, track: &mut Track) {
        self.open.drain(..).for_each(|_| track.add_edge(self.now, PassEdge::Abandon));
        self.calls.clear();
        (self.lost, self.zone) = (true, Zone::NOWHERE);
    }

    /// `last_seen` is when the wave's last record ended.
    pub fn finish(mut self, end: &WaveEnd, last_seen: Cycles, around: &mut Surroundings) -> Option<Phases> {
        if !end.complete {
            self.lose(around.track);
        }
        // After gfx9, `s_endpgm` has no record, so a wave's last one can lie in a loop.
        self.now = self.now.max(last_seen.min(end.time));
        self.leave_down_to(0, around);
        let rest = if self.entries.is_empty() { &mut self.phases.before } else { &mut self.phases.after };
        *rest = end.time - self.phase_began;
        (!self.lost).then_some(self.phases)
    }

    fn call(&mut self, from: LineIndex, track: &mut Track) {
        if self.calls.len() == DEEPEST_CALL {
            self.lose(track);
        }
        self.calls.push(Call { returns_to: LineIndex(from.0 + 1), open: self.open.len() });
    }

    /// The innermost pass of the function that the wave is in.
    fn innermost(&self) -> Option<OpenPass> {
        self.open.get(self.calls.last().map_or(0, |call| call.open)..)?.last().copied()
    }

    fn visit(&mut self, line: LineIndex, seen: bool, around: &mut Surroundings) {
        let loops = &around.steps.loops;
        let target = around.steps.ways[line.get()].innermost;
        let holds_line = |pass: &OpenPass| {
            target.is_some_and(|target| (pass.index..=loops[pass.index as usize].last_inner).contains(&target))
        };
        while self.innermost().is_some_and(|pass| !holds_line(&pass)) {
            self.leave_down_to(self.open.len() - 1, around);
        }
        match self.innermost() {
            Some(pass) if loops[pass.index as usize].header == line => {
                self.open.pop();
                self.end_pass(&pass, true, around);
                let next = OpenPass { iteration: pass.iteration + 1, begin: Some(self.now), from_header: true, ..pass };
                self.begin_pass(next, around.track);
            }
            inside => self.enter(target, inside.map(|pass| pass.index), line, seen, around),
        }
    }

    /// Enters `target`, and before it the loops around it that lie within `inside`.
    fn enter(
        &mut self,
        target: Option<LoopIndex>,
        inside: Option<LoopIndex>,
        line: LineIndex,
        seen: bool,
        around: &mut Surroundings,
    ) {
        let Some(index) = target.filter(|_| target != inside) else { return };
        let entered = around.steps.loops[index as usize];
        self.enter(entered.parent, inside, line, seen, around);
        if self.open.is_empty() {
            let outside = if self.entries.is_empty() { &mut self.phases.before } else { &mut self.phases.between };
            *outside += self.now - std::mem::replace(&mut self.phase_began, self.now);
        }
        let entries = self.entries.entry(index).or_default();
        let entry = std::mem::replace(entries, *entries + 1);
        around.totals[index as usize].waves += i64::from(entry == 0);
        let from_header = entered.header == line;
        let begin = (seen || from_header).then_some(self.now);
        let pass = OpenPass { index, entry, iteration: 0, begin, from_header, entered: seen, matrix: self.matrix };
        self.begin_pass(pass, around.track);
    }

    fn leave_down_to(&mut self, count: usize, around: &mut Surroundings) {
        while self.open.len() > count
            && let Some(pass) = self.open.pop()
        {
            self.end_pass(&pass, false, around);
            if pass.entered {
                around.totals[pass.index as usize].trips.add(pass.iteration + 1);
            }
            if self.open.is_empty() {
                self.phases.inside += self.now - std::mem::replace(&mut self.phase_began, self.now);
            }
        }
    }

    fn begin_pass(&mut self, pass: OpenPass, track: &mut Track) {
        track.add_edge(self.now, PassEdge::Begin);
        self.open.push(OpenPass { matrix: self.matrix, ..pass });
    }

    fn end_pass(&self, open: &OpenPass, at_header: bool, around: &mut Surroundings) {
        let Some(begin) = open.begin else { return around.track.add_edge(self.now, PassEdge::Abandon) };
        let pass = Pass {
            loop_id: around.steps.loops[open.index as usize].loop_id,
            wave: self.wave,
            entry: open.entry,
            iteration: open.iteration,
            begin,
            cycles: self.now - begin,
            matrix_cycles: (self.matrix.unknown == open.matrix.unknown)
                .then_some(self.matrix.cycles - open.matrix.cycles),
            full_circle: open.from_header && at_header,
        };
        around.totals[open.index as usize].add(&pass);
        around.track.add_edge(self.now, PassEdge::End { index: open.index, full_circle: pass.full_circle });
        around.passes.push(pass);
    }
}
