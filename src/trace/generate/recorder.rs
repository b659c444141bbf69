//! The simulated trace unit: passes events to the encoder, and adds the samples and losses that the plan asks for.

use std::io;

use super::Plan;
use super::event::{CYCLES_PER_REALTIME_TICK, Encoder, Event, WaveEvent, preamble};
use super::resources::whole_ticks;
use crate::model::{Cycles, Place, Unit};

/// The trace's time at which the dispatch launches.
const LAUNCH: Cycles = 2000;
/// The realtime clock at the trace's time 0.
const FIRST_REALTIME: u64 = 0x12_ffff_ff00;

pub struct Recorder<'a, E> {
    plan: &'a Plan,
    encoder: E,
    /// From the simulation's time to the trace's. The simulation stands still while waves are saved.
    pub offset: Cycles,
    counts: [u16; 4],
    last_sample: Cycles,
    losing: bool,
}

impl<'a, E: Encoder> Recorder<'a, E> {
    pub fn new(plan: &'a Plan, encoder: E) -> io::Result<Self> {
        let mut recorder = Self { plan, encoder, offset: LAUNCH, counts: [0; 4], last_sample: LAUNCH, losing: false };
        preamble(plan).try_for_each(|event| recorder.record(0, event))?;
        recorder.sample_clock(0)?;
        Ok(recorder)
    }

    pub fn record(&mut self, time: Cycles, event: Event) -> io::Result<()> {
        let lost = self.plan.lost.as_ref().is_some_and(|lost| lost.contains(&time));
        if lost && matches!(event, Event::Wave(..)) {
            self.losing = true;
            return Ok(());
        }
        let time = time + self.offset;
        self.sample_counters(time)?;
        if std::mem::take(&mut self.losing) {
            self.encoder.encode(time, Event::DataLost)?;
        }
        self.encoder.encode(time, event)?;
        match event {
            Event::Wave(place, edge @ (WaveEvent::Start { .. } | WaveEvent::End)) => (self.plan.other_cus.iter())
                .try_for_each(|&cu| self.encoder.encode(time, Event::Wave(Place { cu, ..place }, edge)))?,
            Event::Wave(_, WaveEvent::Issue { operation, .. }) => {
                let units = [Unit::Vector, Unit::Scalar, Unit::VectorMemory, Unit::Lds];
                for (count, unit) in self.counts.iter_mut().zip(units) {
                    *count = count.saturating_add((operation.unit == unit).into());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Like the hardware, it leaves out samples that are all zero.
    fn sample_counters(&mut self, time: Cycles) -> io::Result<()> {
        let Some(interval) = self.plan.counter_interval.map(|cycles| whole_ticks(cycles, E::TICK)) else {
            return Ok(());
        };
        let due = self.last_sample + interval;
        if time < due {
            return Ok(());
        }
        self.last_sample += (time - self.last_sample) / interval * interval;
        match std::mem::take(&mut self.counts) {
            [0, 0, 0, 0] => Ok(()),
            values => self.encoder.encode(due, Event::Counters { cu: self.plan.traced_cu, values }),
        }
    }

    fn sample_clock(&mut self, time: Cycles) -> io::Result<()> {
        let ticks = FIRST_REALTIME + ((time + self.offset) / CYCLES_PER_REALTIME_TICK) as u64;
        if self.plan.clocks { self.record(time, Event::Realtime { ticks }) } else { Ok(()) }
    }

    pub fn finish(mut self, time: Cycles) -> io::Result<()> {
        self.sample_clock(time)?;
        self.sample_counters(time + self.offset + self.plan.counter_interval.map_or(0, |cycles| cycles + E::TICK))?;
        self.encoder.finish()
    }
}
