//! PC samples, each of which is a row, an event and a blob.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::Row;

use super::blob::{self, Layout};
use super::database::{Database, Process, get, text, unsigned};
use crate::import::InputFile;
use crate::import::sdk::{Batches, nonzero};
use crate::model::{Diagnostic, DiagnosticKind, Enumeration, Sample, SampleBatch, WaveSnapshot};

/// The columns of the query, which are many times faster to find by position than by name.
#[derive(Clone, Copy)]
enum Column {
    Id,
    Time,
    Mask,
    Dispatch,
    Correlation,
    CodeObject,
    Offset,
    Issued,
    InstructionType,
    StallReason,
    WaveCount,
    ExternalCorrelation,
    Layout,
    Blob,
}

fn query(process: &Process, layouts: &BTreeMap<i64, Layout>) -> String {
    let (packed, blobs) = if process.has("blob_event") && !layouts.is_empty() {
        // Other tables hang their own blobs on the same events.
        let ids = layouts.keys().join(", ");
        (
            "b.schema_id, b.blob",
            format!("LEFT JOIN {{blob_event}} b ON b.event_id = s.event_id AND b.schema_id IN ({ids})"),
        )
    } else {
        ("NULL, NULL", String::new())
    };
    format!(
        "SELECT s.id, s.timestamp, s.exec_mask, s.dispatch_id, s.correlation_id, s.code_object_id, s.code_object_offset,
                s.wave_issued, s.inst_type, s.stall_reason, s.wave_count, e.correlation_id, {packed}
         FROM {{gpu_pc_sample}} s LEFT JOIN {{event}} e ON e.id = s.event_id {blobs} ORDER BY s.id"
    )
}

pub fn samples(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(&SampleBatch) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let database = Database::open(file)?;
    let process = database.process(process)?;
    let (mut layouts, mut listing) = (BTreeMap::new(), HashMap::<_, (String, String)>::default());
    let mut findings = Vec::from_iter(process.salvage("sample layouts", blob::read_layouts(&process, &mut layouts))?);
    let read = process.each("SELECT * FROM {disassembly_data}", |row| {
        let pc = unsigned(row, "code_object_id").zip(unsigned(row, "code_object_offset"));
        listing.extend(pc.zip(text(row, "instruction").map(|line| (line, text(row, "comment").unwrap_or_default()))));
        Ok(())
    });
    findings.extend(process.salvage("instructions", read)?);

    let (mut batches, mut previous, mut rejects) = (Batches::new(sink), None, Vec::<i64>::new());
    let read = process.each(&query(&process, &layouts), |row| {
        let id = row.get(Column::Id as usize)?;
        // A second blob of a sample would repeat it.
        if previous.replace(id) == Some(id) {
            return Ok(());
        }
        let Some(sample) = sample(row, &layouts) else {
            rejects.push(id);
            return Ok(());
        };
        let pc = unsigned(row, Column::CodeObject as usize).zip(unsigned(row, Column::Offset as usize));
        let describe = || pc.and_then(|pc| listing.get(&pc)).map_or(("", ""), |(text, source)| (&**text, &**source));
        batches.push(sample, pc, pc.is_some().into(), describe)
    });
    findings.extend(process.salvage("PC samples", read)?);
    batches.flush()?;
    findings.extend(rejects.first().map(|first| {
        let message = format!("some PC samples have no valid time or mask and are left out, the first with id {first}");
        file.problem(DiagnosticKind::DamagedFile, message).counting(rejects.len() as i64)
    }));
    Ok(findings)
}

fn sample(row: &Row, layouts: &BTreeMap<i64, Layout>) -> Option<Sample> {
    let number = |column: Column| get::<i64>(row, column as usize);
    let mut sample = Sample {
        time_ns: number(Column::Time)?,
        exec_mask: unsigned(row, Column::Mask as usize)?,
        dispatch_id: number(Column::Dispatch).and_then(nonzero),
        correlation_id: number(Column::Correlation).and_then(nonzero),
        external_correlation_id: number(Column::ExternalCorrelation).and_then(nonzero),
        snapshot: number(Column::Issued).map(|issued| WaveSnapshot {
            issued: issued != 0,
            instruction_type: number(Column::InstructionType).and_then(Enumeration::from_index),
            stall_reason: number(Column::StallReason).and_then(Enumeration::from_index),
            wave_count: get(row, Column::WaveCount as usize),
            ..WaveSnapshot::default()
        }),
        ..Sample::default()
    };
    let blob = row.get_ref(Column::Blob as usize).ok().and_then(|value| value.as_blob().ok());
    if let Some((layout, blob)) = number(Column::Layout).and_then(|id| layouts.get(&id)).zip(blob) {
        layout.unpack(blob, &mut sample);
    }
    Some(sample)
}
