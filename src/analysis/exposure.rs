//! Dead cycles, by the instruction and the reason that they are charged to.

use super::Reason;
use super::in_flight::Memory;
use crate::model::{Cycles, Enumeration, LineIndex};

/// Fractions of a cycle.
pub(super) type Share = u128;

/// Every number of waves up to 32 divides it, so shares are exact and their order does not matter.
pub(super) const WHOLE_CYCLE: u64 = 144_403_552_893_600;

/// What a wave can be held for at an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) enum Hold {
    /// The gap before it.
    Gap,
    /// The instruction's own reason for stalling.
    Stall,
    /// The gap between a wave's last instruction and its end.
    Tail,
    Wait(Memory),
}

impl Hold {
    const ALL: [Self; 6] = [
        Self::Gap,
        Self::Stall,
        Self::Tail,
        Self::Wait(Memory::Lds),
        Self::Wait(Memory::Scalar),
        Self::Wait(Memory::Vector),
    ];

    #[inline]
    fn index(self) -> usize {
        match self {
            Self::Gap => 0,
            Self::Stall | Self::Wait(Memory::Other) => 1,
            Self::Tail => 2,
            Self::Wait(Memory::Lds) => 3,
            Self::Wait(Memory::Scalar) => 4,
            Self::Wait(Memory::Vector) => 5,
        }
    }

    pub fn reason(self, stalled: Reason) -> Reason {
        match self {
            Self::Gap => Reason::Idle,
            Self::Stall => stalled,
            Self::Tail => Reason::Drain,
            Self::Wait(memory) => memory.reason(),
        }
    }
}

/// First one for each reason, for records with no address. Then one for each [`Hold`] of each line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Account(usize);

impl Account {
    #[inline]
    pub fn placed(line: LineIndex, hold: Hold) -> Self {
        Self(Reason::COUNT + line.get() * Hold::ALL.len() + hold.index())
    }

    pub fn unplaced(reason: Reason) -> Self {
        Self(reason.index())
    }
}

#[derive(Default)]
pub(super) struct Exposure {
    shares: Vec<Share>,
    /// What rounding has left over.
    remainder: Share,
}

impl Exposure {
    pub fn cover(&mut self, lines: usize) {
        self.shares.resize(Reason::COUNT + lines * Hold::ALL.len(), 0);
    }

    #[inline]
    pub fn add(&mut self, account: Account, share: Share) {
        self.shares[account.0] += share;
    }

    pub fn take_placed(&mut self, line: LineIndex, stalled: Reason) -> impl Iterator<Item = (Reason, Cycles)> {
        Hold::ALL.into_iter().map(move |hold| (hold.reason(stalled), self.take(Account::placed(line, hold))))
    }

    pub fn take_unplaced(&mut self) -> impl Iterator<Item = (Reason, Cycles)> {
        Reason::ALL.iter().map(|&reason| (reason, self.take(Account::unplaced(reason))))
    }

    /// Rounds up or down, so that the accounts taken so far add up to their rounded sum.
    fn take(&mut self, account: Account) -> Cycles {
        let Some(share) = self.shares.get(account.0).filter(|&&share| share > 0) else { return 0 };
        let whole = Share::from(WHOLE_CYCLE);
        let rounded = |shares: Share| (shares + whole / 2) / whole;
        let (before, after) = (self.remainder, self.remainder + share);
        self.remainder = after % whole;
        (rounded(after) - rounded(before)) as Cycles
    }
}
