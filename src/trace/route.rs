//! The code as the stitcher walks it: for each line, which records fit it and where a wave goes next.

use crate::model::{
    Category, Class, CodeSource, Flow, Function, Generation, Instruction, LineIndex, Operation, Pc, Program, Reporting,
    Unit,
};

/// A way out of a line that has not been taken yet, or that leads nowhere.
const UNRESOLVED: LineIndex = LineIndex::UNKNOWN;

/// What a line needs beyond its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    None,
    /// It leaves no record.
    Silent,
    /// A matrix instruction whose record is widened.
    Scaled,
    /// It executes for at least two cycles, whatever its token says.
    TwoPasses,
    /// `s_barrier_wait`, which some traces leave out unless it had nothing to wait for.
    BarrierWait,
    /// No real trace has shown whether it leaves a record, so both are allowed.
    Optional,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// A bit for each category that fits.
    fits: u16,
    /// Those of them whose record needs only its address, and after which the very next line follows.
    straight: u16,
    pub quirk: Quirk,
    /// The next line that leaves a record, after falling through and after a taken branch.
    exits: [LineIndex; 2],
}

impl Step {
    fn new(instruction: &Instruction, generation: Generation) -> Self {
        let operation = instruction.operation;
        let categories = categories(operation, generation);
        let quirk = match (operation.reporting, operation.class, operation.unit) {
            _ if categories.is_none() => Quirk::Silent,
            (Reporting::ScaledMatrix, ..) => Quirk::Scaled,
            _ if generation == Generation::Gfx9 => Quirk::None,
            (Reporting::BarrierWait, ..) => Quirk::BarrierWait,
            (Reporting::Message, ..) if instruction.text.starts_with("s_ttracedata") => Quirk::Optional,
            // Cache invalidations and write-backs.
            (_, Class::Other, Unit::VectorMemory) => Quirk::Optional,
            _ if generation == Generation::Gfx1250 && instruction.text.starts_with("v_mov_b64") => Quirk::TwoPasses,
            _ => Quirk::None,
        };
        let fits = categories.unwrap_or_default().iter().map(|&category| 1 << category as u16).sum();
        Self { fits, straight: 0, quirk, exits: [UNRESOLVED; 2] }
    }

    #[inline]
    pub fn fits(&self, category: Category) -> bool {
        self.fits >> category as u16 & 1 != 0
    }

    #[inline]
    pub fn is_straight(&self, category: Category) -> bool {
        self.straight >> category as u16 & 1 != 0
    }

    #[inline]
    pub fn exit(&self, category: Category) -> LineIndex {
        self.exits[usize::from(category == Category::Jump)]
    }
}

/// The categories that an instruction's record can have. `None` if it leaves no record.
fn categories(operation: Operation, generation: Generation) -> Option<&'static [Category]> {
    use Category::{Bvh, Flat, Immed, Jump, Lds, Message, Next, Salu, Smem, Valu, Vmem};
    Some(match (operation.flow, operation.reporting, operation.unit) {
        // Whatever it is, the wave has run it, and stepping over it would shift all later records.
        (.., Unit::Unknown) => &[],
        (Flow::End, ..) => &[Message],
        (Flow::Branch { conditional: false, offset }, ..) if offset != 4 => &[Jump],
        (Flow::Branch { .. }, ..) => &[Jump, Next],
        (Flow::Call | Flow::Indirect, ..) => &[Salu],
        (_, Reporting::Silent, _) | (.., Unit::Export) => return None,
        (_, Reporting::Message, _) if generation == Generation::Gfx9 && operation.class != Class::Barrier => {
            return None;
        }
        (_, Reporting::Message, _) if generation != Generation::Gfx9 && operation.class == Class::Barrier => &[Message],
        (_, Reporting::Message, _) if generation != Generation::Gfx9 => &[Immed, Message],
        (.., Unit::Sequencer) => &[Immed],
        (.., Unit::Vector) => &[Valu],
        (.., Unit::Scalar) => &[Salu],
        (.., Unit::ScalarMemory) => &[Smem],
        (.., Unit::VectorMemory) => &[Vmem, Flat],
        (.., Unit::Flat) => &[Flat],
        (.., Unit::Lds) => &[Lds],
        (.., Unit::Bvh) => &[Bvh],
    })
}

