//! The rows of a function's loops, with their place in the source.

use itertools::Itertools;

use crate::analysis::LoopForest;
use crate::model::{CodeId, Frame};
use crate::tables::LoopRow;

/// `frames` has those of each instruction that is in a loop.
pub fn loop_rows(
    forest: &LoopForest,
    first_code_id: CodeId,
    kernel_id: Option<i64>,
    frames: &[Vec<Frame>],
) -> impl Iterator<Item = LoopRow> {
    let id = move |position: usize| first_code_id + position as CodeId;
    forest.loops.iter().enumerate().map(move |(index, found)| {
        let stacks = found.positions.iter().map(|&position| frames[position].as_slice());
        let (file, lines) = source_range(stacks).unzip();
        LoopRow {
            loop_id: id(found.header),
            parent_loop_id: found.parent.map(|parent| id(forest.loops[parent].header)),
            depth: found.depth as i64,
            // A function has no more loops than instructions, so these cannot meet those of another.
            nest_order: id(index),
            last_nest_order: id(found.last_inner),
            kernel_id,
            code_id: id(found.header),
            first_code_id: id(found.positions.first().copied().unwrap_or(found.header)),
            last_code_id: id(found.positions.last().copied().unwrap_or(found.header)),
            instruction_count: found.positions.len() as i64,
            reducible: found.reducible,
            file,
            first_line: lines.map(|(first, _)| first.into()),
            last_line: lines.map(|(_, last)| last.into()),
        }
    })
}

/// The file and the lines in the innermost function that holds all the instructions. Each stack is innermost first.
fn source_range<'a>(stacks: impl Iterator<Item = &'a [Frame]>) -> Option<(String, (u32, u32))> {
    let outermost = |stack: &&'a [Frame]| stack.last().and_then(|frame| frame.file.as_ref().zip(frame.line));
    let mut stacks = stacks.filter(|stack| outermost(stack).is_some()).collect_vec();
    while stacks.iter().map(outermost).all_equal() {
        let callees = stacks.iter().map(|stack| &stack[..stack.len() - 1]);
        let inlined = callees.filter(|stack| outermost(stack).is_some()).collect_vec();
        if inlined.is_empty() || stacks.iter().any(|stack| stack.len() == 1) {
            break;
        }
        stacks = inlined;
    }
    // Macros and included files can put lines of other files into a function.
    let by_file = stacks.iter().filter_map(outermost).into_group_map();
    let (file, lines) = by_file.into_iter().max_by_key(|(file, lines)| (lines.len(), *file))?;
    Some((file.clone(), lines.into_iter().minmax().into_option()?))
}
