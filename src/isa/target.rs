//! The chips that we know, and what the chips of a family share.

use std::fmt;
use std::ops::Range;

use super::encoding::{Chips, Encoding};
use super::tables::gfx9;
use crate::model::Generation;

/// A chip whose code we can disassemble.
#[derive(Clone, Copy)]
pub struct Target {
    name: &'static str,
    pub(super) chip: Chips,
    pub(super) family: &'static Family,
}

pub(super) struct Family {
    generation: Generation,
    /// The first that matches decides.
    pub encodings: &'static [Encoding],
    /// The source codes of numbered scalar registers, with their prefix.
    pub scalar_files: &'static [(Range<u32>, &'static str)],
    /// The other source codes that name registers: alone, and as the start of a pair.
    pub special_registers: &'static [(u32, &'static str, Option<&'static str>)],
}

static GFX9: Family = Family {
    generation: Generation::Gfx9,
    encodings: gfx9::ENCODINGS,
    scalar_files: &[(0..102, "s"), (108..124, "ttmp")],
    special_registers: &[
        (106, "vcc_lo", Some("vcc")),
        (107, "vcc_hi", None),
        (124, "m0", None),
        (125, "null", Some("null")),
        (126, "exec_lo", Some("exec")),
        (127, "exec_hi", None),
        (102, "flat_scratch_lo", Some("flat_scratch")),
        (103, "flat_scratch_hi", None),
        (104, "xnack_mask_lo", Some("xnack_mask")),
        (105, "xnack_mask_hi", None),
        (230, "src_flat_scratch_base_lo", Some("src_flat_scratch_base_lo")),
        (231, "src_flat_scratch_base_hi", None),
        (235, "src_shared_base", Some("src_shared_base")),
        (236, "src_shared_limit", Some("src_shared_limit")),
        (237, "src_private_base", Some("src_private_base")),
        (238, "src_private_limit", Some("src_private_limit")),
        (239, "src_pops_exiting_wave_id", Some("src_pops_exiting_wave_id")),
        (251, "src_vccz", Some("src_vccz")),
        (252, "src_execz", Some("src_execz")),
        (253, "src_scc", Some("src_scc")),
        (254, "src_lds_direct", None),
    ],
};

impl Target {
    pub const ALL: &[Self] = &[
        Self { name: "gfx908", chip: gfx9::GFX908, family: &GFX9 },
        Self { name: "gfx90a", chip: gfx9::GFX90A, family: &GFX9 },
        Self { name: "gfx942", chip: gfx9::GFX942, family: &GFX9 },
        Self { name: "gfx950", chip: gfx9::GFX950, family: &GFX9 },
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|target| target.name == name)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn generation(self) -> Generation {
        self.family.generation
    }
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Target {}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}
