//! The loops of a function.
//!
//! A loop is a set of instructions that can all reach each other, and its header is where control comes in. Without the
//! edges into the header, what still goes round is an inner loop. That gives the natural loops where there is one way
//! in, and still gives loops where there are several.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::model::{CodeId, Flow, Function, Instruction};

/// Each level takes a pass over its code. Deeper loops count as part of the one around them.
const DEEPEST: usize = 32;

/// Positions count a function's instructions, and loops are named by their place in [`LoopForest::loops`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    pub header: usize,
    pub parent: Option<usize>,
    /// From 1.
    pub depth: usize,
    /// The loops after this one, up to `last_inner`, lie inside it.
    pub last_inner: usize,
    /// Ascending, with those of inner loops.
    pub positions: Vec<usize>,
    /// It can be entered only at its header.
    pub reducible: bool,
}

#[derive(Debug, Default)]
pub struct LoopForest {
    /// Each comes before those inside it.
    pub loops: Vec<Loop>,
    innermost: Vec<Option<u32>>,
}

impl LoopForest {
    pub fn of(function: &Function) -> Self {
        let graph = Graph::of(function);
        let mut forest = Self { loops: Vec::new(), innermost: vec![None; graph.successors.len()] };
        forest.add_loops(&graph, &graph.spanned_by_backward_edges(), None);
        forest
    }

    pub fn innermost(&self, position: usize) -> Option<usize> {
        self.innermost.get(position).copied().flatten().map(|index| index as usize)
    }

    fn add_loops(&mut self, graph: &Graph, region: &[usize], parent: Option<usize>) {
        let depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
        for positions in graph.cycles(region) {
            let index = self.loops.len();
            let entrances = graph.entrances(&positions);
            let header = entrances.first().copied().unwrap_or(positions[0]);
            let body: Vec<_> = positions.iter().copied().filter(|&position| position != header).collect();
            positions.iter().for_each(|&position| self.innermost[position] = Some(index as u32));
            let reducible = entrances.len() <= 1;
            self.loops.push(Loop { header, parent, depth, last_inner: index, positions, reducible });
            if depth < DEEPEST {
                self.add_loops(graph, &body, Some(index));
            }
            self.loops[index].last_inner = self.loops.len() - 1;
        }
    }
}

/// Finds each function's loops once, for all the traces of a capture.
#[derive(Default)]
pub struct LoopCache(Mutex<HashMap<CodeId, Arc<OnceLock<Arc<LoopForest>>>>>);

impl LoopCache {
    pub fn get(&self, function: &Function) -> Arc<LoopForest> {
        let mut forests = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let forest = Arc::clone(forests.entry(function.first_code_id).or_default());
        drop(forests);
        Arc::clone(forest.get_or_init(|| Arc::new(LoopForest::of(function))))
    }
}

struct Graph {
    successors: Vec<[Option<usize>; 2]>,
    /// The instructions that jump to each position.
    jumps_to: HashMap<usize, Vec<usize>>,
    /// From the function's start.
    reachable: Vec<bool>,
}

impl Graph {
    fn of(function: &Function) -> Self {
        let successors: Vec<_> = (0..function.instructions.len())
            .map(|position| [fall_through(&function.instructions, position), jump_target(function, position)])
            .collect();
        let mut jumps_to = HashMap::<_, Vec<_>>::default();
        for (position, [_, target]) in successors.iter().enumerate() {
            target.iter().for_each(|&target| jumps_to.entry(target).or_default().push(position));
        }
        let mut reachable = vec![false; successors.len()];
        let mut unvisited = Vec::from_iter((!successors.is_empty()).then_some(0));
        while let Some(position) = unvisited.pop() {
            if !std::mem::replace(&mut reachable[position], true) {
                unvisited.extend(successors[position].into_iter().flatten());
            }
        }
        Self { successors, jumps_to, reachable }
    }

