//! The packed fields of a sample, whose layouts the database itself describes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::database::{Process, get};
use crate::import::sdk::ArbiterBit;
use crate::model::{HardwarePlace, MemoryCounters, Sample};

#[derive(Default)]
pub struct Layout {
    big_endian: bool,
    fields: Vec<(Range<usize>, Field)>,
}

/// Where a field's value goes.
#[derive(Clone, Copy)]
enum Field {
    Hardware(fn(&mut HardwarePlace) -> &mut Option<u8>),
    Memory(fn(&mut MemoryCounters) -> &mut u8),
    WorkgroupAxis(usize),
    WaveInWorkgroup,
    Arbiter(ArbiterBit),
    DualIssue,
    LockError,
}

impl Field {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "hw_id_chiplet" => Self::Hardware(|place| &mut place.chiplet),
            "hw_id_shader_engine_id" => Self::Hardware(|place| &mut place.shader_engine),
            "hw_id_shader_array_id" => Self::Hardware(|place| &mut place.shader_array),
            "hw_id_cu_or_wgp_id" => Self::Hardware(|place| &mut place.cu),
            "hw_id_simd_id" => Self::Hardware(|place| &mut place.simd),
            "hw_id_wave_id" => Self::Hardware(|place| &mut place.slot),
            "hw_id_workgroup_id" => Self::Hardware(|place| &mut place.workgroup_slot),
            "hw_id_microengine_id" => Self::Hardware(|place| &mut place.microengine),
            "hw_id_pipe_id" => Self::Hardware(|place| &mut place.pipe),
            "hw_id_queue_id" => Self::Hardware(|place| &mut place.queue),
            "hw_id_vm_id" => Self::Hardware(|place| &mut place.vm),
            "workgroup_id_x" => Self::WorkgroupAxis(0),
            "workgroup_id_y" => Self::WorkgroupAxis(1),
            "workgroup_id_z" => Self::WorkgroupAxis(2),
            "wave_in_group" => Self::WaveInWorkgroup,
            "dual_issue_valu" => Self::DualIssue,
            "sampling_lock_error" => Self::LockError,
            "memory_counter_load" => Self::Memory(|counters| &mut counters.load),
            "memory_counter_store" => Self::Memory(|counters| &mut counters.store),
            "memory_counter_bvh" => Self::Memory(|counters| &mut counters.bvh),
            "memory_counter_sample" => Self::Memory(|counters| &mut counters.sample),
            "memory_counter_ds" => Self::Memory(|counters| &mut counters.ds),
            "memory_counter_km" => Self::Memory(|counters| &mut counters.km),
            _ => Self::Arbiter(ArbiterBit::named(name)?),
        })
    }
}

/// Adds the layouts of samples, by their ids.
pub fn read_layouts(process: &Process, layouts: &mut BTreeMap<i64, Layout>) -> anyhow::Result<()> {
    let query = "SELECT s.id, s.byte_order, f.name, f.offset, f.size
                 FROM {info_blob_schema} s JOIN {info_blob_field} f ON f.schema_id = s.id
                 WHERE s.source_table = 'rocpd_gpu_pc_sample'";
    process.each(query, |row| {
        let layout = layouts.entry(row.get("id")?).or_default();
        layout.big_endian = get::<String>(row, "byte_order").as_deref() == Some("big");
        let field = || {
            let (offset, size) = (usize::from(get::<u16>(row, "offset")?), usize::from(get::<u8>(row, "size")?));
            Some((offset..offset + size, Field::named(&get::<String>(row, "name")?)?)).filter(|_| matches!(size, 1..=8))
        };
        layout.fields.extend(field());
        Ok(())
    })
}

impl Layout {
    /// A field that the blob is too short for stays unknown.
    pub fn unpack(&self, blob: &[u8], sample: &mut Sample) {
        let mut workgroup = [None; 3];
        for (range, field) in &self.fields {
            let Some(bytes) = blob.get(range.clone()) else { continue };
            let append = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
            let value = if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
            match (*field, &mut sample.snapshot) {
                (Field::Hardware(part), _) => *part(sample.hardware.get_or_insert_default()) = value.try_into().ok(),
                (Field::WorkgroupAxis(axis), _) => workgroup[axis] = value.try_into().ok(),
                (Field::WaveInWorkgroup, _) => sample.wave_in_workgroup = value.try_into().ok(),
                (_, None) => {}
                (Field::Arbiter(bit), Some(snapshot)) => bit.set(snapshot, value != 0),
                (Field::DualIssue, Some(snapshot)) => snapshot.dual_issue = Some(value != 0),
                (Field::LockError, Some(snapshot)) => snapshot.lock_error = Some(value != 0),
                (Field::Memory(counter), Some(snapshot)) => {
                    *counter(snapshot.memory_counters.get_or_insert_default()) = value.try_into().unwrap_or(u8::MAX);
                }
            }
        }
        if let [Some(x), Some(y), Some(z)] = workgroup {
            sample.workgroup = Some([x, y, z]);
        }
    }
}
