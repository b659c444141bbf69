//! The distinct instructions of a chunk of samples. Their strings repeat, so each is looked into only once.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::import::sdk;
use crate::model::Site;

/// What stands in place of the source if the code object is unknown. A decimal address follows.
const UNKNOWN_CODE: &str = "Unrecognized code object id, physical virtual address of PC:";

/// Between the instruction and its source, as rocprofv3 writes them.
const BETWEEN: &str = "\",\"";

#[derive(Default)]
pub struct Sites<'a> {
    list: Vec<Site>,
    positions: HashMap<Cow<'a, str>, u32>,
    key: String,
}

impl<'a> Sites<'a> {
    pub fn position(&mut self, text: &str, source: &str) -> u32 {
        self.key.clear();
        self.key.extend([text, BETWEEN, source]);
        let known = self.positions.get(self.key.as_str()).copied();
        known.unwrap_or_else(|| self.add(self.key.clone().into(), text, source))
    }

    /// `both` is the two fields as they stand in the file, less the outer quotes. `None` unless they are on one line.
    #[inline]
    pub fn position_of_written(&mut self, both: &'a str, text_length: usize) -> Option<u32> {
        if let Some(&position) = self.positions.get(both) {
            return Some(position);
        }
        let (text, source) = both.split_at_checked(text_length)?;
        let source =
            source.strip_prefix(BETWEEN).filter(|_| memchr::memchr2(b'\n', b'\r', both.as_bytes()).is_none())?;
        Some(self.add(both.into(), text.trim_ascii(), source.trim_ascii()))
    }

    fn add(&mut self, key: Cow<'a, str>, text: &str, source: &str) -> u32 {
        let (position, text) = (self.list.len() as u32, sdk::text(text));
        self.list.push(match source.strip_prefix(UNKNOWN_CODE) {
            Some(address) => Site { pc: address.trim().parse().ok().map(|pc| (0, pc)), text, source: String::new() },
            None => Site { pc: None, text, source: source.to_owned() },
        });
        self.positions.insert(key, position);
        position
    }

    pub fn into_list(self) -> Vec<Site> {
        self.list
    }
}
