//! The encodings that the sweep walks through. They share nothing with the tables.

use wavelake::model::Generation;

/// An encoding: the bits that tell it, what they hold, its opcode's bits, and its words with any literal.
pub struct Space(pub u128, pub u128, pub u128, pub usize);

/// Encodings, and the bits that their walks may start from.
type Group = (&'static [Space], &'static [u128]);

pub fn of(generation: Generation) -> (&'static [Group], &'static [Crash]) {
    match generation {
        Generation::Gfx9 => (&[(GFX9, GFX9_STARTS)], GFX9_CRASHES),
        Generation::Gfx10 => (&[SINCE_GFX10, VECTOR, LONG_VECTOR, GFX10_VECTOR, GFX10_MEMORY], SDWA_CRASHES),
        Generation::Gfx11 => (&[SINCE_GFX10, VECTOR, LONG_VECTOR, SINCE_GFX11, GFX11_MEMORY], &[]),
        Generation::Gfx12 => (&[SINCE_GFX10, VECTOR, LONG_VECTOR, SINCE_GFX11, GFX12_MEMORY], BARRIER_CRASHES),
        Generation::Gfx1250 => {
            (&[SINCE_GFX10, VECTOR, LONG_VECTOR, SINCE_GFX11, GFX12_MEMORY, WIDE_DUAL, SCALED_MATRIX], BARRIER_CRASHES)
        }
    }
}

const GFX9: &[Space] = &[
    Space(0xff80_0000, 0xbf80_0000, 0x007f_0000, 1), // SOPP
    Space(0xff80_0000, 0xbf00_0000, 0x007f_0000, 2), // SOPC
    Space(0xff80_0000, 0xbe80_0000, 0x0000_ff00, 2), // SOP1
    Space(0xc000_0000, 0x8000_0000, 0x3f80_0000, 2), // SOP2, SOPK
    Space(0xfe00_0000, 0x7e00_0000, 0x0001_fe00, 2), // VOP1
    Space(0xfe00_01ff, 0x7e00_00f9, 0x0001_fe00, 2),
    Space(0xfe00_01ff, 0x7e00_00fa, 0x0001_fe00, 2),
    Space(0xfe00_0000, 0x7c00_0000, 0x01fe_0000, 2), // VOPC
    Space(0xfe00_01ff, 0x7c00_00f9, 0x01fe_0000, 2),
    Space(0xfe00_01ff, 0x7c00_00fa, 0x01fe_0000, 2),
    Space(0x8000_0000, 0x0000_0000, 0x7e00_0000, 2), // VOP2
    Space(0x8000_01ff, 0x0000_00f9, 0x7e00_0000, 2),
    Space(0x8000_01ff, 0x0000_00fa, 0x7e00_0000, 2),
    Space(0xfc00_0000, 0xd000_0000, 0x03ff_0000, 2), // VOP3, VOP3P
    Space(0xfffc << 80 | 0xffff_0000, 0xd3ac << 80 | 0xd3ac_0000, 3 << 80, 4), // scaled MFMA
    Space(0xfc00_0000, 0xd400_0000, 0x0003_0000, 1), // VINTRP
    Space(0xfc00_0000, 0xc000_0000, 0x03fc_0000, 2), // SMEM
    Space(0xfc00_0000, 0xc400_0000, 0x0000_03f0, 2), // EXP
    Space(0xfc00_0000, 0xd800_0000, 0x01fe_0000, 2), // DS
    Space(0xfc00_0000, 0xdc00_0000, 0x01fc_c000, 2), // FLAT, GLOBAL, SCRATCH
    Space(0xfc00_0000, 0xe000_0000, 0x01fc_0000, 2), // MUBUF
    Space(0xfc00_0000, 0xe800_0000, 0x0007_8000, 2), // MTBUF
    Space(0xfc00_0000, 0xf000_0000, 0x01fc_0001, 2), // MIMG
];

/// Where walks start. Some opcodes need VGPRs as their sources, or a flag.
const GFX9_STARTS: &[u128] = &[
    0,
    0x100,
    0x1_0000,
    0x150 << 40,
    6 << 40,
    0x100 << 32,
    0x100 << 41,
    0x0002_0100 << 32,
    0x0402_0100 << 32,
    0x0402_0100 << 96 | 0x800 << 64 | 0x0002_0100 << 32,
];

