//! Runs statements on a stock Apache DataFusion Ballista cluster.
//!
//! A statement is planned here as ever, and what goes to the scheduler is the physical plan: plain Parquet scans that
//! name the committed files. A logical plan would have to name them in listing tables, and those take a file that is
//! missing for an empty folder, so a machine without the dataset would answer with fewer rows and no error.

mod exec;
mod job;
mod mend;
mod results;
mod scheduler;
mod split;
mod storage;

use std::sync::Arc;

use anyhow::Result;
use ballista_core::optimizer::ballista_default_optimizer_rules;
use ballista_core::serde::protobuf::KeyValuePair;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::logical_expr::{LogicalPlan, Subquery};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::{DataFrame, Expr, SessionConfig, SessionContext};

use self::scheduler::Scheduler;
pub use self::scheduler::SchedulerUrl;
use self::split::Split;
use self::storage::Storage;
use super::provider::MostIndexBytes;
use crate::dataset::Dataset;

/// Rows from the index travel inside the plan, and a canned query has tens of such scans.
const MOST_INDEX_BYTES: usize = 256 << 10;

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
struct Cluster {
    scheduler: Scheduler,
    storage: Storage,
}

/// A context whose plans run on the cluster. `executor_keys` lets executors find their own credentials for S3.
pub(super) async fn context(
    mut config: SessionConfig,
    environment: Arc<RuntimeEnv>,
    dataset: &Dataset,
    url: SchedulerUrl,
    executor_keys: bool,
) -> Result<SessionContext> {
    let cluster = Cluster { storage: Storage::of(dataset, executor_keys)?, scheduler: Scheduler::new(url)? };
    cluster.scheduler.check_ready().await?;
    plan_for_stages(config.options_mut(), cluster.scheduler.cores().await)?;
    let state = SessionStateBuilder::new_with_default_features()
        .with_config(config.with_extension(Arc::new(MostIndexBytes(MOST_INDEX_BYTES))))
        .with_runtime_env(environment)
        .with_optimizer_rules(ballista_default_optimizer_rules())
        .with_physical_optimizer_rule(Arc::new(Split::new(Arc::new(cluster))));
    Ok(SessionContext::new_with_state(state.build()))
}

/// Turns off what relies on all partitions sharing one process, or does not survive being sent.
fn plan_for_stages(options: &mut ConfigOptions, cores: usize) -> Result<()> {
    // With one partition, DataFusion would never partition a join.
    options.execution.target_partitions = cores.max(2);
    options.set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false")?;
    let optimizer = &mut options.optimizer;
    optimizer.enable_round_robin_repartition = false;
    optimizer.enable_physical_uncorrelated_scalar_subquery = false;
    optimizer.enable_sort_pushdown = false;
    optimizer.prefer_existing_union = true;
    // As in Ballista's own defaults. Joins that sort can spill, and the scheduler leaves them as they are.
    optimizer.prefer_hash_join = false;
    Ok(())
}

/// On a cluster a scalar subquery becomes a join. That works only in a filter or a projection, and would repeat rows
/// where it has several instead of failing. A statement with any other keeps the usual operator, which runs here.
pub(super) fn with_sound_subqueries(frame: DataFrame) -> Result<DataFrame> {
    let (mut state, plan) = frame.into_parts();
    let mut needs_operator = false;
    plan.apply_with_subqueries(|node| {
        let can_join = matches!(node, LogicalPlan::Filter(_) | LogicalPlan::Projection(_));
        node.apply_expressions(|expression| {
            expression.apply(|part| {
                if let Expr::ScalarSubquery(Subquery { subquery, outer_ref_columns, .. }) = part {
                    let becomes_join = can_join && matches!(subquery.max_rows(), Some(0 | 1));
                    needs_operator |= outer_ref_columns.is_empty() && !becomes_join;
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    state.config_mut().options_mut().optimizer.enable_physical_uncorrelated_scalar_subquery |= needs_operator;
    Ok(DataFrame::new(state, plan))
}

impl Cluster {
    /// What the scheduler and the executors are to run a job with. Anyone who can reach the scheduler can read these.
    fn settings(&self, options: &ConfigOptions) -> Vec<KeyValuePair> {
        let own = options.entries().into_iter().map(|entry| KeyValuePair { key: entry.key, value: entry.value });
        own.chain(self.storage.settings.iter().cloned()).collect()
    }
}

/// What a scan reads, if it is of this kind.
fn source<T: DataSource + 'static>(node: &Plan) -> Option<&T> {
    node.downcast_ref::<DataSourceExec>()?.data_source().downcast_ref()
}
