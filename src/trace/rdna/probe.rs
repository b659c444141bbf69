//! The signs by which a [`Probe`] knows an RDNA trace.

use super::layout::{Layout, Stamp, register, start};
use super::shapes::Kind;
use super::tokens::{Token, Tokens, stamp};
use crate::trace::Error;
use crate::trace::probe::{EARLY, Probe, Sign};
use crate::trace::userdata::PACKET_REGISTER;

pub fn probe(bytes: &[u8], layout: &Layout) -> Result<(), Error> {
    let (mut tokens, mut probe) = (Tokens::new(bytes), Probe::default());
    let mut realtime = u64::MAX;
    while let Some(until) = probe.wants(tokens.position(), EARLY) {
        tokens.skip_common(layout, until);
        let offset = tokens.position();
        let Some(Token { kind, word, .. }) = tokens.next(layout) else { break };
        let sign = match kind {
            Kind::Register if register::ADDRESS.get(word) == PACKET_REGISTER => Sign::Packet,
            Kind::Register if register::IS_COMPUTE.is_set(word) => Sign::Register(register::ADDRESS.get(word)),
            Kind::Timestamp if stamp(layout, word) == Stamp::Realtime => {
                let ticks = layout.stamp_value.get(word);
                if std::mem::replace(&mut realtime, ticks) >= ticks {
                    continue;
                }
                Sign::Landmark
            }
            Kind::Start | Kind::LongStart if start::CONTEXT_SWITCH.contains(&start::COUNT.get(word)) => {
                Sign::ContextSwitch(layout.start_place.get(word))
            }
            Kind::Start | Kind::LongStart => Sign::Start(layout.start_place.get(word)),
            Kind::End => Sign::End(layout.end_place.get(word)),
            _ => continue,
        };
        probe.note(sign, offset);
    }
    probe.verdict(tokens.broken, bytes.len())
}
