//! The nominal time for which a matrix instruction keeps its SIMD's matrix unit busy.

use itertools::Itertools;

use crate::model::{Cycles, Generation};

/// Chips whose matrix instructions take the same time.
pub struct MatrixFamily {
    /// What the names of its chips start with.
    pub name: &'static str,
    pub generation: Generation,
    /// Where the figures come from.
    pub source: &'static str,
    tables: &'static [&'static [Group]],
}

/// One opcode of a family.
#[derive(Clone, Copy)]
pub struct MatrixTiming {
    pub opcode: &'static str,
    pub cycles: Cycles,
    /// For an opcode that takes its formats from `cbsz` and `blgp`: the time if both inputs have 6 or 4 bits.
    pub narrow_cycles: Option<Cycles>,
}

struct Group {
    cycles: Cycles,
    narrow_cycles: Option<Cycles>,
    opcodes: &'static [&'static str],
}

const fn takes(cycles: Cycles, opcodes: &'static [&'static str]) -> Group {
    Group { cycles, narrow_cycles: None, opcodes }
}

const fn takes_or_half(cycles: Cycles, opcodes: &'static [&'static str]) -> Group {
    Group { cycles, narrow_cycles: Some(cycles / 2), opcodes }
}

const CALCULATOR: &str = "ROCm/amd_matrix_instruction_calculator";
const SCHEDULING_MODEL: &str = "LLVM 22, AMDGPU/SISchedule.td";

#[rustfmt::skip]
pub const MATRIX_FAMILIES: &[MatrixFamily] = {
    use Generation::*;
    &[
        MatrixFamily { name: "gfx908", generation: Gfx9, source: CALCULATOR, tables: &[SINCE_GFX908] },
        MatrixFamily { name: "gfx90a", generation: Gfx9, source: CALCULATOR, tables: &[SINCE_GFX908, GFX90A] },
        MatrixFamily { name: "gfx942", generation: Gfx9, source: CALCULATOR, tables: &[SINCE_GFX942, GFX942] },
        MatrixFamily { name: "gfx950", generation: Gfx9, source: SCHEDULING_MODEL, tables: &[SINCE_GFX942, GFX950] },
        MatrixFamily { name: "gfx11", generation: Gfx11, source: CALCULATOR, tables: &[GFX11] },
        MatrixFamily { name: "gfx12", generation: Gfx12, source: CALCULATOR, tables: &[GFX12] },
        MatrixFamily { name: "gfx1250", generation: Gfx1250, source: SCHEDULING_MODEL, tables: &[GFX1250] },
    ]
};

#[rustfmt::skip]
const SINCE_GFX908: &[Group] = &[
    takes(8, &["v_mfma_f32_4x4x1f32", "v_mfma_f32_4x4x2bf16", "v_mfma_f32_4x4x4f16", "v_mfma_i32_4x4x4i8"]),
    takes(32, &[
        "v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x1f32", "v_mfma_f32_16x16x2bf16", "v_mfma_f32_16x16x4f16",
        "v_mfma_f32_16x16x4f32", "v_mfma_f32_16x16x8bf16", "v_mfma_i32_16x16x16i8", "v_mfma_i32_16x16x4i8",
    ]),
    takes(64, &[
        "v_mfma_f32_32x32x1f32", "v_mfma_f32_32x32x2bf16", "v_mfma_f32_32x32x2f32", "v_mfma_f32_32x32x4bf16",
        "v_mfma_f32_32x32x4f16", "v_mfma_f32_32x32x8f16", "v_mfma_i32_32x32x4i8", "v_mfma_i32_32x32x8i8",
    ]),
];

#[rustfmt::skip]
const GFX90A: &[Group] = &[
    takes(8, &["v_mfma_f32_4x4x4bf16_1k"]),
    takes(16, &["v_mfma_f64_4x4x4f64"]),
    takes(32, &["v_mfma_f32_16x16x16bf16_1k", "v_mfma_f32_16x16x4bf16_1k", "v_mfma_f64_16x16x4f64"]),
    takes(64, &["v_mfma_f32_32x32x4bf16_1k", "v_mfma_f32_32x32x8bf16_1k"]),
];

