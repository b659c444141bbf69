//! What a shader engine's trace builds up, whichever generation wrote it.

use std::cell::OnceCell;

use super::address_space::Ranges;
use super::health::{self, Health};
use super::occupancy::Occupancy;
use super::registers::{Queue, Registers};
use super::stitch::Stitcher;
use super::survey;
use super::timeline::Timeline;
use super::userdata::Userdata;
use crate::model::{
    CodeSource, Cycles, Generation, Launch, LoadAddress, Marker, Pc, Place, TraceBatch, TraceSummary, Wave, WaveOrdinal,
};

/// What a wave's start token says.
#[derive(Clone, Copy, Debug)]
pub struct Start {
    pub entry: Option<Pc>,
    pub lanes: Option<u8>,
    pub workgroup: Option<u8>,
}

pub struct Engine<'a> {
    pub registers: Registers,
    pub userdata: Userdata,
    pub occupancy: Occupancy,
    pub stitcher: Stitcher<'a>,
    pub health: Health,
    bytes: &'a [u8],
    generation: Generation,
    preloaded: OnceCell<Ranges>,
    launches: Vec<Launch>,
    /// With their times left out.
    kinds_of_launch: foldhash::HashSet<Launch>,
    ended: Vec<Timeline>,
}

impl<'a> Engine<'a> {
    pub fn new(bytes: &'a [u8], generation: Generation, code: &'a dyn CodeSource) -> Self {
        Self {
            registers: Registers::default(),
            userdata: Userdata::default(),
            occupancy: Occupancy::default(),
            stitcher: Stitcher::new(code, generation),
            health: Health::default(),
            bytes,
            generation,
            preloaded: OnceCell::new(),
            launches: Vec::new(),
            kinds_of_launch: Default::default(),
            ended: Vec::new(),
        }
    }

    pub fn resolve(&self, address: LoadAddress) -> Pc {
        match self.userdata.address_space.live.resolve(address) {
            Pc::Loaded(_) => self.preloaded.get_or_init(|| survey::preloaded(self.bytes)).resolve(address),
            pc => pc,
        }
    }

    pub fn entry(&self, queue: Queue) -> Option<Pc> {
        self.registers.entry(queue).map(|address| self.resolve(address))
    }

    pub fn launch(&mut self, queue: Queue, time: Cycles) {
        let Some(entry) = self.entry(queue) else { return };
        let launch = self.registers.launch(time, entry);
        if self.kinds_of_launch.insert(Launch { time: 0, ..launch }) {
            self.launches.push(launch);
        }
    }

    pub fn marker(&self, place: Place, time: Cycles, wave: Option<WaveOrdinal>, value: u32) -> Marker {
        let (launched, entry) = self.occupancy.running(place).map_or((None, None), |stay| (stay.begin, stay.entry));
        Marker { time, place, wave, value, launched, entry, losses: self.health.losses }
    }

    /// `start` is `None` for a wave that was already running when the trace first shows it.
    pub fn open_wave(&mut self, place: Place, begin: Cycles, start: Option<Start>) -> Timeline {
        let Start { entry, lanes, workgroup } = start.unwrap_or(Start { entry: None, lanes: None, workgroup: None });
        let wave = Wave { ordinal: self.health.waves as WaveOrdinal, place, begin, entry, lanes, workgroup };
        self.health.waves += 1;
        let timeline = Timeline::new(wave, start.is_some(), self.health.losses > 0);
        match self.ended.pop() {
            Some(ended) => timeline.reusing(ended),
            None => timeline,
        }
    }

    /// `time` is `None` if the trace lacks the wave's end.
    pub fn close_wave(&mut self, mut timeline: Timeline, time: Option<Cycles>, batch: &mut TraceBatch) {
        let end = timeline.close(time, &mut self.stitcher, batch);
        self.health.incomplete_waves += i64::from(!end.complete);
        self.health.instructions += timeline.flushed;
        self.ended.push(timeline);
    }

    pub fn summary(self, traced_cu: u8) -> TraceSummary {
        let diagnostics = (self.health.diagnostics(traced_cu, self.occupancy.busy_cus()))
            .chain(health::unknown_addresses(&self.stitcher))
            .chain(health::repairs(&self.userdata));
        TraceSummary {
            generation: self.generation,
            traced_cu: Some(traced_cu),
            diagnostics: diagnostics.collect(),
            mismatched_waves: self.stitcher.mismatched_waves,
            launches: self.launches,
            realtime_hz: self.userdata.realtime_hz,
            counter_interval: self.userdata.counter_interval,
        }
    }
}
