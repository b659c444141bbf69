//! The way that a simulated wave takes through the code.

use std::collections::BTreeMap;
use std::io;

use rand::Rng;

use super::{Branch, Listing, Plan, invalid};
use crate::model::{Flow, Instruction, Vaddr};

/// The plan's decisions for one listing.
pub struct Map<'a> {
    code: &'a Listing,
    plan: &'a Plan,
    branches: BTreeMap<Vaddr, Branch>,
}

impl<'a> Map<'a> {
    pub fn new(code: &'a Listing, plan: &'a Plan) -> Self {
        let branches = || {
            code.instructions().filter_map(|instruction| match instruction.operation.flow {
                Flow::Branch { offset, conditional } => {
                    Some((instruction.vaddr, instruction.vaddr.wrapping_add_signed(offset.into()), conditional))
                }
                _ => None,
            })
        };
        // A loop that closes with an unconditional branch needs one of its other branches to leave it.
        let endless: Vec<_> = branches().filter(|&(from, to, conditional)| !conditional && to <= from).collect();
        let leaves = |from, to| endless.iter().any(|&(last, first, _)| (first..last).contains(&from) && to > last);
        let usual = |(from, to, _)| match () {
            () if to <= from => (from, Branch::Repeats(plan.trips)),
            () if leaves(from, to) => (from, Branch::Leaves(plan.trips)),
            () => (from, Branch::Chance(plan.taken_chance)),
        };
        let conditional = branches().filter(|&(.., conditional)| conditional);
        Self { code, plan, branches: conditional.map(usual).chain(plan.branches.clone()).collect() }
    }

    pub fn start(&self) -> io::Result<Path<'a>> {
        let (instruction, following) = self.at(self.plan.entry)?;
        Ok(Path { instruction, following, visits: BTreeMap::new(), returns: Vec::new(), length: 0 })
    }

    fn at(&self, vaddr: Vaddr) -> io::Result<(&'a Instruction, &'a [Instruction])> {
        let found =
            self.code.find(vaddr).and_then(|(function, position)| function.instructions[position..].split_first());
        found.ok_or_else(|| invalid(format!("a wave gets to {vaddr:#x}, where the code has no instruction")))
    }
}

pub struct Path<'a> {
    pub instruction: &'a Instruction,
    following: &'a [Instruction],
    visits: BTreeMap<Vaddr, u32>,
    returns: Vec<Vaddr>,
    length: u64,
}

impl<'a> Path<'a> {
    /// Moves to the next instruction. Returns whether that took a branch or a jump.
    pub fn advance(&mut self, map: &Map<'a>, random: &mut impl Rng) -> io::Result<bool> {
        let Instruction { vaddr, size, operation, .. } = *self.instruction;
        self.length += 1;
        if self.length > map.plan.longest_wave {
            return Err(invalid(format!("a wave does not end, and is now at {vaddr:#x}; decide its branches")));
        }
        let next = vaddr.wrapping_add(size.into());
        let planned = || map.plan.destinations.get(&vaddr).copied();
        let unplanned = || invalid(format!("the plan has no destination for the jump at {vaddr:#x}"));
        let destination = match operation.flow {
            Flow::Next | Flow::End => None,
            Flow::Branch { offset, .. } => self.takes(map, random).then(|| vaddr.wrapping_add_signed(offset.into())),
            Flow::Call => {
                self.returns.push(next);
                Some(planned().ok_or_else(unplanned)?)
            }
            Flow::Indirect => Some(planned().or_else(|| self.returns.pop()).ok_or_else(unplanned)?),
        };
        (self.instruction, self.following) = match (destination, self.following.split_first()) {
            (None, Some(adjacent)) if adjacent.0.vaddr == next => adjacent,
            _ => map.at(destination.unwrap_or(next))?,
        };
        Ok(destination.is_some())
    }

    fn takes(&mut self, map: &Map, random: &mut impl Rng) -> bool {
        let Some(&branch) = map.branches.get(&self.instruction.vaddr) else { return true };
        let visits = self.visits.entry(self.instruction.vaddr).or_default();
        let mut is_last_of = |trips: u32| {
            *visits = (*visits + 1) % trips.max(1);
            *visits == 0
        };
        match branch {
            Branch::Repeats(trips) => !is_last_of(trips),
            Branch::Leaves(trips) => is_last_of(trips),
            Branch::Chance(chance) => random.random::<f64>() < chance,
        }
    }
}