#[rustfmt::skip]
const SINCE_GFX942: &[Group] = &[
    takes(8, &[
        "v_mfma_f32_4x4x1_16b_f32", "v_mfma_f32_4x4x4_16b_bf16", "v_mfma_f32_4x4x4_16b_f16", "v_mfma_i32_4x4x4_16b_i8",
    ]),
    takes(16, &[
        "v_mfma_f32_16x16x16_bf16", "v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x32_bf8_bf8",
        "v_mfma_f32_16x16x32_bf8_fp8", "v_mfma_f32_16x16x32_fp8_bf8", "v_mfma_f32_16x16x32_fp8_fp8",
        "v_mfma_f64_4x4x4_4b_f64", "v_mfma_i32_16x16x32_i8", "v_smfmac_f32_16x16x32_bf16", "v_smfmac_f32_16x16x32_f16",
        "v_smfmac_f32_16x16x64_bf8_bf8", "v_smfmac_f32_16x16x64_bf8_fp8", "v_smfmac_f32_16x16x64_fp8_bf8",
        "v_smfmac_f32_16x16x64_fp8_fp8", "v_smfmac_i32_16x16x64_i8",
    ]),
    takes(32, &[
        "v_mfma_f32_16x16x1_4b_f32", "v_mfma_f32_16x16x4_4b_bf16", "v_mfma_f32_16x16x4_4b_f16",
        "v_mfma_f32_16x16x4_f32", "v_mfma_f32_32x32x16_bf8_bf8", "v_mfma_f32_32x32x16_bf8_fp8",
        "v_mfma_f32_32x32x16_fp8_bf8", "v_mfma_f32_32x32x16_fp8_fp8", "v_mfma_f32_32x32x8_bf16",
        "v_mfma_f32_32x32x8_f16", "v_mfma_i32_16x16x4_4b_i8", "v_mfma_i32_32x32x16_i8", "v_smfmac_f32_32x32x16_bf16",
        "v_smfmac_f32_32x32x16_f16", "v_smfmac_f32_32x32x32_bf8_bf8", "v_smfmac_f32_32x32x32_bf8_fp8",
        "v_smfmac_f32_32x32x32_fp8_bf8", "v_smfmac_f32_32x32x32_fp8_fp8", "v_smfmac_i32_32x32x32_i8",
    ]),
    takes(64, &[
        "v_mfma_f32_32x32x1_2b_f32", "v_mfma_f32_32x32x2_f32", "v_mfma_f32_32x32x4_2b_bf16",
        "v_mfma_f32_32x32x4_2b_f16", "v_mfma_i32_32x32x4_2b_i8",
    ]),
];

#[rustfmt::skip]
const GFX942: &[Group] = &[
    takes(16, &["v_mfma_f32_16x16x8_xf32"]),
    takes(32, &["v_mfma_f32_32x32x4_xf32", "v_mfma_f64_16x16x4_f64"]),
];

#[rustfmt::skip]
const GFX950: &[Group] = &[
    takes(16, &[
        "v_mfma_f32_16x16x32_bf16", "v_mfma_f32_16x16x32_f16", "v_mfma_i32_16x16x64_i8",
        "v_smfmac_f32_16x16x128_bf8_bf8", "v_smfmac_f32_16x16x128_bf8_fp8", "v_smfmac_f32_16x16x128_fp8_bf8",
        "v_smfmac_f32_16x16x128_fp8_fp8", "v_smfmac_f32_16x16x64_bf16", "v_smfmac_f32_16x16x64_f16",
        "v_smfmac_i32_16x16x128_i8",
    ]),
    takes(32, &[
        "v_mfma_f32_32x32x16_bf16", "v_mfma_f32_32x32x16_f16", "v_mfma_i32_32x32x32_i8", "v_smfmac_f32_32x32x32_bf16",
        "v_smfmac_f32_32x32x32_f16", "v_smfmac_f32_32x32x64_bf8_bf8", "v_smfmac_f32_32x32x64_bf8_fp8",
        "v_smfmac_f32_32x32x64_fp8_bf8", "v_smfmac_f32_32x32x64_fp8_fp8", "v_smfmac_i32_32x32x64_i8",
    ]),
    takes(64, &["v_mfma_f64_16x16x4_f64"]),
    takes_or_half(32, &["v_mfma_f32_16x16x128_f8f6f4", "v_mfma_scale_f32_16x16x128_f8f6f4"]),
    takes_or_half(64, &["v_mfma_f32_32x32x64_f8f6f4", "v_mfma_scale_f32_32x32x64_f8f6f4"]),
];

#[rustfmt::skip]
const GFX11: &[Group] = &[
    takes(16, &["v_wmma_i32_16x16x16_iu4"]),
    takes(32, &[
        "v_wmma_bf16_16x16x16_bf16", "v_wmma_f16_16x16x16_f16", "v_wmma_f32_16x16x16_bf16", "v_wmma_f32_16x16x16_f16",
        "v_wmma_i32_16x16x16_iu8",
    ]),
];

#[rustfmt::skip]
const GFX12: &[Group] = &[
    takes(8, &[
        "v_swmmac_f32_16x16x32_bf8_bf8", "v_swmmac_f32_16x16x32_bf8_fp8", "v_swmmac_f32_16x16x32_fp8_bf8",
        "v_swmmac_f32_16x16x32_fp8_fp8", "v_swmmac_i32_16x16x32_iu4", "v_swmmac_i32_16x16x32_iu8",
        "v_swmmac_i32_16x16x64_iu4", "v_wmma_f32_16x16x16_bf8_bf8", "v_wmma_f32_16x16x16_bf8_fp8",
        "v_wmma_f32_16x16x16_fp8_bf8", "v_wmma_f32_16x16x16_fp8_fp8", "v_wmma_i32_16x16x16_iu4",
        "v_wmma_i32_16x16x16_iu8", "v_wmma_i32_16x16x32_iu4",
    ]),
    takes(16, &[
        "v_swmmac_bf16_16x16x32_bf16", "v_swmmac_f16_16x16x32_f16", "v_swmmac_f32_16x16x32_bf16",
        "v_swmmac_f32_16x16x32_f16", "v_wmma_bf16_16x16x16_bf16", "v_wmma_f16_16x16x16_f16", "v_wmma_f32_16x16x16_bf16",
        "v_wmma_f32_16x16x16_f16",
    ]),
];

