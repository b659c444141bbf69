//! What the simulation tells a generation's encoder.

use std::io;

use super::Plan;
use crate::model::{Cycles, LoadAddress, Operation, Place};
use crate::trace::registers::{self, ADDRESS_HIGH, ADDRESS_LOW};
use crate::trace::userdata::{self, agent, commit, opcode, part};

pub const CYCLES_PER_REALTIME_TICK: Cycles = 20;
const REALTIME_KHZ: u64 = 100_000;

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Wave(Place, WaveEvent),
    ComputeRegister { number: u64, value: u64 },
    Userdata(u64),
    Realtime { ticks: u64 },
    Counters { cu: u8, values: [u16; 4] },
    SaveRequested,
    DataLost,
}

#[derive(Clone, Copy, Debug)]
pub enum WaveEvent {
    Start {
        workgroup: u32,
    },
    End,
    /// The wave wants a pipe that is busy.
    Stall,
    /// An instruction enters its pipe.
    Issue {
        operation: Operation,
        taken: bool,
    },
    Message,
    /// A wait or another instruction that needs no pipe is over.
    Immediate,
    BarrierSignal,
    /// At `s_barrier` or `s_barrier_wait`.
    BarrierArrival,
    BarrierRelease,
    /// `s_endpgm` has nothing left to wait for.
    Drained,
    /// An indirect jump.
    Jump(LoadAddress),
    /// The return from a handler.
    Resume(LoadAddress),
    Marker(u32),
    Trap,
    Saved,
    Restored,
}

pub trait Encoder {
    /// A wave can issue once in this many cycles, and all times are multiples of it.
    const TICK: Cycles;
    /// Whether the decoder makes a record of instructions such as `s_sendmsg`.
    const RECORDS_MESSAGES: bool;
    /// The least time that `s_endpgm` takes.
    const SHORTEST_DRAIN: Cycles;

    /// Times never decrease.
    fn encode(&mut self, time: Cycles, event: Event) -> io::Result<()>;

    fn finish(self) -> io::Result<()>;
}

/// What the profiler and the command processor write before the first wave starts.
pub fn preamble(plan: &Plan) -> impl Iterator<Item = Event> {
    let agent = |kind, data| userdata::OPCODE.put(opcode::AGENT) | userdata::TYPE.put(kind) | userdata::DATA.put(data);
    let mut words = vec![userdata::ENABLING_WORD];
    words.extend(plan.clocks.then(|| agent(agent::REALTIME_KHZ, REALTIME_KHZ)));
    words.extend(plan.counter_interval.map(|cycles| agent(agent::COUNTER_INTERVAL, cycles as u64)));

    let load = plan.code_object;
    if plan.announce {
        let halves = |low, high, value: u64| [(low, value & u64::from(u32::MAX)), (high, value >> 32)];
        let short_id = if load.id <= commit::SHORT_ID.max() { load.id } else { 0 };
        let parts = (halves(part::ADDRESS_LOW, part::ADDRESS_HIGH, load.address).into_iter())
            .chain(halves(part::SIZE_LOW, part::SIZE_HIGH, load.size))
            .chain(halves(part::ID_LOW, part::ID_HIGH, load.id))
            .chain([(part::COMMIT, commit::SHORT_ID.put(short_id) | commit::PRELOADED.put(1))]);
        for (part, payload) in parts {
            words.extend([userdata::OPCODE.put(opcode::CODE_OBJECT) | userdata::TYPE.put(part as u64), payload]);
        }
    }

    let entry = load.address.wrapping_add(plan.entry);
    let [x, y, z] = registers::WORKGROUP_SIZE;
    let writes = [
        (registers::PROGRAM_LOW, ADDRESS_LOW.get(entry)),
        (registers::PROGRAM_HIGH, ADDRESS_HIGH.get(entry)),
        (registers::RESOURCES_2, registers::LDS_GRANULES.put(plan.lds_granules.into())),
        (x, u64::from(plan.waves_per_workgroup) * u64::from(plan.wave_size)),
        (y, 1),
        (z, 1),
        (registers::DISPATCH_INITIATOR, registers::LAUNCHES.put(1)),
    ];
    words.into_iter().map(Event::Userdata).chain(writes.map(|(number, value)| Event::ComputeRegister { number, value }))
}
