//! A quick pass over a trace that builds no records, to learn which code it ran.

use std::collections::BTreeSet;

use super::address_space::Ranges;
use super::registers::{Queue, Registers};
use super::userdata::{self, PACKET_REGISTER, Userdata, opcode, part};
use super::{Error, gfx9, rdna, recognise};
use crate::model::{CodeObjectLoad, Pc};

/// The profiler announces what is already loaded as soon as tracing starts, which is well within this many bytes.
const PRELOADED_WITHIN: usize = 16 << 20;

/// How many bytes lie between two reports of progress.
pub(super) const STRIDE: usize = 1 << 20;

/// What a trace says of its code. Both lists are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    pub loads: Vec<CodeObjectLoad>,
    /// The distinct entry points of the traced waves.
    pub entries: Vec<Pc>,
}

/// Of a damaged trace, the sound part is surveyed. Every megabyte or so, `progress` learns how many bytes are done with.
pub fn survey(bytes: &[u8], mut progress: impl FnMut(usize)) -> Result<Survey, Error> {
    let Surveyor { userdata: Userdata { address_space, .. }, entries, .. } = Surveyor::over(bytes, &mut progress)?;
    let second_try = |entry| match entry {
        Pc::Loaded(address) => address_space.preloaded.resolve(address),
        Pc::InObject(..) => entry,
    };
    let entries: BTreeSet<Pc> = entries.into_iter().map(second_try).collect();
    Ok(Survey { loads: Vec::from_iter(address_space.announced), entries: Vec::from_iter(entries) })
}

/// The code objects that were loaded before the trace began.
pub(super) fn preloaded(bytes: &[u8]) -> Ranges {
    let head = bytes.get(..PRELOADED_WITHIN).unwrap_or(bytes);
    if !may_announce(head) {
        return Ranges::default();
    }
    Surveyor::over(head, &mut |_| {}).map(|surveyor| surveyor.userdata.address_space.preloaded).unwrap_or_default()
}

/// Searching for a packet that each announcement has is far quicker than reading tokens. In every generation the
/// register's address comes just before its value, at the start or in the middle of a byte.
fn may_announce(bytes: &[u8]) -> bool {
    let packet = userdata::OPCODE.put(opcode::CODE_OBJECT) | userdata::TYPE.put(part::ADDRESS_LOW as u64);
    let write = PACKET_REGISTER | packet << 16;
    [write, write >> 4].iter().any(|write| memchr::memmem::find(bytes, &write.to_le_bytes()[..5]).is_some())
}

#[derive(Default)]
pub(super) struct Surveyor {
    pub registers: Registers,
    pub userdata: Userdata,
    entries: BTreeSet<Pc>,
}

impl Surveyor {
    fn over(bytes: &[u8], progress: &mut dyn FnMut(usize)) -> Result<Self, Error> {
        let mut surveyor = Self::default();
        match rdna::layout::of(recognise(bytes)?) {
            Some(layout) => rdna::survey(bytes, layout, &mut surveyor, progress)?,
            None => gfx9::survey(bytes, &mut surveyor, progress)?,
        }
        Ok(surveyor)
    }

    pub fn traced_wave(&mut self, queue: Queue) {
        let live = &self.userdata.address_space.live;
        self.entries.extend(self.registers.entry(queue).map(|address| live.resolve(address)));
    }
}
