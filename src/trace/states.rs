//! The states that an open wave has been in, from when its tokens tell of them until a batch takes them.

use crate::model::{Cycles, StateSpan, WaveState};

#[derive(Debug)]
pub struct States {
    spans: Vec<StateSpan>,
    /// Where the spans end. Most tokens leave the state as it is, so its span is only written when it is needed.
    written_until: Cycles,
    pub present: WaveState,
    /// The time up to which the states are known.
    pub known_until: Cycles,
}

impl States {
    pub fn new(begin: Cycles) -> Self {
        Self { spans: Vec::new(), written_until: begin, present: WaveState::Idle, known_until: begin }
    }

    /// Takes over the memory of a wave that has ended.
    pub fn reusing(self, ended: Self) -> Self {
        Self { spans: ended.spans, ..self }
    }

    /// Credits the cycles up to `time` to the present state, and changes to `state`.
    #[inline(always)]
    pub fn enter(&mut self, state: WaveState, time: Cycles) {
        self.known_until = self.known_until.max(time);
        if state != self.present {
            self.spans();
            self.present = state;
        }
    }

    /// They end at [`Self::known_until`].
    #[inline(always)]
    pub fn spans(&mut self) -> &mut Vec<StateSpan> {
        let duration = self.known_until - std::mem::replace(&mut self.written_until, self.known_until);
        match self.spans.last_mut() {
            Some(last) if last.state == self.present => last.duration += duration,
            _ if duration > 0 => self.spans.push(StateSpan { state: self.present, duration }),
            _ => {}
        }
        &mut self.spans
    }

    /// Adds a span of its own, even if it is empty or the state is that of the last, and goes on from `end`.
    #[inline(always)]
    pub fn insert(&mut self, span: StateSpan, end: Cycles) {
        self.spans().push(span);
        (self.written_until, self.known_until) = (end, end);
    }

    /// Takes back the part of the last span that lies after `time`, or extends that span up to it.
    pub fn end_last_at(&mut self, time: Cycles) {
        let known_until = self.known_until;
        if let Some(last) = self.spans().last_mut() {
            let change = (time - known_until).max(-last.duration);
            last.duration += change;
            (self.written_until, self.known_until) = (known_until + change, known_until + change);
        }
    }

    /// Takes back the states after `time`, or extends the last up to it, and goes on from there in `state`.
    pub fn rewind(&mut self, state: WaveState, time: Cycles) {
        let mut end = self.known_until;
        let spans = self.spans();
        while let Some(last) = spans.pop_if(|last| end - last.duration >= time) {
            end -= last.duration;
        }
        (self.written_until, self.known_until) = (end, end);
        self.end_last_at(time);
        self.present = state;
    }
}
