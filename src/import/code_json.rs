//! `code.json`: the disassembly that rocprofv3 writes beside a decoded trace, or with samples for the viewer.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};

use super::listing::{ListedSamples, ListedTotals, ListingRow};
use super::{InputFile, json};
use crate::code_object::MarkerNames;
use crate::model::{CodeObjectId, Cycles, Diagnostic, Vaddr};

/// The whole rows, and what kept it from reading all. There are none if no wave was traced.
pub fn read(file: &InputFile) -> (Vec<ListingRow>, Option<Diagnostic>) {
    let (mut rows, mut from_rocprofv2) = (Vec::<Row>::new(), false);
    let finding = json::members(file, |cursor, key| {
        from_rocprofv2 |= key == "top_n";
        if key == "code" { cursor.items(&mut rows) } else { cursor.skip() }
    });
    // A cut takes `top_n` with it, but where rocprofv3 repeats a code object, rocprofv2 counts its rows.
    let counts_rows = || rows.windows(2).all(|pair| pair[0].code_object_id != pair[1].code_object_id);
    from_rocprofv2 |= finding.is_some() && rows.iter().all(|row| row.idle.is_none()) && counts_rows();
    let timed = rows.iter().any(|row| row.latency != 0);
    (rows.into_iter().map(|row| row.listed(!from_rocprofv2, timed)).collect(), finding)
}

/// Whoever reads the rows reports what is wrong with the file.
pub fn marker_names(file: &InputFile) -> BTreeMap<CodeObjectId, MarkerNames> {
    let mut rows = Vec::<Vec<serde_json::Value>>::new();
    json::members(file, |cursor, key| if key == "sqtt_funcmap" { cursor.items(&mut rows) } else { cursor.skip() });
    let marker = |row: &[serde_json::Value]| {
        let [code_object, id, kind, name, ..] = row else { return None };
        let id = u32::try_from(id.as_u64()?).ok().filter(|_| kind != "kernel")?;
        Some((code_object.as_u64()?, id, name.as_str()?.to_owned()))
    };
    let mut names = BTreeMap::<_, MarkerNames>::new();
    for (code_object, id, name) in rows.iter().filter_map(|row| marker(row)) {
        names.entry(code_object).or_default().insert(id, &name);
    }
    names
}

/// By position. Rows have grown with each release.
#[derive(Deserialize)]
#[serde(remote = "Self", expecting = "a row of text, index, source, code object, address, hits and latency")]
struct Row {
    text: String,
    _kind: IgnoredAny,
    index: Option<i64>,
    source: Option<String>,
    code_object_id: CodeObjectId,
    vaddr: Vaddr,
    hits: i64,
    latency: Cycles,
    #[serde(default)]
    stall: Option<Cycles>,
    #[serde(default)]
    idle: Option<Cycles>,
    #[serde(default)]
    issued: Option<u32>,
    #[serde(default)]
    stalled: Option<u32>,
    #[serde(default)]
    reasons: Vec<u32>,
}

/// Skips the positions past the known ones.
impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Cells;
        impl<'de> Visitor<'de> for Cells {
            type Value = Row;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str("a row")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
                let row = Row::deserialize(SeqAccessDeserializer::new(&mut cells))?;
                while cells.next_element::<IgnoredAny>()?.is_some() {}
                Ok(row)
            }
        }
        deserializer.deserialize_seq(Cells)
    }
}

impl Row {
    /// rocprofv2 has a row number and a line number where rocprofv3 has the code object and the address.
    /// In a listing without timings, hits count samples.
    fn listed(self, addressed: bool, timed: bool) -> ListingRow {
        let samples = self.issued.map(|issued| {
            let mut samples = ListedSamples { issued: issued.into(), ..ListedSamples::default() };
            samples.stalled.iter_mut().zip(&self.reasons).for_each(|(count, &listed)| *count = listed.into());
            let unreasoned = self.stalled.map_or(0, i64::from) - samples.stalled.iter().sum::<i64>();
            samples.stalled[0] += unreasoned.max(0);
            let explained = samples.issued + samples.stalled.iter().sum::<i64>();
            samples.unexplained = if timed { 0 } else { self.hits.max(explained) - explained };
            samples
        });
        let totals = ListedTotals { hits: self.hits, latency: self.latency, stall: self.stall, idle: self.idle };
        ListingRow {
            text: self.text.trim().to_owned(),
            source: self.source.unwrap_or_default(),
            code_object_id: if addressed { self.code_object_id } else { 0 },
            vaddr: addressed.then_some(self.vaddr),
            index: if addressed { self.index } else { self.vaddr.try_into().ok() },
            totals: (timed || samples.is_none()).then_some(totals),
            samples,
        }
    }
}
