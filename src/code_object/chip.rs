//! The chip that a code object was built for.

use std::borrow::Cow;

/// By the low byte of `e_flags`.
#[rustfmt::skip]
const NAMES: &[(u8, &str)] = &[
    (0x20, "gfx600"), (0x21, "gfx601"), (0x22, "gfx700"), (0x23, "gfx701"),
    (0x24, "gfx702"), (0x25, "gfx703"), (0x26, "gfx704"), (0x28, "gfx801"),
    (0x29, "gfx802"), (0x2a, "gfx803"), (0x2b, "gfx810"), (0x2c, "gfx900"),
    (0x2d, "gfx902"), (0x2e, "gfx904"), (0x2f, "gfx906"), (0x30, "gfx908"),
    (0x31, "gfx909"), (0x32, "gfx90c"), (0x33, "gfx1010"), (0x34, "gfx1011"),
    (0x35, "gfx1012"), (0x36, "gfx1030"), (0x37, "gfx1031"), (0x38, "gfx1032"),
    (0x39, "gfx1033"), (0x3a, "gfx602"), (0x3b, "gfx705"), (0x3c, "gfx805"),
    (0x3d, "gfx1035"), (0x3e, "gfx1034"), (0x3f, "gfx90a"), (0x40, "gfx940"),
    (0x41, "gfx1100"), (0x42, "gfx1013"), (0x43, "gfx1150"), (0x44, "gfx1103"),
    (0x45, "gfx1036"), (0x46, "gfx1101"), (0x47, "gfx1102"), (0x48, "gfx1200"),
    (0x49, "gfx1250"), (0x4a, "gfx1151"), (0x4b, "gfx941"), (0x4c, "gfx942"),
    (0x4e, "gfx1201"), (0x4f, "gfx950"), (0x51, "gfx9-generic"), (0x52, "gfx10-1-generic"),
    (0x53, "gfx10-3-generic"), (0x54, "gfx11-generic"), (0x55, "gfx1152"), (0x58, "gfx1153"),
    (0x59, "gfx12-generic"), (0x5a, "gfx1251"), (0x5f, "gfx9-4-generic"),
];

pub struct Chip(Cow<'static, str>);

/// The families that a kernel descriptor counts registers differently for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegisterFile {
    Gcn,
    /// Accumulators follow the vector registers in one file.
    Unified,
    Rdna,
    /// Up to 1024 vector registers.
    Wide,
}

impl Chip {
    pub fn from_elf_flags(flags: u32) -> Self {
        let machine = flags as u8;
        let known = NAMES.iter().find(|&&(code, _)| code == machine);
        Self(known.map_or_else(|| format!("unknown-{machine:#04x}").into(), |&(_, name)| name.into()))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn register_file(&self) -> Option<RegisterFile> {
        Some(match self.name().strip_prefix("gfx")? {
            "90a" | "940" | "941" | "942" | "950" | "9-4-generic" => RegisterFile::Unified,
            "1250" | "1251" => RegisterFile::Wide,
            number if number.starts_with('1') => RegisterFile::Rdna,
            _ => RegisterFile::Gcn,
        })
    }
}
