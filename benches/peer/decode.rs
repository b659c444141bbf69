//! Decoding and stitching alone. Both sides get the trace in memory and the code already disassembled.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use wavelake::model::{CodeSource, Generation, Pc, TraceBatch, TraceReader};
use wavelake::trace::{Decoder, Survey, survey};

use crate::amd::{Counts, Listing};
use crate::corpus::{Corpus, count};
use crate::table::{Figures, Row, duration, millions};
use crate::{Bench, generated};

const USUAL_INSTRUCTIONS: u64 = 5_000_000;

pub fn measure(bench: &Bench, size: u64) -> Result<()> {
    let by_generation =
        bench.corpus.traces()?.iter().map(|trace| (trace.generation, trace.path.clone())).into_group_map();
    for (generation, paths) in by_generation.into_iter().sorted_by_key(|(generation, _)| *generation as u8) {
        let comparison = compare(bench, &bench.corpus, &paths, size * USUAL_INSTRUCTIONS)?;
        comparison.print(generation, &format!("real {generation} traces"));
    }
    let trace = generated::long_trace(size * USUAL_INSTRUCTIONS, bench.seed)?;
    let corpus = Corpus::new(vec![trace.folder.path().to_owned()])?;
    let paths = corpus.traces()?.iter().map(|trace| trace.path.clone()).collect_vec();
    compare(bench, &corpus, &paths, 1)?.print(Generation::Gfx9, "one generated gfx9 trace");
    Ok(())
}

/// How long AMD's decoder takes for so many instructions of these traces.
pub fn time_of_amd(bench: &Bench, paths: &[PathBuf], instructions: u64) -> Result<Duration> {
    let sample = compare(bench, &bench.corpus, paths, USUAL_INSTRUCTIONS)?;
    Ok(sample.amd.mul_f64(instructions as f64 / sample.instructions as f64))
}

struct Comparison {
    instructions: u64,
    ours: Duration,
    amd: Duration,
}

impl Comparison {
    fn print(&self, generation: Generation, traces: &str) {
        let row = Row {
            path: "Decode and stitch, one thread",
            input: &format!("{} of {traces}", millions(self.instructions, "instructions")),
            peer: &format!("AMD's decoder, {}", duration(self.amd)),
            goal: Figures::ratio(if generation == Generation::Gfx9 { 7.0 } else { 4.0 }),
        };
        row.print(Figures::time(self.ours).against(self.amd));
    }
}

struct Trace<'a> {
    bytes: Vec<u8>,
    code: &'a dyn CodeSource,
    listing: Listing,
    counts: Counts,
}

impl<'a> Trace<'a> {
    /// Decodes it once, which disassembles what it runs.
    fn prepare(path: &Path, code: &'a dyn CodeSource) -> Result<Self> {
        let bytes = std::fs::read(path)?;
        let mut decoder = Decoder::new(&bytes, code)?;
        let counts = count(&mut decoder);
        // Where AMD's decoder misses a code object record, it asks by load address.
        let Survey { loads, entries } = survey(&bytes, |_| {})?;
        let unannounced = entries.into_iter().filter_map(|entry| {
            let (Pc::Loaded(address), Some((function, position))) = (entry, code.locate(entry)) else { return None };
            Some((function.code_object_id, address - function.instructions[position].vaddr))
        });
        let loads: Vec<_> = loads.iter().map(|load| (load.id, load.address)).chain(unannounced).collect();
        let listing = Listing::new(decoder.program(), |id, vaddr| {
            let loaded = loads.iter().filter(|(its, _)| *its == id).map(|(_, address)| Pc::Loaded(address + vaddr));
            loaded.chain([Pc::InObject(id, vaddr)]).collect()
        });
        drop(decoder);
        Ok(Self { bytes, code, listing, counts })
    }

    fn decode(&self, batch: &mut TraceBatch) -> Result<u64> {
        let (mut decoder, mut instructions) = (Decoder::new(&self.bytes, self.code)?, 0);
        while decoder.read(batch) {
            instructions += black_box(&batch).instructions.len() as u64;
        }
        black_box(decoder.finish());
        Ok(instructions)
    }
}

/// The traces are repeated until a round has the `fewest` instructions.
fn compare(bench: &Bench, corpus: &Corpus, paths: &[PathBuf], fewest: u64) -> Result<Comparison> {
    let (amd, captures, mut traces) = (bench.amd()?, corpus.captures_with_code().collect_vec(), Vec::new());
    for (capture, code) in &captures {
        for path in capture.traces.iter().map(|trace| &trace.file.path).filter(|path| paths.contains(path)) {
            let name = path.display();
            let trace = Trace::prepare(path, code).with_context(|| name.to_string())?;
            let theirs = amd.decode(&trace.bytes, &trace.listing, true)?;
            // Both must do the same work. `docs/decoding.md` says where they differ.
            if theirs == trace.counts {
                traces.push(trace);
            } else {
                eprintln!("leaving out {name}: wavelake has {:?}, and AMD's decoder {theirs:?}", trace.counts);
            }
        }
    }
    let once: u64 = traces.iter().map(|trace| trace.counts.instructions).sum();
    ensure!(once > 0, "the captures hold no instructions that can be stitched");
    let repeats = fewest.div_ceil(once);
    let instructions = repeats * once;

    let time = |decode: &mut dyn FnMut(&Trace) -> Result<u64>| {
        let start = Instant::now();
        let counted: u64 = (0..repeats).flat_map(|_| &traces).map(decode).sum::<Result<_>>()?;
        ensure!(counted == instructions, "a timed round gave {counted} instructions, not {instructions}");
        Ok(start.elapsed())
    };
    let (mut ours, mut theirs, mut batch) = (Duration::MAX, Duration::MAX, TraceBatch::default());
    for _ in 0..bench.rounds {
        ours = ours.min(time(&mut |trace| trace.decode(&mut batch))?);
        theirs = theirs.min(time(&mut |trace| Ok(amd.decode(&trace.bytes, &trace.listing, false)?.instructions))?);
    }
    Ok(Comparison { instructions, ours, amd: theirs })
}
