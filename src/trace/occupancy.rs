//! Pairs the starts and ends of waves on all CUs into stays.

use std::collections::BTreeSet;

use crate::model::{Cycles, Pc, Place, Stay};

#[derive(Debug, Default)]
pub struct Occupancy {
    running: foldhash::HashMap<Place, Stay>,
    pub busy_cus: BTreeSet<u8>,
}

impl Occupancy {
    pub fn start(&mut self, place: Place, time: Cycles, entry: Option<Pc>, stays: &mut Vec<Stay>) {
        self.busy_cus.insert(place.cu);
        let end_was_lost = self.running.insert(place, Stay { place, begin: Some(time), end: None, entry });
        stays.extend(end_was_lost);
    }

    pub fn running(&self, place: Place) -> Option<Stay> {
        self.running.get(&place).copied()
    }

    pub fn end(&mut self, place: Place, time: Cycles, stays: &mut Vec<Stay>) {
        let stay = self.running.remove(&place).unwrap_or_else(|| {
            self.busy_cus.insert(place.cu);
            Stay { place, begin: None, end: None, entry: None }
        });
        stays.push(Stay { end: Some(time), ..stay });
    }

    /// Hands over the stays that outlast the trace.
    pub fn finish(&mut self, stays: &mut Vec<Stay>) {
        let first = stays.len();
        stays.extend(self.running.drain().map(|(_, stay)| stay));
        stays[first..].sort_unstable_by_key(|stay| (stay.begin, stay.place));
    }
}
