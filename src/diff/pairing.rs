//! Pairs the items of two sequences in several passes, each of which sees only what is still single.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use similar::{Algorithm, DiffOp, capture_diff_slices};

pub(super) struct Pairing<'a, T> {
    sides: [&'a [T]; 2],
    /// For each item, the position of its partner on the other side.
    partners: [Vec<Option<usize>>; 2],
    /// The stretches between the pairs that were found in order.
    gaps: Vec<[Range<usize>; 2]>,
}

impl<'a, T> Pairing<'a, T> {
    pub fn new(sides: [&'a [T]; 2]) -> Self {
        Self { sides, partners: sides.map(|items| vec![None; items.len()]), gaps: vec![sides.map(|it| 0..it.len())] }
    }

    /// Pairs a longest common subsequence of keys within each gap. An item without a key stays single.
    pub fn in_order<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>) -> &mut Self {
        for gap in std::mem::take(&mut self.gaps) {
            let [(old_at, old), (new_at, new)]: [(Vec<_>, Vec<_>); 2] =
                [0, 1].map(|side| self.single(side, gap[side].clone(), &key).unzip());
            let mut start = [gap[0].start, gap[1].start];
            for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
                let DiffOp::Equal { old_index, new_index, len } = operation else { continue };
                for (&before, &after) in old_at[old_index..][..len].iter().zip(&new_at[new_index..]) {
                    self.pair(before, after);
                    self.gaps.push([start[0]..before, start[1]..after]);
                    start = [before + 1, after + 1];
                }
            }
            self.gaps.push([start[0]..gap[0].end, start[1]..gap[1].end]);
        }
        self.gaps.retain(|gap| gap.iter().all(|range| !range.is_empty()));
        self
    }

    /// Pairs the first item with a key to the first with that key, and so on, wherever they have moved.
    pub fn anywhere<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> Option<K>) -> &mut Self {
        let [old, new] = [0, 1].map(|side| self.single(side, 0..self.sides[side].len(), &key).collect_vec());
        let mut waiting = HashMap::<K, VecDeque<usize>>::default();
        new.into_iter().for_each(|(after, key)| waiting.entry(key).or_default().push_back(after));
        for (before, key) in old {
            if let Some(after) = waiting.get_mut(&key).and_then(VecDeque::pop_front) {
                self.pair(before, after);
            }
        }
        self
    }

    /// Each vote names an item of each side by its key. The pairs with the most votes come first.
    pub fn by_votes<K: Eq + Hash>(
        &mut self,
        key: impl Fn(&'a T) -> Option<K>,
        votes: impl Iterator<Item = [Option<K>; 2]>,
    ) -> &mut Self {
        let [old, new]: [HashMap<_, _>; 2] =
            [0, 1].map(|side| self.single(side, 0..self.sides[side].len(), &key).map(|(at, key)| (key, at)).collect());
        let counts = votes.filter_map(|[before, after]| Some((*old.get(&before?)?, *new.get(&after?)?))).counts();
        for ((before, after), _) in counts.into_iter().sorted_by_key(|&(pair, count)| (std::cmp::Reverse(count), pair))
        {
            if self.partners[0][before].is_none() && self.partners[1][after].is_none() {
                self.pair(before, after);
            }
        }
        self
    }

    /// The items before, each with its partner if it has one, and then the single items after.
    pub fn pairs(&self) -> Vec<[Option<&'a T>; 2]> {
        let [old, new] = self.sides;
        let before = old.iter().zip(&self.partners[0]).map(|(item, partner)| [Some(item), partner.map(|at| &new[at])]);
        let added = new.iter().zip(&self.partners[1]).filter(|(_, partner)| partner.is_none());
        before.chain(added.map(|(item, _)| [None, Some(item)])).collect()
    }

    fn single<K>(
        &self,
        side: usize,
        range: Range<usize>,
        key: &impl Fn(&'a T) -> Option<K>,
    ) -> impl Iterator<Item = (usize, K)> {
        let (items, partners) = (self.sides[side], &self.partners[side]);
        range.filter(move |&at| partners[at].is_none()).filter_map(move |at| Some((at, key(&items[at])?)))
    }

    fn pair(&mut self, before: usize, after: usize) {
        (self.partners[0][before], self.partners[1][after]) = (Some(after), Some(before));
    }
}
