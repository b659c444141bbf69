//! Fits DataFusion's effort to a statement. One over a table of detail spends its time on rows, and gains from every
//! optimisation. A canned query has few rows and a large plan, and spends its time being planned.

use anyhow::Result;
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::datasource::source_as_provider;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::{EmptyRelation, LogicalPlan};
use datafusion::prelude::DataFrame;

use super::provider::DatasetTable;
use super::scope::Scope;
use crate::tables::{Role, Table};

/// A join holds a side of up to this size in one table. Splitting it by key would split the long side too.
const WHOLE_SIDE_ROWS: usize = 4 << 20;
const WHOLE_SIDE_BYTES: usize = 256 << 20;

/// On the program's own canned queries, these take more time than they save.
const IDLE_RULES: [&str; 8] = [
    "eliminate_cross_join",
    "common_sub_expression_eliminate",
    "extract_leaf_expressions",
    "push_down_leaf_projections",
    "CombinePartialFinalAggregate",
    "FilterPushdown",
    "FilterPushdown(Post)",
    "ProjectionPushdown",
];

pub(super) fn tuned(frame: DataFrame, scope: &Scope, is_canned: bool) -> Result<DataFrame> {
    let (mut state, mut plan) = frame.into_parts();
    let reads_detail = scans(&plan, |table| table.role == Role::Detail)?;
    let optimizer = &mut state.config_mut().options_mut().optimizer;
    if reads_detail {
        optimizer.hash_join_single_partition_threshold_rows = WHOLE_SIDE_ROWS;
        optimizer.hash_join_single_partition_threshold = WHOLE_SIDE_BYTES;
        // The range of a join's keys skips row groups. It is simplified again for each file, which only pays here.
        optimizer.enable_join_dynamic_filter_pushdown = true;
        optimizer.hash_join_inlist_pushdown_max_size = 0;
    } else if is_canned {
        // They are written to need no second pass.
        optimizer.max_passes = 1;
        plan = without_empty_tables(plan, scope)?;
        state = with_fewer_rules(state);
    }
    Ok(DataFrame::new(state, plan))
}

fn with_fewer_rules(state: SessionState) -> SessionState {
    let logical = state.optimizers().iter().filter(|rule| !IDLE_RULES.contains(&rule.name())).cloned().collect();
    let physical =
        state.physical_optimizers().iter().filter(|rule| !IDLE_RULES.contains(&rule.name())).cloned().collect();
    SessionStateBuilder::new_from_existing(state)
        .with_optimizer_rules(logical)
        .with_physical_optimizer_rules(physical)
        .build()
}

/// The optimiser then drops all that is built on them, such as the part of a query that is for another kind of recording.
fn without_empty_tables(plan: LogicalPlan, scope: &Scope) -> Result<LogicalPlan> {
    let emptied = plan.transform_up_with_subqueries(|node| {
        let Some(table) = scanned(&node).filter(|table| table.role == Role::Plain) else {
            return Ok(Transformed::no(node));
        };
        let snapshot = scope.snapshot_for(table);
        // The scan reports a manifest that cannot be read.
        if !snapshot.files(table).is_ok_and(|files| files.is_empty()) {
            return Ok(Transformed::no(node));
        }
        scope.note_scan(table, snapshot);
        let empty = EmptyRelation { produce_one_row: false, schema: node.schema().clone() };
        Ok(Transformed::yes(LogicalPlan::EmptyRelation(empty)))
    });
    Ok(emptied?.data)
}

fn scans(plan: &LogicalPlan, is_wanted: impl Fn(&Table) -> bool) -> Result<bool> {
    let end = plan.apply_with_subqueries(|node| {
        Ok(if scanned(node).is_some_and(&is_wanted) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
    });
    Ok(end? == TreeNodeRecursion::Stop)
}

fn scanned(node: &LogicalPlan) -> Option<&'static Table> {
    let LogicalPlan::TableScan(scan) = node else { return None };
    Some(source_as_provider(&scan.source).ok()?.downcast_ref::<DatasetTable>()?.table)
}
