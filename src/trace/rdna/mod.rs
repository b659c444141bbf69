//! The thread traces of gfx10, gfx11, gfx12 and gfx1250. One decoder reads them all, each by its [`Layout`].

mod clock;
pub mod layout;
pub mod ops;
pub mod pipes;
mod probe;
pub mod recent;
pub mod shapes;
mod simd;
mod tokens;
mod wave;

use super::engine::{Engine, Start};
use super::registers::{DISPATCH_INITIATOR, Registers};
use super::survey::{STRIDE, Surveyor};
use super::userdata::{PACKET_REGISTER, Userdata};
use super::{Error, Stream};
use crate::model::{Cycles, Generation, Pc, Place, TraceBatch};
use clock::Realtime;
use layout::{Layout, SLOTS, Stamp, launch, new_pc, register, start};
use shapes::Kind;
use simd::Simd;
use tokens::{Token, Tokens, stamp};
use wave::Wave;

/// How long after a wave's end the destination of its last jump can still arrive.
const LATEST_DESTINATION: Cycles = 4096;

pub struct Rdna<'a> {
    layout: &'static Layout,
    tokens: Tokens<'a>,
    /// The traced SIMD. The slot means nothing.
    target: Place,
    simd: Simd,
    /// Waves that wait for nothing but such a destination, with the times at which they ended.
    ended: Vec<(Box<Wave>, Cycles)>,
    /// The entry points of saved waves.
    saved: foldhash::HashMap<Place, Option<Pc>>,
    realtime: Realtime,
}

impl<'a> Rdna<'a> {
    pub fn new(bytes: &'a [u8], layout: &'static Layout) -> Result<Self, Error> {
        probe::probe(bytes, layout)?;
        // The header is the first token, and replaces the target and the rates.
        Ok(Self {
            layout,
            tokens: Tokens::new(bytes),
            target: layout.target.get(0),
            simd: Simd::new(layout.rates(0)),
            ended: Vec::new(),
            saved: Default::default(),
            realtime: Realtime::default(),
        })
    }

    #[inline(always)]
    fn advance_by(&mut self, layout: &Layout, until: usize, engine: &mut Engine, batch: &mut TraceBatch) -> bool {
        while self.tokens.position() < until {
            let simd = &mut self.simd;
            self.tokens.for_each_common(
                layout,
                until,
                #[inline(always)]
                |token| match token.kind {
                    Kind::Misc => misc(layout, token, simd, engine),
                    _ => simd.token(layout, token, batch),
                },
            );
            let Some(token) = self.tokens.next(layout) else { return false };
            match token.kind {
                Kind::Register => write_register(layout, token, &mut engine.registers, &mut engine.userdata),
                _ => self.any_token(token, engine, batch),
            }
        }
        true
    }

    #[inline(never)]
    fn any_token(&mut self, token @ Token { kind, word, time }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        let layout = self.layout;
        match kind {
            Kind::Header => {
                (self.target, self.simd.rates) = (layout.target.get(word), layout.rates(word));
                engine.stitcher.silent_barrier_waits = layout.silent_barrier_waits.is_set(word);
            }
            Kind::Timestamp => match stamp(layout, word) {
                Stamp::LostData => lose_data(&mut self.simd, engine),
                Stamp::Realtime => batch.clocks.extend(self.realtime.sample(time, layout.stamp_value, word)),
                Stamp::Advance | Stamp::Nothing => {}
            },
            Kind::Launch if launch::KIND.get(word) == launch::DISPATCH => {
                engine.registers.write(launch::QUEUE.get(word), DISPATCH_INITIATOR, launch::VALUE.get(word));
                if let Some(queue) = engine.registers.take_launch() {
                    engine.launch(queue, time);
                }
            }
            Kind::Start | Kind::LongStart => self.wave_start(token, engine, batch),
            Kind::End => self.wave_end(token, engine, batch),
            Kind::NewPc => self.new_pc(token, engine),
            Kind::Data | Kind::ShortData => self.data(token, engine, batch),
            Kind::Misc => misc(layout, token, &mut self.simd, engine),
            _ => self.simd.token(layout, token, batch),
        }
    }

    /// The place's slot, if it is on the traced SIMD.
    fn traced(&mut self, place: Place) -> Option<&mut Option<Box<Wave>>> {
        is_on(self.target, place).then(|| &mut self.simd.waves[usize::from(place.slot) % SLOTS])
    }

