//! Disassembled code, and the addresses that lead to it.

use std::sync::Arc;

use super::{Operation, Vaddr};

/// Names an instruction within a capture. The instructions of a function have consecutive ids.
pub type CodeId = i64;

/// The number that the profiled process gave a code object when it loaded it.
pub type CodeObjectId = u64;

/// An address as a trace knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pc {
    /// Inside a code object that the trace announced.
    InObject(CodeObjectId, Vaddr),
    /// Outside all of those.
    Loaded(super::LoadAddress),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub vaddr: Vaddr,
    /// In bytes.
    pub size: u8,
    pub operation: Operation,
    /// As LLVM prints it, with no indent or comment.
    pub text: String,
}

impl Instruction {
    pub fn opcode(&self) -> &str {
        self.text.split_whitespace().next().unwrap_or_default()
    }

    /// Whether this is the text of what assemblers put after a function.
    pub fn is_padding(text: &str) -> bool {
        matches!(text, "s_nop 0" | "s_code_end")
    }
}

/// A kernel, a device function, or a stretch of code with no symbol.
#[derive(Debug, PartialEq, Eq)]
pub struct Function {
    /// [`Pc::InObject`] with this id leads back to the same code object.
    pub code_object_id: CodeObjectId,
    pub first_code_id: CodeId,
    pub symbol: Option<String>,
    /// By address. A listing can leave gaps.
    pub instructions: Vec<Instruction>,
}

impl Function {
    pub fn start(&self) -> Vaddr {
        self.instructions.first().map_or(0, |first| first.vaddr)
    }

    pub fn position(&self, vaddr: Vaddr) -> Option<usize> {
        self.instructions.binary_search_by_key(&vaddr, |instruction| instruction.vaddr).ok()
    }
}

/// Finds the code that a trace ran.
pub trait CodeSource: Sync {
    /// The function with an instruction that starts at `pc`, and that instruction's position in it.
    fn locate(&self, pc: Pc) -> Option<(Arc<Function>, usize)>;
}

/// A position in [`Program::lines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineIndex(pub u32);

impl LineIndex {
    /// Past the end of every program, so that looking it up gives `None`.
    pub const UNKNOWN: Self = Self(u32::MAX);

    #[inline]
    pub fn get(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    pub code_id: CodeId,
    pub operation: Operation,
}

/// The functions that one trace has entered, laid end to end so that per-instruction state fits in plain vectors.
/// It only grows.
#[derive(Clone, Debug, Default)]
pub struct Program {
    lines: Vec<Line>,
    functions: Vec<(LineIndex, Arc<Function>)>,
    starts: foldhash::HashMap<CodeId, LineIndex>,
}

impl Program {
    /// Adds the function if it is new. Returns the line of its first instruction.
    pub fn enter(&mut self, function: &Arc<Function>) -> LineIndex {
        *self.starts.entry(function.first_code_id).or_insert_with(|| {
            let start = LineIndex(self.lines.len() as u32);
            let lines = function.instructions.iter().zip(function.first_code_id..);
            self.lines.extend(lines.map(|(instruction, code_id)| Line { code_id, operation: instruction.operation }));
            self.functions.push((start, Arc::clone(function)));
            start
        })
    }

    #[inline]
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    #[inline]
    pub fn line(&self, index: LineIndex) -> Option<&Line> {
        self.lines.get(index.get())
    }

    /// Each function with its first line, in the order entered.
    pub fn functions(&self) -> &[(LineIndex, Arc<Function>)] {
        &self.functions
    }

    /// The function and the instruction behind a line.
    pub fn instruction(&self, index: LineIndex) -> Option<(&Function, &Instruction)> {
        let following = self.functions.partition_point(|&(start, _)| start <= index);
        let (start, function) = self.functions.get(following.checked_sub(1)?)?;
        Some((function, function.instructions.get(index.get() - start.get())?))
    }
}

/// One level of inlining at an instruction. What the debug information does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// What the compiler reports that a kernel needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelResources {
    /// Accumulators included.
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub static_lds_bytes: Option<u32>,
    /// For each work-item.
    pub scratch_bytes: Option<u32>,
    pub wave_size: Option<u32>,
    /// A workgroup keeps to one of the two compute units of a workgroup processor.
    pub cu_mode: bool,
}
