//! A folder's files. Several steps of an ingest ask for its listing and its index, and share one parse of each.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::index::Index;
use super::names;
use crate::import::listing::ListingRow;
use crate::import::{InputFile, code_json};
use crate::model::Diagnostic;

/// By name.
#[derive(Clone, Debug, Default)]
pub struct Files {
    by_name: BTreeMap<String, InputFile>,
    index: OnceLock<Index>,
    listing: Arc<Mutex<Weak<Listing>>>,
}

impl Files {
    pub fn insert(&mut self, name: String, file: InputFile) {
        self.by_name.insert(name, file);
        (self.index, self.listing) = Default::default();
    }

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| self.get(names::INDEX).map(|file| Index::read(file, self)).unwrap_or_default())
    }

    /// Listings are too large to keep for every folder, so one is shared only while somebody holds it.
    pub fn listing(&self) -> Option<Arc<Listing>> {
        let file = self.get(names::LISTING)?;
        let mut shared = self.listing.lock().unwrap_or_else(PoisonError::into_inner);
        let listing =
            shared.upgrade().unwrap_or_else(|| Arc::new(Listing { file: file.clone(), parsed: OnceLock::new() }));
        *shared = Arc::downgrade(&listing);
        Some(listing)
    }
}

impl Deref for Files {
    type Target = BTreeMap<String, InputFile>;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}

impl FromIterator<(String, InputFile)> for Files {
    fn from_iter<I: IntoIterator<Item = (String, InputFile)>>(files: I) -> Self {
        Self { by_name: files.into_iter().collect(), ..Self::default() }
    }
}

/// `code.json`, parsed on first use.
pub struct Listing {
    pub file: InputFile,
    parsed: OnceLock<(Vec<ListingRow>, Option<Diagnostic>)>,
}

impl Listing {
    /// As [`code_json::read`].
    pub fn read(&self) -> &(Vec<ListingRow>, Option<Diagnostic>) {
        self.parsed.get_or_init(|| code_json::read(&self.file))
    }
}
