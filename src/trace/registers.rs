//! The compute registers that describe a dispatch.

use super::field::{Field, bit, bits};
use crate::model::{Cycles, Launch, LoadAddress, Pc};

pub const DISPATCH_INITIATOR: u64 = 0x00;
pub const WORKGROUP_SIZE: [u64; 3] = [0x07, 0x08, 0x09];
pub const PROGRAM_LOW: u64 = 0x0c;
pub const PROGRAM_HIGH: u64 = 0x0d;
pub const RESOURCES_2: u64 = 0x13;

/// Of the dispatch initiator.
pub const LAUNCHES: Field = bit(0);
/// Of a workgroup size. The upper half is the size of a partial workgroup.
const FULL_SIZE: Field = bits(0, 15);
pub const LDS_GRANULES: Field = bits(15, 23);
/// The bits of the entry address that each program register holds.
pub const ADDRESS_LOW: Field = bits(8, 39);
pub const ADDRESS_HIGH: Field = bits(40, 47);

/// One of the command processor's pipes. Each has its own program address.
#[derive(Clone, Copy, Debug)]
pub struct Queue(u8);

impl Queue {
    pub const COUNT: usize = 8;

    pub fn new(engine: u64, pipe: u64) -> Self {
        Self((engine % 2 * 4 + pipe % 4) as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Debug, Default)]
pub struct Registers {
    program_low: [u64; Queue::COUNT],
    program_high: [u64; Queue::COUNT],
    workgroup_size: [u32; 3],
    lds_granules: u32,
    launched: Option<Queue>,
}

impl Registers {
    pub fn write(&mut self, queue: Queue, register: u64, value: u64) {
        match register {
            DISPATCH_INITIATOR => self.launched = LAUNCHES.is_set(value).then_some(queue),
            PROGRAM_LOW => self.program_low[queue.index()] = value,
            PROGRAM_HIGH => self.program_high[queue.index()] = value,
            RESOURCES_2 => self.lds_granules = LDS_GRANULES.get(value) as u32,
            _ => {
                if let Some(axis) = WORKGROUP_SIZE.iter().position(|&size| size == register) {
                    self.workgroup_size[axis] = FULL_SIZE.get(value) as u32;
                }
            }
        }
    }

    /// Where the queue's waves start, unless it was set before the trace began.
    pub fn entry(&self, queue: Queue) -> Option<LoadAddress> {
        let (low, high) = (self.program_low[queue.index()], self.program_high[queue.index()]);
        Some(ADDRESS_LOW.put(low) | ADDRESS_HIGH.put(high)).filter(|&address| address != 0)
    }

    /// The queue on which the last write launched a dispatch.
    pub fn take_launch(&mut self) -> Option<Queue> {
        self.launched.take()
    }

    pub fn launch(&self, time: Cycles, entry: Pc) -> Launch {
        Launch { time, entry, workgroup_size: self.workgroup_size, lds_granules: self.lds_granules }
    }
}
