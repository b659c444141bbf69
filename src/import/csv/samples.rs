//! PC samples, host-trap and stochastic. Files reach gigabytes, so their chunks are parsed in parallel.

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::columns::Column::*;
use super::header::Header;
use super::ledger::Ledger;
use super::row::{Flaw, Row};
use super::sites::{NewSites, Positions};
use super::table::{Chunk, Chunks, Lines, Table};
use super::untouched;
use crate::import::{InputFile, sdk};
use crate::model::{Diagnostic, Sample, SampleBatch, WaveSnapshot};

const SHORT_LINE_BYTES: usize = 100;

/// A chunk and its samples stay in a core's own cache.
const CHUNK_BYTES: usize = 256 << 10;

/// Threads wait for each other after this many chunks each.
const CHUNKS_A_THREAD: usize = 16;

/// It bounds memory on a machine of many cores.
const MAX_CHUNKS_AT_ONCE: usize = 128;

/// What a chunk holds.
struct Parsed {
    samples: Vec<Sample>,
    sites: NewSites,
    ledger: Ledger,
}

/// Gives the samples in the file's order. Returns the findings that [`super::runs`] did not come to.
pub fn samples(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(&SampleBatch) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let Table { header, mut chunks, mut ledger } = Table::open(file)?;
    chunks.usual_bytes = CHUNK_BYTES;
    let (mut batch, mut known) = (SampleBatch::default(), Positions::default());
    let mut parsed = parse_some(&mut chunks, |chunk| parse(chunk, &header, process, &known))?;
    while !parsed.is_empty() {
        for chunk in &mut parsed {
            std::mem::take(&mut chunk.sites).merge(&mut known, &mut batch.sites, &mut chunk.samples);
        }
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = parse_some(&mut chunks, |chunk| parse(chunk, &header, process, &known)));
            for chunk in parsed {
                ledger.append(chunk.ledger, file)?;
                if !chunk.samples.is_empty() {
                    batch.samples = chunk.samples;
                    sink(&batch)?;
                    batch.kept_sites = batch.sites.len();
                }
            }
            anyhow::Ok(())
        })?;
        parsed = next?;
    }
    let all_read_before = header.process_column().is_some() || ledger.records == 0;
    Ok(if all_read_before { Vec::new() } else { ledger.findings(file)? })
}

/// Parses the next few chunks. Each thread reads its own, so that it finds the text in its cache.
fn parse_some(chunks: &mut Chunks, parse: impl Fn(Chunk) -> Parsed + Sync) -> Result<Vec<Parsed>, Diagnostic> {
    let some = chunks.take((CHUNKS_A_THREAD * rayon::current_num_threads()).min(MAX_CHUNKS_AT_ONCE));
    let mut parsed: Vec<_> = some.enumerate().par_bridge().map(|(order, chunk)| (order, chunk.map(&parse))).collect();
    parsed.sort_by_key(|&(order, _)| order);
    parsed.into_iter().map(|(_, parsed)| parsed).collect()
}

fn parse(chunk: Chunk, header: &Header, process: Option<&str>, known: &Positions) -> Parsed {
    let text = chunk.into_text(header.wrapped);
    let (mut lines, mut sites) = (Lines::new(header, &text), NewSites::after(known));
    let mut samples = Vec::with_capacity(text.len() / SHORT_LINE_BYTES);
    let mut untouched = untouched::Reader::new(header);
    loop {
        while let Some(reader) = &mut untouched
            && let Some(sample) = reader.take_sample(&mut lines.rest, |both| sites.position_of_written(known, both))
        {
            samples.push(sample);
            lines.ledger.lines += 1;
            lines.ledger.records += 1;
        }
        let more = lines.read_one(|row| {
            if row.belongs_to(process) {
                let sample = sample(row)?;
                let [text, source] = [Instruction, Source].map(|column| row.text(column).unwrap_or_default());
                samples.push(Sample { site: sites.position(known, text, source), ..sample });
            }
            Ok(())
        });
        if !more {
            return Parsed { samples, sites, ledger: lines.ledger };
        }
    }
}

/// Without its site.
#[inline]
pub fn sample(row: &mut Row) -> Result<Sample, Flaw> {
    Ok(Sample {
        time_ns: row.time(SampleTime)?.ok_or_else(|| row.lacks(SampleTime))?,
        exec_mask: row.mask(ExecMask)?,
        dispatch_id: row.integer(DispatchId)?.and_then(sdk::nonzero),
        correlation_id: row.integer(CorrelationId)?,
        snapshot: snapshot(row)?,
        ..Sample::default()
    })
}

#[inline]
fn snapshot(row: &mut Row) -> Result<Option<WaveSnapshot>, Flaw> {
    let issued = match row.text(Issued) {
        None => return Ok(None),
        Some(word) if word.eq_ignore_ascii_case("true") => true,
        Some(word) if word.eq_ignore_ascii_case("false") => false,
        Some(_) => row.required::<u8>(Issued)? != 0,
    };
    Ok(Some(WaveSnapshot {
        issued,
        instruction_type: row.text(InstructionType).and_then(sdk::instruction_type),
        stall_reason: row.text(StallReason).and_then(sdk::stall_reason),
        wave_count: row.integer(WaveCount)?,
        ..WaveSnapshot::default()
    }))
}
