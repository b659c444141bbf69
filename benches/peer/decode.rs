//! Decoding and stitching alone. Both sides get the trace in memory and the code already disassembled.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wavelake::ingest::{Job, Options};
use wavelake::model::{CodeSource, LineIndex, Pc, TraceBatch, TraceReader};
use wavelake::trace::{Decoder, Survey, survey};

use crate::Timing;
use crate::amd::{AmdDecoder, Counts, Listing};

/// The traces are repeated until a round has this many.
const FEWEST_INSTRUCTIONS: u64 = 5_000_000;

pub struct Comparison {
    pub ours: Timing,
    pub amd: Timing,
    /// The files that were used, with their instructions.
    pub traces: BTreeMap<PathBuf, u64>,
}

struct Trace<'a> {
    bytes: Vec<u8>,
    code: &'a dyn CodeSource,
    listing: Listing,
    counts: Counts,
}

impl<'a> Trace<'a> {
    /// Decodes it once, which disassembles what it runs.
    fn prepare(bytes: Vec<u8>, code: &'a dyn CodeSource) -> Result<Self> {
        let (mut decoder, mut batch, mut counts) =
            (Decoder::new(&bytes, code)?, TraceBatch::default(), Counts::default());
        while decoder.read(&mut batch) {
            counts.instructions += batch.instructions.len() as u64;
            counts.placed +=
                batch.instructions.iter().filter(|record| record.line != LineIndex::UNKNOWN).count() as u64;
        }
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

pub fn compare(amd: &AmdDecoder, folders: &[PathBuf], rounds: u32) -> Result<Comparison> {
    let jobs = folders.iter().map(|folder| Job::new(std::slice::from_ref(folder), Options::default()));
    let jobs = jobs.collect::<Result<Vec<_>>>()?;
    let captures = jobs.iter().flat_map(|job| job.captures().iter().map(|capture| (capture, job.code_book(capture))));
    let captures: Vec<_> = captures.collect();

    let (mut traces, mut used) = (Vec::new(), BTreeMap::new());
    for (capture, code) in &captures {
        for path in capture.traces.iter().map(|trace| &trace.file.path) {
            let name = path.display();
            let trace = Trace::prepare(std::fs::read(path)?, code).with_context(|| name.to_string())?;
            if trace.counts.placed < trace.counts.instructions {
                eprintln!("leaving out {name}: its code is missing, so there is nothing to stitch");
                continue;
            }
            let theirs = amd.decode(&trace.bytes, &trace.listing, true)?;
            ensure!(theirs == trace.counts, "{name}: wavelake has {:?}, and AMD's decoder {theirs:?}", trace.counts);
            used.insert(path.canonicalize()?, trace.counts.instructions);
            traces.push(trace);
        }
    }
    let once: u64 = used.values().sum();
    ensure!(once > 0, "the captures hold no instructions that can be stitched");
    let repeats = FEWEST_INSTRUCTIONS.div_ceil(once);
    let instructions = repeats * once;

    let time = |decode: &mut dyn FnMut(&Trace) -> Result<u64>| {
        let start = Instant::now();
        let counted: u64 = (0..repeats).flat_map(|_| &traces).map(decode).sum::<Result<_>>()?;
        ensure!(counted == instructions, "a timed round gave {counted} instructions, not {instructions}");
        Ok(start.elapsed())
    };
    let (mut ours, mut theirs, mut batch) = (Duration::MAX, Duration::MAX, TraceBatch::default());
    for _ in 0..rounds {
        ours = ours.min(time(&mut |trace| trace.decode(&mut batch))?);
        theirs = theirs.min(time(&mut |trace| Ok(amd.decode(&trace.bytes, &trace.listing, false)?.instructions))?);
    }
    let timing = |time| Timing { instructions, time };
    Ok(Comparison { ours: timing(ours), amd: timing(theirs), traces: used })
}
