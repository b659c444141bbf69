//! A whole ingest of raw traces, from files on disk to a committed dataset.

use anyhow::Result;

use crate::corpus::{USUAL_INSTRUCTIONS, files};
use crate::interface::Ingest;
use crate::table::{Figures, Row, duration, megabytes, millions};
use crate::{Bench, decode, generated};

pub const FLAT_MEMORY: Figures = Figures { bytes: Some(512_000_000), ..Figures::NONE };

pub fn real_traces(bench: &Bench, size: u64) -> Result<()> {
    let repeated = bench.corpus.repeated(size)?;
    let input = &millions(repeated.instructions, "instructions of real gfx9 traces");
    let amd = decode::time_of_amd(bench, &repeated.originals, repeated.instructions)?;
    let job = Ingest { input: repeated.input.path(), threads: 2, stores: ("instructions", repeated.instructions) };
    let row = Row {
        path: "Whole ingest, two threads",
        input,
        peer: &format!("AMD's decoder, decoding only, {}", duration(amd)),
        goal: Figures { ratio: Some(3.0), ..FLAT_MEMORY },
    };
    row.print_each(bench, |interface| Ok(interface.ingest(&job, bench.rounds)?.map(|ours| ours.against(amd))))?;

    let stored: u64 = files(repeated.dataset()?).map(|file| Ok(file.metadata()?.len())).sum::<Result<_>>()?;
    let peer = &format!("The `.att` files, {}", megabytes(repeated.trace_bytes));
    Row { path: "Dataset size", input, peer, goal: Figures::ratio(2.0) }
        .print(Figures { bytes: Some(stored), ..Figures::ratio(repeated.trace_bytes as f64 / stored as f64) });
    Ok(())
}

pub fn one_trace(bench: &Bench, size: u64) -> Result<()> {
    let trace = generated::long_trace(size * USUAL_INSTRUCTIONS, bench.seed)?;
    let job = |threads| Ingest { input: trace.folder.path(), threads, stores: ("instructions", trace.instructions) };
    let row = Row {
        path: "Whole ingest of one trace whose waves last all of it, two threads",
        input: &format!("{}, {}", millions(trace.instructions, "generated instructions"), megabytes(trace.bytes)),
        peer: "Itself on one thread",
        goal: Figures { ratio: Some(1.6), ..FLAT_MEMORY },
    };
    row.print_each(bench, |interface| {
        let alone = interface.ingest(&job(1), bench.rounds)?.and_then(|alone| alone.time);
        Ok(interface.ingest(&job(2), bench.rounds)?.zip(alone).map(|(ours, alone)| ours.against(alone)))
    })
}
