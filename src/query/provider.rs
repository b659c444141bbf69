//! The dataset's tables as DataFusion sees them. A provider only chooses files; the stock Parquet source scans them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{AsArray, Int64Array, RecordBatch};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::{DFSchema, Result, Statistics, internal_datafusion_err};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType, expr_rewriter::unnormalize_col};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;

use crate::dataset::{Capture, DataFile, Snapshot};
use crate::tables::{CAPTURE_ID, Table};

/// The store whose root is the dataset's folder. That keeps the folder's name, whatever it is, out of URLs.
pub(super) const STORE: &str = "wavelake://dataset";

/// What one statement may read, and what it came to read. It travels in the session's configuration.
#[derive(Debug)]
pub(super) struct Scope {
    root: PathBuf,
    snapshot: Snapshot,
    /// Sorted.
    capture_ids: Vec<i64>,
    scanned: Mutex<BTreeSet<i64>>,
}

impl Scope {
    pub fn new(root: PathBuf, snapshot: Snapshot, admits: impl Fn(&Capture) -> bool) -> Self {
        let capture_ids = snapshot.captures().filter(|capture| admits(capture)).map(|capture| capture.id).collect();
        Self { root, snapshot, capture_ids, scanned: Mutex::default() }
    }

    pub fn capture_count(&self) -> usize {
        self.capture_ids.len()
    }

    pub fn scanned_captures(&self) -> impl Iterator<Item = &Capture> {
        let scanned = self.scanned.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.snapshot.captures().filter(move |capture| scanned.contains(&capture.id))
    }

    /// Those that pass the filters, which name no column but `capture_id`.
    fn matching_ids(&self, state: &dyn Session, filters: &[Expr]) -> Result<Vec<i64>> {
        let Some(condition) = conjunction(filters.iter().cloned().map(unnormalize_col)) else {
            return Ok(self.capture_ids.clone());
        };
        let schema = Arc::new(Schema::new(vec![Field::new(CAPTURE_ID.name, DataType::Int64, false)]));
        let ids = RecordBatch::try_new(schema.clone(), vec![Arc::new(Int64Array::from(self.capture_ids.clone()))])?;
        let condition = state.create_physical_expr(condition, &DFSchema::try_from(schema)?)?;
        let passes = condition.evaluate(&ids)?.into_array(ids.num_rows())?;
        let passes = arrow::compute::cast(&passes, &DataType::Boolean)?;
        Ok(self.capture_ids.iter().zip(passes.as_boolean()).filter_map(|(&id, passes)| passes?.then_some(id)).collect())
    }

    fn files(&self, table: &Table, capture_ids: &[i64]) -> Result<Vec<PartitionedFile>> {
        self.scanned.lock().unwrap_or_else(PoisonError::into_inner).extend(capture_ids);
        let locate = |file: DataFile| {
            let relative = file.path.strip_prefix(&self.root).map_err(|error| internal_datafusion_err!("{error}"))?;
            Ok(PartitionedFile::new(relative.to_string_lossy(), file.size))
        };
        let files = self.snapshot.files(table);
        files.filter(|file| capture_ids.binary_search(&file.capture_id).is_ok()).map(locate).collect()
    }
}

#[derive(Debug)]
pub(super) struct DatasetTable {
    table: &'static Table,
    schema: SchemaRef,
}

impl DatasetTable {
    pub fn new(table: &'static Table) -> Self {
        Self { table, schema: table.schema() }
    }

    /// Enough for a join to hold its smaller side in memory, with no footer read.
    fn estimate(&self, files: &[PartitionedFile]) -> Statistics {
        let bytes: u64 = files.iter().map(|file| file.object_meta.size).sum();
        Statistics::new_unknown(&self.schema).with_num_rows(Precision::Inexact(bytes as usize / BYTES_A_ROW))
    }
}

/// Roughly, in the long tables.
const BYTES_A_ROW: usize = 2;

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
        let files = scope.files(self.table, &scope.matching_ids(state, filters)?)?;
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(datafusion::common::project_schema(&self.schema, projection)?)));
        }
        let source =
            ParquetSource::new(self.schema()).with_table_parquet_options(state.default_table_options().parquet);
        let scan = FileScanConfigBuilder::new(ObjectStoreUrl::parse(STORE)?, Arc::new(source))
            .with_statistics(self.estimate(&files))
            .with_file_groups(FileGroup::new(files).split_files(state.config().target_partitions()))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        Ok(DataSourceExec::from_data_source(scan.build()))
    }
}
