//! Rewrites the plans that Ballista 55 mishandles as it cuts a stage into tasks.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_expr::expressions::{Column, lit};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::joins::{CrossJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::projection::{ProjectionExec, ProjectionExpr};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{ExecutionPlanProperties, Partitioning};

use super::{Plan, source};

/// The node's inputs are mended already.
pub(super) fn mended(node: Plan) -> Result<Transformed<Plan>> {
    if node.is::<UnionExec>() {
        return node.map_children(|branch| {
            Ok(if needs_own_stage(&branch) { Transformed::yes(shuffled(branch)?) } else { Transformed::no(branch) })
        });
    }
    if let ([input], [Some(needed)]) = (&node.children()[..], &node.required_input_ordering()[..])
        && !input.equivalence_properties().ordering_satisfy_requirement(needed.first().clone())?
    {
        // Those shuffles have undone an order. Without one more, the scheduler would move the sort into the branches.
        let sort = SortExec::new(needed.first().clone().into(), shuffled((*input).clone())?);
        let sort: Plan = Arc::new(sort.with_preserve_partitioning(true));
        return node.map_children(|_| Ok(Transformed::yes(sort.clone())));
    }
    Ok(match node.fetch().filter(|_| source::<MemorySourceConfig>(&node).is_some()) {
        // The scheduler drops the limit of rows in memory as it deals them out.
        Some(limit) => Transformed::yes(Arc::new(LocalLimitExec::new(node, limit))),
        None => Transformed::no(node),
    })
}

/// Each task of a union gets all its branches, with no partitions in those that are not the task's own.
fn needs_own_stage(branch: &Plan) -> bool {
    if let Some(sort) = branch.downcast_ref::<SortExec>() {
        // An executor that was built with debug assertions panics at a sort of no partitions.
        return sort.preserve_partitioning();
    }
    if branch.is::<CrossJoinExec>() || branch.is::<NestedLoopJoinExec>() {
        // The scheduler may swap its sides later, and every task would then give all its rows.
        return true;
    }
    // These are swapped for an operator with metrics. The scheduler then rejects some tasks' reports, and the job hangs.
    let has_no_metrics = branch.is::<EmptyExec>() || branch.is::<PlaceholderRowExec>();
    has_no_metrics || !branch.is::<RepartitionExec>() && branch.children().into_iter().any(needs_own_stage)
}

/// The same rows, through a stage of their own.
fn shuffled(plan: Plan) -> Result<Plan> {
    let schema = plan.schema();
    if schema.fields().is_empty() {
        // A count reads no column, but a shuffle needs one.
        let padded = ProjectionExec::try_new([(lit(0), "padding".to_owned())], plan)?;
        return Ok(Arc::new(ProjectionExec::try_new(Vec::<ProjectionExpr>::new(), shuffled(Arc::new(padded))?)?));
    }
    let keys = schema.fields().iter().enumerate().map(|(at, field)| Arc::new(Column::new(field.name(), at)) as _);
    let partitioning = Partitioning::Hash(keys.collect(), plan.output_partitioning().partition_count());
    Ok(Arc::new(RepartitionExec::try_new(plan, partitioning)?))
}
