//! Gives records their addresses, by walking the code alongside them from one anchor to the next.
//!
//! A record that does not fit its line ends the walk. Nothing is placed again until the trace itself names an address.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::route::{Quirk, Routes, Step};
use super::silent_waits::SilentWait;
use crate::model::{Category, Class, CodeSource, Cycles, Executed, Flow, Generation, LineIndex, Pc, Program, Unit};

/// How much earlier than its token a scaled matrix instruction can start, and how much later it can end.
pub const SCALE_LOAD_CYCLES: Cycles = 4;

/// How many records decide whether a line that need not leave one did.
pub const LOOKAHEAD: usize = 64;

/// What the trace says of one record's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    At(Pc),
    /// The wave jumped, and the address has not arrived.
    Blank,
    /// Tokens were lost here.
    Lost,
}

/// Why records have no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The code source has nothing at the anchor. Its owner knows why, and reports it.
    NoCode,
    NoEntry,
    LostData,
    NoJumpTarget,
    NoKind,
    Mismatch,
    PastTheEnd,
    OutsideTheCode,
}

#[derive(Clone, Copy, Debug)]
enum Cursor {
    /// The next record belongs to this line.
    At(LineIndex),
    /// The last record had this line and category.
    After(LineIndex, Category),
    Adrift(Doubt),
}

/// How far one wave has been stitched.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    cursor: Cursor,
    pub previous_end: Cycles,
    /// How many of the held records follow the next loss of data, and so say nothing of those before it.
    pub past_a_loss: usize,
    /// An instruction with a unit has taken an immediate's record, which may have been that of a wait after it.
    owes_a_wait: bool,
    /// The wave has not been counted as mismatched, and no lost data would excuse it.
    accountable: bool,
}

impl Walk {
    pub fn new(begin: Cycles, after_lost_data: bool) -> Self {
        Self {
            cursor: Cursor::Adrift(Doubt::NoEntry),
            previous_end: begin,
            past_a_loss: 0,
            owes_a_wait: false,
            accountable: !after_lost_data,
        }
    }
}

pub struct Stitcher<'a> {
    routes: Routes<'a>,
    generation: Generation,
    pub unplaced: BTreeMap<Doubt, i64>,
    /// The line at which a record first did not fit, and that record's category.
    pub first_mismatch: Option<(LineIndex, Category)>,
    pub mismatched_waves: i64,
    /// The header says that `s_barrier_wait` sends no token.
    pub silent_barrier_waits: bool,
    /// Those that the present wave has passed. Its timeline takes them.
    pub silent_waits: Vec<SilentWait>,
}

impl<'a> Stitcher<'a> {
    pub fn new(code: &'a dyn CodeSource, generation: Generation) -> Self {
        Self {
            routes: Routes::new(code, generation),
            generation,
            unplaced: BTreeMap::new(),
            first_mismatch: None,
            mismatched_waves: 0,
            silent_barrier_waits: false,
            silent_waits: Vec::new(),
        }
    }

    pub fn program(&self) -> &Program {
        self.routes.program()
    }

    pub fn anchor(&mut self, walk: &mut Walk, anchor: Anchor) {
        walk.accountable &= anchor != Anchor::Lost;
        walk.cursor = match (anchor, walk.cursor) {
            // A trap came just after a silent wait, which has yet to get its record.
            (Anchor::At(pc), Cursor::At(line)) if self.is_silent_wait_before(line, pc) => Cursor::At(line),
            (Anchor::At(pc), _) => self.routes.locate(pc).map_or(Cursor::Adrift(Doubt::NoCode), Cursor::At),
            (_, adrift @ Cursor::Adrift(_)) => adrift,
            (Anchor::Blank, _) => Cursor::Adrift(Doubt::NoJumpTarget),
            (Anchor::Lost, _) => Cursor::Adrift(Doubt::LostData),
        };
    }

    /// Places the first `count` records, among which lies no anchor. The one after them is looked at too, and can change
    /// places with the last. `wave_end` stands in for its time if there is none.
    pub fn stitch(&mut self, walk: &mut Walk, records: &mut [Executed], count: usize, wave_end: Cycles) {
        let mut done = 0;
        while done < count {
            match walk.cursor {
                Cursor::At(line) => done = self.run(walk, line, records, done..count, wave_end),
                Cursor::After(line, category) => walk.cursor = self.follow(line, category),
                Cursor::Adrift(doubt) => {
                    let unplaced = records[done..count].iter().filter(|record| record.category != Category::Context);
                    let unplaced = unplaced.count() as i64;
                    *self.unplaced.entry(doubt).or_default() += unplaced;
                    if unplaced > 0 && matches!(doubt, Doubt::Mismatch | Doubt::PastTheEnd) {
                        self.mismatched_waves += i64::from(std::mem::take(&mut walk.accountable));
                    }
                    done = count;
                }
            }
        }
        if let Some(last) = records[..count].last() {
            walk.previous_end = last.end();
        }
    }

