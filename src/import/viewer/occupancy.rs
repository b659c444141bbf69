//! `occupancy.json`: when waves began and ended on every CU.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use super::lines::{self, Addresses};
use super::{names, rows};
use crate::import::InputFile;
use crate::import::json::{self, Cursor, Flaw, Result};
use crate::model::{CodeObjectId, Cycles, Diagnostic, Pc, Place, Stay, Vaddr};
use crate::trace::occupancy::Occupancy;

pub struct OccupancyFile {
    file: InputFile,
    /// Where each engine's events begin.
    lists: BTreeMap<i64, Option<usize>>,
    /// By kernel index, which is neither a dispatch id nor a kernel id.
    entries: HashMap<i64, Pc>,
}

/// One of the newer `events`, of which a dispatch gives its kernel's address.
#[derive(Deserialize)]
struct Announcement {
    kernel_id: Option<i64>,
    entry_point: Option<EntryPoint>,
}

#[derive(Deserialize)]
struct EntryPoint {
    code_object_id: CodeObjectId,
    address: Vaddr,
}

impl OccupancyFile {
    pub fn read(file: &InputFile, addresses: &Addresses, findings: &mut Vec<Diagnostic>) -> Self {
        let (mut lists, mut named, mut announced) = (BTreeMap::new(), HashMap::default(), HashMap::default());
        findings.extend(json::members(file, |cursor, key| match (key, names::number(key)) {
            (_, Some(engine)) => rows::mark(cursor, lists.entry(engine).or_default()),
            ("dispatches", _) => cursor.object(|cursor, index| {
                named.extend(names::number(index).zip(addresses.entry(&cursor.value::<String>()?)));
                Ok(())
            }),
            ("events", _) => cursor.object(|cursor, _| {
                cursor.list(|cursor| {
                    let Announcement { kernel_id, entry_point } = cursor.value()?;
                    let entry = entry_point.and_then(|entry| lines::pc(entry.code_object_id, entry.address));
                    announced.extend(kernel_id.zip(entry));
                    Ok(())
                })
            }),
            _ => cursor.skip(),
        }));
        named.extend(announced);
        Self { file: file.clone(), lists, entries: named }
    }

    pub fn engines(&self) -> impl Iterator<Item = i64> {
        self.lists.keys().copied()
    }

    pub fn stays(&self, engine: i64, findings: &mut Vec<Diagnostic>) -> Stays {
        let mut stays = Stays::default();
        let Some((&Some(start), Ok(contents))) = self.lists.get(&engine).map(|list| (list, self.file.contents()))
        else {
            return stays;
        };
        let mut occupancy = Occupancy::default();
        let read = Cursor::at(&contents, start).list(|cursor| {
            let Event { time, place, starts, kernel, workgroup } = Event::read(cursor)?;
            if starts {
                occupancy.start(place, time, self.entries.get(&kernel).copied(), &mut stays.all);
                stays.workgroups.extend(workgroup.map(|workgroup| ((place, time), workgroup)));
            } else {
                occupancy.end(place, time, &mut stays.all);
            }
            cursor.release();
            Ok(())
        });
        occupancy.finish(&mut stays.all);
        stays.all.sort_by_key(|stay| (stay.place, stay.begin));
        stays.is_whole = read.is_ok();
        // Opening the folder has reported a cut.
        findings.extend(read.err().filter(|flaw| *flaw != Flaw::Cut).map(|flaw| flaw.finding(&self.file)));
        stays
    }
}

/// One engine's.
#[derive(Default)]
pub struct Stays {
    /// By place, and then by time.
    pub all: Vec<Stay>,
    workgroups: HashMap<(Place, Cycles), u8>,
    /// If not, a stay without an end says nothing of its wave.
    pub is_whole: bool,
}

impl Stays {
    /// The stay of a wave, and its workgroup. Their times can differ by some cycles.
    pub fn find(&self, place: Place, begin: Cycles, end: Cycles) -> Option<(Stay, Option<u8>)> {
        let middle = begin.midpoint(end);
        let following = self.all.partition_point(|stay| (stay.place, stay.begin) <= (place, Some(middle)));
        let stay = *self.all.get(following.checked_sub(1)?)?;
        let workgroup = stay.begin.and_then(|begin| self.workgroups.get(&(place, begin)).copied());
        (stay.place == place && stay.end.is_none_or(|end| middle <= end)).then_some((stay, workgroup))
    }
}

struct Event {
    time: Cycles,
    place: Place,
    starts: bool,
    kernel: i64,
    workgroup: Option<u8>,
}

impl Event {
    fn read(cursor: &mut Cursor) -> Result<Self> {
        let [time, cu, simd, slot, starts, kernel, _me, _pipe, _is_ext, workgroup] =
            if cursor.peek()? == b'[' { cursor.integers(6)? } else { unpack(cursor.value()?) };
        let place = rows::place(cu, simd, slot).filter(|_| rows::is_time(time));
        let place = place.ok_or_else(|| cursor.damaged("a number is out of range"))?;
        Ok(Self { time, place, starts: starts != 0, kernel, workgroup: workgroup.try_into().ok() })
    }
}

/// ROCm 6.4 packs an event into one word.
fn unpack(mut word: u64) -> [i64; 10] {
    let [kernel, simd, slot, starts, cu, eighth_of_time] = [12, 2, 4, 1, 4, 41].map(|bits| {
        let field = word & ((1 << bits) - 1);
        word >>= bits;
        field.cast_signed()
    });
    [eighth_of_time * 8, cu, simd, slot, starts, kernel, -1, -1, -1, -1]
}
