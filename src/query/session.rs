//! Runs SQL on a dataset, behind a blocking interface that streams batches.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};
use arrow::array::RecordBatch;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::datasource::ViewTable;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use object_store::local::LocalFileSystem;

use super::answer::{plain, some_of, texts};
use super::canned::expanded;
use super::engine::Engine;
use super::provider::{DatasetTable, STORE};
use super::scope::Scope;
use super::{Answer, Filters, Request, views};
use crate::dataset::Dataset;
use crate::tables;

/// A prune of many captures can outdate one snapshot after another, so each pause is a step longer than the last.
const MOST_RETRIES: u32 = 100;
const PAUSE_STEP: Duration = Duration::from_millis(10);

pub struct Session {
    context: SessionContext,
    engine: Engine,
    dataset: Dataset,
}

impl Session {
    pub fn new(dataset: Dataset) -> Result<Self> {
        let mut config = SessionConfig::new().with_information_schema(true);
        // A join's keys would become a filter that is simplified again for each file, which costs more than the scan.
        config.options_mut().optimizer.enable_join_dynamic_filter_pushdown = false;
        let context = SessionContext::new_with_config(config);
        let store = LocalFileSystem::new_with_prefix(dataset.path())?;
        context.register_object_store(ObjectStoreUrl::parse(STORE)?.as_ref(), Arc::new(store));
        Ok(Self { context, engine: Engine::new()?, dataset })
    }

    /// From now on, a thread that waits for a statement or its rows calls `check` first, and then many times a second.
    /// An error cancels the statement and is returned as it is. By default that is [`crate::interrupt::check`].
    pub fn cancel_when(&mut self, check: impl Fn() -> Result<()> + Send + Sync + 'static) {
        self.engine.check = Arc::new(check);
    }

    /// Runs one statement on the captures that are committed now.
    pub fn sql(&mut self, sql: &str) -> Result<Answer> {
        self.sql_with(sql, BTreeMap::new())
    }

    /// Like [`Self::sql`], with a value for each `$name`. The keys have no `$`.
    pub fn sql_with(&mut self, sql: &str, values: BTreeMap<String, ScalarValue>) -> Result<Answer> {
        self.start(sql, values, &Filters::default())
    }

    /// Like [`Self::sql`], with the filters applied to the views as in a canned query.
    pub fn filtered(&mut self, sql: &str, filters: &Filters) -> Result<Answer> {
        self.start(&expanded(sql, filters), filters.values().into_iter().collect(), filters)
    }

    pub fn canned(&mut self, request: &Request) -> Result<Answer> {
        // Planning is most of a canned query's time, and they are written to need no second pass.
        let passes = self.set_optimizer_passes(1);
        let answer = self.start(&request.sql(), request.values(), &request.filters);
        self.set_optimizer_passes(passes);
        let mut answer = answer?;
        answer.describe(request);
        if answer.is_empty()? {
            let needs = request.query.header.needs.as_deref().unwrap_or("another kind of recording");
            let why = self.why_empty(&answer, &request.filters, &format!("`{}` needs {needs}", request.query.name))?;
            answer.notes.entry(why).or_default();
        }
        Ok(answer)
    }

    /// Returns the number before.
    fn set_optimizer_passes(&self, passes: usize) -> usize {
        let state = self.context.state_ref();
        std::mem::replace(&mut state.write().config_mut().options_mut().optimizer.max_passes, passes)
    }

    /// Blames the filters if they match nothing, and else says what was `needed`.
    pub fn why_empty(&mut self, answer: &Answer, filters: &Filters, needed: &str) -> Result<String> {
        if self.dataset.snapshot()?.captures().len() == 0 {
            return Ok("the dataset has no captures".to_owned());
        }
        if answer.scope.capture_count() == 0 {
            let filters = Filters { kernel: None, ..filters.clone() };
            return Ok(format!("no capture matches {filters}; `summary` lists the captures"));
        }
        if filters.kernel.is_some() {
            let matching = format!("select kernel from {}", Filters::VIEW);
            if self.filtered(&matching, filters)?.is_empty()? {
                let mut names = Vec::new();
                for batch in self.start("select distinct name from kernels order by name", BTreeMap::new(), filters)? {
                    names.extend(texts(&batch?, 0)?);
                }
                let known = if names.is_empty() {
                    "none has a name".into()
                } else {
                    format!("the kernels are {}", some_of(&names))
                };
                return Ok(format!("no kernel matches {filters}; {known}"));
            }
        }
        Ok(format!("{needed}; `summary` and the table `diagnostics` say what was recorded"))
    }

