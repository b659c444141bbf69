//! Tells a trace from a buffer of other data that was saved behind a trace's header.
//!
//! Almost any bytes split into tokens, and regular data, such as an array of one number, does so without end. A real
//! trace soon has a landmark, though, and in it a slot's starts and ends alternate.

use super::health::Break;
use super::registers::{PROGRAM_HIGH, PROGRAM_LOW};
use super::{Damage, Error, header};
use crate::model::Place;

/// Damage this early leaves nothing to keep. Random bytes get no further than a few dozen.
pub const EARLY: usize = 256;
/// Sparse or regular data can get further, and can hold a landmark by chance.
pub const EARLY_WITHOUT_PROOF: usize = 4096;
const PROOF_WITHIN: usize = 4 << 20;
const FEWEST_CONTRADICTIONS: usize = 16;

/// What a token says of whether it is part of a real trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Start(Place),
    /// After a start in the same place, it is a landmark.
    End(Place),
    /// The slot's next start or end can be either.
    ContextSwitch(Place),
    /// A write to a compute register. The two halves of a kernel's address in a row are proof of a real trace.
    Register(u64),
    /// A word from the profiler, which is proof too.
    Packet,
    /// Such as a clock that advances.
    Landmark,
    Contradiction,
}

#[derive(Default)]
pub struct Probe {
    has_landmark: bool,
    has_proof: bool,
    last_register: u64,
    last_edges: foldhash::HashMap<Place, Sign>,
    agreements: usize,
    /// The offset of each.
    contradictions: Vec<usize>,
}

impl Probe {
    /// The byte up to which it needs the tokens, unless `position` is past that. It takes at least `least`.
    pub fn wants(&self, position: usize, least: usize) -> Option<usize> {
        let until = if self.has_proof { least } else { PROOF_WITHIN };
        (position < until).then_some(until)
    }

    pub fn note(&mut self, sign: Sign, offset: usize) {
        match sign {
            Sign::Start(place) | Sign::End(place) => match self.last_edges.insert(place, sign) {
                Some(last) if last == sign => self.contradictions.push(offset),
                last => {
                    self.has_landmark |= last == Some(Sign::Start(place));
                    self.agreements += 1;
                }
            },
            Sign::ContextSwitch(place) => _ = self.last_edges.remove(&place),
            Sign::Register(number) => {
                self.has_proof |= (self.last_register, number) == (PROGRAM_LOW, PROGRAM_HIGH);
                self.last_register = number;
            }
            Sign::Packet => self.has_proof = true,
            Sign::Landmark => self.has_landmark = true,
            Sign::Contradiction => self.contradictions.push(offset),
        }
    }

    /// `length` is that of the file.
    pub fn verdict(&self, broken: Option<Break>, length: usize) -> Result<(), Error> {
        let (is_aimless, early) = match self.has_proof {
            true => (false, EARLY),
            false => (!self.has_landmark, EARLY_WITHOUT_PROOF),
        };
        let damage = match (broken, self.contradictions.as_slice()) {
            (Some(Break::Damaged(damage)), _) if damage.offset < early || is_aimless => damage,
            (_, all @ &[offset, ..]) if all.len() >= FEWEST_CONTRADICTIONS.max(self.agreements) => {
                Damage { offset, fault: "and many after it contradict each other" }
            }
            _ if is_aimless && length > EARLY => {
                Damage { offset: header::LENGTH, fault: "and all after it tell of no dispatch, wave or clock" }
            }
            _ => return Ok(()),
        };
        Err(Error::Garbage { damage })
    }
}