    fn wave_start(&mut self, Token { kind, word, time }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        let layout = self.layout;
        let (place, count) = (layout.start_place.get(word), start::COUNT.get(word));
        if start::CONTEXT_SWITCH.contains(&count) {
            if start::SAVES.contains(&count) {
                self.save(place, time, engine, batch);
            } else if start::RESTORES.contains(&count) {
                self.restore(place, time, engine, batch);
            }
            return;
        }
        let entry = engine.entry(layout.start_queue.get(word));
        engine.occupancy.start(place, time, entry, &mut batch.stays);
        if !is_on(self.target, place) {
            return;
        }
        self.close_ended(|wave, _| wave.timeline.wave.place == place, engine, batch);
        let has_workgroup =
            kind == Kind::LongStart && layout.workgroup.exists() && !start::LACKS_WORKGROUP.is_set(word);
        let workgroup = has_workgroup.then(|| layout.workgroup.get(word) as u8);
        let lanes = (count > start::NO_LANES).then(|| (count - start::NO_LANES) as u8);
        let wave = Box::new(Wave::new(engine.open_wave(place, time, Some(Start { entry, lanes, workgroup }))));
        if let Some(end_was_lost) = self.traced(place).and_then(|slot| slot.replace(wave)) {
            engine.close_wave(end_was_lost.timeline, None, batch);
        }
    }

    fn save(&mut self, place: Place, time: Cycles, engine: &mut Engine, batch: &mut TraceBatch) {
        if let Some(Some(wave)) = self.traced(place) {
            wave.timeline.context_switches = wave.timeline.context_switches.saturating_add(1);
            wave.pause(time);
        }
        if let Some(stay) = engine.occupancy.running(place) {
            self.saved.insert(place, stay.entry);
            engine.occupancy.end(place, time, &mut batch.stays);
        }
    }

    /// A wave whose slot has reported its end meanwhile comes back as a new one.
    fn restore(&mut self, place: Place, time: Cycles, engine: &mut Engine, batch: &mut TraceBatch) {
        let entry = self.saved.remove(&place).flatten();
        engine.occupancy.start(place, time, entry, &mut batch.stays);
        let Some(slot) = self.traced(place) else { return };
        let wave = slot.get_or_insert_with(|| {
            let mut timeline = engine.open_wave(place, time, None);
            timeline.wave.entry = entry;
            Box::new(Wave::new(timeline))
        });
        wave.lengthen_pause(time);
        wave.suspended = true;
    }

    fn wave_end(&mut self, Token { word, time, .. }: Token, engine: &mut Engine, batch: &mut TraceBatch) {
        let place = self.layout.end_place.get(word);
        // The stay of a saved wave has ended already.
        if !self.saved.contains_key(&place) || engine.occupancy.running(place).is_some() {
            engine.occupancy.end(place, time, &mut batch.stays);
        }
        let Some(mut wave) = self.traced(place).and_then(Option::take) else { return };
        wave.end(time);
        self.ended.push((wave, time));
        self.close_ended(|wave, _| !wave.timeline.awaits_destination(), engine, batch);
    }

    fn close_ended(&mut self, chosen: impl Fn(&Wave, Cycles) -> bool, engine: &mut Engine, batch: &mut TraceBatch) {
        for (wave, time) in self.ended.extract_if(.., |(wave, time)| chosen(wave, *time)) {
            engine.close_wave(wave.timeline, Some(time), batch);
        }
    }

    fn new_pc(&mut self, Token { word, time, .. }: Token, engine: &mut Engine) {
        let slot = new_pc::SLOT.get(word) as u8;
        let mut ended = self.ended.iter_mut().filter(|(_, end)| time - end <= LATEST_DESTINATION).map(|(wave, _)| wave);
        let running = self.simd.waves[usize::from(slot) % SLOTS].as_mut();
        let wave = running.or_else(|| ended.find(|wave| wave.timeline.wave.place.slot == slot));
        if let Some(wave) = wave.filter(|wave| !wave.suspended) {
            wave.timeline.arrived(engine.resolve(new_pc::PC.get(word) * 4));
        }
    }

    fn data(&mut self, Token { kind, word, time }: Token, engine: &Engine, batch: &mut TraceBatch) {
        let (layout, is_short) = (self.layout, kind == Kind::ShortData);
        if !layout.not_a_marker[usize::from(is_short)].is_set(word) {
            let (place, value) = (layout.data_place.get(word), if is_short { layout.short_data } else { layout.data });
            let wave = self.traced(place).and_then(|wave| Some(wave.as_ref()?.timeline.wave.ordinal));
            batch.markers.push(engine.marker(place, time, wave, value.get(word) as u32));
        }
    }
}