    /// Places records for as long as they fit and the way is known. Returns the position of the first that is left.
    fn run(
        &mut self,
        walk: &mut Walk,
        mut line: LineIndex,
        records: &mut [Executed],
        range: std::ops::Range<usize>,
        wave_end: Cycles,
    ) -> usize {
        let steps = self.routes.steps();
        let mut position = range.start;
        while position < range.end {
            let straight = place_straight(&mut records[position..range.end - 1], steps, line);
            (position, line.0) = (position + straight, line.0 + straight as u32);
            let Some(step) = steps.get(line.get()) else {
                let last = records[position - 1];
                walk.cursor = Cursor::After(last.line, last.category);
                return position;
            };
            let category = records[position].category;
            if !step.fits(category) || step.quirk != Quirk::None {
                let previous_end = records[..position].last().map_or(walk.previous_end, Executed::end);
                if !step.fits(category) || step.quirk != Quirk::Scaled {
                    return position + self.unusual(walk, line, &mut records[position..], previous_end);
                }
                let next_time = records.get(position + 1).map_or(wave_end, |next| next.time);
                cover_scale_load(&mut records[position], previous_end, next_time);
            }
            records[position].line = line;
            (position, line) = (position + 1, step.exit(category));
        }
        let last = records[range.end - 1];
        walk.cursor = Cursor::After(last.line, last.category);
        range.end
    }

    /// Deals with a first record that does not fit `line`, or with the line's quirk. Returns how many records that used up.
    #[cold]
    fn unusual(&mut self, walk: &mut Walk, line: LineIndex, records: &mut [Executed], previous_end: Cycles) -> usize {
        let (category, quirk) = (records[0].category, self.quirk(line));
        walk.cursor = Cursor::At(line);
        match category {
            Category::Context => return 1,
            Category::None => walk.cursor = Cursor::Adrift(Doubt::NoKind),
            _ if self.is_optional(line) && !self.left_a_record(line, &records[..records.len() - walk.past_a_loss]) => {
                if quirk == Quirk::BarrierWait && self.silent_waits.last().is_none_or(|last| !last.is_before(records)) {
                    self.silent_waits.extend(SilentWait::new(line, previous_end, records));
                }
                walk.cursor = Cursor::After(line, Category::Immed);
            }
            _ if self.fits(line, category) || self.tolerates(line, category, &mut walk.owes_a_wait) => {
                let record = &mut records[0];
                record.line = line;
                if quirk == Quirk::TwoPasses && category == Category::Valu {
                    record.duration = record.duration.max(record.stall + 2);
                }
                walk.cursor = Cursor::After(line, category);
                return 1;
            }
            _ if self.are_crossed(line, records) => records.swap(0, 1),
            _ => {
                self.first_mismatch.get_or_insert((line, category));
                walk.cursor = Cursor::Adrift(Doubt::Mismatch);
            }
        }
        0
    }

    fn quirk(&self, line: LineIndex) -> Quirk {
        self.routes.steps().get(line.get()).map_or(Quirk::None, |step| step.quirk)
    }

    fn is_optional(&self, line: LineIndex) -> bool {
        let quirk = self.quirk(line);
        quirk == Quirk::Optional || quirk == Quirk::BarrierWait && self.silent_barrier_waits
    }

    fn is_silent_wait_before(&mut self, line: LineIndex, pc: Pc) -> bool {
        let is_silent_wait = self.silent_barrier_waits && self.quirk(line) == Quirk::BarrierWait;
        is_silent_wait
            && self.routes.locate(pc).is_some_and(|next| self.routes.follow(line, Category::Immed) == Some(next))
    }

    /// Whether the first record is that of the optional `line`. The reading that the following records bear out wins.
    fn left_a_record(&mut self, line: LineIndex, records: &[Executed]) -> bool {
        if !self.fits(line, records[0].category) && records[0].category != Category::Immed {
            return false;
        }
        let records = records.get(..LOOKAHEAD).unwrap_or(records);
        let (with, without) = (self.try_reading(line, records, true), self.try_reading(line, records, false));
        with > without || with == without && self.quirk(line) != Quirk::BarrierWait
    }

