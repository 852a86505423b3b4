//! One file: ours for as long as we can give DataFusion's answer, and then DataFusion's.

use std::sync::Arc;

use datafusion::{
    arrow::array::RecordBatch,
    datasource::{
        listing::PartitionedFile,
        physical_plan::{
            ParquetFileMetrics,
            parquet::{ParquetAccessPlan, RowGroupAccessPlanFilter},
        },
    },
    error::Result,
    parquet::arrow::arrow_reader::ArrowReaderOptions,
    physical_expr::{DynamicFilterTracking, PhysicalExprRef, conjunction_opt},
    physical_optimizer::pruning::PruningPredicateBuilder,
    physical_plan::metrics::ExecutionPlanMetricsSet,
};
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use striate::{Options, Skipping, Table, scan::ParquetFile};

use super::{Partition, memory::Account, pipeline::Running};
use crate::translate::{ONE_THREAD, Translation};

pub type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The output for one file, or for the range of it that is this partition's.
pub async fn batches(partition: Arc<Partition>, file: PartitionedFile) -> Batches {
    let Some(open) = OpenFile::new(&partition, &file).await else {
        return partition.hand_back(Ok(partition.subtree.scan.of_file(file)), 0);
    };
    let mut in_range = RowGroupAccessPlanFilter::new(ParquetAccessPlan::new_all(open.footer.tablets()));
    if let Some(range) = &file.range {
        let assignment = partition.subtree.scan.source.table_parquet_options().global.row_group_range_assignment;
        in_range.prune_by_range(open.footer.metadata().row_groups(), range, assignment);
    }
    let row_groups: Vec<_> = in_range.row_group_indexes().collect();
    // A sort's filter tightens as it sees rows, so each row group is planned only when its turn comes.
    let may_tighten = |filter| matches!(DynamicFilterTracking::classify(&filter), DynamicFilterTracking::Watching(_));
    let one_by_one = !partition.subtree.has_aggregate() && partition.subtree.scan.predicate().is_some_and(may_tighten);
    let runs: Vec<_> = row_groups.chunks(if one_by_one { 1 } else { usize::MAX }).map(<[_]>::to_vec).collect();
    stream::iter(runs).flat_map(move |row_groups| open.run(&row_groups)).boxed()
}

struct OpenFile {
    partition: Arc<Partition>,
    file: PartitionedFile,
    footer: ParquetFile,
    table: Table,
}

impl OpenFile {
    /// Any error is left for DataFusion to meet, and to report in its own words.
    async fn new(partition: &Arc<Partition>, file: &PartitionedFile) -> Option<Self> {
        // These can select rows, or give the fields other meanings.
        if !file.extensions.is_empty() || file.arrow_schema.is_some() {
            return None;
        }
        let metadata = partition.reader(file).ok()?.get_metadata(Some(&ArrowReaderOptions::new())).await.ok()?;
        let footer = ParquetFile::from_metadata(file.object_meta.size, metadata).ok()?;
        let table = Table::from_footers([(String::new(), footer.clone())]).ok()?;
        Some(Self { partition: partition.clone(), file: file.clone(), footer, table })
    }

    fn run(&self, row_groups: &[usize]) -> Batches {
        let (partition, account) = (self.partition.clone(), Account::new(self.partition.reservation.new_empty()));
        let translation =
            Translation::new(&partition.subtree, &self.table, &self.file.partition_values, self.options(&account));
        let access = self.prune(row_groups, translation.as_ref().map_or(&[], |translation| &translation.prunable));
        let kept = access.row_group_indexes().len();
        partition.row_groups_pruned.add(row_groups.len() - kept);
        if kept == 0 {
            return stream::empty().boxed();
        }
        let heeded = translation.as_ref().map_or(Vec::new(), |translation| translation.heeded.clone());
        let tablets = self.table.row_groups().enumerate().filter(|&(_, row_group)| access.should_scan(row_group));
        let running = translation.and_then(|translation| {
            Running::new(partition.clone(), self.file.clone(), account, translation, tablets.map(|(tablet, _)| tablet))
        });

        let file = self.file.clone().with_extension(access);
        let hand_back = move |given: usize| {
            let scan = &partition.subtree.scan;
            let scan = if given == 0 { Ok(scan.of_file(file.clone())) } else { scan.like_ours(file.clone(), &heeded) };
            partition.hand_back(scan, given)
        };
        let Some(running) = running else { return hand_back(0) };
        let ours = stream::try_unfold(running, async |mut running| {
            Result::<_>::Ok(running.next().await?.map(|batch| (batch, running)))
        });
        let mut given = 0;
        let or_theirs = move |batch: Result<RecordBatch>| match batch {
            Ok(batch) => {
                given += batch.num_rows();
                stream::iter([Ok(batch)]).boxed()
            }
            Err(_) => hand_back(given),
        };
        ours.flat_map(or_theirs).boxed()
    }

    fn options(&self, account: &Arc<Account>) -> Options {
        let subtree = &self.partition.subtree;
        let settings = &subtree.scan.source.table_parquet_options().global;
        let skipping = Skipping {
            statistics: settings.pruning,
            bloom_filters: settings.bloom_filter_on_read,
            page_indexes: settings.enable_page_index,
            // It would cost one more request for each row group.
            dictionaries: false,
        };
        let options = Options { memory: account.clone(), spill: account.clone(), skipping, ..ONE_THREAD.clone() };
        if subtree.has_aggregate() {
            // The groups are those of the tablets that we scan, however few of the file's those are.
            Options { share: f64::MIN_POSITIVE, ..options }
        } else {
            // DataFusion's operators count a slice of a batch as the whole, so rows come in batches of its own size.
            Options { batch_slots: self.partition.batch_size(), ..options }
        }
    }

    /// Those of `row_groups` that DataFusion would read. It can rule some out by conditions that we do not take.
    fn prune(&self, row_groups: &[usize], hints: &[PhysicalExprRef]) -> ParquetAccessPlan {
        let mut access = ParquetAccessPlan::new_none(self.footer.tablets());
        row_groups.iter().for_each(|&row_group| access.scan(row_group));
        let source = &self.partition.subtree.scan.source;
        let schema = self.partition.subtree.scan.config.file_schema();
        let builder = PruningPredicateBuilder::new().with_file_schema(schema.clone());
        let condition =
            conjunction_opt(hints.iter().cloned()).filter(|_| source.table_parquet_options().global.pruning);
        let Some(predicate) = condition.and_then(|condition| builder.build(condition)) else { return access };
        let (mut filter, unused) = (RowGroupAccessPlanFilter::new(access), ExecutionPlanMetricsSet::new());
        let metrics = ParquetFileMetrics::new(0, "", &unused);
        filter.prune_by_statistics_with_metadata(schema, self.footer.metadata(), &predicate, &metrics);
        filter.build()
    }
}
