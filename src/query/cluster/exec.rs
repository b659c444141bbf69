//! The operator that has the cluster run the plan below it.

use std::fmt;
use std::sync::Arc;

use ballista_core::serde::protobuf::ExecuteQueryParams;
use ballista_core::serde::protobuf::execute_query_params::Query;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};
use datafusion_proto::bytes::physical_plan_to_bytes;
use futures::{TryStreamExt, stream};

use super::job::Failed;
use super::{Cluster, results};

/// It has one partition, in which those of its plan follow each other.
#[derive(Debug)]
pub(super) struct ClusterExec {
    cluster: Arc<Cluster>,
    plan: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl ClusterExec {
    pub fn new(cluster: Arc<Cluster>, plan: Arc<dyn ExecutionPlan>) -> Self {
        let mut properties = plan.properties().clone();
        if plan.output_partitioning().partition_count() != 1 {
            let (nothing_known, one) =
                (EquivalenceProperties::new(plan.schema()), Partitioning::UnknownPartitioning(1));
            properties =
                Arc::new(PlanProperties::new(nothing_known, one, plan.pipeline_behavior(), plan.boundedness()));
        }
        Self { cluster, plan, properties }
    }
}

impl DisplayAs for ClusterExec {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "ClusterExec: scheduler={}", self.cluster.scheduler.url)
    }
}

impl ExecutionPlan for ClusterExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    /// So that `explain` shows it.
    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.plan]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(self.cluster.clone(), children.pop().unwrap_or_else(|| self.plan.clone()))))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let query = ExecuteQueryParams {
            query: Some(Query::PhysicalPlan(physical_plan_to_bytes(self.plan.clone())?.into())),
            settings: self.cluster.settings(context.session_config().options()),
            session_id: context.session_id(),
            operation_id: String::new(),
        };
        let rows = stream::once(results::rows(self.cluster.scheduler.clone(), query)).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows.map_err(explain))))
    }
}

/// A `Plan` error is the one kind that is shown as it is.
fn explain(error: anyhow::Error) -> DataFusionError {
    let Some(Failed(report)) = error.downcast_ref() else { return DataFusionError::Plan(format!("{error:#}")) };
    let cause = report.split_once("execution error: ").map_or(report.as_str(), |(_, cause)| cause).trim();
    let advice = if cause.contains("NotFound") { "; each executor needs the dataset at the same path" } else { "" };
    DataFusionError::Plan(format!("the job failed on the cluster: {}{advice}", without_wrappers(cause)))
}

/// Executors report errors in Rust's notation for debugging, inside layers that say nothing.
fn without_wrappers(error: &str) -> &str {
    const WRAPPERS: [&str; 5] = ["DataFusionError(", "Shared(", "External(", "ArrowError(", "ParquetError("];
    let inside = WRAPPERS.iter().find_map(|wrapper| error.strip_prefix(wrapper)?.strip_suffix(')'));
    inside.map_or(error, without_wrappers)
}
