//! Tells an RDNA trace from a buffer of other data that was saved behind a trace's header.

use super::layout::{Layout, Stamp, register};
use super::shapes::Kind;
use super::tokens::{Token, Tokens, stamp};
use crate::trace::health::Break;
use crate::trace::userdata::PACKET_REGISTER;
use crate::trace::{Damage, Error, header};

/// Damage this early leaves nothing to keep. Random bytes get no further than a few dozen.
const EARLY: usize = 256;
const LANDMARK_WITHIN: usize = 4 << 20;
const COMPUTE_REGISTERS: u64 = 0x100;

/// Regular data, such as an array of one number, can split into tokens without end. A real trace soon has a landmark: a
/// write to a register that exists, a realtime clock that advances, or a wave that starts and then ends.
pub fn probe(bytes: &[u8], layout: &Layout) -> Result<(), Error> {
    let mut tokens = Tokens::new(bytes);
    let (mut started, mut realtime, mut found) = (foldhash::HashSet::default(), u64::MAX, false);
    while tokens.position() < if found { EARLY } else { LANDMARK_WITHIN } {
        let Some(Token { kind, word, .. }) = tokens.next(layout) else { break };
        found |= match kind {
            Kind::Register if register::ADDRESS.get(word) == PACKET_REGISTER => true,
            Kind::Register => register::IS_COMPUTE.is_set(word) && register::ADDRESS.get(word) < COMPUTE_REGISTERS,
            Kind::Timestamp if stamp(layout, word) == Stamp::Realtime => {
                let ticks = layout.stamp_value.get(word);
                std::mem::replace(&mut realtime, ticks) < ticks
            }
            Kind::Start | Kind::LongStart => {
                started.insert(layout.start_place.get(word));
                false
            }
            Kind::End => started.contains(&layout.end_place.get(word)),
            _ => false,
        };
    }
    let aimless = Damage { offset: header::LENGTH, fault: "and all after it tell of no dispatch, wave or clock" };
    match tokens.broken {
        Some(Break::Damaged(damage)) => Err(Error::Garbage { damage }),
        _ if !found && bytes.len() > EARLY => Err(Error::Garbage { damage: aimless }),
        _ => Ok(()),
    }
}
