//! From the numbers and names by which a folder refers to code, to addresses and on to a program's lines.

use foldhash::HashMap;

use crate::import::listing::ListingRow;
use crate::model::{CodeObjectId, CodeSource, LineIndex, Pc, Program, Vaddr};

/// Rows are numbered almost densely, so a number this far past their count is damage.
const SPARE_INDICES: usize = 1 << 20;

#[derive(Default)]
pub struct Addresses {
    by_index: Vec<Option<Pc>>,
    by_name: HashMap<String, Pc>,
}

impl Addresses {
    pub fn new(rows: &[ListingRow]) -> Self {
        let mut addresses = Self::default();
        for row in rows {
            let Some(pc) = row.vaddr.and_then(|vaddr| pc(row.code_object_id, vaddr)) else { continue };
            let index = row.index.and_then(|index| usize::try_from(index).ok());
            if let Some(symbol) = row.label() {
                // A label's source is its demangled name.
                let names = [symbol, &row.source].into_iter().filter(|name| !name.is_empty());
                addresses.by_name.extend(names.map(|name| (name.to_owned(), pc)));
            } else if let Some(index) = index.filter(|&index| index < rows.len() + SPARE_INDICES) {
                addresses.by_index.resize(addresses.by_index.len().max(index + 1), None);
                addresses.by_index[index] = Some(pc);
            }
        }
        addresses
    }

    /// A kernel is named by its symbol, or as in `3 / 0x1700`.
    pub fn entry(&self, name: &str) -> Option<Pc> {
        self.by_name.get(name).copied().or_else(|| {
            let (id, vaddr) = name.split_once(" / 0x")?;
            pc(id.parse().ok()?, u64::from_str_radix(vaddr, 16).ok()?)
        })
    }

    pub fn is_empty(&self) -> bool {
        self.by_index.is_empty()
    }
}

pub fn pc(id: CodeObjectId, vaddr: Vaddr) -> Option<Pc> {
    match (id, vaddr) {
        (0, 0) => None,
        (0, address) => Some(Pc::Loaded(address)),
        _ => Some(Pc::InObject(id, vaddr)),
    }
}

/// Enters functions into a program as waves reach them.
pub struct Lines<'a> {
    addresses: &'a Addresses,
    code: &'a dyn CodeSource,
    known: Vec<Option<LineIndex>>,
    pub program: Program,
}

impl<'a> Lines<'a> {
    pub fn new(addresses: &'a Addresses, code: &'a dyn CodeSource) -> Self {
        Self { addresses, code, known: vec![None; addresses.by_index.len()], program: Program::default() }
    }

    #[inline]
    pub fn line(&mut self, index: i64) -> LineIndex {
        let index = usize::try_from(index).unwrap_or(usize::MAX);
        match self.known.get(index) {
            Some(&Some(line)) => line,
            Some(None) => self.locate(index),
            None => LineIndex::UNKNOWN,
        }
    }

    /// Where the function of a row begins.
    pub fn function_start(&self, index: usize) -> Option<Pc> {
        let within = (*self.addresses.by_index.get(index)?)?;
        let (function, _) = self.code.locate(within)?;
        let start = function.instructions.first()?.vaddr;
        Some(match within {
            Pc::InObject(id, _) => Pc::InObject(id, start),
            Pc::Loaded(_) => within,
        })
    }

    #[cold]
    fn locate(&mut self, index: usize) -> LineIndex {
        let located = self.addresses.by_index[index].and_then(|pc| self.code.locate(pc));
        let line = located.map_or(LineIndex::UNKNOWN, |(function, position)| {
            LineIndex(self.program.enter(&function).0 + position as u32)
        });
        self.known[index] = Some(line);
        line
    }
}