#[rustfmt::skip]
const GFX1250: &[Group] = &[
    takes(8, &[
        "v_swmmac_bf16_16x16x64_bf16", "v_swmmac_bf16f32_16x16x64_bf16", "v_swmmac_f16_16x16x128_bf8_bf8",
        "v_swmmac_f16_16x16x128_bf8_fp8", "v_swmmac_f16_16x16x128_fp8_bf8", "v_swmmac_f16_16x16x128_fp8_fp8",
        "v_swmmac_f16_16x16x64_f16", "v_swmmac_f32_16x16x128_bf8_bf8", "v_swmmac_f32_16x16x128_bf8_fp8",
        "v_swmmac_f32_16x16x128_fp8_bf8", "v_swmmac_f32_16x16x128_fp8_fp8", "v_swmmac_f32_16x16x64_bf16",
        "v_swmmac_f32_16x16x64_f16", "v_wmma_bf16_16x16x32_bf16", "v_wmma_bf16f32_16x16x32_bf16",
        "v_wmma_f16_16x16x128_bf8_bf8", "v_wmma_f16_16x16x128_bf8_fp8", "v_wmma_f16_16x16x128_fp8_bf8",
        "v_wmma_f16_16x16x128_fp8_fp8", "v_wmma_f16_16x16x32_f16", "v_wmma_f16_16x16x64_bf8_bf8",
        "v_wmma_f16_16x16x64_bf8_fp8", "v_wmma_f16_16x16x64_fp8_bf8", "v_wmma_f16_16x16x64_fp8_fp8",
        "v_wmma_f32_16x16x128_bf8_bf8", "v_wmma_f32_16x16x128_bf8_fp8", "v_wmma_f32_16x16x128_f8f6f4",
        "v_wmma_f32_16x16x128_fp8_bf8", "v_wmma_f32_16x16x128_fp8_fp8", "v_wmma_f32_16x16x32_bf16",
        "v_wmma_f32_16x16x32_f16", "v_wmma_f32_16x16x64_bf8_bf8", "v_wmma_f32_16x16x64_bf8_fp8",
        "v_wmma_f32_16x16x64_fp8_bf8", "v_wmma_f32_16x16x64_fp8_fp8", "v_wmma_f32_32x16x128_f4",
        "v_wmma_scale16_f32_16x16x128_f8f6f4", "v_wmma_scale16_f32_32x16x128_f4", "v_wmma_scale_f32_16x16x128_f8f6f4",
        "v_wmma_scale_f32_32x16x128_f4",
    ]),
    takes(16, &["v_swmmac_i32_16x16x128_iu8", "v_wmma_f32_16x16x4_f32", "v_wmma_i32_16x16x64_iu8"]),
];

impl MatrixFamily {
    pub fn timings(&self) -> impl Iterator<Item = MatrixTiming> {
        self.tables.iter().copied().flatten().flat_map(|&Group { cycles, narrow_cycles, opcodes }| {
            opcodes.iter().map(move |&opcode| MatrixTiming { opcode, cycles, narrow_cycles })
        })
    }
}

/// The time of the instruction that LLVM prints as `text`, or `None` if it is not a known matrix instruction.
///
/// If the chip is not known, all chips of the generation that have the opcode must agree.
pub fn matrix_cycles(chip: Option<&str>, generation: Generation, text: &str) -> Option<Cycles> {
    let mut words = text.split_whitespace();
    let opcode = words.next().filter(|word| word.starts_with("v_"))?;
    let families = || MATRIX_FAMILIES.iter().filter(|family| family.generation == generation);
    let own = chip.and_then(|chip| families().find(|family| chip.starts_with(family.name)));
    families()
        .filter(|family| own.is_none_or(|own| own.name == family.name))
        .filter_map(|family| family.timings().find(|timing| timing.opcode == opcode))
        .map(|timing| timing.narrow_cycles.filter(|_| has_narrow_inputs(words.clone())).unwrap_or(timing.cycles))
        .all_equal_value()
        .ok()
}

/// Formats 0 and 1 have 8 bits, and 0 is not printed.
fn has_narrow_inputs<'a>(operands: impl Iterator<Item = &'a str> + Clone) -> bool {
    let format = |modifier| operands.clone().find_map(|word| word.strip_prefix(modifier)?.parse::<u8>().ok());
    ["cbsz:", "blgp:"].into_iter().all(|modifier| format(modifier) > Some(1))
}
