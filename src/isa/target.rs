//! The chips that we know, and what the chips of a family share.

use std::fmt;
use std::ops::Range;

use super::encoding::{Chips, Encodings};
use super::tables::{gfx9, rdna};
use crate::model::Generation;

/// A chip whose code we can disassemble.
#[derive(Clone, Copy)]
pub struct Target {
    name: &'static str,
    pub(super) chip: Chips,
    pub(super) family: &'static Family,
}

/// A source code that names a register: alone, and as the start of a pair.
type SpecialRegister = (u32, &'static str, Option<&'static str>);

pub(super) struct Family {
    pub generation: Generation,
    pub encodings: &'static Encodings,
    /// The source codes of numbered scalar registers, with their prefix.
    pub scalar_files: &'static [(Range<u32>, &'static str)],
    /// Besides [`SPECIAL_REGISTERS`].
    special_registers: &'static [SpecialRegister],
    pub vgprs: u32,
    pub has_wide_literals: bool,
}

const SPECIAL_REGISTERS: &[SpecialRegister] = &[
    (106, "vcc_lo", Some("vcc")),
    (107, "vcc_hi", None),
    (126, "exec_lo", Some("exec")),
    (127, "exec_hi", None),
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
];

static GFX9: Family = Family {
    generation: Generation::Gfx9,
    encodings: &Encodings::new(gfx9::ENCODINGS),
    scalar_files: &[(0..102, "s"), (108..124, "ttmp")],
    special_registers: &[
        (124, "m0", None),
        (125, "null", Some("null")),
        (102, "flat_scratch_lo", Some("flat_scratch")),
        (103, "flat_scratch_hi", None),
        (104, "xnack_mask_lo", Some("xnack_mask")),
        (105, "xnack_mask_hi", None),
    ],
    vgprs: 256,
    has_wide_literals: false,
};

static GFX10: Family = Family {
    generation: Generation::Gfx10,
    encodings: &Encodings::new(rdna::ENCODINGS),
    scalar_files: &[(0..106, "s"), (108..124, "ttmp")],
    special_registers: &[(124, "m0", None), (125, "null", Some("null"))],
    ..GFX9
};

static GFX11: Family = Family {
    generation: Generation::Gfx11,
    special_registers: &[(124, "null", Some("null")), (125, "m0", None)],
    ..GFX10
};

static GFX12: Family = Family { generation: Generation::Gfx12, ..GFX11 };

static GFX1250: Family = Family { generation: Generation::Gfx1250, vgprs: 1024, has_wide_literals: true, ..GFX12 };

impl Family {
    pub fn special_register(&self, code: u32) -> Option<&SpecialRegister> {
        self.special_registers.iter().chain(SPECIAL_REGISTERS).find(|register| register.0 == code)
    }
}

impl Target {
    /// Chips with the same instructions use the rows of the first of them.
    pub const ALL: &[Self] = &[
        Self { name: "gfx908", chip: gfx9::GFX908, family: &GFX9 },
        Self { name: "gfx90a", chip: gfx9::GFX90A, family: &GFX9 },
        Self { name: "gfx942", chip: gfx9::GFX942, family: &GFX9 },
        Self { name: "gfx9-4-generic", chip: gfx9::GFX942, family: &GFX9 },
        Self { name: "gfx950", chip: gfx9::GFX950, family: &GFX9 },
        Self { name: "gfx1030", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1031", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1032", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1033", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1034", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1035", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1036", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx10-3-generic", chip: rdna::GFX1030, family: &GFX10 },
        Self { name: "gfx1100", chip: rdna::GFX1100, family: &GFX11 },
        Self { name: "gfx1101", chip: rdna::GFX1100, family: &GFX11 },
        Self { name: "gfx1102", chip: rdna::GFX1100, family: &GFX11 },
        Self { name: "gfx1103", chip: rdna::GFX1100, family: &GFX11 },
        Self { name: "gfx11-generic", chip: rdna::GFX1100, family: &GFX11 },
        Self { name: "gfx1150", chip: rdna::GFX1150, family: &GFX11 },
        Self { name: "gfx1151", chip: rdna::GFX1150, family: &GFX11 },
        Self { name: "gfx1152", chip: rdna::GFX1150, family: &GFX11 },
        Self { name: "gfx1153", chip: rdna::GFX1150, family: &GFX11 },
        Self { name: "gfx1200", chip: rdna::GFX1200, family: &GFX12 },
        Self { name: "gfx1201", chip: rdna::GFX1200, family: &GFX12 },
        Self { name: "gfx12-generic", chip: rdna::GFX1200, family: &GFX12 },
        Self { name: "gfx1250", chip: rdna::GFX1250, family: &GFX1250 },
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
