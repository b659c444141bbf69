//! Turns PC samples into rows, a column at a time.

use crate::model::{CodeId, Sample, StallReason};
use crate::tables::{Numbers, PcSamples};

/// Samples of waves that issued carry a reason too, which means nothing.
pub fn stall_reason(sample: &Sample) -> Option<StallReason> {
    sample.snapshot.filter(|snapshot| !snapshot.issued)?.stall_reason
}

pub fn add(columns: &mut PcSamples, samples: &[Sample], code_ids: &[Option<CodeId>]) {
    let each = || samples.iter();
    columns.time_ns.extend(each().map(|sample| sample.time_ns));
    columns.method.extend(each().map(Sample::method));
    columns.dispatch_id.extend(each().map(|sample| sample.dispatch_id));
    columns.code_id.extend(code_ids.iter().copied());
    columns.exec_mask.extend(each().map(|sample| sample.exec_mask));
    columns.active_lanes.extend(each().map(|sample| i64::from(sample.exec_mask.count_ones())));
    columns.correlation_id.extend(each().map(|sample| sample.correlation_id));
    columns.issued.extend(each().map(|sample| Some(sample.snapshot?.issued)));
    columns.stall_reason.extend(each().map(stall_reason));
    columns.instruction_type.extend(each().map(|sample| sample.snapshot?.instruction_type));
    columns.dual_issue.extend(each().map(|sample| sample.snapshot?.dual_issue));
    columns.lock_error.extend(each().map(|sample| sample.snapshot?.lock_error));

    add_group(samples, [&mut columns.wave_count], |sample| Some([Some(sample.snapshot?.wave_count?)]));
    add_group(samples, [&mut columns.external_correlation_id], |sample| Some([Some(sample.external_correlation_id?)]));
    add_group(samples, [&mut columns.wave_in_workgroup], |sample| Some([Some(sample.wave_in_workgroup?)]));
    let workgroup = [&mut columns.workgroup_x, &mut columns.workgroup_y, &mut columns.workgroup_z];
    add_group(samples, workgroup, |sample| Some(sample.workgroup?.map(Some)));
    add_group(samples, [&mut columns.arbiter_issue, &mut columns.arbiter_stall], |sample| {
        sample.snapshot?.arbiter.map(|arbiter| [arbiter.issue, arbiter.stall].map(Some))
    });

    let PcSamples { chiplet, shader_engine, shader_array, cu, simd, slot, workgroup_slot, .. } = columns;
    add_group(samples, [chiplet, shader_engine, shader_array, cu, simd, slot, workgroup_slot], |sample| {
        sample
            .hardware
            .map(|at| [at.chiplet, at.shader_engine, at.shader_array, at.cu, at.simd, at.slot, at.workgroup_slot])
    });
    let PcSamples { microengine_id, pipe_id, hardware_queue_id, vm_id, .. } = columns;
    add_group(samples, [microengine_id, pipe_id, hardware_queue_id, vm_id], |sample| {
        sample.hardware.map(|at| [at.microengine, at.pipe, at.queue, at.vm])
    });
    let PcSamples { load_count, store_count, bvh_count, sample_count, ds_count, km_count, .. } = columns;
    add_group(samples, [load_count, store_count, bvh_count, sample_count, ds_count, km_count], |sample| {
        let counts = sample.snapshot?.memory_counters?;
        Some([counts.load, counts.store, counts.bvh, counts.sample, counts.ds, counts.km].map(Some))
    });
}

/// Columns that a format has all of or none of. Most files have none, which then costs nothing for each row.
fn add_group<T: Copy + Into<i64>, const N: usize>(
    samples: &[Sample],
    columns: [&mut Numbers<i64>; N],
    values: impl Fn(&Sample) -> Option<[Option<T>; N]>,
) {
    if samples.iter().all(|sample| values(sample).is_none()) {
        columns.into_iter().for_each(|column| column.push_nulls(samples.len()));
        return;
    }
    for (position, column) in columns.into_iter().enumerate() {
        column.extend(samples.iter().map(|sample| values(sample)?[position].map(Into::into)));
    }
}
