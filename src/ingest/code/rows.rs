//! Writes the tables of a capture's code: code objects, kernels, instructions and their source.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::book::NOTED_KERNEL_ID;
use super::{CodeBook, missing, sources};
use crate::code_object::demangle;
use crate::ingest::capture::Store;
use crate::ingest::rows::{Rows, write_table};
use crate::ingest::traces::Traced;
use crate::model::{CodeId, CodeObjectId, CodeSource, Diagnostic, DiagnosticKind, Function, KernelResources};
use crate::tables::{
    Code, CodeObjectRow, CodeObjects, CodeRow, KernelRow, Kernels, SourceLines, SourceMappingRow, SourceMappings,
};

type Functions = BTreeMap<CodeId, Arc<Function>>;

/// Returns the number of kernels.
pub fn store(store: &Store, traced: &[Traced], diagnostics: &mut Vec<Diagnostic>) -> Result<usize> {
    let book = store.code;
    let by_id = |function: Arc<Function>| (function.first_code_id, function);
    let entries: BTreeMap<_, _> = traced.iter().flat_map(|trace| &trace.entries).collect();
    let kernels: Functions = entries.keys().filter_map(|&&entry| Some(by_id(book.locate(entry)?.0))).collect();
    let hit: Functions = traced.iter().flat_map(|trace| &trace.functions).cloned().map(by_id).collect();
    let ids =
        |functions: &Functions| functions.values().map(|function| function.code_object_id).collect::<BTreeSet<_>>();

    let mut kernel_rows: Vec<_> = kernels.values().map(|function| kernel_row(book, function)).collect();
    if let Some(note) = &store.capture.kernel_note
        && entries.values().any(|used| used.kernel_id == Some(NOTED_KERNEL_ID))
    {
        kernel_rows.push(named_kernel_row(
            NOTED_KERNEL_ID,
            demangle(&note.symbol),
            Some(note.symbol.clone()),
            KernelResources::default(),
        ));
    }
    let kernel_count = kernel_rows.len();
    write_table::<Kernels>(store.attempt, kernel_rows)?;
    let object_ids = &ids(&kernels) | &ids(&hit);
    write_table::<CodeObjects>(store.attempt, object_ids.into_iter().filter_map(|id| code_object_row(book, id)))?;

    let files = store_instructions(store, &hit, &kernels)?;
    let source_root = store.job.options.source_root.as_deref();
    write_table::<SourceLines>(store.attempt, sources::lines(store.capture, source_root, &files, diagnostics))?;

    diagnostics.extend(missing::diagnostics(book, traced));
    diagnostics.extend(ids(&hit).into_iter().filter_map(|id| debug_info_problem(book, id)));
    Ok(kernel_count)
}

/// Returns the source files that the instructions name.
fn store_instructions(store: &Store, functions: &Functions, kernels: &Functions) -> Result<BTreeSet<String>> {
    let mut code = Rows::<Code>::new(store.attempt, 0);
    let mut mappings = Rows::<SourceMappings>::new(store.attempt, 0);
    let mut files = BTreeSet::new();
    for (&first_code_id, function) in functions {
        let (name, hash) = (function.symbol.as_deref().map(demangle), function_hash(store.code, function));
        let start = function.instructions.first().map_or(0, |first| first.vaddr);
        for (code_id, instruction) in (first_code_id..).zip(&function.instructions) {
            let frames = store.code.frames(function, instruction.vaddr);
            let innermost = frames.first();
            code.push(CodeRow {
                code_id,
                code_object_id: stored_id(function.code_object_id),
                vaddr: instruction.vaddr.try_into().ok(),
                kernel_id: kernels.contains_key(&first_code_id).then_some(first_code_id),
                function_name: name.clone(),
                function_symbol: function.symbol.clone(),
                function_hash: hash,
                function_offset: (instruction.vaddr - start).try_into().ok(),
                text: instruction.text.clone(),
                opcode: instruction.opcode().to_owned(),
                class: instruction.operation.class,
                unit: instruction.operation.unit,
                loop_id: None,
                file: innermost.and_then(|frame| frame.file.clone()),
                line: innermost.and_then(|frame| frame.line).map(i64::from),
            })?;
            for (depth, frame) in (0..).zip(frames) {
                if let Some(file) = frame.file.as_ref().filter(|&file| !files.contains(file)) {
                    files.insert(file.clone());
                }
                let (line, column_number) = (frame.line.map(i64::from), frame.column.map(i64::from));
                mappings.push(SourceMappingRow {
                    code_id,
                    depth,
                    function: frame.function,
                    file: frame.file,
                    line,
                    column_number,
                })?;
            }
        }
    }
    code.finish()?;
    mappings.finish()?;
    Ok(files)
}

/// Listings give the id 0 to code in no known code object.
fn stored_id(id: CodeObjectId) -> Option<i64> {
    i64::try_from(id).ok().filter(|&id| id > 0)
}

/// `None` for unlabelled code in a listing, which has only the instructions that ran.
fn function_hash(book: &CodeBook, function: &Function) -> Option<i64> {
    if function.symbol.is_none() && book.object(function.code_object_id).is_none() {
        return None;
    }
    let texts = function.instructions.iter().map(|instruction| instruction.text.as_str());
    let lines: Vec<_> = [function.symbol.as_deref().unwrap_or_default()].into_iter().chain(texts).collect();
    let digest = blake3::hash(lines.join("\n").as_bytes());
    // Like an id, it has to survive a trip through a double.
    Some((u64::from_le_bytes(*digest.as_bytes().first_chunk()?) >> (u64::BITS - f64::MANTISSA_DIGITS)) as i64)
}

fn kernel_row(book: &CodeBook, function: &Function) -> KernelRow {
    let start = function.instructions.first().map_or(0, |first| first.vaddr);
    let object = book.object(function.code_object_id).map(|file| &file.object);
    let resources = object.and_then(|object| object.resources(object.function_at(start)?)).unwrap_or_default();
    let name = function.symbol.as_deref().map_or_else(|| format!("kernel at {start:#x}"), demangle);
    KernelRow {
        code_object_id: stored_id(function.code_object_id),
        function_hash: function_hash(book, function),
        ..named_kernel_row(function.first_code_id, name, function.symbol.clone(), resources)
    }
}

fn named_kernel_row(kernel_id: i64, name: String, symbol: Option<String>, resources: KernelResources) -> KernelRow {
    KernelRow {
        kernel_id,
        name,
        symbol,
        code_object_id: None,
        function_hash: None,
        vgprs: resources.vgprs.map(i64::from),
        agprs: resources.agprs.map(i64::from),
        sgprs: resources.sgprs.map(i64::from),
        static_lds_bytes: resources.static_lds_bytes.map(i64::from),
        scratch_bytes: resources.scratch_bytes.map(i64::from),
        wave_size: resources.wave_size.map(i64::from),
    }
}

fn code_object_row(book: &CodeBook, id: CodeObjectId) -> Option<CodeObjectRow> {
    let supplied = book.object(id);
    let input = supplied.map(|supplied| &supplied.file).or_else(|| book.listings_in_use()?.files.get(&id));
    Some(CodeObjectRow {
        code_object_id: stored_id(id)?,
        digest: supplied.map(|supplied| supplied.digest().to_string()),
        target: supplied.map(|supplied| supplied.object.target_name().to_owned()),
        uri: None,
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
