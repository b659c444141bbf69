//! The columns of `dispatches` that say how many waves fit on a SIMD.

use crate::isa::{NextLevel, occupancy_limit};
use crate::model::KernelResources;
use crate::tables::DispatchRow;

/// Leaves them null where the chip, the workgroup or the kernel's needs are not known.
pub fn fill(row: &mut DispatchRow, chip: Option<&str>, kernel: &KernelResources) {
    let narrow = |value: Option<i64>| u32::try_from(value?).ok();
    let known = chip.zip(narrow(row.workgroup_size));
    let limit = known.and_then(|(chip, size)| occupancy_limit(chip, kernel, size, narrow(row.lds_bytes)));
    let next = |part: fn(NextLevel) -> Option<u32>| part(limit?.next?).map(i64::from);
    row.wave_limit = limit.map(|limit| limit.waves.into());
    row.limiter = limit.map(|limit| limit.limiter);
    row.next_wave_limit = next(|next| Some(next.waves));
    row.vgprs_to_save = next(|next| next.vgprs_to_save);
    row.sgprs_to_save = next(|next| next.sgprs_to_save);
    row.lds_bytes_to_save = next(|next| next.lds_bytes_to_save);
}