/// Grows by a function whenever a wave enters a new one.
pub struct Routes<'a> {
    code: &'a dyn CodeSource,
    generation: Generation,
    program: Program,
    steps: Vec<Step>,
    located: foldhash::HashMap<Pc, LineIndex>,
}

impl<'a> Routes<'a> {
    pub fn new(code: &'a dyn CodeSource, generation: Generation) -> Self {
        Self { code, generation, program: Program::default(), steps: Vec::new(), located: Default::default() }
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    /// One for each line of the program.
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The first line at or after `pc` that leaves a record.
    pub fn locate(&mut self, pc: Pc) -> Option<LineIndex> {
        let line = self.line_at(pc)?;
        self.skip_silent(line)
    }

    /// The line that follows a record of `category` at `line`, as far as the code says.
    pub fn follow(&mut self, line: LineIndex, category: Category) -> Option<LineIndex> {
        let known = self.steps.get(line.get())?.exit(category);
        if known != UNRESOLVED {
            return Some(known);
        }
        let taken = category == Category::Jump;
        let next = self.neighbour(line, taken)?;
        let next = self.skip_silent(next)?;
        self.steps[line.get()].exits[usize::from(taken)] = next;
        Some(next)
    }

    fn skip_silent(&mut self, mut line: LineIndex) -> Option<LineIndex> {
        while self.steps.get(line.get())?.quirk == Quirk::Silent {
            line = self.neighbour(line, false)?;
        }
        Some(line)
    }

    fn neighbour(&mut self, line: LineIndex, taken: bool) -> Option<LineIndex> {
        let (function, instruction) = self.program.instruction(line)?;
        let distance = match instruction.operation.flow {
            Flow::Branch { offset, .. } if taken => offset.into(),
            Flow::Next | Flow::Branch { .. } => instruction.size.max(1).into(),
            Flow::Call | Flow::Indirect | Flow::End => return None,
        };
        let vaddr = instruction.vaddr.checked_add_signed(distance)?;
        match function.position(vaddr) {
            Some(position) => Some(LineIndex((line.get() - function.position(instruction.vaddr)? + position) as u32)),
            None => self.line_at(Pc::InObject(function.code_object_id, vaddr)),
        }
    }

    fn line_at(&mut self, pc: Pc) -> Option<LineIndex> {
        if let Some(&line) = self.located.get(&pc) {
            return Some(line);
        }
        let (function, position) = self.code.locate(pc)?;
        let first = self.program.enter(&function);
        if first.get() == self.steps.len() {
            self.add_steps(&function);
        }
        let line = LineIndex(first.0 + position as u32);
        self.located.insert(pc, line);
        Some(line)
    }

    fn add_steps(&mut self, function: &Function) {
        let first = self.steps.len();
        self.steps.extend(function.instructions.iter().map(|instruction| Step::new(instruction, self.generation)));
        // Backwards, so that a line can take over the exit of a silent line after it.
        for (position, [this, next]) in function.instructions.array_windows().enumerate().rev() {
            let falls_through = matches!(this.operation.flow, Flow::Next | Flow::Branch { .. });
            if falls_through && this.vaddr.checked_add(this.size.into()) == Some(next.vaddr) {
                let line = first + position;
                let after = self.steps[line + 1];
                let step = &mut self.steps[line];
                if after.quirk == Quirk::Silent {
                    step.exits[0] = after.exits[0];
                } else {
                    step.exits[0] = LineIndex(line as u32 + 1);
                    step.straight =
                        if step.quirk == Quirk::None { step.fits & !(1 << Category::Jump as u16) } else { 0 };
                }
            }
        }
    }
}
