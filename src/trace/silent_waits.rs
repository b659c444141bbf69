//! The records of the `s_barrier_wait`s that a gfx12 trace leaves out, made up as AMD's decoder 0.1.6 does.

use crate::model::{Category, Cycles, Executed, LineIndex, Queued, StateSpan, WaveState};

#[derive(Clone, Copy, Debug)]
pub struct SilentWait {
    /// How many of the wave's held records come after it.
    followers: usize,
    record: Executed,
}

impl SilentWait {
    /// The wait fills the gap before the first of `followers`. If there is no gap, it takes a cycle from that record.
    pub fn new(line: LineIndex, time: Cycles, followers: &mut [Executed]) -> Option<Self> {
        let next = followers.first_mut()?;
        if next.time == time && next.duration > 1 {
            (next.time, next.duration) = (next.time + 1, next.duration - 1);
        }
        let duration = (next.time - time).max(0);
        let record = Executed { time, stall: 0, duration, line, category: Category::Immed, queued: Queued::UNKNOWN };
        Some(Self { followers: followers.len(), record })
    }

    pub fn is_before(&self, followers: &[Executed]) -> bool {
        self.followers == followers.len()
    }
}

/// Copies the records up to the last wait, with the waits among them. Returns how many of `records` that used.
pub fn merge_records(waits: &[SilentWait], records: &[Executed], out: &mut Vec<Executed>) -> usize {
    waits.iter().fold(0, |done, wait| {
        let position = records.len() - wait.followers;
        out.extend_from_slice(&records[done..position]);
        out.push(wait.record);
        position
    })
}

/// The same for states, which end at `end`. A wait that lies within one span splits it, and what remains of that span
/// stays in `states`.
pub fn merge_states(waits: &[SilentWait], states: &mut [StateSpan], end: Cycles, out: &mut Vec<StateSpan>) -> usize {
    if waits.is_empty() {
        return 0;
    }
    let (mut done, mut start) = (0, end - states.iter().map(|span| span.duration).sum::<Cycles>());
    for SilentWait { record, .. } in waits {
        while done + 1 < states.len() && start + states[done].duration <= record.time {
            out.push(states[done]);
            (done, start) = (done + 1, start + states[done].duration);
        }
        let Some(span) = states.get_mut(done) else { break };
        if start <= record.time && record.end() <= start + span.duration {
            out.push(StateSpan { state: span.state, duration: record.time - start });
            out.push(StateSpan { state: WaveState::Wait, duration: record.duration });
            span.duration -= record.end() - start;
            start = record.end();
        }
    }
    done
}
