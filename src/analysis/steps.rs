//! What the analyses need of each line of a program, worked out once so that a record costs one look-up.

use super::Reason;
use super::control_flow::{LoopCache, jump_target};
use crate::model::{
    Class, CodeId, CounterUse, Cycles, Flow, Function, Generation, Instruction, LineIndex, Program, Reporting,
};

/// What the records and their program do not say.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub generation: Generation,
    pub loops: &'a LoopCache,
    /// For how long a matrix instruction occupies its unit.
    pub matrix_cycles: &'a (dyn Fn(&Function, &Instruction) -> Option<Cycles> + Sync),
}

/// A position in [`Steps::loops`].
pub(super) type LoopIndex = u32;

/// Two lines with the same zone are in the same loop, and going from one to the other begins no pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Zone(u32);

impl Zone {
    /// No line has this.
    pub const NOWHERE: Self = Self(u32::MAX);
    /// A line that a wave can reach through a header. A wave is never said to be in this zone.
    const HEADER: Self = Self(u32::MAX - 1);

    pub fn of(innermost: Option<LoopIndex>) -> Self {
        Self(innermost.unwrap_or(u32::MAX - 2))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub zone: Zone,
    pub role: Role,
    /// The reasons for the stall and for the rest of the duration.
    pub reasons: (Reason, Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// With its nominal cycles.
    Matrix(Option<u16>),
    /// Raises a counter.
    Access,
    Wait,
    /// Only the next record says where it led.
    Jump,
    Barrier(BarrierPart),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BarrierPart {
    /// The wave arrives, and goes on.
    Signal,
    /// The record lasts until the release.
    Wait,
    /// The record marks the arrival, and the wave is held in the gap after it.
    Arrival,
}

/// What following a wave from one zone to another needs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Way {
    pub innermost: Option<LoopIndex>,
    /// The lines from this one up to the line itself can be passed with no record.
    pub silent_from: LineIndex,
    pub target: Option<LineIndex>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TracedLoop {
    pub loop_id: CodeId,
    pub header: LineIndex,
    pub parent: Option<LoopIndex>,
    pub last_inner: LoopIndex,
}

/// `steps` and `ways` run parallel to the program's lines.
#[derive(Default)]
pub(super) struct Steps {
    pub steps: Vec<Step>,
    pub ways: Vec<Way>,
    pub loops: Vec<TracedLoop>,
    functions: usize,
}

impl Steps {
    pub fn catch_up(&mut self, program: &Program, machine: &Machine) {
        for (start, function) in program.functions().iter().skip(self.functions) {
            self.add_function(*start, function, machine);
        }
        self.functions = program.functions().len();
    }

    fn add_function(&mut self, start: LineIndex, function: &Function, machine: &Machine) {
        let forest = machine.loops.get(function);
        let first_loop = self.loops.len();
        let line = |position: usize| LineIndex(start.0 + position as u32);
        let loop_index = |index: usize| (first_loop + index) as LoopIndex;
        self.loops.extend(forest.loops.iter().map(|found| TracedLoop {
            loop_id: function.first_code_id + found.header as CodeId,
            header: line(found.header),
            parent: found.parent.map(loop_index),
            last_inner: loop_index(found.last_inner),
        }));

        let (mut silent_from, mut after_header) = (start, false);
        for (position, instruction) in function.instructions.iter().enumerate() {
            let (operation, innermost) = (instruction.operation, forest.innermost(position));
            after_header |= innermost.is_some_and(|index| forest.loops[index].header == position);
            let innermost = innermost.map(loop_index);
            self.steps.push(Step {
                zone: if after_header { Zone::HEADER } else { Zone::of(innermost) },
                role: role(function, instruction, machine),
                reasons: Reason::of(operation.class, operation.unit),
            });
            self.ways.push(Way { innermost, silent_from, target: jump_target(function, position).map(line) });
            if always_recorded(instruction, machine.generation) {
                (silent_from, after_header) = (line(position + 1), false);
            }
        }
    }
}

fn always_recorded(instruction: &Instruction, generation: Generation) -> bool {
    match instruction.operation.reporting {
        Reporting::Usual | Reporting::ScaledMatrix => true,
        Reporting::Message => generation != Generation::Gfx9,
        Reporting::Silent | Reporting::BarrierWait => false,
    }
}

fn role(function: &Function, instruction: &Instruction, machine: &Machine) -> Role {
    let operation = instruction.operation;
    match (operation.class, machine.generation) {
        (Class::Matrix, _) => {
            Role::Matrix((machine.matrix_cycles)(function, instruction).and_then(|cycles| cycles.try_into().ok()))
        }
        (Class::Wait, _) => Role::Wait,
        (Class::Barrier, Generation::Gfx9) => Role::Barrier(BarrierPart::Wait),
        (Class::Barrier, Generation::Gfx10 | Generation::Gfx11) => Role::Barrier(BarrierPart::Arrival),
        (Class::Barrier, _) if operation.reporting == Reporting::BarrierWait => Role::Barrier(BarrierPart::Wait),
        (Class::Barrier, _) if instruction.opcode().contains("_signal") => Role::Barrier(BarrierPart::Signal),
        _ if matches!(operation.flow, Flow::Call | Flow::Indirect) => Role::Jump,
        _ if matches!(operation.counters, CounterUse::Raises { .. }) => Role::Access,
        _ => Role::Plain,
    }
}