    /// Makes rows known to later statements under a name.
    pub fn add_table(&mut self, name: &str, rows: RecordBatch) -> Result<()> {
        self.context.register_batch(name, rows).map(drop).map_err(plain)
    }

    /// A statement that loses a file to a newer revision starts again, as long as it has given no rows.
    fn start(&mut self, sql: &str, values: BTreeMap<String, ScalarValue>, filters: &Filters) -> Result<Answer> {
        let mut retries = 0;
        loop {
            let scope = Arc::new(Scope::new(&self.dataset, |capture| filters.admits(capture))?);
            self.context.state_ref().write().config_mut().set_extension(scope.clone());
            match self.engine.wait_for(async { with_first_rows(self.execute(sql, &values).await?).await })? {
                Ok(stream) => return Ok(Answer::new(stream, self.engine.clone(), scope)),
                Err(error) if !scope.is_outdated() => return Err(error),
                Err(error) if retries == MOST_RETRIES => {
                    return Err(error.context("captures kept being replaced or pruned while the statement ran"));
                }
                Err(_) => thread::sleep(PAUSE_STEP * retries),
            }
            retries += 1;
        }
    }

    async fn execute(&self, sql: &str, values: &BTreeMap<String, ScalarValue>) -> Result<SendableRecordBatchStream> {
        let mut plan = self.plan(sql).await.map_err(plain)?;
        if plan.exists(|node| Ok(matches!(node, LogicalPlan::Dml(_) | LogicalPlan::Copy(_))))? {
            bail!("SQL only reads here; to save a result, give -o FILE");
        }
        if !values.is_empty() {
            plan = plan.with_param_values(values.clone().into_iter().collect_vec()).map_err(plain)?;
        }
        let frame = self.context.execute_logical_plan(plan).await.map_err(plain)?;
        frame.execute_stream().await.map_err(plain)
    }

    /// Tables and views join the catalog when a statement first names them.
    async fn plan(&self, sql: &str) -> Result<LogicalPlan, DataFusionError> {
        let state = self.context.state();
        let statement = state.sql_to_statement(sql, &state.config_options().sql_parser.dialect)?;
        let references = state.resolve_table_references(&statement)?;
        let lists_all = references.iter().any(|reference| reference.schema() == Some("information_schema"));
        let is_due = |name: &str| {
            (lists_all || references.iter().any(|reference| reference.table() == name))
                && !self.context.table_exist(name).unwrap_or(false)
        };
        for table in tables::ALL.iter().filter(|table| is_due(table.name)) {
            self.context.register_table(table.name, Arc::new(DatasetTable::new(table)))?;
        }
        for view in views().iter().filter(|view| is_due(view.name)) {
            let sql = view.expanded(&Filters::default());
            let plan = Box::pin(self.plan(&sql)).await?;
            let plan = state.analyzer().execute_and_check(plan, state.config_options(), |_, _| {})?;
            self.context.register_table(view.name, Arc::new(ViewTable::new(plan, Some(sql))))?;
        }
        state.statement_to_plan(statement).await
    }
}

/// The same stream, once it has rows to give or has ended.
async fn with_first_rows(stream: SendableRecordBatchStream) -> Result<SendableRecordBatchStream> {
    let schema = stream.schema();
    let mut rest = stream.try_filter(|batch| future::ready(batch.num_rows() > 0)).fuse();
    let first = rest.try_next().await.map_err(plain)?;
    Ok(Box::pin(RecordBatchStreamAdapter::new(schema, stream::iter(first.map(Ok)).chain(rest))))
}
