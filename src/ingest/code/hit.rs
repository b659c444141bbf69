//! The code that gets rows: whole functions where those are at hand, and otherwise single instructions.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::CodeBook;
use crate::isa;
use crate::model::{Class, CodeId, CodeSource, Function, Operation, Pc, Unit};

/// Above the ids of all functions' instructions.
const FIRST_UNLISTED_ID: CodeId = 1 << 51;

/// An instruction that is known only from what a file says of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unlisted {
    pub pc: Option<Pc>,
    /// Its line in an assembly file.
    pub index: Option<i64>,
    pub text: Option<String>,
    pub source: String,
    pub kernel_id: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub code_id: CodeId,
    pub operation: Operation,
    /// The kernel whose own code it is.
    pub kernel_id: Option<i64>,
    pub has_text: bool,
}

pub struct HitCode<'a> {
    book: &'a CodeBook<'a>,
    /// By first code id, each with whether it is a kernel.
    functions: BTreeMap<CodeId, (Arc<Function>, bool)>,
    unlisted: HashMap<Unlisted, Placed>,
}

impl<'a> HitCode<'a> {
    pub fn new(book: &'a CodeBook) -> Self {
        Self { book, functions: BTreeMap::new(), unlisted: HashMap::default() }
    }

    /// Returns whether it is a kernel.
    pub fn add(&mut self, function: &Arc<Function>) -> bool {
        self.functions
            .entry(function.first_code_id)
            .or_insert_with(|| (Arc::clone(function), self.book.is_kernel(function)))
            .1
    }

    /// The instruction at an address, or else the one that `describe` gives.
    pub fn place(&mut self, pc: Option<Pc>, describe: impl FnOnce() -> Unlisted) -> Placed {
        if let Some((function, position)) = pc.and_then(|pc| self.book.locate(pc)) {
            let (code_id, operation) =
                (function.first_code_id + position as i64, function.instructions[position].operation);
            return Placed {
                code_id,
                operation,
                kernel_id: self.add(&function).then_some(function.first_code_id),
                has_text: true,
            };
        }
        let code_id = FIRST_UNLISTED_ID + self.unlisted.len() as i64;
        *self.unlisted.entry(describe()).or_insert_with_key(|unlisted| {
            let described = unlisted.text.as_deref().map(|text| isa::describe(self.book.generation(), text));
            let operation = described.unwrap_or(Operation::plain(Class::Other, Unit::Unknown));
            Placed { code_id, operation, kernel_id: unlisted.kernel_id, has_text: described.is_some() }
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = &Arc<Function>> {
        self.functions.values().map(|(function, _)| function)
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Arc<Function>> {
        self.functions.values().filter(|(_, is_kernel)| *is_kernel).map(|(function, _)| function)
    }

    /// In the order of their ids.
    pub fn unlisted(&self) -> Vec<(&Unlisted, &Placed)> {
        let mut unlisted: Vec<_> = self.unlisted.iter().collect();
        unlisted.sort_unstable_by_key(|(_, placed)| placed.code_id);
        unlisted
    }
}
