//! Finds the instructions, loops and source lines of one build in another, though addresses and line numbers moved.

use foldhash::HashMap;

use super::pairing::Pairing;
use super::side::{Instruction, Kernel, Line, Loop};
use crate::query::output::text::file_name;

pub(super) type Pairs<'a, T> = Vec<[Option<&'a T>; 2]>;

pub(super) struct Matches<'a> {
    pub instructions: Pairs<'a, Instruction>,
    pub loops: Pairs<'a, Loop>,
    pub lines: Pairs<'a, Line>,
}

impl<'a> Matches<'a> {
    /// Lines that are known by their text help to align the instructions. These then tell the other lines, and with all
    /// lines known the instructions are aligned again.
    pub fn new(sides: [&'a Kernel; 2]) -> Self {
        // The folder of a build often changes, so a file is known by its name.
        let by_text = |it: &'a Line| Some((file_name(it.file.as_ref()?), it.text.as_ref()?));
        let mut lines = Pairing::new(sides.map(|kernel| kernel.lines.as_slice()));
        lines.anywhere(|it| it.line.is_none().then_some(())).in_order(by_text).anywhere(by_text);

        let draft = align(sides, &lines.pairs());
        let lacks_text = sides.iter().any(|kernel| kernel.lines.iter().all(|line| line.text.is_none()));
        let lines = lines
            .by_votes(|it| site(&it.file, it.line), whole(&draft).map(|pair| pair.map(|it| site(&it.file, it.line))))
            .anywhere(|it| Some((file_name(it.file.as_ref()?), it.line)).filter(|_| lacks_text || it.text.is_none()))
            .pairs();

        let instructions = align(sides, &lines);
        let votes = whole(&instructions).map(|pair| pair.map(|it| Some((it.home, it.loop_place?))));
        let loops = Pairing::new(sides.map(|kernel| kernel.loops.as_slice()))
            .by_votes(|it| Some((it.home, it.place)), votes)
            .pairs();
        Self { instructions, loops, lines }
    }
}

fn whole<'a, T>(pairs: &[[Option<&'a T>; 2]]) -> impl Iterator<Item = [&'a T; 2]> {
    pairs.iter().filter_map(|&[before, after]| Some([before?, after?]))
}

/// What an instruction is likely to keep on recompiling.
struct Likeness<'a> {
    instruction: &'a Instruction,
    opcode: Option<&'a str>,
    /// Its operands without their numbers, since registers and offsets change.
    operands: String,
    /// Names its source line on both sides. `None` if the line has no partner.
    line: Option<usize>,
}

/// From the surest likeness to the weakest. The scheduler moves instructions, so their order alone would lose many.
fn align<'a>(sides: [&'a Kernel; 2], lines: &Pairs<'_, Line>) -> Pairs<'a, Instruction> {
    let [before, after] = [0, 1].map(|side| likenesses(sides[side], whole(lines).map(|pair| pair[side])));
    let pairs = Pairing::new([before.as_slice(), after.as_slice()])
        .anywhere(|it| Some((it.instruction.home, it.instruction.place)))
        .in_order(|it| Some((it.instruction.depth, it.opcode?, &it.operands, it.line)))
        .anywhere(|it| Some((it.instruction.depth, it.opcode?, &it.operands, it.line?)))
        .in_order(|it| Some((it.instruction.depth, it.opcode?, &it.operands)))
        .anywhere(|it| Some((it.instruction.depth?, it.opcode?, &it.operands)).filter(|_| it.line.is_none()))
        .in_order(|it| Some((it.instruction.depth, it.opcode?)))
        .in_order(|it| Some((it.opcode?, &it.operands)))
        .anywhere(|it| it.instruction.vaddr.filter(|_| it.opcode.is_none()))
        .pairs();
    pairs.into_iter().map(|pair| pair.map(|it| Some(it?.instruction))).collect()
}

fn likenesses<'a, 'b>(kernel: &'a Kernel, lines: impl Iterator<Item = &'b Line>) -> Vec<Likeness<'a>> {
    let numbers: HashMap<_, _> = lines.zip(0..).filter_map(|(it, n)| Some((site(&it.file, it.line)?, n))).collect();
    let likenesses = kernel.instructions.iter().map(|instruction| {
        let mut words = instruction.text.as_deref().unwrap_or_default().split_whitespace();
        Likeness {
            instruction,
            opcode: words.next(),
            operands: words.flat_map(str::chars).filter(|letter| !letter.is_ascii_digit()).collect(),
            line: site(&instruction.file, instruction.line).and_then(|site| numbers.get(&site).copied()),
        }
    });
    likenesses.collect()
}

fn site(file: &Option<String>, line: Option<i64>) -> Option<(&str, i64)> {
    file.as_deref().zip(line)
}
