//! The distinct instructions of a file of samples. Their strings repeat, so each is looked into only once.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::import::sdk;
use crate::model::{Sample, Site};

/// What stands in place of the source if the code object is unknown. A decimal address follows.
const UNKNOWN_CODE: &str = "Unrecognized code object id, physical virtual address of PC:";

/// The position of each site, by its strings.
pub type Positions = HashMap<String, u32>;

/// The sites of one chunk. Chunks are parsed side by side, so each numbers those that are new to it on its own.
#[derive(Default)]
pub struct NewSites {
    first_position: u32,
    list: IndexMap<String, Site, RandomState>,
}

impl NewSites {
    pub fn after(known: &Positions) -> Self {
        Self { first_position: known.len() as u32, ..Self::default() }
    }

    pub fn position(&mut self, known: &Positions, text: &str, source: &str) -> u32 {
        // With a line end in it, the key differs from all that are taken straight from a line.
        let key = [text, source].join("\n");
        self.find(known, &key).unwrap_or_else(|| self.add(key, text, source))
    }

    /// `both` is the two fields as they stand in the file, less the outer quotes. `None` if they hold more quotes.
    #[inline]
    pub fn position_of_written(&mut self, known: &Positions, both: &str) -> Option<u32> {
        self.find(known, both).or_else(|| {
            let (text, source) = both.split_once("\",\"").filter(|_| both.matches('"').count() == 2)?;
            Some(self.add(both.to_owned(), text.trim_ascii(), source.trim_ascii()))
        })
    }

    #[inline(always)]
    fn find(&self, known: &Positions, key: &str) -> Option<u32> {
        known.get(key).copied().or_else(|| Some(self.first_position + self.list.get_index_of(key)? as u32))
    }

    fn add(&mut self, key: String, text: &str, source: &str) -> u32 {
        let text = sdk::text(text);
        let site = match source.strip_prefix(UNKNOWN_CODE) {
            Some(address) => Site { pc: address.trim().parse().ok().map(|pc| (0, pc)), text, source: String::new() },
            None => Site { pc: None, text, source: source.to_owned() },
        };
        self.first_position + self.list.insert_full(key, site).0 as u32
    }

    /// Adds them to the file's sites, and gives the chunk's samples their positions there.
    pub fn merge(self, known: &mut Positions, sites: &mut Vec<Site>, samples: &mut [Sample]) {
        let enter = |(key, site)| {
            *known.entry(key).or_insert_with(|| {
                sites.push(site);
                sites.len() as u32 - 1
            })
        };
        let positions: Vec<_> = self.list.into_iter().map(enter).collect();
        if !positions.is_empty() {
            for sample in samples.iter_mut().filter(|sample| sample.site >= self.first_position) {
                sample.site = positions[(sample.site - self.first_position) as usize];
            }
        }
    }
}
