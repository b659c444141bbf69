//! Writes the tables of a capture's code: code objects, instructions and their source.

use std::collections::BTreeSet;

use anyhow::Result;

use super::loop_rows::loop_rows;
use super::{CodeBook, HitCode, Placed, Unlisted, missing, sources};
use crate::code_object::demangle;
use crate::import::listing;
use crate::ingest::kernels::Kernels;
use crate::ingest::rows::{Rows, write_table};
use crate::ingest::store::Store;
use crate::ingest::traced::Traced;
use crate::model::{CodeObjectId, Diagnostic, DiagnosticKind, Frame, Function, Pc};
use crate::tables::{Code, CodeObjectRow, CodeObjects, CodeRow, Loops, SourceMappingRow, SourceMappings};

pub fn store(
    store: &Store,
    hit: &HitCode,
    traced: &[Traced],
    kernels: &mut Kernels,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<()> {
    let book = store.code;
    let mut tables = CodeTables {
        code: Rows::new(store.attempt, 0),
        mappings: Rows::new(store.attempt, 0),
        loops: Rows::new(store.attempt, 0),
        files: BTreeSet::new(),
    };
    for function in hit.functions() {
        tables.add_function(book, function, kernels.contains(function))?;
    }
    for (unlisted, placed) in hit.unlisted() {
        tables.add_unlisted(unlisted, placed, unlisted.kernel_id.map(|id| kernels.settle(id)))?;
    }
    tables.code.finish()?;
    tables.mappings.finish()?;
    tables.loops.finish()?;
    sources::store(store, &tables.files, diagnostics)?;

    let hit_objects: BTreeSet<_> = hit.functions().map(|function| function.code_object_id).collect();
    let entered =
        traced.iter().flat_map(|trace| trace.entries.keys()).filter_map(|&entry| Some(book.resolve(entry)?.0));
    let objects: BTreeSet<_> =
        entered.chain(hit_objects.iter().chain(store.facts.code_objects.keys()).copied()).collect();
    write_table::<CodeObjects>(store.attempt, objects.into_iter().filter_map(|id| code_object_row(store, id)))?;

    diagnostics.extend(missing::diagnostics(book, traced));
    diagnostics.extend(hit_objects.into_iter().filter_map(|id| debug_info_problem(book, id)));
    Ok(())
}

struct CodeTables {
    code: Rows<Code>,
    mappings: Rows<SourceMappings>,
    loops: Rows<Loops>,
    /// The source files that the instructions name.
    files: BTreeSet<String>,
}

impl CodeTables {
    fn add_function(&mut self, book: &CodeBook, function: &Function, is_kernel: bool) -> Result<()> {
        let (name, hash) = (function.symbol.as_deref().map(demangle), book.function_hash(function));
        let (first_code_id, forest) = (function.first_code_id, book.loops.get(function));
        let kernel_id = is_kernel.then_some(first_code_id);
        let mut looping_frames = Vec::new();
        for (position, instruction) in function.instructions.iter().enumerate() {
            let header = forest.innermost(position).map(|index| forest.loops[index].header);
            let row = CodeRow {
                code_id: first_code_id + position as i64,
                code_object_id: stored_id(function.code_object_id),
                vaddr: instruction.vaddr.try_into().ok(),
                kernel_id,
                function_name: name.clone(),
                function_symbol: function.symbol.clone(),
                function_hash: hash,
                function_offset: (instruction.vaddr - function.start()).try_into().ok(),
                text: Some(instruction.text.clone()),
                class: instruction.operation.class,
                unit: instruction.operation.unit,
                loop_id: header.map(|header| first_code_id + header as i64),
                ..CodeRow::default()
            };
            let frames = book.frames(function, instruction.vaddr);
            looping_frames.push(if header.is_some() { frames.clone() } else { Vec::new() });
            self.add(row, frames)?;
        }
        self.loops.extend(loop_rows(&forest, first_code_id, kernel_id, &looping_frames))
    }

    fn add_unlisted(&mut self, unlisted: &Unlisted, placed: &Placed, kernel_id: Option<i64>) -> Result<()> {
        let (code_object_id, address) = match unlisted.pc {
            Some(Pc::InObject(id, vaddr)) => (stored_id(id), Some(vaddr)),
            Some(Pc::Loaded(address)) => (None, Some(address)),
            None => (None, None),
        };
        let row = CodeRow {
            code_id: placed.code_id,
            code_object_id,
            vaddr: address.and_then(|address| address.try_into().ok()),
            kernel_id,
            text: unlisted.text.clone(),
            class: placed.operation.class,
            unit: placed.operation.unit,
            ..CodeRow::default()
        };
        self.add(row, listing::frames(&unlisted.source))
    }

    /// Fills in what follows from the text and the frames.
    fn add(&mut self, row: CodeRow, frames: Vec<Frame>) -> Result<()> {
        let code_id = row.code_id;
        let opcode = row.text.as_deref().and_then(|text| text.split_whitespace().next()).map(str::to_owned);
        let (file, line) =
            frames.first().map(|frame| (frame.file.clone(), frame.line.map(i64::from))).unwrap_or_default();
        self.code.push(CodeRow { opcode, file, line, ..row })?;
        for (depth, Frame { function, file, line, column }) in (0..).zip(frames) {
            if let Some(file) = file.as_ref().filter(|&file| !self.files.contains(file)) {
                self.files.insert(file.clone());
            }
            let (line, column_number) = (line.map(i64::from), column.map(i64::from));
            self.mappings.push(SourceMappingRow { code_id, depth, function, file, line, column_number })?;
        }
        Ok(())
    }
}

/// Listings give the id 0 to code in no known code object.
pub fn stored_id(id: CodeObjectId) -> Option<i64> {
    i64::try_from(id).ok().filter(|&id| id > 0)
}

fn code_object_row(store: &Store, id: CodeObjectId) -> Option<CodeObjectRow> {
    let book = store.code;
    let supplied = book.object(id);
    let input = supplied.map(|supplied| &supplied.file).or_else(|| book.listings_in_use()?.files.get(&id));
    Some(CodeObjectRow {
        code_object_id: stored_id(id)?,
        digest: supplied.map(|supplied| supplied.digest().to_string()),
        target: supplied.map(|supplied| supplied.object.target_name().to_owned()),
        uri: store.facts.code_objects.get(&id).and_then(|object| object.uri.clone()),
        file: input.map(|input| input.path.to_string_lossy().into_owned()),
        has_dwarf: supplied.map(|supplied| supplied.object.has_dwarf()),
    })
}

fn debug_info_problem(book: &CodeBook, id: CodeObjectId) -> Option<Diagnostic> {
    let supplied = book.object(id)?;
    if let Some(error) = supplied.object.dwarf_error() {
        return Some(supplied.file.problem(DiagnosticKind::DamagedFile, error));
    }
    let message = "has no debug information, so its instructions have no source lines. Compile with -g";
    (!supplied.object.has_dwarf()).then(|| supplied.file.problem(DiagnosticKind::NoDebugInfo, message))
}
