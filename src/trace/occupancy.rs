//! Pairs the starts and ends of waves on all CUs into stays.

use crate::model::{Cycles, Pc, Place, Stay};

#[derive(Debug)]
pub struct Occupancy {
    /// Each place that has held a wave, with the one that it holds now.
    places: foldhash::HashMap<Place, Option<Stay>>,
}

impl Default for Occupancy {
    /// With room for the places of a large shader engine. Growing would take a tenth of a short trace's time.
    fn default() -> Self {
        Self { places: foldhash::HashMap::with_capacity_and_hasher(800, Default::default()) }
    }
}

impl Occupancy {
    pub fn start(&mut self, place: Place, time: Cycles, entry: Option<Pc>, stays: &mut Vec<Stay>) {
        let stay = Stay { place, begin: Some(time), end: None, entry };
        if let Some(end_was_lost) = self.places.entry(place).or_default().replace(stay) {
            stays.push(end_was_lost);
        }
    }

    pub fn running(&self, place: Place) -> Option<Stay> {
        *self.places.get(&place)?
    }

    pub fn end(&mut self, place: Place, time: Cycles, stays: &mut Vec<Stay>) {
        let (begin, entry) =
            self.places.entry(place).or_default().take().map_or((None, None), |stay| (stay.begin, stay.entry));
        stays.push(Stay { place, begin, end: Some(time), entry });
    }

    /// Hands over the stays that outlast the trace.
    pub fn finish(&mut self, stays: &mut Vec<Stay>) {
        let first = stays.len();
        stays.extend(self.places.values_mut().filter_map(Option::take));
        stays[first..].sort_unstable_by_key(|stay| (stay.begin, stay.place));
    }

    /// Those on which any wave ran.
    pub fn busy_cus(&self) -> impl Iterator<Item = u8> {
        self.places.keys().map(|place| place.cu)
    }
}
