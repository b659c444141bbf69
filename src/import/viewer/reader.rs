//! Reads all of an engine's files side by side, a window of time for each batch, so that memory stays flat however
//! long its waves are.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::iter::Either;
use rayon::prelude::*;

use super::lines::Lines;
use super::occupancy::Stays;
use super::side::SideRecords;
use super::wave::{OpenWave, WaveFile};
use super::{Folder, names};
use crate::import::InputFile;
use crate::model::{
    CodeSource, Cycles, Diagnostic, DiagnosticKind, Generation, Place, Program, TraceBatch, TraceReader, TraceSummary,
    Wave, WaveOrdinal,
};

/// The window is widened and narrowed so that a batch has about this many instructions.
const BATCH_INSTRUCTIONS: usize = 1 << 15;
const FIRST_WINDOW: Cycles = 1 << 13;
const WIDEST_WINDOW: Cycles = 1 << 50;
const MOST_NEW_WAVES: usize = 256;

pub struct Reader<'a> {
    folder: &'a Folder,
    lines: Lines<'a>,
    /// In the order of their ordinals.
    waves: Vec<WaveFile<'a>>,
    by_place: HashMap<Place, Vec<WaveOrdinal>>,
    opened: usize,
    open: Vec<OpenWave<'a>>,
    stays: Stays,
    side: SideRecords<'a>,
    settled_until: Cycles,
    window: Cycles,
    incomplete_waves: i64,
    unplaced: i64,
    findings: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a Folder, engine: i64, code: &'a dyn CodeSource) -> Self {
        let files: &[InputFile] = folder.files.get(&engine).map_or(&[], Vec::as_slice);
        let (mut waves, mut findings): (Vec<_>, Vec<_>) = (files.par_iter())
            .filter(|file| names::wave_engine(&file.name()).is_some())
            .partition_map(|file| WaveFile::read(file).map_or_else(Either::Right, Either::Left));
        waves.sort_by_key(|wave| (wave.begin, wave.place));
        let mut by_place = HashMap::<_, Vec<_>>::default();
        for (ordinal, wave) in (0..).zip(&waves) {
            by_place.entry(wave.place).or_default().push(ordinal);
        }
        Self {
            folder,
            lines: Lines::new(&folder.addresses, code),
            waves,
            by_place,
            opened: 0,
            open: Vec::new(),
            stays: folder.occupancy.as_ref().map(|file| file.stays(engine, &mut findings)).unwrap_or_default(),
            side: SideRecords::new(engine, files, folder.realtime.as_ref(), &mut findings),
            settled_until: Cycles::MIN,
            window: FIRST_WINDOW,
            incomplete_waves: 0,
            unplaced: 0,
            findings,
        }
    }

    /// When the first instruction or wave that is left begins.
    fn next_time(&self) -> Option<Cycles> {
        self.open.iter().filter_map(OpenWave::next_time).chain(self.waves.get(self.opened).map(|wave| wave.begin)).min()
    }

    fn open_waves(&mut self, until: Cycles) {
        for file in self.waves[self.opened..].iter().take(MOST_NEW_WAVES).take_while(|file| file.begin < until) {
            let (stay, workgroup) = self.stays.find(file.place, file.begin, file.end).unzip();
            let wave = Wave {
                ordinal: self.opened as WaveOrdinal,
                place: file.place,
                begin: file.begin,
                entry: stay.and_then(|stay| stay.entry).or_else(|| self.lines.function_start(file.first_row?)),
                lanes: None,
                workgroup: workgroup.flatten(),
            };
            let is_clipped = self.stays.is_whole && stay.is_some_and(|stay| stay.begin.and(stay.end).is_none());
            match OpenWave::new(file, wave, is_clipped) {
                Ok(wave) => self.open.push(wave),
                Err(problem) => self.findings.push(problem),
            }
            self.opened += 1;
        }
    }

    fn read_waves(&mut self, until: Cycles, batch: &mut TraceBatch) {
        self.open.retain_mut(|wave| {
            let Some(end) = wave.read(until, &mut self.lines, batch) else { return true };
            self.incomplete_waves += i64::from(!end.complete);
            self.unplaced += wave.unplaced;
            self.findings.extend(wave.finding());
            false
        });
    }

    fn read_side_records(&mut self, until: Cycles, batch: &mut TraceBatch) {
        let wave_at = |place, time| {
            let ordinals = self.by_place.get(&place)?;
            let following = ordinals.partition_point(|&ordinal| self.waves[ordinal as usize].begin <= time);
            Some(ordinals[following.checked_sub(1)?]).filter(|&ordinal| time <= self.waves[ordinal as usize].end)
        };
        self.side.read(until, wave_at, batch, &mut self.findings);
    }

    fn fit_window(&mut self, instructions: usize, until: Cycles) {
        let is_crowded = self.waves.get(self.opened).is_some_and(|next| next.begin < until);
        if instructions > BATCH_INSTRUCTIONS * 2 {
            self.window = (self.window / 2).max(1);
        } else if instructions < BATCH_INSTRUCTIONS / 2 && !is_crowded {
            self.window = (self.window * 2).min(WIDEST_WINDOW);
        }
    }

    fn health(&self) -> impl Iterator<Item = Diagnostic> + use<> {
        let counted = |kind, count, message: &str| (count > 0).then(|| Diagnostic::new(kind, message).counting(count));
        let incomplete = format!(
            "the files lack the start, the end or a part of {} of their {} waves; if the trace buffer filled up, raise \
             --att-buffer-size",
            self.incomplete_waves,
            self.waves.len()
        );
        let unplaced = if self.folder.addresses.is_empty() {
            "executed instructions have no address, because code.json is missing or lists none"
        } else {
            "some executed instructions have no address, because code.json gives them none"
        };
        counted(DiagnosticKind::IncompleteWaves, self.incomplete_waves, &incomplete).into_iter().chain(counted(
            DiagnosticKind::UnknownAddresses,
            self.unplaced,
            unplaced,
        ))
    }
}

impl TraceReader for Reader<'_> {
    fn read(&mut self, batch: &mut TraceBatch) -> bool {
        batch.clear();
        if self.settled_until == Cycles::MAX {
            return false;
        }
        let until = self.next_time().map_or(Cycles::MAX, |time| time + self.window);
        self.open_waves(until);
        self.read_waves(until, batch);
        self.read_side_records(until, batch);

        self.fit_window(batch.instructions.len(), until);
        match self.next_time() {
            Some(time) => self.settled_until = self.settled_until.max(time),
            None if self.open.is_empty() && self.side.is_done() => {
                batch.stays.append(&mut self.stays.all);
                batch.stays.sort_by_key(|stay| (stay.end.is_none(), stay.end));
                self.settled_until = Cycles::MAX;
            }
            None => {}
        }
        batch.settled_until = self.settled_until;
        true
    }

    fn program(&self) -> &Program {
        &self.lines.program
    }

    fn finish(self) -> TraceSummary {
        let health = self.health();
        TraceSummary {
            generation: self.folder.generation.unwrap_or(Generation::Gfx9),
            traced_cu: self.waves.iter().map(|wave| wave.place.cu).all_equal_value().ok(),
            launches: Vec::new(),
            realtime_hz: self.folder.realtime.as_ref().and_then(|realtime| realtime.hz),
            counter_interval: None,
            mismatched_waves: 0,
            diagnostics: self.findings.into_iter().chain(health).collect(),
        }
    }
}
