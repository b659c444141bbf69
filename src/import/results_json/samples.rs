//! PC samples, host-trap and stochastic.

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::collection::{Axes, Correlation};
use super::outline::Process;
use super::records::{self, Rejects};
use crate::import::InputFile;
use crate::import::sdk::{self, ArbiterBit, Batches, nonzero};
use crate::model::{
    CodeObjectId, Diagnostic, HardwarePlace, InstructionType, MemoryCounters, Sample, SampleBatch, WaveSnapshot,
};

pub fn samples(
    file: &InputFile,
    process: Option<&str>,
    sink: &mut dyn FnMut(&SampleBatch) -> anyhow::Result<()>,
) -> anyhow::Result<Vec<Diagnostic>> {
    let contents = file.contents()?;
    let process = Process::find(file, &contents, process)?;
    let (mut batches, mut rejects) = (Batches::new(sink), Rejects::default());
    for list in [process.host_trap, process.stochastic] {
        records::for_each(&contents, list, &mut rejects, records::deserialize, |Entry { record, inst_index }| {
            let index = inst_index.unwrap_or(-1);
            let describe = || (listed(&process.strings.instructions, index), listed(&process.strings.comments, index));
            let pc = record.pc.as_ref().map(|pc| (pc.code_object_id, pc.code_object_offset));
            batches.push(record.sample(), pc, index, describe)
        })?;
    }
    batches.flush()?;
    Ok(rejects.finding(file, "PC samples").into_iter().collect())
}

/// Unknown code has the index -1.
fn listed(strings: &[String], index: i64) -> &str {
    usize::try_from(index).ok().and_then(|index| strings.get(index)).map_or("", String::as_str)
}

#[derive(Deserialize)]
struct Entry {
    record: Record,
    inst_index: Option<i64>,
}

#[derive(Deserialize)]
struct Record {
    timestamp: i64,
    exec_mask: u64,
    pc: Option<Offset>,
    #[serde(default)]
    dispatch_id: i64,
    #[serde(default)]
    corr_id: Correlation,
    hw_id: Option<Hardware>,
    wrkgrp_id: Option<Axes>,
    wave_in_grp: Option<u32>,
    wave_issued: Option<u8>,
    #[serde(default, deserialize_with = "instruction_type")]
    inst_type: Option<InstructionType>,
    wave_cnt: Option<u16>,
    #[serde(default, deserialize_with = "snapshot")]
    snapshot: WaveSnapshot,
    flags: Option<Flags>,
    memory_counters: Option<Counters>,
}

#[derive(Deserialize)]
struct Offset {
    code_object_id: CodeObjectId,
    code_object_offset: u64,
}

#[derive(Deserialize)]
struct Flags {
    has_mem_cnt: Option<u8>,
}

#[derive(Deserialize)]
struct Hardware(#[serde(with = "HardwareKeys")] HardwarePlace);

#[derive(Deserialize)]
#[serde(remote = "HardwarePlace")]
struct HardwareKeys {
    chiplet: Option<u8>,
    #[serde(rename = "shader_engine_id")]
    shader_engine: Option<u8>,
    #[serde(rename = "shader_array_id")]
    shader_array: Option<u8>,
    #[serde(rename = "cu_or_wgp_id")]
    cu: Option<u8>,
    #[serde(rename = "simd_id")]
    simd: Option<u8>,
    #[serde(rename = "wave_id")]
    slot: Option<u8>,
    #[serde(rename = "workgroup_id ", alias = "workgroup_id")]
    workgroup_slot: Option<u8>,
    #[serde(rename = "microengine_id")]
    microengine: Option<u8>,
    #[serde(rename = "pipe_id")]
    pipe: Option<u8>,
    #[serde(rename = "queue_id")]
    queue: Option<u8>,
    #[serde(rename = "vm_id")]
    vm: Option<u8>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counters {
    load_cnt: u8,
    store_cnt: u8,
    bvh_cnt: u8,
    sample_cnt: u8,
    ds_cnt: u8,
    km_cnt: u8,
}

impl Record {
    fn sample(self) -> Sample {
        let measured = self.flags.and_then(|flags| flags.has_mem_cnt) != Some(0);
        let memory_counters = self.memory_counters.filter(|_| measured).map(|counters| MemoryCounters {
            load: counters.load_cnt,
            store: counters.store_cnt,
            bvh: counters.bvh_cnt,
            sample: counters.sample_cnt,
            ds: counters.ds_cnt,
            km: counters.km_cnt,
        });
        Sample {
            time_ns: self.timestamp,
            exec_mask: self.exec_mask,
            dispatch_id: nonzero(self.dispatch_id),
            correlation_id: nonzero(self.corr_id.internal),
            external_correlation_id: nonzero(self.corr_id.external.cast_signed()),
            site: 0,
            snapshot: self.wave_issued.map(|issued| WaveSnapshot {
                issued: issued != 0,
                instruction_type: self.inst_type,
                wave_count: self.wave_cnt,
                memory_counters,
                ..self.snapshot
            }),
            hardware: self.hw_id.map(|Hardware(place)| place),
            workgroup: self.wrkgrp_id.map(Into::into),
            wave_in_workgroup: self.wave_in_grp,
        }
    }
}

fn instruction_type<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<InstructionType>, D::Error> {
    Ok(sdk::instruction_type(<&str>::deserialize(deserializer)?))
}

fn snapshot<'de, D: Deserializer<'de>>(deserializer: D) -> Result<WaveSnapshot, D::Error> {
    deserializer.deserialize_map(SnapshotVisitor)
}

struct SnapshotVisitor;

impl<'de> Visitor<'de> for SnapshotVisitor {
    type Value = WaveSnapshot;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a snapshot")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<WaveSnapshot, A::Error> {
        let mut snapshot = WaveSnapshot::default();
        let flag = |members: &mut A| members.next_value::<u8>().map(|flag| flag != 0);
        while let Some(key) = members.next_key::<&str>()? {
            if let Some(bit) = ArbiterBit::named(key) {
                bit.set(&mut snapshot, flag(&mut members)?);
                continue;
            }
            match key {
                "stall_reason" => snapshot.stall_reason = sdk::stall_reason(members.next_value()?),
                "dual_issue_valu" => snapshot.dual_issue = Some(flag(&mut members)?),
                "lck_err" | "sampling_lock_error" => snapshot.lock_error = Some(flag(&mut members)?),
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(snapshot)
    }
}
