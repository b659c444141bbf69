//! `se*_sm*_sl*_wv*.json`: one wave's instructions and states.

use super::lines::Lines;
use super::rows::{self, Rows, Step};
use crate::import::json::{Cursor, Flaw};
use crate::import::{Contents, InputFile};
use crate::model::{
    Category, Cycles, Diagnostic, DiagnosticKind, Enumeration, Executed, Flow, LineIndex, Place, Queued, StateSpan,
    TraceBatch, Wave, WaveEnd, WaveRun,
};

/// What a wave file says apart from its lists.
pub struct WaveFile<'a> {
    pub file: &'a InputFile,
    pub place: Place,
    pub begin: Cycles,
    pub end: Cycles,
    /// The row of `code.json` that the wave executed first.
    pub first_row: Option<usize>,
    instructions: Option<usize>,
    timeline: Option<usize>,
    flaw: Option<Flaw>,
}

impl<'a> WaveFile<'a> {
    pub fn read(file: &'a InputFile) -> Result<Self, Diagnostic> {
        let contents = file.contents()?;
        let (mut begin, mut end, mut cu, mut instructions, mut timeline) = (None, None, None, None, None);
        let read = Cursor::new(&contents).object(|cursor, key| match key {
            "wave" => cursor.object(|cursor, key| match key {
                "begin" => cursor.value().map(|time| begin = Some(time)),
                "end" => cursor.value().map(|time| end = Some(time)),
                "cu" => cursor.value().map(|number| cu = Some(number)),
                "instructions" => rows::mark(cursor, &mut instructions),
                "timeline" => rows::mark(cursor, &mut timeline),
                "waitcnt" => cursor.skip_numbers(),
                _ => cursor.skip(),
            }),
            _ => cursor.skip(),
        });
        // The SIMD and the slot come after the instructions, so only its name tells them of a cut file.
        let name = file.name();
        let mut numbers = name.split('_').skip(1).map(|part| part.get(2..)?.parse().ok());
        let place = cu.and_then(|cu| rows::place(cu, numbers.next()??, numbers.next()??));
        let times = begin.zip(end).filter(|&(begin, end)| rows::is_time(begin) && rows::is_time(end));
        let Some((place, (begin, end))) = place.zip(times) else {
            let lacking = || file.problem(DiagnosticKind::DamagedFile, "does not say where and when its wave ran");
            return Err(read.err().map_or_else(lacking, |flaw| flaw.finding(file)));
        };
        let mut first_row = None;
        Rows::new(&contents, instructions).read(&contents, 5, |[time, _, _, _, row]| {
            first_row = usize::try_from(row).ok();
            Step::Later(time)
        });
        Ok(Self { file, place, begin, end, first_row, instructions, timeline, flaw: read.err() })
    }
}

pub struct OpenWave<'a> {
    file: &'a InputFile,
    contents: Contents,
    wave: Wave,
    end: Cycles,
    /// The occupancy shows that the trace lacks one of its ends.
    is_clipped: bool,
    flaw: Option<Flaw>,
    instructions: Rows,
    timeline: Rows,
    /// When the last state read ends.
    state_time: Cycles,
    last_record: Option<Executed>,
    /// Traps included, whose records look the same.
    context_switches: u32,
    /// Instructions with no address.
    pub unplaced: i64,
}

impl<'a> OpenWave<'a> {
    pub fn new(file: &WaveFile<'a>, wave: Wave, is_clipped: bool) -> Result<Self, Diagnostic> {
        let contents = file.file.contents()?;
        Ok(Self {
            file: file.file,
            wave,
            end: file.end,
            is_clipped,
            flaw: file.flaw.clone(),
            instructions: Rows::new(&contents, file.instructions),
            timeline: Rows::new(&contents, file.timeline),
            contents,
            state_time: wave.begin,
            last_record: None,
            context_switches: 0,
            unplaced: 0,
        })
    }

    /// Adds to the batch what begins before `until`. Returns the wave's end if there is no more.
    pub fn read(&mut self, until: Cycles, lines: &mut Lines, batch: &mut TraceBatch) -> Option<WaveEnd> {
        let (first_record, first_state) = (batch.instructions.len(), batch.states.len());
        self.read_instructions(until, lines, &mut batch.instructions);
        self.read_states(until, &mut batch.states);
        self.last_record = batch.instructions[first_record..].last().copied().or(self.last_record);

        let ended = self.instructions.next_time().or(self.timeline.next_time()).is_none();
        let end = ended.then(|| WaveEnd {
            time: self.end,
            complete: self.is_complete(lines),
            context_switches: self.context_switches,
        });
        let (instructions, states) = (first_record..batch.instructions.len(), first_state..batch.states.len());
        batch.runs.push(WaveRun { wave: self.wave, instructions, states, end });
        end
    }

    fn read_instructions(&mut self, until: Cycles, lines: &mut Lines, records: &mut Vec<Executed>) {
        self.instructions.read(&self.contents, 5, |[time, category, stall, duration, row]| {
            if !(rows::is_time(time) && rows::is_duration(stall) && rows::is_duration(duration)) {
                return Step::OutOfRange;
            }
            if time >= until {
                return Step::Later(time);
            }
            // The first value stands for one that a later release added.
            let (line, category) = (lines.line(row), Category::from_index(category).unwrap_or_default());
            self.context_switches += u32::from(category == Category::Context);
            self.unplaced += i64::from(line == LineIndex::UNKNOWN && category != Category::Context);
            records.push(Executed { time, stall, duration, line, category, queued: Queued::UNKNOWN });
            Step::Taken
        });
    }

    fn read_states(&mut self, until: Cycles, states: &mut Vec<StateSpan>) {
        self.timeline.read(&self.contents, 2, |[state, duration]| {
            if !(rows::is_time(duration) && rows::is_time(self.state_time)) {
                return Step::OutOfRange;
            }
            if self.state_time >= until {
                return Step::Later(self.state_time);
            }
            let duration = duration.max(0);
            states.push(StateSpan { state: Enumeration::from_index(state).unwrap_or_default(), duration });
            self.state_time += duration;
            Step::Taken
        });
    }

    /// No instruction that is left begins before this.
    pub fn next_time(&self) -> Option<Cycles> {
        let earliest = self.last_record.map_or(self.wave.begin, |record| record.time);
        self.instructions.next_time().map(|time| time.max(earliest))
    }

    pub fn finding(&self) -> Option<Diagnostic> {
        let flaw = self.instructions.flaw.as_ref().or(self.timeline.flaw.as_ref()).or(self.flaw.as_ref());
        flaw.map(|flaw| flaw.finding(self.file))
    }

    fn is_complete(&self, lines: &Lines) -> bool {
        // Since gfx10, `s_endpgm` has no record if the one before it lasts until the wave's end.
        let last = self.last_record.filter(|record| record.end() < self.end);
        let last_line = last.and_then(|record| lines.program.line(record.line));
        let stops_short = last_line.is_some_and(|line| line.operation.flow != Flow::End);
        !(stops_short || self.is_clipped || self.finding().is_some())
    }
}
