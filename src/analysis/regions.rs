//! Pairs each wave's markers into regions: scopes from entry to exit, and the stretches from one point to the next.

use std::collections::BTreeMap;

use crate::code_object::MarkerNames;
use crate::model::{Cycles, Marker, Place, WaveOrdinal, enumeration};

/// Past this many in a trace, new regions share one name. Values that are really data would otherwise fill the memory.
const MOST_REGIONS: usize = 4096;
const OTHERS: &str = "(others)";
/// A deeper nest means that exits are missing, and is dropped.
const DEEPEST: usize = 1024;

enumeration! {
    pub enum RegionKind {
        /// From the marker that enters a function or a user's scope to the one that leaves it.
        Scope = "scope",
        /// From a point marker to the wave's next.
        Interval = "interval",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub kernel_id: Option<i64>,
    pub kind: RegionKind,
    pub name: String,
}

#[derive(Clone, Copy, Debug)]
pub struct RegionTotals {
    pub passes: i64,
    pub cycles: Cycles,
    /// Without the scopes inside it.
    pub own_cycles: Cycles,
    pub min_cycles: Cycles,
    pub max_cycles: Cycles,
}

#[derive(Default)]
pub struct Regions {
    senders: foldhash::HashMap<Place, Sender>,
    pub totals: BTreeMap<Region, RegionTotals>,
}

/// What is open in the wave that now has a slot.
#[derive(Default)]
struct Sender {
    identity: (Option<WaveOrdinal>, Option<Cycles>, i64),
    scopes: Vec<Scope>,
    point: Option<(String, Cycles)>,
    payloads_due: u32,
}

struct Scope {
    name: String,
    begin: Cycles,
    inner_cycles: Cycles,
}

impl Regions {
    /// Returns the name of what the marker enters or else leaves, or of the point. Without `names`, each value is a point.
    pub fn add(&mut self, marker: &Marker, kernel_id: Option<i64>, names: &MarkerNames) -> Option<String> {
        // Nothing tells one sender in that slot from the next.
        if marker.wave.is_none() && marker.launched.is_none() {
            return None;
        }
        let identity = (marker.wave, marker.launched, marker.losses);
        let sender = self.senders.entry(marker.place).or_default();
        if sender.identity != identity || sender.scopes.len() > DEEPEST {
            *sender = Sender { identity, ..Sender::default() };
        }
        let mut count =
            |kind, name, cycles, inner| count(&mut self.totals, Region { kernel_id, kind, name }, cycles, inner);
        if names.is_empty() {
            sender.pass_point(marker.value.to_string(), marker.time, count);
            return None;
        }
        if sender.payloads_due > 0 {
            sender.payloads_due -= 1;
            return None;
        }
        let meaning = names.meaning(marker.value);
        sender.payloads_due = meaning.payloads;
        let left = if meaning.leaves { sender.leave(marker.time, &mut count) } else { None };
        let name = meaning.name.map_or_else(|| format!("#{}", meaning.id), str::to_owned);
        match (meaning.enters, meaning.leaves) {
            (true, _) => sender.scopes.push(Scope { name: name.clone(), begin: marker.time, inner_cycles: 0 }),
            (false, false) if meaning.id != 0 => sender.pass_point(name.clone(), marker.time, count),
            _ => return left,
        }
        Some(name)
    }
}

impl Sender {
    fn pass_point(&mut self, name: String, time: Cycles, mut count: impl FnMut(RegionKind, String, Cycles, Cycles)) {
        if let Some((previous, begin)) = &self.point {
            count(RegionKind::Interval, format!("{previous} -> {name}"), time.saturating_sub(*begin), 0);
        }
        self.point = Some((name, time));
    }

    fn leave(&mut self, time: Cycles, mut count: impl FnMut(RegionKind, String, Cycles, Cycles)) -> Option<String> {
        let Scope { name, begin, inner_cycles } = self.scopes.pop()?;
        let cycles = time.saturating_sub(begin);
        if let Some(outer) = self.scopes.last_mut() {
            outer.inner_cycles = outer.inner_cycles.saturating_add(cycles);
        }
        count(RegionKind::Scope, name.clone(), cycles, inner_cycles);
        Some(name)
    }
}

fn count(totals: &mut BTreeMap<Region, RegionTotals>, mut region: Region, cycles: Cycles, inner_cycles: Cycles) {
    if totals.len() >= MOST_REGIONS && !totals.contains_key(&region) {
        region.name = OTHERS.into();
    }
    let none = RegionTotals { passes: 0, cycles: 0, own_cycles: 0, min_cycles: cycles, max_cycles: cycles };
    let sums = totals.entry(region).or_insert(none);
    sums.passes += 1;
    sums.cycles = sums.cycles.saturating_add(cycles);
    sums.own_cycles = sums.own_cycles.saturating_add(cycles.saturating_sub(inner_cycles));
    (sums.min_cycles, sums.max_cycles) = (sums.min_cycles.min(cycles), sums.max_cycles.max(cycles));
}
