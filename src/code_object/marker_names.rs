//! What the values of `s_ttracedata` mean in code that AMD's compiler plug-in instrumented.
//!
//! The section `.sqtt_funcmap` has a line for each marker id, such as `F:3:name@file:12`.

use foldhash::HashMap;

pub(super) const SECTION: &str = ".sqtt_funcmap";

const LEAVES: u32 = 1;
const ENTERS: u32 = 2;
const FLAG_BITS: u32 = 2;

#[derive(Clone, Debug, Default)]
pub struct MarkerNames {
    names: HashMap<u32, String>,
    payloads: HashMap<u32, u32>,
    /// How many of a value's top bits hold a reading of the shader clock.
    clock_bits: u32,
}

/// One value, decoded. It is a point if it neither leaves nor enters a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MarkerMeaning<'a> {
    pub leaves: bool,
    pub enters: bool,
    pub id: u32,
    pub name: Option<&'a str>,
    /// How many of the wave's next values are plain data.
    pub payloads: u32,
}

impl MarkerNames {
    /// Lines of other kinds are passed over.
    pub fn parse(text: &str) -> Self {
        let mut names = Self::default();
        for line in text.split(['\n', '\r', '\0']) {
            names.add_line(line);
        }
        names
    }

    fn add_line(&mut self, line: &str) -> Option<()> {
        let setting = |settings: &str, key| settings.split(';').find_map(|pair| pair.strip_prefix(key)?.parse().ok());
        let (kind, rest) = line.split_once(':')?;
        if kind == "M" {
            self.clock_bits = setting(rest, "shader_clock_bits=").filter(|&bits| bits < u32::BITS - FLAG_BITS)?;
            return Some(());
        }
        let (id, rest) = rest.split_once(':')?;
        match kind {
            "F" | "P" => self.insert(id.parse().ok()?, rest.split_once('@').map_or(rest, |(name, _source)| name)),
            "U" => self.insert(id.parse().ok()?, rest),
            "R" => _ = self.payloads.insert(id.parse().ok()?, setting(rest, "extra_payload_count=")?),
            _ => {}
        }
        Some(())
    }

    pub fn insert(&mut self, id: u32, name: &str) {
        self.names.insert(id, super::demangle(name));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn meaning(&self, value: u32) -> MarkerMeaning<'_> {
        // Only the markers that the plug-in named carry the clock.
        let without_clock = (value & u32::MAX >> self.clock_bits) >> FLAG_BITS;
        let is_packed = without_clock == 0 || self.names.contains_key(&without_clock);
        let id = if is_packed { without_clock } else { value >> FLAG_BITS };
        let (leaves, enters) = (value & LEAVES != 0, value & ENTERS != 0 && id != 0);
        let name = self.names.get(&id).map(String::as_str);
        MarkerMeaning { leaves, enters, id, name, payloads: self.payloads.get(&id).copied().unwrap_or(0) }
    }
}
