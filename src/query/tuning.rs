//! Fits DataFusion's effort to a statement. One over a table of detail spends its time on rows, and gains from every
//! optimisation. A canned query has few rows and a large plan, and spends its time being planned.

use anyhow::Result;
use datafusion::common::tree_node::{Transformed, TreeNodeRecursion};
use datafusion::datasource::source_as_provider;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::{EmptyRelation, LogicalPlan};
use datafusion::prelude::DataFrame;
use itertools::Itertools;

use super::provider::DatasetTable;
use super::remote::aside;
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

pub(super) async fn tuned(frame: DataFrame, scope: &Scope, is_canned: bool) -> Result<DataFrame> {
    let (mut state, mut plan) = frame.into_parts();
    let tables = scanned_tables(&plan)?;
    let optimizer = &mut state.config_mut().options_mut().optimizer;
    if tables.iter().any(|table| table.role == Role::Detail) {
        optimizer.hash_join_single_partition_threshold_rows = WHOLE_SIDE_ROWS;
        optimizer.hash_join_single_partition_threshold = WHOLE_SIDE_BYTES;
        // The range of a join's keys skips row groups. It is simplified again for each file, which only pays here.
        optimizer.enable_join_dynamic_filter_pushdown = true;
        optimizer.hash_join_inlist_pushdown_max_size = 0;
    } else if is_canned {
        // They are written to need no second pass.
        optimizer.max_passes = 1;
        plan = without_empty_tables(plan, &tables, scope).await?;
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
async fn without_empty_tables(plan: LogicalPlan, tables: &[&'static Table], scope: &Scope) -> Result<LogicalPlan> {
    let mut empty = Vec::new();
    for &table in tables.iter().filter(|table| table.role == Role::Plain) {
        let snapshot = scope.snapshot_for(table).clone();
        scope.note_scan(table, &snapshot);
        if aside(scope.dataset(), move || snapshot.files(table)).await?.is_empty() {
            empty.push(table.name);
        }
    }
    let emptied = plan.transform_up_with_subqueries(|node| {
        Ok(if scanned(&node).is_some_and(|table| empty.contains(&table.name)) {
            let schema = node.schema().clone();
            Transformed::yes(LogicalPlan::EmptyRelation(EmptyRelation { produce_one_row: false, schema }))
        } else {
            Transformed::no(node)
        })
    });
    Ok(emptied?.data)
}

fn scanned_tables(plan: &LogicalPlan) -> Result<Vec<&'static Table>> {
    let mut tables = Vec::new();
    plan.apply_with_subqueries(|node| {
        tables.extend(scanned(node));
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(tables.into_iter().unique_by(|table| table.name).collect())
}

fn scanned(node: &LogicalPlan) -> Option<&'static Table> {
    let LogicalPlan::TableScan(scan) = node else { return None };
    Some(source_as_provider(&scan.source).ok()?.downcast_ref::<DatasetTable>()?.table)
}
