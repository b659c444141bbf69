//! PC samples, host-trap and stochastic. Files reach gigabytes, so their chunks are parsed in parallel.

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::columns::Column::*;
use super::header::Header;
use super::ledger::Ledger;
use super::row::{Flaw, Row};
use super::sites::Sites;
use super::table::{Chunk, Chunks, Lines, Table};
use super::untouched;
use crate::import::{InputFile, sdk};
use crate::model::{Diagnostic, Sample, SampleBatch, WaveSnapshot};

const USUAL_LINE_BYTES: usize = 200;

/// It bounds memory on a machine of many cores.
const MAX_CHUNKS_AT_ONCE: usize = 16;

/// Gives the samples in the file's order. Returns the findings that [`super::runs`] did not come to.
pub fn samples(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(&SampleBatch) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let Table { header, mut chunks, mut ledger } = Table::open(file)?;
    let mut parsed = parse_some(&mut chunks, &header, process)?;
    while !parsed.is_empty() {
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = parse_some(&mut chunks, &header, process));
            parsed.into_iter().try_for_each(|(batch, account)| {
                ledger.append(account, file)?;
                if batch.samples.is_empty() { Ok(()) } else { sink(&batch) }
            })
        })?;
        parsed = next?;
    }
    let all_read_before = header.process_column().is_some() || ledger.records == 0;
    Ok(if all_read_before { Vec::new() } else { ledger.findings(file)? })
}

/// Parses the next few chunks. Each thread reads its own, so that it finds the text in its cache.
fn parse_some(
    chunks: &mut Chunks,
    header: &Header,
    process: Option<&str>,
) -> Result<Vec<(SampleBatch, Ledger)>, Diagnostic> {
    let some = chunks.take((4 * rayon::current_num_threads()).min(MAX_CHUNKS_AT_ONCE)).enumerate().par_bridge();
    let mut parsed: Vec<_> = some.map(|(order, chunk)| (order, chunk.map(|it| parse(it, header, process)))).collect();
    parsed.sort_by_key(|&(order, _)| order);
    parsed.into_iter().map(|(_, parsed)| parsed).collect()
}

fn parse(chunk: Chunk, header: &Header, process: Option<&str>) -> (SampleBatch, Ledger) {
    let text = chunk.into_text(header.wrapped);
    let (mut lines, mut sites) = (Lines::new(header, &text), Sites::default());
    let mut samples = Vec::with_capacity(text.len() / USUAL_LINE_BYTES);
    let layout = untouched::layout(header);
    loop {
        while let Some(sample) = layout.and_then(|method| untouched::take_sample(&mut lines.rest, method, &mut sites)) {
            samples.push(sample);
            lines.ledger.lines += 1;
            lines.ledger.records += 1;
        }
        let more = lines.read_one(|row| {
            if row.belongs_to(process) {
                let sample = sample(row)?;
                let [text, source] = [Instruction, Source].map(|column| row.text(column).unwrap_or_default());
                samples.push(Sample { site: sites.position(text, source), ..sample });
            }
            Ok(())
        });
        if !more {
            return (SampleBatch { sites: sites.into_list(), samples }, lines.ledger);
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
