//! Runs SQL on a dataset, behind a blocking interface that streams batches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{ScalarValue, TableReference};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::{SessionConfig, SessionContext};
use futures::{FutureExt, StreamExt, TryStreamExt, future, stream};

use super::answer::{plain, some_of, texts};
use super::canned::expanded;
use super::engine::Engine;
use super::limits::{Joins, OutOfMemory, check_setting};
use super::provider::STORE;
use super::scope::Scope;
use super::{Answer, Filters, Limits, Request, plan, tuning};
use crate::dataset::Dataset;

/// A prune of many captures can outdate one snapshot after another, so each pause is a step longer than the last.
const MOST_RETRIES: u32 = 100;
const PAUSE_STEP: Duration = Duration::from_millis(10);

/// What a statement may read of a dataset as it is now.
type NewScope<'a> = dyn Fn(&Dataset) -> Result<Scope> + 'a;

pub struct Session {
    context: SessionContext,
    engine: Engine,
    dataset: Dataset,
    /// The statement that is starting is one of the program's own canned queries.
    is_canned: bool,
}

impl Session {
    pub fn new(dataset: Dataset) -> Result<Self> {
        Self::within(dataset, Limits::default())
    }

    pub fn within(dataset: Dataset, limits: Limits) -> Result<Self> {
        let mut config = default_config();
        let environment = limits.apply(&mut config).build_arc()?;
        Self::with(SessionContext::new_with_config_rt(config, environment), Engine::new()?, dataset)
    }

    /// Its statements run on a Ballista cluster. `executor_keys` lets executors find their own credentials for S3.
    #[cfg(feature = "cluster")]
    pub fn on_cluster(dataset: Dataset, scheduler: super::SchedulerUrl, executor_keys: bool) -> Result<Self> {
        let engine = Engine::new()?;
        let mut config = default_config();
        let environment = Limits::default().apply(&mut config).build_arc()?;
        let context = super::cluster::context(config, environment, &dataset, scheduler, executor_keys);
        Self::with(engine.wait_for(context)??, engine, dataset)
    }

    fn with(context: SessionContext, engine: Engine, dataset: Dataset) -> Result<Self> {
        context.register_object_store(ObjectStoreUrl::parse(STORE)?.as_ref(), dataset.object_store()?);
        Ok(Self { context, engine, dataset, is_canned: false })
    }