#[rustfmt::skip]
const SINCE_GFX10: Group = (&[
    Space(0xff80_0000, 0xbf80_0000, 0x007f_0000, 1), // SOPP
    Space(0xff80_0000, 0xbf00_0000, 0x007f_0000, 3), // SOPC
    Space(0xff80_0000, 0xbe80_0000, 0x0000_ff00, 3), // SOP1
    Space(0xc000_0000, 0x8000_0000, 0x3f80_0000, 3), // SOP2, SOPK
    Space(0xfc00_0000, 0xd800_0000, 0x03fc_0000, 2), // DS
    Space(0xfc00_0000, 0xf800_0000, 0x0000_03f0, 2), // EXP
], &[0, 0x2_0000]);

#[rustfmt::skip]
const VECTOR: Group = (&[
    Space(0xfe00_0000, 0x7e00_0000, 0x0001_fe00, 3), // VOP1, then with DPP16 and DPP8
    Space(0xfe00_01ff, 0x7e00_00fa, 0x0001_fe00, 2),
    Space(0xfe00_01fc, 0x7e00_00e8, 0x0001_fe00, 2),
    Space(0xfe00_0000, 0x7c00_0000, 0x01fe_0000, 3), // VOPC
    Space(0xfe00_01ff, 0x7c00_00fa, 0x01fe_0000, 2),
    Space(0xfe00_01fc, 0x7c00_00e8, 0x01fe_0000, 2),
    Space(0x8000_0000, 0x0000_0000, 0x7e00_0000, 3), // VOP2
    Space(0x8000_01ff, 0x0000_00fa, 0x7e00_0000, 2),
    Space(0x8000_01fc, 0x0000_00e8, 0x7e00_0000, 2),
], &[0, 0x150 << 40 | 0x102]);

#[rustfmt::skip]
const LONG_VECTOR: Group = (&[
    Space(0xfc00_0000, 0xd400_0000, 0x03ff_0000, 3), // VOP3
    Space(0xff00_0000, 0xcc00_0000, 0x00ff_0000, 3), // VOP3P
], &[0, 0x100 << 32, 0x100 << 41, 0x0002_0100 << 32, 0x0402_0100 << 32, 0x1c02_0100 << 32 | 0x4000]);

#[rustfmt::skip]
const GFX10_VECTOR: Group = (&[
    Space(0xfe00_01ff, 0x7e00_00f9, 0x0001_fe00, 2), // SDWA
    Space(0xfe00_01ff, 0x7c00_00f9, 0x01fe_0000, 2),
    Space(0x8000_01ff, 0x0000_00f9, 0x7e00_0000, 2),
    Space(0xfc00_0000, 0xc800_0000, 0x0003_0000, 1), // VINTRP
], &[0]);

#[rustfmt::skip]
const GFX10_MEMORY: Group = (&[
    Space(0xfc00_0000, 0xf400_0000, 0x03fc_0000, 2), // SMEM
    Space(0xfc00_0000, 0xdc00_0000, 0x01fc_c000, 2), // FLAT, GLOBAL, SCRATCH
    Space(0xfc00_0000, 0xe000_0000, 0x03fc_0000, 2), // MUBUF
    Space(0xfc00_0000, 0xe800_0000, 1 << 53 | 0x0007_0000, 2), // MTBUF
    Space(0xfc00_0000, 0xf000_0000, 0x01fc_0007, 5), // MIMG, with each number of address words
], &[0, 0x7d << 48 | 0x1_4000, 0x9f00, 0x0310]);

#[rustfmt::skip]
const SINCE_GFX11: Group = (&[
    Space(0x1ff << 32 | 0xfc00_0000, 0xfa << 32 | 0xd400_0000, 0x03ff_0000, 3), // VOP3 with DPP16 and DPP8
    Space(0x1fc << 32 | 0xfc00_0000, 0xe8 << 32 | 0xd400_0000, 0x03ff_0000, 3),
    Space(0x1ff << 32 | 0xff00_0000, 0xfa << 32 | 0xcc00_0000, 0x00ff_0000, 3), // VOP3P with them
    Space(0x1fc << 32 | 0xff00_0000, 0xe8 << 32 | 0xcc00_0000, 0x00ff_0000, 3),
    Space(0xfc00_0000, 0xc800_0000, 0x03fe_0000, 3), // VOPD
    Space(0xff00_0000, 0xcd00_0000, 0x007f_0000, 2), // VINTERP
    Space(0xff00_0000, 0xce00_0000, 0x0030_0000, 1), // LDSDIR
], &[0x101 << 32, 0x150 << 72 | 0x0002_0102 << 32, 0x150 << 72 | 0x0402_0102 << 32]);

