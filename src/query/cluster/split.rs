//! Decides what the cluster runs: the whole plan if it can, and else the largest parts that read the dataset's files.
//! The rest, such as a recursive query or `information_schema`, runs here on their rows.

use std::sync::{Arc, LazyLock};

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinType, Result};
use datafusion::config::ConfigOptions;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::TaskContext;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::sanity_checker::SanityCheckPlan;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlanProperties, Partitioning, displayable};
use datafusion::prelude::SessionContext;
use datafusion_proto::bytes::{physical_plan_from_bytes, physical_plan_to_bytes};
use itertools::Itertools;
use object_store::memory::InMemory;
use regex::Regex;

use super::exec::ClusterExec;
use super::mend::mended;
use super::{Cluster, Plan, source};
use crate::query::provider::{STORE, bytes_of};

/// Rows in memory travel inside the plan, and a stock scheduler takes 16 MB in all.
const MOST_BYTES_INLINE: usize = 4 << 20;

/// The operators that are right in any plan when each partition runs in another process. A hash join is not: the
/// scheduler swaps its sides as it learns their sizes, even where the operators above rely on the order of one.
const INDEPENDENT: [&str; 16] = [
    "AggregateExec",
    "BoundedWindowAggExec",
    "CoalescePartitionsExec",
    "CooperativeExec",
    "CrossJoinExec",
    "EmptyExec",
    "FilterExec",
    "GlobalLimitExec",
    "LocalLimitExec",
    "PlaceholderRowExec",
    "ProjectionExec",
    "SortMergeJoinExec",
    "SortPreservingMergeExec",
    "UnionExec",
    "UnnestExec",
    "WindowAggExec",
];

#[derive(Debug)]
pub(super) struct Split {
    cluster: Arc<Cluster>,
    /// Stands in for the scheduler's, to try decoding a plan.
    decoder: Arc<TaskContext>,
}

impl Split {
    pub fn new(cluster: Arc<Cluster>) -> Self {
        let context = SessionContext::new();
        context.register_object_store(cluster.storage.url.as_ref(), Arc::new(InMemory::new()));
        Self { cluster, decoder: context.task_ctx() }
    }

    fn remote(&self, plan: &Plan) -> Result<Option<Plan>> {
        if plan.schema().fields().is_empty() || plan.exists(|node| Ok(!can_run_remotely(node)))? {
            return Ok(None);
        }
        let plan = plan.clone().transform_up(|node| self.for_executors(node)).data()?;
        let is_sound = SanityCheckPlan::new().optimize(plan.clone(), self.decoder.session_config().options()).is_ok();
        Ok((is_sound && self.arrives_intact(&plan))
            .then(|| Arc::new(ClusterExec::new(self.cluster.clone(), plan)) as _))
    }

    fn with_remote_parts(&self, plan: Plan) -> Result<Transformed<Plan>> {
        let mixes_partitions = plan.is::<CoalescePartitionsExec>() || is_plain_repartition(&plan);
        plan.map_children(|child| {
            if !child.exists(|node| Ok(source::<FileScanConfig>(node).is_some()))? {
                return Ok(Transformed::no(child));
            }
            if (mixes_partitions || partitions_mean_nothing(&child))
                && let Some(remote) = self.remote(&child)?
            {
                return Ok(Transformed::yes(remote));
            }
            self.with_remote_parts(child)
        })
    }

    fn for_executors(&self, node: Plan) -> Result<Transformed<Plan>> {
        if let Some(scan) = source::<FileScanConfig>(&node) {
            return Ok(Transformed::yes(DataSourceExec::from_data_source(self.cluster.storage.shared(scan.clone()))));
        }
        mended(node)
    }

    /// The encoding refuses plans that nest deeper than about 45 operators, and could drop what it does not know.
    fn arrives_intact(&self, plan: &Plan) -> bool {
        // The scheduler puts operators of its own on top.
        let sent: Plan = Arc::new(CooperativeExec::new(Arc::new(CooperativeExec::new(plan.clone()))));
        let bytes = physical_plan_to_bytes(sent.clone());
        let arrived = bytes.and_then(|bytes| physical_plan_from_bytes(&bytes, &self.decoder));
        arrived.is_ok_and(|arrived| {
            // Decoding a union can add projections.
            let arrived = text(&arrived);
            let mut arrived = arrived.lines().map(str::trim_start);
            text(&sent).lines().all(|sent| arrived.contains(&sent.trim_start()))
        })
    }
}

impl PhysicalOptimizerRule for Split {
    fn optimize(&self, plan: Plan, _: &ConfigOptions) -> Result<Plan> {
        self.remote(&plan)?.map_or_else(|| self.with_remote_parts(plan).data(), Ok)
    }

    fn name(&self) -> &str {
        "split_for_cluster"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// An operator a line.
fn text(plan: &Plan) -> String {
    // It prints in no fixed order.
    static METADATA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"metadata: \{.*?\}").expect("a valid pattern"));
    METADATA.replace_all(&displayable(plan.as_ref()).indent(false).to_string(), "").into_owned()
}

fn can_run_remotely(node: &Plan) -> bool {
    if let Some(scan) = source::<FileScanConfig>(node) {
        scan.object_store_url.as_str().trim_end_matches('/') == STORE
    } else if let Some(rows) = source::<MemorySourceConfig>(node) {
        rows.partitions().iter().map(|batches| bytes_of(batches)).sum::<usize>() <= MOST_BYTES_INLINE
    } else if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>() {
        use JoinType::{Inner, Right, RightAnti, RightMark, RightSemi};
        // Each task has the whole left side, and would give those of its rows that its own share does not match.
        matches!(join.join_type(), Inner | Right | RightSemi | RightAnti | RightMark) || has_one_partition(join.right())
    } else {
        is_plain_repartition(node) || node.name().starts_with("SortExec") || INDEPENDENT.contains(&node.name())
    }
}

/// Ballista's shuffles keep no order.
fn is_plain_repartition(node: &Plan) -> bool {
    let by_hash = matches!(node.output_partitioning(), Partitioning::Hash(..));
    by_hash && node.downcast_ref::<RepartitionExec>().is_some_and(|repartition| !repartition.preserve_order())
}

fn has_one_partition(plan: &Plan) -> bool {
    plan.output_partitioning().partition_count() == 1
}

/// Whether the operators above are as well served by all rows in one partition.
fn partitions_mean_nothing(plan: &Plan) -> bool {
    let is_arbitrary = matches!(plan.output_partitioning(), Partitioning::UnknownPartitioning(_));
    has_one_partition(plan) || is_arbitrary && plan.output_ordering().is_none()
}
