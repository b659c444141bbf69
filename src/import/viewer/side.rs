//! The records that come beside the waves: clock pairs, streamed counters, markers and the other SIMD's accesses.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use serde::Deserialize;

use super::names;
use super::rows::{self, Rows, Step};
use crate::import::json::{self, Flaw};
use crate::import::{Contents, InputFile};
use crate::model::{
    Category, ClockPair, CounterSample, Cycles, Diagnostic, Enumeration, Marker, OtherSimdIssue, Place, TraceBatch,
    WaveOrdinal,
};

/// `realtime.json`, which has a list for each engine.
pub struct RealtimeFile {
    file: InputFile,
    lists: BTreeMap<i64, Option<usize>>,
    pub hz: Option<i64>,
}

impl RealtimeFile {
    pub fn read(file: &InputFile, findings: &mut Vec<Diagnostic>) -> Self {
        #[derive(Deserialize)]
        struct Metadata {
            frequency: Option<i64>,
        }
        let (mut lists, mut hz) = (BTreeMap::new(), None);
        findings.extend(json::members(file, |cursor, key| match key.strip_prefix("SE").and_then(names::number) {
            Some(engine) => rows::mark(cursor, lists.entry(engine).or_default()),
            None if key == "metadata" => cursor.value().map(|Metadata { frequency }| hz = frequency),
            None => cursor.skip(),
        }));
        Self { file: file.clone(), lists, hz: hz.filter(|&hz| hz > 0) }
    }
}

/// One list, which can go on over several files.
#[derive(Default)]
struct Series<'a> {
    waiting: VecDeque<(&'a InputFile, Option<usize>)>,
    open: Option<(&'a InputFile, Contents, Rows)>,
}

impl<'a> Series<'a> {
    fn add(&mut self, file: &'a InputFile, list: &str, findings: &mut Vec<Diagnostic>) {
        let mut start = None;
        findings.extend(json::members(
            file,
            |cursor, key| {
                if key == list { rows::mark(cursor, &mut start) } else { cursor.skip() }
            },
        ));
        self.waiting.push_back((file, start));
    }

    /// Each row begins with its time. `take` gives `None` for a row that makes no sense.
    fn read<const N: usize>(
        &mut self,
        until: Cycles,
        findings: &mut Vec<Diagnostic>,
        mut take: impl FnMut([i64; N]) -> Option<()>,
    ) {
        if self.open.is_none()
            && let Some((file, start)) = self.waiting.pop_front()
            && let Ok(contents) = file.contents()
        {
            let rows = Rows::new(&contents, start);
            self.open = Some((file, contents, rows));
        }
        let Some((file, contents, rows)) = &mut self.open else { return };
        rows.read(contents, N, |row: [i64; N]| match row[0] {
            time if !rows::is_time(time) => Step::OutOfRange,
            time if time >= until => Step::Later(time),
            _ => take(row).map_or(Step::OutOfRange, |()| Step::Taken),
        });
        if rows.next_time().is_none() {
            // Finding the list has reported a cut.
            findings.extend(rows.flaw.take().filter(|flaw| *flaw != Flaw::Cut).map(|flaw| flaw.finding(file)));
            self.open = None;
        }
    }

    fn is_done(&self) -> bool {
        self.open.is_none() && self.waiting.is_empty()
    }
}

/// One engine's.
#[derive(Default)]
pub struct SideRecords<'a> {
    clocks: Series<'a>,
    counters: Series<'a>,
    markers: Series<'a>,
    other_simd: Series<'a>,
}

impl<'a> SideRecords<'a> {
    pub fn new(
        engine: i64,
        files: &'a [InputFile],
        realtime: Option<&'a RealtimeFile>,
        findings: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut side = Self::default();
        side.clocks.waiting.extend(realtime.and_then(|realtime| Some((&realtime.file, *realtime.lists.get(&engine)?))));
        for file in files.iter().filter(|file| names::counter_engine(&file.name()).is_some()) {
            side.counters.add(file, "data", findings);
        }
        let in_order = |part_of: fn(&str) -> Option<(i64, i64)>| {
            let parts = files.iter().filter_map(|file| Some((part_of(&file.name())?, file)));
            parts.sorted_by_key(|&(part, _)| part).map(|(_, file)| file)
        };
        in_order(names::marker_engine).for_each(|file| side.markers.add(file, "records", findings));
        in_order(names::other_simd_engine).for_each(|file| side.other_simd.add(file, "instructions", findings));
        side
    }

    pub fn read(
        &mut self,
        until: Cycles,
        wave_at: impl Fn(Place, Cycles) -> Option<WaveOrdinal>,
        batch: &mut TraceBatch,
        findings: &mut Vec<Diagnostic>,
    ) {
        self.clocks.read(until, findings, |[time, realtime_ticks]| {
            batch.clocks.push(ClockPair { time, realtime_ticks });
            Some(())
        });
        self.counters.read(until, findings, |[time, counts @ .., cu, bank]: [i64; 7]| {
            let [a, b, c, d] = counts.map(|count| u16::try_from(count).ok());
            let (cu, bank) = (cu.try_into().ok()?, bank.try_into().ok()?);
            batch.counter_samples.push(CounterSample { time, cu, bank, values: [a?, b?, c?, d?] });
            Some(())
        });
        self.other_simd.read(until, findings, |[time, cycles, category]| {
            let category = Category::from_index(category)?;
            batch.other_simd.push(OtherSimdIssue { time, cycles, category });
            Some(())
        });
        self.markers.read(until, findings, |[time, value, cu, simd, slot]| {
            let place = rows::place(cu, simd, slot)?;
            batch.markers.push(Marker {
                time,
                place,
                wave: wave_at(place, time),
                value: value.try_into().ok()?,
                launched: None,
                entry: None,
                losses: 0,
            });
            Some(())
        });
    }

    pub fn is_done(&self) -> bool {
        self.clocks.is_done() && self.counters.is_done() && self.markers.is_done() && self.other_simd.is_done()
    }
}