#[rustfmt::skip]
const GFX11_MEMORY: Group = (&[
    Space(0xfc00_0000, 0xf400_0000, 0x03fc_0000, 2), // SMEM
    Space(0xfc00_0000, 0xdc00_0000, 0x01ff_0000, 2), // FLAT, GLOBAL, SCRATCH
    Space(0xfc00_0000, 0xe000_0000, 0x03fc_0000, 2), // MUBUF
    Space(0xfc00_0000, 0xe800_0000, 0x0007_8000, 2), // MTBUF
    Space(0xfc00_0000, 0xf000_0000, 0x03fc_0001, 3), // MIMG, without and with an address word
], &[0, 0x7c << 48 | 0x4000, 0x8f80, 0x0308]);

#[rustfmt::skip]
const GFX12_MEMORY: Group = (&[
    Space(0xfc00_0000, 0xf400_0000, 0x001f_e000, 2), // SMEM
    Space(0xfc00_0000, 0xec00_0000, 0x033f_c000, 3), // VFLAT, VGLOBAL, VSCRATCH
    Space(0xfc00_0000, 0xc400_0000, 0x003f_c000, 3), // VBUFFER
    Space(0xfc00_0000, 0xd000_0000, 0x003f_c000, 3), // VIMAGE, tensors
    Space(0xfc00_0000, 0xe400_0000, 0x003f_c000, 3), // VSAMPLE
], &[0, 0x7c, 0x0090 << 48 | 0x7c, 0x7c << 56 | 0x40_0001, 0x3c0_0010]);

const WIDE_DUAL: Group = (&[Space(0xff00_0000, 0xcf00_0000, 0x00ff_f000, 3)], &[0]);

#[rustfmt::skip]
const SCALED_MATRIX: Group = (&[
    Space(0xff << 88 | 0xffff_0000, 0xcc << 88 | 0xcc35_0000, 0xff << 80, 4),
    Space(0xff << 88 | 0xffff_0000, 0xcc << 88 | 0xcc3a_0000, 0xff << 80, 4),
], &[0x0402_0100 << 96 | 0x0402_0100 << 32, 0x1c02_0100 << 96 | 0x4000 << 64 | 0x0402_0100 << 32]);

/// An encoding's mask and value, and the masks and values that it must not hold, over its first two words.
pub struct Crash(pub u64, pub u64, pub &'static [(u64, u64)]);

/// Invalid encodings that crash LLVM too often to be singled out: reserved selects, and literals where none fits.
const GFX9_CRASHES: &[Crash] = &[
    Crash(0x8000_01ff, 0xf9, &[(7 << 40, 7 << 40), (3 << 43, 3 << 43), (7 << 48, 7 << 48), (7 << 56, 7 << 56)]),
    Crash(0x8000_01ff, 0xf9, &[(0x80_00ff << 32, 0x80_00ff << 32), (1 << 63 | 255 << 9, 1 << 63 | 255 << 9)]),
    Crash(
        0xfc00_0000,
        0xd000_0000,
        &[(255, 255), (511 << 32, 255 << 32), (511 << 41, 255 << 41), (511 << 50, 255 << 50)],
    ),
    Crash(0xf400_0000, 0xe000_0000, &[(255 << 56, 255 << 56)]),
];

const SDWA_CRASHES: &[Crash] = GFX9_CRASHES.split_at(2).0;

/// A literal as the number of a barrier.
const BARRIER_CRASHES: &[Crash] = &[
    Crash(0xff80_fe00, 0xbe80_4e00, &[(255, 255)]),
    Crash(0xff80_fe00, 0xbe80_5000, &[(255, 255)]),
    Crash(0xff80_ff00, 0xbe80_5200, &[(255, 255)]),
];
