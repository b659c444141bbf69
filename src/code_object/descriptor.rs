//! The 64 bytes, named `<kernel>.kd`, from which the hardware launches a kernel.

use super::chip::{Chip, RegisterFile};
use crate::model::{KernelResources, Vaddr};

pub const SUFFIX: &str = ".kd";

#[derive(Clone, Copy)]
struct Field {
    byte: usize,
    bit: u32,
    width: u32,
}

const GROUP_SEGMENT_SIZE: Field = Field { byte: 0, bit: 0, width: 32 };
const PRIVATE_SEGMENT_SIZE: Field = Field { byte: 4, bit: 0, width: 32 };
const ENTRY_OFFSET: Field = Field { byte: 16, bit: 0, width: 64 };
const ACCUMULATOR_OFFSET: Field = Field { byte: 44, bit: 0, width: 6 };
const VGPR_GRANULES: Field = Field { byte: 48, bit: 0, width: 6 };
const SGPR_GRANULES: Field = Field { byte: 48, bit: 6, width: 4 };
const WGP_MODE: Field = Field { byte: 48, bit: 29, width: 1 };
const WAVE32: Field = Field { byte: 56, bit: 10, width: 1 };
const PRELOADED_ARGUMENTS: Field = Field { byte: 56, bit: 16, width: 7 };

#[derive(Clone, Copy)]
pub struct Descriptor([u8; 64]);

impl Descriptor {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        bytes.first_chunk().copied().map(Self)
    }

    fn get(&self, field: Field) -> u64 {
        let word = self.0[field.byte..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        (word >> field.bit) & (u64::MAX >> (64 - field.width))
    }

    /// The kernel's address, given the descriptor's own.
    pub fn entry(&self, own: Vaddr) -> Vaddr {
        own.wrapping_add(self.get(ENTRY_OFFSET))
    }

    pub fn preloads_arguments(&self) -> bool {
        self.get(PRELOADED_ARGUMENTS) > 0
    }

    pub fn resources(&self, chip: &Chip) -> KernelResources {
        let registers = |field, granule: u32| (self.get(field) as u32 + 1) * granule;
        let wave32 = self.get(WAVE32) == 1;
        let file = chip.register_file();
        let vgprs = file.map(|file| match file {
            RegisterFile::Gcn => registers(VGPR_GRANULES, 4),
            RegisterFile::Unified => registers(VGPR_GRANULES, 8),
            RegisterFile::Rdna => registers(VGPR_GRANULES, if wave32 { 8 } else { 4 }),
            RegisterFile::Wide => registers(VGPR_GRANULES, 16),
        });
        let unified_vgprs = vgprs.filter(|_| file == Some(RegisterFile::Unified));
        // Later chips give every wave all scalar registers.
        let counts_sgprs = matches!(file, Some(RegisterFile::Gcn | RegisterFile::Unified));
        KernelResources {
            vgprs,
            agprs: unified_vgprs.map(|total| total.saturating_sub(registers(ACCUMULATOR_OFFSET, 4))),
            sgprs: counts_sgprs.then(|| registers(SGPR_GRANULES, 8)),
            static_lds_bytes: Some(self.get(GROUP_SEGMENT_SIZE) as u32),
            scratch_bytes: Some(self.get(PRIVATE_SEGMENT_SIZE) as u32),
            wave_size: file.map(|file| if wave32 || file == RegisterFile::Wide { 32 } else { 64 }),
            cu_mode: file == Some(RegisterFile::Rdna) && self.get(WGP_MODE) == 0,
        }
    }
}