    pub fn dataset(&self) -> &Dataset {
        &self.dataset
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
        let sql = request.sql()?;
        self.is_canned = request.query.user.is_none();
        let answer = self.start_canned(&sql, request);
        self.is_canned = false;
        let mut answer = match &request.query.user {
            Some(file) => answer.with_context(|| format!("in {}", file.path.display()))?,
            None => answer?,
        };
        answer.describe(request);
        if answer.is_empty()? {
            let needs = request.query.header.needs.as_ref();
            let needed = needs.map_or("found no rows".to_owned(), |needs| format!("needs {needs}"));
            let why = self.why_empty(&answer, &request.filters, &format!("`{}` {needed}", request.query.name))?;
            answer.notes.entry(why).or_default();
        }
        Ok(answer)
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

    /// Rows that were made elsewhere, to be written like any result.
    pub fn answer_with(&self, rows: RecordBatch) -> Result<Answer> {
        let stream = Box::pin(RecordBatchStreamAdapter::new(rows.schema(), stream::iter([Ok(rows)])));
        Ok(Answer::new(stream, self.engine.clone(), Arc::new(Scope::new(&self.dataset, |_| false)?)))
    }

    /// The tables and views that statements have made, with the names of their columns.
    pub fn own_tables(&self) -> BTreeMap<String, Vec<String>> {
        let is_own = |name: &String| plan::built_in_names().all(|taken| taken != name);
        let with_columns = |name: String| {
            // The catalog is in memory, so it never has to wait.
            let table = self.context.table_provider(TableReference::bare(name.as_str())).now_or_never()?.ok()?;
            Some((name, table.schema().fields().iter().map(|field| field.name().clone()).collect()))
        };
        plan::registered(&self.context).into_iter().filter(is_own).filter_map(with_columns).collect()
    }

    pub fn functions(&self) -> Vec<String> {
        let state = self.context.state();
        let names = state.scalar_functions().keys().chain(state.aggregate_functions().keys());
        names.chain(state.window_functions().keys()).cloned().collect()
    }

    /// Files are chosen when a statement is planned, so a query that works out which it needs runs that part first.
    fn start_canned(&mut self, sql: &str, request: &Request) -> Result<Answer> {
        let Some(opened_sql) = request.opened_sql()? else {
            return self.start(sql, request.values(), &request.filters);
        };
        let mut first = self.start(&opened_sql, request.values(), &request.filters)?;
        let mut opened = BTreeSet::new();
        for batch in &mut first {
            opened.extend(batch?.column(0).as_primitive::<Int64Type>().iter().flatten());
        }
        // A capture that was committed in between could change which files it needs.
        let known = first.scope.snapshot();
        self.start_in(sql, request.values(), &|dataset| {
            Ok(Scope::new(dataset, |capture| known.capture(capture.id).is_some())?.opening_only(&opened))
        })
    }

    fn start(&mut self, sql: &str, values: BTreeMap<String, ScalarValue>, filters: &Filters) -> Result<Answer> {
        self.start_in(sql, values, &|dataset| Scope::new(dataset, |capture| filters.admits(capture)))
    }

    /// A statement that runs out of memory starts again with joins that spill.
    fn start_in(&mut self, sql: &str, values: BTreeMap<String, ScalarValue>, scope: &NewScope) -> Result<Answer> {
        let pool = self.context.runtime_env().memory_pool.clone();
        let held_by_others = pool.reserved();
        match self.start_on_current_files(sql, &values, scope) {
            Err(error) if error.is::<OutOfMemory>() => {}
            outcome => return outcome,
        }
        // The tasks of the first attempt hand back their memory as they end.
        (0..MOST_RETRIES).take_while(|_| pool.reserved() > held_by_others).for_each(|_| thread::sleep(PAUSE_STEP));
        Joins::Sorted.apply(self.context.state_ref().write().config_mut());
        let outcome = self.start_on_current_files(sql, &values, scope);
        Joins::Hashed.apply(self.context.state_ref().write().config_mut());
        outcome
    }

    /// A statement that loses a file to a newer revision starts again, as long as it has given no rows.
    fn start_on_current_files(
        &mut self,
        sql: &str,
        values: &BTreeMap<String, ScalarValue>,
        scope: &NewScope,
    ) -> Result<Answer> {
        let mut retries = 0;
        loop {
            let scope = Arc::new(scope(&self.dataset)?);
            self.context.state_ref().write().config_mut().set_extension(scope.clone());
            match self.engine.wait_for(async { with_first_rows(self.execute(sql, values, &scope).await?).await })? {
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

    async fn execute(
        &self,
        sql: &str,
        values: &BTreeMap<String, ScalarValue>,
        scope: &Scope,
    ) -> Result<SendableRecordBatchStream> {
        let plan = plan::plan(&self.context, sql, values, 0).await?;
        if plan.exists(|node| Ok(matches!(node, LogicalPlan::Dml(_) | LogicalPlan::Copy(_))))? {
            bail!("SQL only reads here; to save a result, give -o FILE");
        }
        check_setting(&plan)?;
        let frame = self.context.execute_logical_plan(plan).await.map_err(plain)?;
        #[cfg(feature = "cluster")]
        let frame = super::cluster::with_sound_subqueries(frame)?;
        tuning::tuned(frame, scope, self.is_canned).await?.execute_stream().await.map_err(plain)
    }
}

fn default_config() -> SessionConfig {
    let mut config = SessionConfig::new().with_information_schema(true);
    // A join's keys would become a filter that is simplified again for each file, which costs more than the scan.
    config.options_mut().optimizer.enable_join_dynamic_filter_pushdown = false;
    // Rows keep the order of the view or the canned query that they are selected from.
    config.options_mut().sql_parser.enable_subquery_sort_elimination = false;
    config
}

/// The same stream, once it has rows to give or has ended.
async fn with_first_rows(stream: SendableRecordBatchStream) -> Result<SendableRecordBatchStream> {
    let schema = stream.schema();
    let mut rest = stream.try_filter(|batch| future::ready(batch.num_rows() > 0)).fuse();
    let first = rest.try_next().await.map_err(plain)?;
    Ok(Box::pin(RecordBatchStreamAdapter::new(schema, stream::iter(first.map(Ok)).chain(rest))))
}
