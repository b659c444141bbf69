//! The memory that statements may use, and how they keep to it.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::{Result, ensure};
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::logical_expr::{LogicalPlan, Statement};
use datafusion::prelude::SessionConfig;

const MIB: usize = 1 << 20;
const LEAST_MEMORY: usize = 32 * MIB;

/// Partitions share the limit, and each needs room to merge what it has spilled.
const MEMORY_A_PARTITION: usize = 512 * MIB;

/// A batch is the least that can spill, so a small limit needs small batches.
const MEMORY_A_BATCH_ROW: usize = 128 << 10;

/// Left alone, the first merge of spilled files takes all that is free, and starves the other sorts.
const FILES_A_MERGE: usize = 4;

/// Settings by which DataFusion allocates before it has seen a row, with the most that `set` may make them.
const LARGEST_SETTINGS: [(&str, u64); 2] =
    [("datafusion.execution.target_partitions", 4096), ("datafusion.execution.batch_size", 1 << 24)];

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Limits {
    /// Let sorts, joins and groupings hold this much, such as 512M or 4G, and spill the rest to TMPDIR
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory_limit: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
#[error("this needs more memory than --memory-limit allows: {0}")]
pub(super) struct OutOfMemory(pub String);

/// `G`, `GB` and `GiB` all mean 1,024 cubed.
pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase();
    let text = text.strip_suffix("ib").or(text.strip_suffix('b')).unwrap_or(&text);
    let in_unit = |(unit, power)| Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * 1024f64.powi(power));
    let bytes = [('k', 1), ('m', 2), ('g', 3), ('t', 4)].into_iter().find_map(in_unit).or(text.parse().ok());
    let bytes = bytes.ok_or("expected a size such as 512M or 4G")? as usize;
    if bytes < LEAST_MEMORY { Err("the least is 32M") } else { Ok(bytes) }
}

pub(super) fn check_setting(plan: &LogicalPlan) -> Result<()> {
    if let LogicalPlan::Statement(Statement::SetVariable(set)) = plan
        && let Some((name, most)) = LARGEST_SETTINGS.iter().find(|(name, _)| *name == set.variable)
    {
        ensure!(set.value.parse().is_ok_and(|value: u64| value <= *most), "{name} takes a number up to {most}");
    }
    Ok(())
}

impl Limits {
    pub(super) fn apply(self, config: &mut SessionConfig) -> RuntimeEnvBuilder {
        // The list of an external table's files would be kept for ever.
        let environment = RuntimeEnvBuilder::new().with_object_list_cache_limit(0);
        let Some(limit) = self.memory_limit else { return environment };
        let execution = &mut config.options_mut().execution;
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // With one partition, DataFusion would never join by sorting.
        execution.target_partitions = cores.min(limit / MEMORY_A_PARTITION).max(2);
        // Each sort sets this aside, and a canned query has tens of them.
        let set_aside = limit / execution.target_partitions / 64;
        execution.sort_spill_reservation_bytes = execution.sort_spill_reservation_bytes.min(set_aside);
        *config = config.clone().with_batch_size((limit / MEMORY_A_BATCH_ROW).clamp(1, config.batch_size()));
        Joins::Hashed.apply(config);
        let pool = Arc::new(FairSpillPool::new(limit));
        environment.with_memory_pool(pool).with_max_spill_merge_fan_in(FILES_A_MERGE)
    }
}

/// Under a limit. Hashing is much faster, but only sorting spills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Joins {
    /// One side is held whole, so that memory runs out before the first row if it does at all.
    Hashed,
    Sorted,
}

impl Joins {
    pub fn apply(self, config: &mut SessionConfig) {
        let optimizer = &mut config.options_mut().optimizer;
        (optimizer.prefer_hash_join, optimizer.repartition_joins) = (self == Self::Hashed, self == Self::Sorted);
    }
}