    /// How many records can be placed from `first` on, and how many of those are only tolerated. Lines with the quirk of
    /// `first` take a record only if `speaking`, and other optional lines do what is usual for them.
    fn try_reading(&mut self, first: LineIndex, records: &[Executed], speaking: bool) -> (usize, Reverse<usize>) {
        let (mut placed, mut tolerated, mut owes_a_wait, mut next) = (0, 0, false, Some(first));
        while let (Some(line), Some(&Executed { category, .. })) = (next, records.get(placed)) {
            let speaks = match self.quirk(line) {
                quirk if quirk == self.quirk(first) => speaking,
                quirk => quirk != Quirk::BarrierWait,
            };
            let fits = self.fits(line, category);
            let flow = self.program().line(line).map(|line| line.operation.flow);
            if category == Category::Context {
                placed += 1;
            } else if fits && matches!(flow, Some(Flow::Call | Flow::Indirect)) {
                // The next record has an anchor, so none can speak against this reading any more.
                placed = records.len();
            } else if self.is_optional(line) && !(speaks && (fits || category == Category::Immed)) {
                next = self.routes.follow(line, Category::Immed);
            } else if fits || self.tolerates(line, category, &mut owes_a_wait) {
                (placed, tolerated) = (placed + 1, tolerated + usize::from(!fits));
                next = self.routes.follow(line, category);
            } else {
                break;
            }
        }
        (placed, Reverse(tolerated))
    }

    /// RDNA reports an instruction that it skips, such as one with no active lane, as an immediate. A wait's immediate
    /// can also come before the token of the instruction before it.
    fn tolerates(&self, line: LineIndex, category: Category, owes_a_wait: &mut bool) -> bool {
        let Some(operation) = self.program().line(line).map(|line| line.operation) else { return false };
        if self.generation == Generation::Gfx9 || operation.flow != Flow::Next || operation.unit == Unit::Unknown {
            return false;
        }
        if category == Category::Immed {
            *owes_a_wait |= operation.unit != Unit::Sequencer;
            return true;
        }
        operation.class == Class::Wait && category.is_from_a_unit() && std::mem::take(owes_a_wait)
    }

    /// On gfx9 units report with different delays, so the kinds of two instructions in a row can arrive crossed.
    fn are_crossed(&mut self, line: LineIndex, records: &[Executed]) -> bool {
        let [first, second, ..] = records else { return false };
        self.generation == Generation::Gfx9
            && first.category.is_from_a_unit()
            && second.category.is_from_a_unit()
            && (second.time + second.stall).abs_diff(first.time + first.stall) <= LONGEST_REPORT_DELAY
            && self.fits(line, second.category)
            && self.routes.follow(line, second.category).is_some_and(|next| self.fits(next, first.category))
    }

    fn fits(&self, line: LineIndex, category: Category) -> bool {
        self.routes.steps().get(line.get()).is_some_and(|step| step.fits(category))
    }

    fn follow(&mut self, line: LineIndex, category: Category) -> Cursor {
        if let Some(next) = self.routes.follow(line, category) {
            return Cursor::At(next);
        }
        Cursor::Adrift(match self.program().line(line).map(|line| line.operation.flow) {
            Some(Flow::End) => Doubt::PastTheEnd,
            Some(Flow::Call | Flow::Indirect) => Doubt::NoJumpTarget,
            _ => Doubt::OutsideTheCode,
        })
    }
}

/// Places records on one line after another from `first`, for as long as that is all it takes. Returns how many.
#[inline(always)]
fn place_straight(records: &mut [Executed], steps: &[Step], first: LineIndex) -> usize {
    let mut line = first;
    for (record, step) in records.iter_mut().zip(steps.get(first.get()..).unwrap_or_default()) {
        if !step.is_straight(record.category) {
            break;
        }
        record.line = line;
        line.0 += 1;
    }
    line.get() - first.get()
}

/// Instructions that issue further apart than this cannot have their kinds crossed.
const LONGEST_REPORT_DELAY: u64 = 16;

/// Widens the record into the gaps around it, for the operation that loads the scales and sends no token.
fn cover_scale_load(record: &mut Executed, previous_end: Cycles, next_time: Cycles) {
    let earlier = record.time > previous_end;
    let later = if earlier { record.end() < next_time } else { record.end() + SCALE_LOAD_CYCLES <= next_time };
    record.time -= SCALE_LOAD_CYCLES * Cycles::from(earlier);
    record.duration += SCALE_LOAD_CYCLES * (Cycles::from(earlier) + Cycles::from(later));
}
