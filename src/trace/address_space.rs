//! Where the code objects of the traced process lie.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{CodeObjectId, CodeObjectLoad, LoadAddress, Pc};

/// Code objects that do not overlap.
#[derive(Debug, Default)]
pub struct Ranges {
    by_address: BTreeMap<LoadAddress, CodeObjectLoad>,
    addresses: foldhash::HashMap<CodeObjectId, LoadAddress>,
}

impl Ranges {
    /// Whatever lay there before must have been unloaded, even if the trace missed that.
    fn insert(&mut self, load: CodeObjectLoad) {
        let end = load.address.saturating_add(load.size);
        while let Some((_, &old)) = self.by_address.range(..end).next_back()
            && old.address.saturating_add(old.size) > load.address
        {
            self.remove(old.id);
        }
        self.remove(load.id);
        self.by_address.insert(load.address, load);
        self.addresses.insert(load.id, load.address);
    }

    fn remove(&mut self, id: CodeObjectId) {
        if let Some(address) = self.addresses.remove(&id) {
            self.by_address.remove(&address);
        }
    }

    pub fn resolve(&self, address: LoadAddress) -> Pc {
        match self.by_address.range(..=address).next_back() {
            Some((_, load)) if address - load.address < load.size => Pc::InObject(load.id, address - load.address),
            _ => Pc::Loaded(address),
        }
    }
}

#[derive(Debug, Default)]
pub struct AddressSpace {
    /// What is loaded at this point of the trace.
    pub live: Ranges,
    /// What was loaded before the trace began. It can be announced after the first waves that run it.
    pub preloaded: Ranges,
    pub announced: BTreeSet<CodeObjectLoad>,
}

impl AddressSpace {
    pub fn load(&mut self, load: CodeObjectLoad, preloaded: bool) {
        if load.size == 0 || load.address.checked_add(load.size).is_none() || self.live.addresses.contains_key(&load.id)
        {
            return;
        }
        self.live.insert(load);
        self.announced.insert(load);
        if preloaded {
            self.preloaded.insert(load);
        }
    }

    pub fn unload(&mut self, id: CodeObjectId) {
        self.live.remove(id);
    }
}
