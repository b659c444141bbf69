//! What the fuzz targets share.

use std::fs;
use std::sync::{Arc, LazyLock};

use memchr::memmem;
use tempfile::TempDir;
use wavelake::analysis::{BatchFindings, LoopCache, Machine, Regions, Rollup};
use wavelake::code_object::MarkerNames;
use wavelake::import::records::Format;
use wavelake::import::{InputFile, listing};
use wavelake::isa;
use wavelake::model::{CodeSource, Function, Generation, Instruction, Pc, TraceBatch, TraceReader};

/// The named parts of an input, which is laid out as `tail -v -n +1 FILE...` prints files.
pub fn parts(input: &[u8]) -> Vec<(&[u8], &[u8])> {
    const BEFORE_NAME: &[u8] = b"\n==> ";
    const AFTER_NAME: &[u8] = b" <==\n";
    let (mut parts, mut rest) = (Vec::new(), input.strip_prefix(&BEFORE_NAME[1..]));
    while let Some((name, after)) = rest.and_then(|rest| split_once(rest, AFTER_NAME)) {
        let next = split_once(after, BEFORE_NAME);
        parts.push((name, next.map_or(after, |(content, _)| content)));
        rest = next.map(|(_, rest)| rest);
    }
    parts
}

fn split_once<'a>(bytes: &'a [u8], separator: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    memmem::find(bytes, separator).map(|at| (&bytes[..at], &bytes[at + separator.len()..]))
}

/// Writes a file into the folder. `None` unless the name is a plain one, so that nothing lands elsewhere.
pub fn write(folder: &TempDir, name: &[u8], content: &[u8]) -> Option<InputFile> {
    let is_plain = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter));
    let path = folder.path().join(str::from_utf8(name).ok().filter(is_plain)?);
    fs::write(&path, content).ok()?;
    InputFile::new(&path, true).ok()
}

/// Reads a file of records to its end.
pub fn read_records(file: &InputFile, format: Format) {
    for run in format.runs(file).unwrap_or_default().iter().take(4) {
        assert!(run.dispatches.iter().flat_map(|dispatch| dispatch.kernel).all(|kernel| kernel < run.kernels.len()));
        if !run.sample_methods.is_empty() {
            let _ = format.samples(file, run, &mut |batch| {
                assert!(batch.samples.iter().all(|sample| (sample.site as usize) < batch.sites.len()));
                batch.sites.iter().for_each(|site| _ = listing::frames(&site.source));
                Ok(())
            });
        }
        if run.has_counters {
            let _ = format.counters(file, run, &mut |_| Ok(()));
        }
    }
}

/// Runs a trace through the analyses.
pub fn analyse(mut reader: impl TraceReader, generation: Generation) {
    static NAMES: LazyLock<MarkerNames> =
        LazyLock::new(|| MarkerNames::parse("F:1:f\nU:2:scope\nP:3:point\nR:3:extra_payload_count=2"));
    let matrix_cycles = &|_: &Function, line: &Instruction| isa::matrix_cycles(None, generation, &line.text);
    let loops = LoopCache::default();
    let mut rollup = Rollup::new(Machine { generation, loops: &loops, matrix_cycles });
    let (mut batch, mut findings, mut regions) = (TraceBatch::default(), BatchFindings::default(), Regions::default());
    while reader.read(&mut batch) {
        rollup.add(reader.program(), &batch, &mut findings);
        assert_eq!(findings.waves.len(), batch.runs.len());
        batch.markers.iter().for_each(|marker| _ = regions.add(marker, None, &NAMES));
    }
    rollup.finish(reader.program());
    reader.finish();
}

/// Functions that answer for any code object.
pub struct Code(Vec<Arc<Function>>);

impl Code {
    /// Each function ends with `s_endpgm`.
    pub fn new(instructions: &[Instruction]) -> Self {
        let function = |lines: &[Instruction]| {
            let first_code_id = lines[0].vaddr as i64;
            Function { code_object_id: 1, first_code_id, symbol: None, instructions: lines.to_vec() }.into()
        };
        Self(instructions.split_inclusive(|line| line.text == "s_endpgm").map(function).collect())
    }
}

impl CodeSource for Code {
    /// Kernels are aligned to 256 bytes, so an entry point that is not in the code leads to its start.
    fn locate(&self, pc: Pc) -> Option<(Arc<Function>, usize)> {
        let (Pc::InObject(_, address) | Pc::Loaded(address)) = pc;
        let find = |vaddr| self.0.iter().find_map(|function| Some((function.clone(), function.position(vaddr)?)));
        find(address).or_else(|| find(address % 256))
    }
}
