//! The signs by which a [`Probe`] knows a gfx9 trace.

use super::layout::*;
use super::tokens::{Token, Tokens, is_reset};
use crate::trace::Error;
use crate::trace::probe::{EARLY_WITHOUT_PROOF, Probe, Sign};
use crate::trace::userdata::PACKET_REGISTER;

pub fn probe(bytes: &[u8]) -> Result<(), Error> {
    let (mut tokens, mut probe) = (Tokens::new(bytes), Probe::default());
    while let Some(until) = probe.wants(tokens.position, EARLY_WITHOUT_PROOF) {
        tokens.skip_common(until);
        let offset = tokens.position;
        let Some(Token { word, .. }) = tokens.next() else { break };
        let sign = match TYPE.get(word) {
            WAVE_START if wave_start::is_context_switch(word) => Sign::ContextSwitch(place::of(word)),
            WAVE_START => Sign::Start(place::of(word)),
            WAVE_END => Sign::End(place::of(word)),
            REGISTER if register::ADDRESS.get(word) == PACKET_REGISTER => Sign::Packet,
            COMPUTE_REGISTER | PRIVILEGED_COMPUTE_REGISTER => Sign::Register(register::COMPUTE_NUMBER.get(word)),
            // Resets and timestamps alternate too, and a reset uses up its timestamp.
            TIMESTAMP => Sign::Contradiction,
            _ if is_reset(word) && !tokens.has_origin() => Sign::Contradiction,
            _ if is_reset(word) => Sign::Landmark,
            _ => continue,
        };
        probe.note(sign, offset);
    }
    probe.verdict(tokens.broken, bytes.len())
}
