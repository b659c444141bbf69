//! Tells a gfx9 trace from a buffer of other data that was saved behind a trace's header.

use super::layout::*;
use super::tokens::{Token, Tokens, is_reset};
use crate::trace::health::Break;
use crate::trace::{Damage, Error};

const PROBED_BYTES: usize = 4096;
/// Damage this early leaves nothing to keep. Random bytes get no further than a few dozen.
const EARLY: usize = 256;
const FEWEST_CONTRADICTIONS: usize = 16;

/// Almost any bytes split into tokens. In a real trace, though, a slot's starts and ends alternate, and so do resets and
/// timestamps.
pub fn probe(bytes: &[u8]) -> Result<(), Error> {
    let mut tokens = Tokens::new(bytes);
    let mut last_types = foldhash::HashMap::default();
    let (mut checked, mut contradictions, mut first) = (0, 0, None);
    while tokens.position < PROBED_BYTES {
        tokens.skip_common(PROBED_BYTES);
        let offset = tokens.position;
        let Some(Token { word, .. }) = tokens.next() else { break };
        let contradicts = match TYPE.get(word) {
            WAVE_START if wave_start::is_context_switch(word) => continue,
            edge @ (WAVE_START | WAVE_END) => last_types.insert(place::of(word), edge) == Some(edge),
            // One that belongs to a reset has been used up by it.
            TIMESTAMP => true,
            _ if is_reset(word) => !tokens.has_origin(),
            _ => continue,
        };
        checked += 1;
        if contradicts {
            contradictions += 1;
            first.get_or_insert(Damage { offset, fault: "and many after it contradict each other" });
        }
    }
    match (tokens.broken, first) {
        (Some(Break::Damaged(damage)), _) if damage.offset < EARLY => Err(Error::Garbage { damage }),
        (_, Some(damage)) if contradictions >= FEWEST_CONTRADICTIONS.max(checked / 2) => Err(Error::Garbage { damage }),
        _ => Ok(()),
    }
}
