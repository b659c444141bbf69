//! The code of a generated trace.

use std::sync::Arc;

use crate::model::{CodeSource, Function, Instruction, Pc, Vaddr};

/// The functions of one code object. It also serves as the code source with which to decode the trace.
#[derive(Clone, Debug)]
pub struct Listing {
    functions: Vec<Arc<Function>>,
}

impl Listing {
    pub fn new(functions: impl IntoIterator<Item = impl Into<Arc<Function>>>) -> Self {
        Self { functions: functions.into_iter().map(Into::into).collect() }
    }

    pub fn functions(&self) -> &[Arc<Function>] {
        &self.functions
    }

    pub(super) fn find(&self, vaddr: Vaddr) -> Option<(&Arc<Function>, usize)> {
        self.functions.iter().find_map(|function| Some((function, function.position(vaddr)?)))
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(|function| &function.instructions)
    }
}

impl CodeSource for Listing {
    fn locate(&self, pc: Pc) -> Option<(Arc<Function>, usize)> {
        let Pc::InObject(id, vaddr) = pc else { return None };
        let (function, position) = self.find(vaddr).filter(|(function, _)| function.code_object_id == id)?;
        Some((Arc::clone(function), position))
    }
}