    /// No cycle leaves this stretch.
    fn spanned_by_backward_edges(&self) -> Vec<usize> {
        let edges = self.jumps_to.iter().flat_map(|(&to, sources)| sources.iter().map(move |&from| (to, from)));
        let span = edges.filter(|(to, from)| to <= from).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        span.into_iter().flat_map(|(first, last)| first..=last).collect()
    }

    /// The largest sets within `region` whose instructions all reach each other. Both are in ascending order.
    fn cycles(&self, region: &[usize]) -> Vec<Vec<usize>> {
        let edges = region.iter().enumerate().flat_map(|(from, &position)| {
            let inside =
                self.successors[position].into_iter().flatten().filter_map(|to| region.binary_search(&to).ok());
            inside.map(move |to| (from as u32, to as u32))
        });
        let graph = DiGraph::<(), ()>::from_edges(edges);
        let goes_round = |nodes: &Vec<NodeIndex>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
        let positions = |nodes: Vec<NodeIndex>| {
            let mut positions: Vec<_> = nodes.into_iter().map(|node| region[node.index()]).collect();
            positions.sort_unstable();
            positions
        };
        let mut cycles: Vec<_> = kosaraju_scc(&graph).into_iter().filter(goes_round).map(positions).collect();
        cycles.sort_unstable();
        cycles
    }

    /// Where control comes into a cycle. Padding that falls into one which the function's start leads to is no way in.
    fn entrances(&self, cycle: &[usize]) -> Vec<usize> {
        let is_entrance = |&position: &usize| {
            let above = position.checked_sub(1).filter(|&above| self.successors[above][0].is_some());
            let mut sources = above.iter().chain(self.jumps_to.get(&position).into_iter().flatten());
            let counts = |source: usize| self.reachable[source] || !self.reachable[position];
            position == 0 || sources.any(|&source| counts(source) && cycle.binary_search(&source).is_err())
        };
        cycle.iter().copied().filter(is_entrance).collect()
    }
}

fn fall_through(instructions: &[Instruction], position: usize) -> Option<usize> {
    let (instruction, next) = (&instructions[position], instructions.get(position + 1)?);
    let goes_on =
        matches!(instruction.operation.flow, Flow::Next | Flow::Call | Flow::Branch { conditional: true, .. });
    (goes_on && instruction.vaddr.checked_add(instruction.size.into()) == Some(next.vaddr)).then_some(position + 1)
}

/// Where the instruction jumps to, if the code says so and it is in the same function.
pub(super) fn jump_target(function: &Function, position: usize) -> Option<usize> {
    let instruction = function.instructions.get(position)?;
    let (origin, offset) = match instruction.operation.flow {
        Flow::Branch { offset, .. } => (instruction.vaddr, offset),
        Flow::Indirect => long_branch(&function.instructions[..position])?,
        Flow::Next | Flow::Call | Flow::End => return None,
    };
    function.position(origin.checked_add_signed(offset.into())?)
}

/// A branch reaches 128 KiB. Beyond that, the compiler reads the program counter, adds a constant and jumps to the sum.
fn long_branch(before: &[Instruction]) -> Option<(u64, i32)> {
    const LONGEST_SEQUENCE: usize = 8;
    let straight = before.iter().rev().take(LONGEST_SEQUENCE).take_while(|other| other.operation.flow == Flow::Next);
    let back = straight.map(Instruction::opcode).position(|opcode| matches!(opcode, "s_getpc_b64" | "s_get_pc_i64"))?;
    let (read, rest) = before[before.len() - 1 - back..].split_first()?;
    let addition = rest.iter().find(|other| matches!(other.opcode(), "s_add_u32" | "s_add_co_u32"))?;
    let constant = addition.text.rsplit(' ').next()?;
    let offset = match constant.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok()? as i32,
        None => constant.parse().ok()?,
    };
    Some((read.vaddr.checked_add(read.size.into())?, offset))
}
