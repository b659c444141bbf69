//! Passes over common tokens a block at a time, for a reader that wants only the others.
//!
//! Each common token is one pair of bytes, or two for an issue. So a pair can be judged by itself and the one before
//! it, which the compiler does for many pairs at once.

use super::layout::*;
use crate::model::Cycles;

const PAIR: usize = 2;
const PAIRS: usize = BLOCK / PAIR;

/// A token must start at byte `start`. Returns where the first token after the blocks starts, and the cycles in them.
pub fn skim(bytes: &[u8], start: usize) -> (usize, Cycles) {
    let is_after_issue = |position: usize| bytes.get(position - PAIR).is_some_and(|&byte| is_issue(byte.into()));
    if is_after_issue(start) {
        return (start, 0);
    }
    let (mut position, mut cycles) = (start, 0);
    while let Some(ticks) = bytes.get(position - PAIR..).and_then(|rest| ticks_if_common(rest.first_chunk()?)) {
        position += BLOCK;
        cycles += Cycles::from(ticks) * TICK;
    }
    (position + PAIR * usize::from(is_after_issue(position)), cycles)
}

/// Takes a block with the pair before it.
fn ticks_if_common(bytes: &[u8; PAIR + BLOCK]) -> Option<u16> {
    let pair = |n: usize| u16::from_le_bytes(bytes.as_chunks().0[n]);
    let (mut ticks, mut others) = (0, 0);
    for n in 0..PAIRS {
        let (is_second, pair) = (is_issue(pair(n)), pair(n + 1));
        let is_time = only_passes_time(pair);
        let is_first = is_time | is_instruction(pair) | is_issue(pair);
        // A second pair that looks like a first would mislead the pair after it.
        others += u16::from(is_second & is_issue(pair) | !is_second & !is_first);
        let delta = if is_time { misc::DELTA.of_pair(pair) } else { DELTA.of_pair(pair) };
        ticks += delta * u16::from(!is_second);
    }
    (others == 0).then_some(ticks)
}
