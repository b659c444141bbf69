//! The packets that the profiler writes into a trace through two userdata registers.

use super::address_space::AddressSpace;
use super::field::{Field, bit, bits};
use super::registers::Queue;
use crate::model::{ClockPair, CodeObjectLoad, Cycles};

pub const PACKET_REGISTER: u64 = 0xc342;
/// Only gfx9 uses it.
pub const REALTIME_REGISTER: u64 = 0xc343;

/// `\0ROC`. Other tools write to the same registers, and this word says that what follows is the profiler's.
pub const ENABLING_WORD: u64 = 0x434f_5200;

pub const OPCODE: Field = bits(0, 7);
pub const TYPE: Field = bits(8, 11);
pub const DATA: Field = bits(12, 31);

pub mod opcode {
    pub const CODE_OBJECT: u64 = 4;
    pub const REALTIME: u64 = 5;
    pub const AGENT: u64 = 6;
}

/// The types of a code object packet. The next word is its payload.
pub mod part {
    pub const COMMIT: usize = 0;
    pub const SIZE_LOW: usize = 1;
    pub const ADDRESS_LOW: usize = 2;
    pub const ADDRESS_HIGH: usize = 3;
    pub const SIZE_HIGH: usize = 4;
    pub const ID_LOW: usize = 5;
    pub const ID_HIGH: usize = 6;
    pub const NO_PAYLOAD: usize = 7;
}

/// The payload of a commit.
pub mod commit {
    use super::{Field, bit, bits};

    pub const UNLOAD: Field = bit(0);
    pub const PRELOADED: Field = bit(1);
    pub const SHORT_ID: Field = bits(2, 31);
}

/// The types of an agent packet.
pub mod agent {
    pub const REALTIME_KHZ: u64 = 0;
    pub const COUNTER_INTERVAL: u64 = 1;
}

const WHOLE_RANGE: u16 = 1 << part::SIZE_LOW | 1 << part::SIZE_HIGH | 1 << part::ADDRESS_LOW | 1 << part::ADDRESS_HIGH;

#[derive(Debug, Default)]
pub struct Userdata {
    pub address_space: AddressSpace,
    pub realtime_hz: Option<i64>,
    pub counter_interval: Option<Cycles>,
    /// Sizes that had their low half in both halves, as rocprofv2 writes them.
    pub doubled_sizes: i64,
    pub lacked_enabling_word: bool,
    enabled: bool,
    payload_due: Option<usize>,
    /// By queue and type. They keep their values from one announcement to the next.
    parts: [[u64; TYPE.max() as usize + 1]; Queue::COUNT],
    /// A bit for each type in the present unbroken run of code object packets.
    parts_in_a_row: u16,
    /// The words so far of a realtime sample.
    realtime: Option<Vec<u64>>,
    clock: Option<ClockPair>,
}

impl Userdata {
    pub fn packet_word(&mut self, queue: Queue, word: u64) {
        if !self.enabled && word == ENABLING_WORD {
            *self = Self { enabled: true, ..Self::default() };
            return;
        }
        match self.payload_due.take() {
            Some(part::COMMIT) => self.commit(queue, word),
            Some(part) => {
                self.parts[queue.index()][part] = word;
                self.parts_in_a_row |= 1 << part;
            }
            None => self.header(word),
        }
    }

    fn header(&mut self, word: u64) {
        let data = DATA.get(word) as i64;
        match (OPCODE.get(word), TYPE.get(word)) {
            (opcode::CODE_OBJECT, part) if data == 0 => {
                self.payload_due = Some(part as usize).filter(|&part| part != part::NO_PAYLOAD);
            }
            (opcode::AGENT, agent::REALTIME_KHZ) if self.enabled => {
                self.realtime_hz = (data > 0).then_some(data * 1000)
            }
            (opcode::AGENT, agent::COUNTER_INTERVAL) if self.enabled => {
                self.counter_interval = (data > 0).then_some(data)
            }
            _ => self.parts_in_a_row = 0,
        }
    }

    fn commit(&mut self, queue: Queue, word: u64) {
        let whole = std::mem::take(&mut self.parts_in_a_row) & WHOLE_RANGE == WHOLE_RANGE;
        if !self.enabled {
            // Some captures send the enabling word to only a few engines. No other tool writes these ten words.
            if !whole {
                return;
            }
            (self.enabled, self.lacked_enabling_word) = (true, true);
        }
        let parts = &self.parts[queue.index()];
        let join = |low: usize, high: usize| parts[low] | parts[high] << 32;
        let id = match commit::SHORT_ID.get(word) {
            0 => join(part::ID_LOW, part::ID_HIGH),
            short => short,
        };
        if commit::UNLOAD.is_set(word) {
            return self.address_space.unload(id);
        }
        let doubled = parts[part::SIZE_HIGH] != 0 && parts[part::SIZE_HIGH] == parts[part::SIZE_LOW];
        self.doubled_sizes += i64::from(doubled);
        let size = if doubled { parts[part::SIZE_LOW] } else { join(part::SIZE_LOW, part::SIZE_HIGH) };
        let load = CodeObjectLoad { id, address: join(part::ADDRESS_LOW, part::ADDRESS_HIGH), size };
        self.address_space.load(load, commit::PRELOADED.is_set(word));
    }

    /// A sample is a recent reading of the realtime clock in two halves, and then a fresh low half.
    pub fn realtime_word(&mut self, time: Cycles, word: u64) {
        let Some(words) = &mut self.realtime else {
            self.realtime = (word == opcode::REALTIME).then(Vec::new);
            return;
        };
        let &[low, high] = words.as_slice() else { return words.push(word) };
        self.realtime = None;
        self.clock = Some(ClockPair { time, realtime_ticks: ((high + u64::from(word < low)) << 32 | word) as i64 });
    }

    /// The latest sample, once the words are known to be the profiler's.
    pub fn take_clock(&mut self) -> Option<ClockPair> {
        self.clock.take_if(|_| self.enabled)
    }
}
