//! Turns SQL into a plan. Tables and views join the catalog when a statement first names them.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use datafusion::common::{ScalarValue, TableReference};
use datafusion::datasource::ViewTable;
use datafusion::error::DataFusionError;
use datafusion::logical_expr::{DdlStatement, Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use itertools::Itertools;

use super::answer::{NOTE_COLUMN, plain};
use super::calls::{self, Call};
use super::provider::DatasetTable;
use super::{Filters, did_you_mean, every_query, views};
use crate::tables;

/// A user's queries can call each other, and so themselves.
const DEEPEST_CALL: usize = 8;

pub(super) async fn plan(
    context: &SessionContext,
    sql: &str,
    values: &BTreeMap<String, ScalarValue>,
    depth: usize,
) -> Result<LogicalPlan> {
    ensure!(depth <= DEEPEST_CALL, "queries call each other more than {DEEPEST_CALL} deep");
    let state = context.state();
    let mut statement = state.sql_to_statement(sql, &state.config_options().sql_parser.dialect).map_err(plain)?;
    let calls = calls::take(&mut statement, values, depth)?;
    let planned = plan_with_calls(context, statement, &calls, depth).await;
    for call in &calls {
        context.deregister_table(TableReference::bare(call.view.as_str()))?;
    }
    let planned = planned?;
    refuse_built_in_name(&planned)?;
    if values.is_empty() {
        return Ok(planned);
    }
    planned.with_param_values(values.clone().into_iter().collect_vec()).map_err(plain)
}

async fn plan_with_calls(
    context: &SessionContext,
    statement: Statement,
    calls: &[Call],
    depth: usize,
) -> Result<LogicalPlan> {
    let state = context.state();
    let references = state.resolve_table_references(&statement).map_err(plain)?;
    let lists_all = references.iter().any(|reference| reference.schema() == Some("information_schema"));
    let is_due = |name: &str| {
        (lists_all || references.iter().any(|reference| reference.table() == name))
            && !context.table_exist(name).unwrap_or(false)
    };
    for table in tables::ALL.iter().filter(|table| is_due(table.name)) {
        context.register_table(table.name, Arc::new(DatasetTable::new(table)))?;
    }
    for view in views().iter().filter(|view| is_due(view.name)) {
        let sql = view.expanded(&Filters::default());
        let plan = Box::pin(plan(context, &sql, &BTreeMap::new(), depth)).await?;
        add_view(context, view.name, plan, Some(sql))?;
    }
    for Call { view, request } in calls {
        let plan = Box::pin(plan(context, &request.unscoped_sql()?, &request.values(), depth + 1)).await?;
        let columns = plan.schema().columns().into_iter().filter(|column| column.name != NOTE_COLUMN).map(Expr::Column);
        add_view(context, view, LogicalPlanBuilder::from(plan).project(columns)?.build()?, None)?;
    }
    state.statement_to_plan(statement).await.map_err(|error| explain(context, error, &references))
}

/// The canned queries would read the new table in place of the one that they mean.
fn refuse_built_in_name(plan: &LogicalPlan) -> Result<()> {
    let name = match plan {
        LogicalPlan::Ddl(DdlStatement::CreateView(view)) => view.name.table(),
        LogicalPlan::Ddl(DdlStatement::CreateMemoryTable(table)) => table.name.table(),
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => table.name.table(),
        _ => return Ok(()),
    };
    ensure!(
        built_in_names().all(|taken| taken != name),
        "`{name}` is one of wavelake's tables or views; choose another name"
    );
    Ok(())
}

pub(super) fn built_in_names() -> impl Iterator<Item = &'static str> {
    tables::ALL.iter().map(|table| table.name).chain(views().iter().map(|view| view.name))
}

fn add_view(context: &SessionContext, name: &str, plan: LogicalPlan, sql: Option<String>) -> Result<()> {
    let state = context.state();
    let plan = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {}).map_err(plain)?;
    context.register_table(TableReference::bare(name), Arc::new(ViewTable::new(plan, sql)))?;
    Ok(())
}

/// The tables and views that statements have named or made so far.
pub(super) fn registered(context: &SessionContext) -> Vec<String> {
    let schema = context.catalog("datafusion").and_then(|catalog| catalog.schema("public"));
    schema.map(|schema| schema.table_names()).unwrap_or_default()
}

/// DataFusion suggests columns and functions, but not tables.
fn explain(context: &SessionContext, error: DataFusionError, references: &[TableReference]) -> anyhow::Error {
    let error = plain(error);
    let message = error.to_string();
    let mut names = references.iter().map(TableReference::table);
    let Some(missing) = names.find(|name| message.ends_with(&format!("'{name}' not found"))) else { return error };
    let calls = every_query().map(|query| format!("{}()", query.name));
    anyhow!(
        "{message}{}",
        did_you_mean(missing, built_in_names().map(Into::into).chain(calls).chain(registered(context)))
    )
}