impl Stream for Rdna<'_> {
    fn advance(&mut self, until: usize, engine: &mut Engine, batch: &mut TraceBatch) -> bool {
        layout::specialised(
            self.layout,
            #[inline(always)]
            |layout| self.advance_by(layout, until, engine, batch),
        )
    }

    fn flush(&mut self, engine: &mut Engine, batch: &mut TraceBatch) -> Cycles {
        let now = self.tokens.clock;
        batch.has_queued = self.simd.pipes.ever_answered;
        self.close_ended(|_, end| now - end > LATEST_DESTINATION, engine, batch);
        let waves = self.simd.waves.iter_mut().flatten().chain(self.ended.iter_mut().map(|(wave, _)| wave));
        let earliest = waves.map(|wave| {
            let awaited = self.simd.pipes.first_awaited(wave.timeline.wave.ordinal, now);
            wave.flush(awaited, &mut engine.stitcher, batch)
        });
        earliest.fold(now, Cycles::min)
    }

    fn close(&mut self, engine: &mut Engine, batch: &mut TraceBatch) {
        (engine.health.broken, engine.health.strays) = (self.tokens.broken, self.simd.strays);
        engine.health.stall_ended(self.tokens.clock);
        batch.has_queued = self.simd.pipes.ever_answered;
        batch.clocks.extend(self.realtime.latest.take());
        self.close_ended(|_, _| true, engine, batch);
        for wave in self.simd.waves.iter_mut().filter_map(Option::take) {
            engine.close_wave(wave.timeline, None, batch);
        }
    }

    fn position(&self) -> usize {
        self.tokens.position()
    }

    fn traced_cu(&self) -> u8 {
        self.target.cu
    }
}

fn is_on(simd: Place, place: Place) -> bool {
    (place.cu, place.simd) == (simd.cu, simd.simd)
}

#[inline(always)]
fn misc(layout: &Layout, Token { word, time, .. }: Token, simd: &mut Simd, engine: &mut Engine) {
    if layout.lost_data.is_set(word) {
        lose_data(simd, engine);
    }
    if layout.context_save.is_set(word) {
        simd.waves.iter_mut().flatten().for_each(|wave| wave.suspended = true);
    }
    if layout.stall_begins.is_set(word) {
        engine.health.stall_began(time);
    }
    if layout.stall_ends.is_set(word) {
        engine.health.stall_ended(time);
    }
}

#[cold]
fn lose_data(simd: &mut Simd, engine: &mut Engine) {
    engine.health.losses += 1;
    simd.lose_data();
}

#[inline(always)]
fn write_register(layout: &Layout, Token { word, .. }: Token, registers: &mut Registers, userdata: &mut Userdata) {
    let (queue, value) = (register::QUEUE.get(word), register::VALUE.get(word));
    match (register::ADDRESS.get(word), register::IS_COMPUTE.is_set(word)) {
        (PACKET_REGISTER, is_compute) if !is_compute || layout.generation == Generation::Gfx10 => {
            userdata.packet_word(queue, value);
        }
        (number, true) => registers.write(queue, number, value),
        _ => {}
    }
}

pub fn survey(
    bytes: &[u8],
    layout: &Layout,
    surveyor: &mut Surveyor,
    progress: &mut dyn FnMut(usize),
) -> Result<(), Error> {
    probe::probe(bytes, layout)?;
    let (mut tokens, mut target, mut until) = (Tokens::new(bytes), layout.target.get(0), STRIDE);
    loop {
        if tokens.position() >= until {
            progress(tokens.position());
            until += STRIDE;
        }
        tokens.skip_common(layout, until);
        let Some(token @ Token { kind, word, .. }) = tokens.next(layout) else { return Ok(()) };
        let launches = || !start::CONTEXT_SWITCH.contains(&start::COUNT.get(word));
        match kind {
            Kind::Header => target = layout.target.get(word),
            Kind::Register => write_register(layout, token, &mut surveyor.registers, &mut surveyor.userdata),
            Kind::Start | Kind::LongStart if launches() && is_on(target, layout.start_place.get(word)) => {
                surveyor.traced_wave(layout.start_queue.get(word));
            }
            _ => {}
        }
    }
}
