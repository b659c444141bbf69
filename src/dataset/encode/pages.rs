//! The bodies of data pages, in Parquet's standard encodings.
//!
//! Every bit width is a whole number of bytes. Packing is then a copy, and zstd sees the same bytes for the same values.

use arrow::buffer::NullBuffer;

/// Runs are written out only if they are this long on average. zstd does better with shorter ones.
const SHORTEST_MEAN_RUN: usize = 32;

const DELTA_BLOCK: usize = 128;
const DELTA_MINIBLOCK: usize = 32;
const MINIBLOCKS: usize = DELTA_BLOCK / DELTA_MINIBLOCK;

/// Says which rows have a value. One-bit levels are laid out just as Arrow's validity bitmap is.
pub fn definition_levels(page: &mut Vec<u8>, rows: usize, nulls: Option<&NullBuffer>) {
    let mut levels = Vec::new();
    match nulls {
        None => run(&mut levels, rows, 1, 1),
        Some(nulls) if nulls.null_count() == rows => run(&mut levels, rows, 0, 1),
        Some(nulls) => {
            packed_header(&mut levels, rows);
            levels.extend(nulls.inner().sliced().iter().take(rows.div_ceil(8)));
        }
    }
    page.extend((levels.len() as u32).to_le_bytes());
    page.extend(levels);
}

/// Each run of equal values with its length, or `None` as soon as they turn out short.
pub fn long_runs<T: Copy + PartialEq>(values: &[T]) -> Option<Vec<(T, usize)>> {
    /// So that a few short runs at the start do not decide it.
    const SLACK: usize = 64;
    let (mut runs, mut rest) = (Vec::new(), values);
    while let Some(&first) = rest.first() {
        let same = [first; 16];
        let whole = same.len() * rest.as_chunks().0.iter().take_while(|&chunk| *chunk == same).count();
        let length = whole + rest[whole..].iter().take_while(|&&value| value == first).count();
        runs.push((first, length));
        rest = &rest[length..];
        if runs.len() > SLACK + (values.len() - rest.len()) / SHORTEST_MEAN_RUN {
            return None;
        }
    }
    (runs.len() <= 1 + values.len() / SHORTEST_MEAN_RUN).then_some(runs)
}

/// `RLE_DICTIONARY`: runs of a position in a dictionary of `entries` values.
pub fn runs(page: &mut Vec<u8>, runs: impl IntoIterator<Item = (u16, usize)>, entries: usize) {
    let width = index_width(page, entries);
    runs.into_iter().for_each(|(index, length)| run(page, length, index, width));
}

/// `RLE_DICTIONARY`: a position for each row.
pub fn indices<T: Copy + Into<u16>>(page: &mut Vec<u8>, indices: &[T], entries: usize) {
    let width = index_width(page, entries);
    packed_header(page, indices.len());
    let end = page.len() + indices.len().next_multiple_of(8) * width;
    let indices = indices.iter().map(|&index| index.into());
    match width {
        1 => page.extend(indices.map(|index| index as u8)),
        _ => page.extend(indices.flat_map(u16::to_le_bytes)),
    }
    page.resize(end, 0);
}

/// Writes it in bits, and returns it in bytes.
fn index_width(page: &mut Vec<u8>, entries: usize) -> usize {
    let width = if entries <= 256 { 1 } else { 2 };
    page.push(8 * width);
    width.into()
}

fn run(page: &mut Vec<u8>, length: usize, value: u16, width: usize) {
    varint(page, (length as u64) << 1);
    page.extend(&value.to_le_bytes()[..width]);
}

/// Packed values come in groups of eight.
fn packed_header(page: &mut Vec<u8>, values: usize) {
    varint(page, (values.div_ceil(8) as u64) << 1 | 1);
}

/// `DELTA_BINARY_PACKED`. Its arithmetic wraps. Returns the least and the greatest value.
pub fn deltas(page: &mut Vec<u8>, values: &[i64]) -> Option<[i64; 2]> {
    let (&first, rest) = values.split_first().unwrap_or((&0, &[]));
    for number in [DELTA_BLOCK, MINIBLOCKS, values.len()] {
        varint(page, number as u64);
    }
    zigzag(page, first);
    let mut bounds = [first; 2];
    for (block, before) in rest.chunks(DELTA_BLOCK).zip(values.chunks(DELTA_BLOCK)) {
        // A step to or from a negative value can wrap, so that counts as a fall.
        let (mut steps, mut signs) = ([0; DELTA_BLOCK], before[0]);
        for ((step, value), before) in steps.iter_mut().zip(block).zip(before) {
            *step = value.wrapping_sub(*before);
            signs |= *step | value;
        }
        let extremes = if signs >= 0 { &block[block.len() - 1..] } else { block };
        bounds = extremes.iter().fold(bounds, |[least, greatest], &value| [least.min(value), greatest.max(value)]);
        delta_block(page, &mut steps, block.len());
    }
    (!values.is_empty()).then_some(bounds)
}

fn delta_block(page: &mut Vec<u8>, steps: &mut [i64; DELTA_BLOCK], length: usize) {
    let first = steps[0];
    let differing_bits = steps[..length].iter().fold(0, |bits, step| bits | (step ^ first));
    if differing_bits == 0 {
        zigzag(page, first);
        page.extend([0; MINIBLOCKS]);
        return;
    }
    // Any lower bound serves as the base. With 0 where possible, a step is the same byte in every block.
    let any_negative = (differing_bits | first) < 0;
    let base = if any_negative { steps.iter().fold(0, |least, &step| least.min(step)) } else { 0 };
    if any_negative {
        steps.iter_mut().for_each(|step| *step = step.wrapping_sub(base));
    }
    zigzag(page, base);
    let widths_at = page.len();
    page.extend([0; MINIBLOCKS]);
    let miniblocks = steps.as_chunks::<DELTA_MINIBLOCK>().0.iter().take(length.div_ceil(DELTA_MINIBLOCK));
    for (position, miniblock) in miniblocks.enumerate() {
        page[widths_at + position] = match miniblock.iter().fold(0, |bits, &step| bits | step as u64) {
            0 => 0,
            1..=0xff => pack::<1>(page, miniblock),
            0x100..=0xffff => pack::<2>(page, miniblock),
            0x1_0000..=0xffff_ffff => pack::<4>(page, miniblock),
            _ => pack::<8>(page, miniblock),
        };
    }
}

/// Returns the width in bits.
fn pack<const BYTES: usize>(page: &mut Vec<u8>, steps: &[i64; DELTA_MINIBLOCK]) -> u8 {
    let mut packed = [[0; BYTES]; DELTA_MINIBLOCK];
    for (bytes, step) in packed.iter_mut().zip(steps) {
        bytes.copy_from_slice(&step.to_le_bytes()[..BYTES]);
    }
    page.extend(packed.as_flattened());
    8 * BYTES as u8
}

fn zigzag(page: &mut Vec<u8>, number: i64) {
    varint(page, ((number << 1) ^ (number >> 63)) as u64);
}

fn varint(page: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        page.push(number as u8 | 0x80);
        number >>= 7;
    }
    page.push(number as u8);
}
