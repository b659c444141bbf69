//! The dataset's tables as DataFusion sees them. The small ones come through the index. For the others a provider only
//! chooses files, and the stock Parquet source scans them.

use std::sync::Arc;

use arrow::array::{AsArray, Int64Array, RecordBatch};
use arrow::compute::kernels::coalesce::BatchCoalescer;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DFSchema, Result, Statistics, internal_datafusion_err, project_schema};
use datafusion::datasource::file_format::parquet::transform_schema_to_view;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::DataFusionError;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType, expr_rewriter::unnormalize_col};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use itertools::Itertools;

use super::remote::aside;
use super::scope::Scope;
use crate::dataset::{DataFile, Snapshot};
use crate::tables::{CAPTURE_ID, Role, Table};

/// The store whose root is the dataset. That keeps its name, whatever it is, out of URLs.
pub(super) const STORE: &str = "wavelake://dataset";

/// In the session's configuration, it has a table's files scanned where the index would give more than this.
pub(super) struct MostIndexBytes(pub usize);

/// Roughly, what naming a file takes in a plan.
const BYTES_A_FILE_NAME: usize = 128;

#[derive(Debug)]
pub(super) struct DatasetTable {
    pub table: &'static Table,
    schema: SchemaRef,
}

impl DatasetTable {
    pub fn new(table: &'static Table) -> Self {
        // Its few distinct texts are then not copied for each row.
        let schema = if table.role == Role::Detail {
            Arc::new(transform_schema_to_view(&table.schema()))
        } else {
            table.schema()
        };
        Self { table, schema }
    }

    async fn scan_index(
        &self,
        state: &dyn Session,
        scope: &Scope,
        snapshot: Snapshot,
        projection: Option<&Vec<usize>>,
    ) -> anyhow::Result<Arc<dyn ExecutionPlan>> {
        let wanted = projection.cloned().unwrap_or_else(|| (0..self.table.columns.len()).collect());
        let read = wanted.iter().copied().chain([0]).sorted().dedup().collect_vec();
        let schema = Arc::new(self.schema.project(&read)?);
        let mut rows = BatchCoalescer::new(schema.clone(), state.config().batch_size());
        let positions = wanted.iter().map(|column| read.partition_point(|other| other < column)).collect();
        let (table, indexed) = (self.table, snapshot.clone());
        let read_all = move || {
            indexed.read(table, &read, |batch| Ok(rows.push_batch(batch)?))?;
            rows.finish_buffered_batch()?;
            Ok(std::iter::from_fn(|| rows.next_completed_batch()).collect())
        };
        let batches: Vec<_> = aside(scope.dataset(), read_all).await?;
        if let Some(most) = state.config().get_extension::<MostIndexBytes>()
            && bytes_of(&batches) > most.0.max(snapshot.captures().len() * BYTES_A_FILE_NAME)
        {
            return self.scan_files(state, scope, snapshot, projection, None).await;
        }
        Ok(MemorySourceConfig::try_new_exec(&[batches], schema, Some(positions))?)
    }

    async fn scan_files(
        &self,
        state: &dyn Session,
        scope: &Scope,
        snapshot: Snapshot,
        projection: Option<&Vec<usize>>,
        limit: Option<usize>,
    ) -> anyhow::Result<Arc<dyn ExecutionPlan>> {
        let (table, root) = (self.table, scope.dataset().path());
        let locate = |file: DataFile| {
            anyhow::Ok(PartitionedFile::new(file.path.strip_prefix(root)?.to_string_lossy(), file.size))
        };
        let files = aside(scope.dataset(), move || snapshot.files(table)).await?;
        let files: Vec<_> = files.into_iter().map(locate).try_collect()?;
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(&self.schema, projection)?)));
        }
        let mut source =
            ParquetSource::new(self.schema()).with_table_parquet_options(state.default_table_options().parquet);
        let partitions = state.config().target_partitions();
        if let Some(remote) = scope.remote_files.clone() {
            source = source.with_parquet_file_reader_factory(remote.readers(&files, partitions));
        }
        let scan = FileScanConfigBuilder::new(ObjectStoreUrl::parse(STORE)?, Arc::new(source))
            .with_statistics(self.estimate(&files))
            .with_file_groups(FileGroup::new(files).split_files(partitions))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }

    /// Enough for a join to hold its smaller side in memory, with no footer read.
    fn estimate(&self, files: &[PartitionedFile]) -> Statistics {
        let bytes: u64 = files.iter().map(|file| file.object_meta.size).sum();
        let bytes_a_row = if self.table.role == Role::Detail { 1 } else { 4 };
        Statistics::new_unknown(&self.schema).with_num_rows(Precision::Inexact(bytes as usize / bytes_a_row))
    }
}

#[async_trait]
impl TableProvider for DatasetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| {
            if filter.column_refs().iter().all(|column| column.name == CAPTURE_ID.name) && !filter.is_volatile() {
                TableProviderFilterPushDown::Exact
            } else {
                TableProviderFilterPushDown::Unsupported
            }
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let scope = state.config().get_extension::<Scope>().ok_or_else(|| internal_datafusion_err!("no scope"))?;
        let snapshot = passing(scope.snapshot_for(self.table), state, filters)?;
        scope.note_scan(self.table, &snapshot);
        let plan = match self.table.role {
            Role::Indexed => self.scan_index(state, &scope, snapshot, projection).await,
            Role::Plain | Role::Detail => self.scan_files(state, &scope, snapshot, projection, limit).await,
        };
        plan.map_err(|error| DataFusionError::Plan(format!("{error:#}")))
    }
}

/// Without what the arrays have merely reserved.
pub(super) fn bytes_of(batches: &[RecordBatch]) -> usize {
    let columns = batches.iter().flat_map(RecordBatch::columns);
    columns.map(|column| column.to_data().get_slice_memory_size().unwrap_or(column.get_array_memory_size())).sum()
}

/// The captures that pass the filters, which name no column but `capture_id`.
fn passing(snapshot: &Snapshot, state: &dyn Session, filters: &[Expr]) -> Result<Snapshot> {
    let Some(condition) = conjunction(filters.iter().cloned().map(unnormalize_col)) else {
        return Ok(snapshot.clone());
    };
    let schema = Arc::new(Schema::new(vec![Field::new(CAPTURE_ID.name, DataType::Int64, false)]));
    let ids = Int64Array::from_iter_values(snapshot.captures().map(|capture| capture.id));
    let ids = RecordBatch::try_new(schema.clone(), vec![Arc::new(ids)])?;
    let condition = state.create_physical_expr(condition, &DFSchema::try_from(schema)?)?;
    let passes = condition.evaluate(&ids)?.into_array(ids.num_rows())?;
    let passes = arrow::compute::cast(&passes, &DataType::Boolean)?;
    let mut passes = passes.as_boolean().iter();
    Ok(snapshot.only(|_| passes.next() == Some(Some(true))))
}
