//! How many waves of a launch a SIMD can hold, and what keeps out one more.
//!
//! The figures are those of LLVM 22's occupancy report, with the launch's LDS in place of the kernel's static LDS.
//! Unlike that report, they count LDS in the granules in which the hardware hands it out.

use crate::model::{KernelResources, enumeration};

enumeration! {
    /// Where several bind at once, the first counts.
    pub enum Limiter {
        /// Wave slots or barriers, which no saving frees.
        Hardware = "hardware",
        Lds = "lds",
        Vgprs = "vgprs",
        Sgprs = "sgprs",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OccupancyLimit {
    /// On one SIMD.
    pub waves: u32,
    pub limiter: Limiter,
    /// `None` if the hardware has no room for more.
    pub next: Option<NextLevel>,
}

/// The next higher limit at which another whole workgroup fits. It takes all the savings together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextLevel {
    pub waves: u32,
    /// `None` where the present use is not known.
    pub vgprs_to_save: Option<u32>,
    pub sgprs_to_save: Option<u32>,
    pub lds_bytes_to_save: Option<u32>,
}

/// Something that is handed out in whole granules.
#[derive(Clone, Copy)]
struct Pool {
    size: u32,
    granule: u32,
}

const fn pool(size: u32, granule: u32) -> Pool {
    Pool { size, granule }
}

impl Pool {
    fn holders(self, each: u32) -> u32 {
        (self.size / self.granule).checked_div(each.div_ceil(self.granule)).unwrap_or(u32::MAX)
    }

    fn excess(self, each: u32, holders: u32) -> u32 {
        each.saturating_sub(self.size / self.granule / holders * self.granule)
    }

    fn halved(self) -> Self {
        pool(self.size / 2, self.granule / 2)
    }
}

/// The SIMDs that share LDS: a compute unit, or from gfx10 a workgroup processor.
#[derive(Clone, Copy)]
struct Processor {
    simds: u32,
    /// Of one SIMD, as are the registers.
    slots: u32,
    /// The wave size that `vgprs` is counted for.
    lanes: u32,
    vgprs: Pool,
    /// `None` if each slot has its own.
    sgprs: Option<Pool>,
    lds: Pool,
    barriers: u32,
}

const KIB: u32 = 1024;
/// With those that the hardware reserves.
const MOST_SGPRS: u32 = 112;

const GCN: Processor = Processor {
    simds: 4,
    slots: 10,
    lanes: 64,
    vgprs: pool(256, 4),
    sgprs: Some(pool(800, 1)),
    lds: pool(64 * KIB, 512),
    barriers: 16,
};
const CDNA2: Processor = Processor { slots: 8, vgprs: pool(512, 8), ..GCN };
const RDNA2: Processor = Processor {
    simds: 4,
    slots: 16,
    lanes: 32,
    vgprs: pool(1024, 16),
    sgprs: None,
    lds: pool(128 * KIB, 512),
    barriers: 32,
};

/// The first whose prefix fits decides. A generic target runs on chips that differ, so it has no entry.
#[rustfmt::skip]
const PROCESSORS: &[(&[&str], Processor)] = &[
    (&["gfx90a", "gfx94"], CDNA2),
    (&["gfx950"], Processor { lds: pool(160 * KIB, 1280), ..CDNA2 }),
    (&["gfx90"], GCN),
    (&["gfx101"], Processor { slots: 20, vgprs: pool(1024, 8), ..RDNA2 }),
    (&["gfx1100", "gfx1101", "gfx1151", "gfx120"], Processor { vgprs: pool(1536, 24), ..RDNA2 }),
    (&["gfx103", "gfx110", "gfx115"], RDNA2),
    (&["gfx125"], Processor { lds: pool(320 * KIB, 2048), barriers: 16, ..RDNA2 }),
];

impl Processor {
    fn running(chip: &str, kernel: &KernelResources) -> Option<Self> {
        let &(_, mut own) = PROCESSORS.iter().find(|(names, _)| names.iter().any(|name| chip.starts_with(name)))?;
        match (own.lanes, kernel.wave_size) {
            (64, None | Some(64)) | (32, None | Some(32)) => {}
            (32, Some(64)) => (own.lanes, own.vgprs) = (64, own.vgprs.halved()),
            _ => return None,
        }
        if kernel.cu_mode {
            (own.simds, own.lds.size, own.barriers) = (own.simds / 2, own.lds.size / 2, own.barriers / 2);
        }
        Some(own)
    }

    /// The waves on the fullest SIMD.
    fn spread(self, workgroups: u32, waves_each: u32) -> u32 {
        workgroups.saturating_mul(waves_each).div_ceil(self.simds)
    }

    fn most_workgroups(self, waves_each: u32) -> u32 {
        let by_slots = self.slots * self.simds / waves_each;
        // A workgroup of one wave needs no barrier.
        if waves_each == 1 { by_slots } else { by_slots.min(self.barriers) }
    }
}

/// `lds_bytes` is that of a workgroup, dynamic LDS included. Gives `None` if something unknown could lower the limit.
/// A kernel whose wave size is not known is taken to have the chip's usual one.
pub fn occupancy_limit(
    chip: &str,
    kernel: &KernelResources,
    workgroup_size: u32,
    lds_bytes: Option<u32>,
) -> Option<OccupancyLimit> {
    let processor = Processor::running(chip, kernel)?;
    let waves_each = Some(workgroup_size.div_ceil(processor.lanes)).filter(|&waves| waves > 0)?;
    let most_workgroups = processor.most_workgroups(waves_each);

    let by_lds = |bytes| processor.spread(processor.lds.holders(bytes), waves_each);
    let by_sgprs = |sgprs| processor.sgprs.map_or(u32::MAX, |pool| pool.holders(sgprs));
    // Each limit, if it is known, and the lowest that it could be.
    let limits = [
        (Limiter::Hardware, Some(processor.spread(most_workgroups, waves_each)), 1),
        (Limiter::Lds, lds_bytes.map(by_lds), 1),
        (Limiter::Vgprs, kernel.vgprs.map(|vgprs| processor.vgprs.holders(vgprs)), 1),
        (Limiter::Sgprs, kernel.sgprs.map(by_sgprs), by_sgprs(MOST_SGPRS)),
    ];
    let (waves, limiter) = limits.iter().filter_map(|&(limiter, waves, _)| Some((waves?, limiter))).min()?;
    if waves == 0 || limits.iter().any(|&(_, known, lowest)| known.is_none() && lowest < waves) {
        return None;
    }

    let workgroups = waves * processor.simds / waves_each + 1;
    let next = (workgroups <= most_workgroups).then(|| {
        let waves = processor.spread(workgroups, waves_each);
        NextLevel {
            waves,
            vgprs_to_save: kernel.vgprs.map(|vgprs| processor.vgprs.excess(vgprs, waves)),
            sgprs_to_save: processor.sgprs.map_or(Some(0), |pool| Some(pool.excess(kernel.sgprs?, waves))),
            lds_bytes_to_save: lds_bytes.map(|bytes| processor.lds.excess(bytes, workgroups)),
        }
    });
    Some(OccupancyLimit { waves, limiter, next })
}
