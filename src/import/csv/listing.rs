//! Totals for each instruction: rocprofv3's `stats_*.csv` and `att_output.csv`, and rocprofv2's ATT files.

use super::columns::Column::*;
use super::row::{Flaw, Row};
use super::table::Table;
use crate::import::InputFile;
use crate::import::listing::{ListedTotals, ListingRow};
use crate::model::Diagnostic;

/// rocprofv2's first row, which looks like a function's label.
const OPENING: &str = "; Begin ATT ASM";

/// The rows in the file's order, labels included, and the findings.
pub fn listing(file: &InputFile) -> Result<(Vec<ListingRow>, Vec<Diagnostic>), Diagnostic> {
    let (mut table, mut rows) = (Table::open(file)?, Vec::new());
    while table.read_some(|row| read(row).map(|row| rows.extend((row.text != OPENING).then_some(row))))? {}
    table.ledger.records = rows.len() as i64;
    Ok((rows, table.ledger.findings(file)?))
}

fn read(row: &mut Row) -> Result<ListingRow, Flaw> {
    let (hits, latency) = (row.required(Hits)?, row.required(Latency)?);
    // With an assembly file, rocprofv2 of ROCm 6.0 writes 0 where it knows no address.
    let load_address = row.integer(LoadAddress)?.filter(|&address| address != 0);
    Ok(ListingRow {
        text: row.text(Instruction).ok_or_else(|| row.lacks(Instruction))?.to_owned(),
        source: row.text(Source).unwrap_or_default().to_owned(),
        code_object_id: row.integer(CodeObject)?.unwrap_or(0),
        vaddr: if row.header.has(Vaddr) { Some(row.required(Vaddr)?) } else { load_address },
        index: row.integer(Line)?,
        totals: Some(ListedTotals { hits, latency, stall: row.integer(Stall)?, idle: row.integer(Idle)? }),
        samples: None,
    })
}
