//! What DataFusion has asked of a Parquet scan.

use std::sync::Arc;

use datafusion::{
    arrow::datatypes::SchemaRef,
    common::Statistics,
    datasource::{
        listing::PartitionedFile,
        physical_plan::{
            FileGroup, FileScanConfig, FileScanConfigBuilder, FileSource, ParquetSource,
            parquet::{DefaultParquetFileReaderFactory, can_expr_be_pushed_down_with_schemas},
        },
        source::DataSourceExec,
    },
    error::Result,
    object_store::memory::InMemory,
    physical_expr::{DynamicFilterTracking, PhysicalExprRef, conjunction, expressions::lit, split_conjunction},
    physical_expr_common::physical_expr::snapshot_physical_expr,
    physical_plan::ExecutionPlan,
};

/// Expressions for each row that meets some conditions. Both read `input`.
pub struct Select {
    pub input: SchemaRef,
    pub conditions: Vec<PhysicalExprRef>,
    pub outputs: Vec<PhysicalExprRef>,
}

#[derive(Debug)]
pub struct Scan {
    pub config: FileScanConfig,
    pub source: ParquetSource,
}

impl Scan {
    pub fn new(node: &Arc<dyn ExecutionPlan>) -> Option<Self> {
        let (config, source) = node.downcast_ref::<DataSourceExec>()?.downcast_to_file_source::<ParquetSource>()?;
        Some(Self { config: config.clone(), source: source.clone() })
    }

    /// Whether it reads all of its files as they are, by the names of their fields.
    pub fn is_plain(&self) -> bool {
        // Some settings have no getters. What is long to print, such as the reader's cache, is replaced first.
        let no_reader = Arc::new(DefaultParquetFileReaderFactory::new(Arc::new(InMemory::new())));
        let settings =
            format!("{:?}", self.source.with_predicate(lit(true)).with_parquet_file_reader_factory(no_reader));
        let crypto = &self.source.table_parquet_options().crypto;
        let is_unchanged = self.config.expr_adapter_factory.is_none()
            && (crypto.file_decryption.is_none() && crypto.factory_id.is_none())
            && ["schema_provider: None", "reverse_rows: false"].iter().all(|usual| settings.contains(usual));
        // For LIMIT, and for ORDER BY a column with LIMIT, DataFusion reads only the few pages that it needs.
        let is_top_k = self.predicate().is_some_and(|filter| is_dynamic(&filter))
            && !settings.contains("sort_order_for_reorder: None");
        is_unchanged && self.config.limit.is_none() && !is_top_k
    }

    /// All that has been pushed down to it.
    pub fn predicate(&self) -> Option<PhysicalExprRef> {
        self.source.filter()
    }

    /// The conditions that no operator above tests again, and the projection. Both read the whole table.
    pub fn select(&self) -> Option<Select> {
        let mut conditions = parts(self.source.exact_filter());
        conditions.retain(|part| !is_dynamic(part));
        let outputs = self.source.projection()?.iter().map(|output| output.expr.clone()).collect();
        Some(Select { input: self.source.table_schema().table_schema().clone(), conditions, outputs })
    }

    /// Conditions that a row may be dropped for failing, with what joins and sorts have learnt so far.
    pub fn hints(&self) -> Vec<PhysicalExprRef> {
        let mut hints = parts(self.predicate().and_then(|filter| snapshot_physical_expr(filter).ok()));
        let schema = self.source.table_schema().schema_without_virtual_columns();
        hints.retain(|hint| can_expr_be_pushed_down_with_schemas(hint, schema));
        hints
    }

    /// DataFusion's scan of one file.
    pub fn of_file(&self, file: PartitionedFile) -> Arc<dyn ExecutionPlan> {
        self.with(file, self.config.file_source.clone())
    }

    /// DataFusion's scan of one file that gives, in file order, exactly the rows that we keep with these `hints`.
    pub fn like_ours(&self, file: PartitionedFile, hints: &[PhysicalExprRef]) -> Result<Arc<dyn ExecutionPlan>> {
        let mut options = self.source.table_parquet_options().clone();
        let settings = &mut options.global;
        (settings.pushdown_filters, settings.pruning) = (true, false);
        (settings.enable_page_index, settings.bloom_filter_on_read) = (false, false);
        let conditions = self.select().into_iter().flat_map(|select| select.conditions).chain(hints.iter().cloned());
        let mut source = ParquetSource::new(self.source.table_schema().clone())
            .with_table_parquet_options(options)
            .with_predicate(conjunction(conditions));
        if let Some(factory) = self.source.parquet_file_reader_factory() {
            source = source.with_parquet_file_reader_factory(factory.clone());
        }
        let projected = self.source.projection().map(|outputs| source.try_pushdown_projection(outputs)).transpose()?;
        Ok(self.with(file, projected.flatten().unwrap_or_else(|| Arc::new(source))))
    }

    fn with(&self, file: PartitionedFile, source: Arc<dyn FileSource>) -> Arc<dyn ExecutionPlan> {
        let statistics = Statistics::new_unknown(source.table_schema().table_schema());
        let config = FileScanConfigBuilder::new(self.config.object_store_url.clone(), source)
            .with_file_group(FileGroup::new(vec![file]))
            .with_statistics(statistics)
            .with_batch_size(self.config.batch_size)
            .with_preserve_order(self.config.preserves_file_order());
        DataSourceExec::from_data_source(config.build())
    }
}

/// Whether a join or a sort changes it while the query runs.
pub fn is_dynamic(condition: &PhysicalExprRef) -> bool {
    DynamicFilterTracking::classify(condition).contains_dynamic_filter()
}

fn parts(condition: Option<PhysicalExprRef>) -> Vec<PhysicalExprRef> {
    condition.iter().flat_map(split_conjunction).cloned().collect()
}
