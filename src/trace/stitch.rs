//! Gives records their addresses, by walking the code alongside them from one anchor to the next.
//!
//! A record that does not fit its line ends the walk. Nothing is placed again until the trace itself names an address.

use std::collections::BTreeMap;

use super::route::Routes;
use crate::model::{Category, CodeSource, Cycles, Executed, Flow, Generation, LineIndex, Pc, Program};

/// How much earlier than its token a scaled matrix instruction can start, and how much later it can end.
pub const SCALE_LOAD_CYCLES: Cycles = 4;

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
    previous_end: Cycles,
    /// The wave has not been counted as mismatched, and no lost data would excuse it.
    accountable: bool,
}

impl Walk {
    pub fn new(begin: Cycles, after_lost_data: bool) -> Self {
        Self { cursor: Cursor::Adrift(Doubt::NoEntry), previous_end: begin, accountable: !after_lost_data }
    }
}

pub struct Stitcher<'a> {
    routes: Routes<'a>,
    generation: Generation,
    pub unplaced: BTreeMap<Doubt, i64>,
    /// The line at which a record first did not fit, and that record's category.
    pub first_mismatch: Option<(LineIndex, Category)>,
    pub mismatched_waves: i64,
}

impl<'a> Stitcher<'a> {
    pub fn new(code: &'a dyn CodeSource, generation: Generation) -> Self {
        Self {
            routes: Routes::new(code, generation),
            generation,
            unplaced: BTreeMap::new(),
            first_mismatch: None,
            mismatched_waves: 0,
        }
    }

    pub fn program(&self) -> &Program {
        self.routes.program()
    }

    pub fn anchor(&mut self, walk: &mut Walk, anchor: Anchor) {
        walk.accountable &= anchor != Anchor::Lost;
        walk.cursor = match (anchor, walk.cursor) {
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
        for position in range.clone() {
            let Some(step) = steps.get(line.get()) else {
                let last = records[position - 1];
                walk.cursor = Cursor::After(last.line, last.category);
                return position;
            };
            let category = records[position].category;
            if !step.fits(category) {
                return position + self.misfit(walk, line, &mut records[position..]);
            }
            records[position].line = line;
            if step.scaled {
                let previous_end = records[..position].last().map_or(walk.previous_end, Executed::end);
                let next_time = records.get(position + 1).map_or(wave_end, |next| next.time);
                cover_scale_load(&mut records[position], previous_end, next_time);
            }
            line = step.exit(category);
        }
        let last = records[range.end - 1];
        walk.cursor = Cursor::After(last.line, last.category);
        range.end
    }

    /// Deals with a first record that does not fit `line`. Returns how many records that used up.
    #[cold]
    fn misfit(&mut self, walk: &mut Walk, line: LineIndex, records: &mut [Executed]) -> usize {
        walk.cursor = Cursor::At(line);
        match records[0].category {
            Category::Context => return 1,
            Category::None => walk.cursor = Cursor::Adrift(Doubt::NoKind),
            _ if self.are_crossed(line, records) => records.swap(0, 1),
            category => {
                self.first_mismatch.get_or_insert((line, category));
                walk.cursor = Cursor::Adrift(Doubt::Mismatch);
            }
        }
        0
    }

    /// On gfx9 units report with different delays, so the kinds of two instructions in a row can arrive crossed.
    fn are_crossed(&mut self, line: LineIndex, records: &[Executed]) -> bool {
        let [first, second, ..] = records else { return false };
        let from_a_unit = |record: &Executed| (Category::Smem..=Category::Valu).contains(&record.category);
        self.generation == Generation::Gfx9
            && from_a_unit(first)
            && from_a_unit(second)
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

/// Instructions that issue further apart than this cannot have their kinds crossed.
const LONGEST_REPORT_DELAY: u64 = 16;

/// Widens the record into the gaps around it, for the operation that loads the scales and sends no token.
fn cover_scale_load(record: &mut Executed, previous_end: Cycles, next_time: Cycles) {
    let earlier = record.time > previous_end;
    let later = if earlier { record.end() < next_time } else { record.end() + SCALE_LOAD_CYCLES <= next_time };
    record.time -= SCALE_LOAD_CYCLES * Cycles::from(earlier);
    record.duration += SCALE_LOAD_CYCLES * (Cycles::from(earlier) + Cycles::from(later));
}
