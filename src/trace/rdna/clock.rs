//! The samples of the realtime clock.

use crate::model::{ClockPair, Cycles};
use crate::trace::field::Field;

#[derive(Debug, Default)]
pub struct Realtime {
    /// It is held back, because the next sample can change it.
    pub latest: Option<ClockPair>,
    /// The ticks that the token's field has lost by wrapping.
    wrapped: i64,
}

impl Realtime {
    /// Returns the pair that this makes final. Like AMD's decoder, it averages samples unless both clocks advance.
    pub fn sample(&mut self, time: Cycles, field: Field, word: u64) -> Option<ClockPair> {
        let (ticks, period) = (field.get(word) as i64, field.max() as i64 + 1);
        if ticks == 0 {
            return None;
        }
        if self.latest.is_some_and(|latest| latest.realtime_ticks - self.wrapped - ticks > period / 2) {
            self.wrapped = self.wrapped.saturating_add(period);
        }
        let realtime_ticks = self.wrapped.saturating_add(ticks);
        match &mut self.latest {
            Some(latest) if time <= latest.time || realtime_ticks <= latest.realtime_ticks => {
                latest.time = latest.time.midpoint(time);
                latest.realtime_ticks = latest.realtime_ticks.midpoint(realtime_ticks);
                None
            }
            latest => latest.replace(ClockPair { time, realtime_ticks }),
        }
    }
}
