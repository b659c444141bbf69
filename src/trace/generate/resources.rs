//! What makes a simulated wave wait: busy pipes, and its own operations in flight.

use crate::model::{Class, Counter, Cycles, Enumeration, Operation, Unit, WaitLimits};

use super::Latencies;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pipe {
    Matrix { simd: u8 },
    OfSimd { simd: u8, unit: Unit },
    OfCu(Unit),
}

/// When each pipe of the CU is next free.
#[derive(Default)]
pub struct Pipes(foldhash::HashMap<Pipe, Cycles>);

impl Pipes {
    /// Queues an instruction that is ready at `time`. Returns when it issues.
    pub fn reserve(
        &mut self,
        operation: Operation,
        simd: u8,
        time: Cycles,
        tick: Cycles,
        latencies: &Latencies,
    ) -> Cycles {
        let (pipe, cycles) = match operation.unit {
            _ if operation.class == Class::Matrix => (Pipe::Matrix { simd }, latencies.matrix_pipe),
            Unit::VectorMemory | Unit::Flat => (Pipe::OfCu(Unit::VectorMemory), latencies.vector_memory_pipe),
            Unit::Lds => (Pipe::OfCu(Unit::Lds), latencies.lds_pipe),
            unit => (Pipe::OfSimd { simd, unit }, tick),
        };
        let free = self.0.entry(pipe).or_default();
        let issue = time.max(*free);
        *free = issue + whole_ticks(cycles, tick);
        issue
    }
}

/// At least one.
pub fn whole_ticks(cycles: Cycles, tick: Cycles) -> Cycles {
    ((cycles + tick - 1) / tick).max(1) * tick
}

/// For each counter, when its operations complete, in ascending order.
#[derive(Default)]
pub struct InFlight([Vec<Cycles>; Counter::COUNT]);

impl InFlight {
    pub fn raise(&mut self, counter: Counter, time: Cycles, latency: Cycles, in_order: bool) {
        let completions = &mut self.0[counter.index()];
        completions.retain(|&completion| completion > time);
        let earlier = completions.last().copied().filter(|_| in_order);
        completions.push((time + latency).max(earlier.unwrap_or(time)));
        completions.sort_unstable();
    }

    /// When a wait that starts at `time` is over.
    pub fn wait(&self, limits: WaitLimits, time: Cycles) -> Cycles {
        let awaited = |(counter, limit): (Counter, u8)| self.0[counter.index()].iter().nth_back(limit.into()).copied();
        limits.iter().filter_map(awaited).fold(time, Cycles::max)
    }
}
