//! Running one partition of a subtree, a file at a time.

mod file;
mod memory;
mod pipeline;

use std::sync::Arc;

use datafusion::{
    arrow::array::RecordBatch,
    common::internal_datafusion_err,
    datasource::{
        listing::PartitionedFile,
        physical_plan::{ParquetFileReaderFactory, parquet::DefaultParquetFileReaderFactory},
    },
    error::Result,
    execution::{
        SendableRecordBatchStream, TaskContext,
        memory_pool::{MemoryConsumer, MemoryReservation},
    },
    parquet::arrow::async_reader::AsyncFileReader,
    physical_plan::{
        ExecutionPlan,
        coalesce::{LimitedBatchCoalescer, PushBatchStatus},
        coop::make_cooperative,
        limit::GlobalLimitExec,
        metrics::{
            BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, MetricType, RecordOutput, SplitMetrics,
        },
        stream::{BatchSplitStream, RecordBatchStreamAdapter},
    },
};
use futures::{StreamExt, TryStreamExt, stream};

use self::file::Batches;
use crate::subtree::Subtree;

/// What the files of one partition share.
struct Partition {
    subtree: Arc<Subtree>,
    index: usize,
    context: Arc<TaskContext>,
    readers: Arc<dyn ParquetFileReaderFactory>,
    reservation: MemoryReservation,
    baseline: BaselineMetrics,
    bytes_scanned: Count,
    row_groups_pruned: Count,
    handed_back: Count,
}

pub fn partition(
    subtree: &Arc<Subtree>,
    index: usize,
    context: Arc<TaskContext>,
    metrics: &ExecutionPlanMetricsSet,
) -> Result<SendableRecordBatchStream> {
    let (config, source) = (&subtree.scan.config, &subtree.scan.source);
    let files = config.file_groups.get(index).ok_or_else(|| internal_datafusion_err!("no partition {index}"))?;
    let store = context.runtime_env().object_store(&config.object_store_url)?;
    let readers = source.parquet_file_reader_factory().cloned();
    let counter = |name| MetricBuilder::new(metrics).with_type(MetricType::Summary).counter(name, index);
    // Like a spill, handing a file back frees everything.
    let consumer = MemoryConsumer::new(format!("StriateExec[{index}]")).with_can_spill(true);
    let partition = Arc::new(Partition {
        subtree: subtree.clone(),
        index,
        readers: readers.unwrap_or_else(|| Arc::new(DefaultParquetFileReaderFactory::new(store))),
        reservation: consumer.register(context.memory_pool()),
        context,
        baseline: BaselineMetrics::new(metrics, index),
        bytes_scanned: counter("bytes_scanned"),
        row_groups_pruned: counter("row_groups_pruned"),
        handed_back: counter("handed_back"),
    });

    let (schema, size, baseline) = (subtree.top().schema(), partition.batch_size(), partition.baseline.clone());
    let batches = stream::iter(files.files().to_vec()).then(move |file| file::batches(partition.clone(), file));
    let coalescer = LimitedBatchCoalescer::new(schema.clone(), size, subtree.top().fetch());
    let batches =
        stream::try_unfold((Some(batches.flatten().boxed()), coalescer), async |(mut input, mut coalescer)| {
            Result::<_>::Ok(next_full(&mut input, &mut coalescer).await?.map(|batch| (batch, (input, coalescer))))
        });
    let batches = RecordBatchStreamAdapter::new(schema, batches.map_ok(move |batch| batch.record_output(&baseline)));
    Ok(make_cooperative(Box::pin(BatchSplitStream::new(Box::pin(batches), size, SplitMetrics::new(metrics, index)))))
}

/// Joins the small batches that a filter leaves, and ends the input at the limit.
async fn next_full(input: &mut Option<Batches>, coalescer: &mut LimitedBatchCoalescer) -> Result<Option<RecordBatch>> {
    loop {
        let batches = match (coalescer.next_completed_batch(), &mut *input) {
            (None, Some(batches)) => batches,
            (full, _) => return Ok(full),
        };
        let status = batches.try_next().await?.map(|batch| coalescer.push_batch(batch)).transpose()?;
        if status != Some(PushBatchStatus::Continue) {
            *input = None;
            coalescer.finish()?;
        }
    }
}

impl Partition {
    fn batch_size(&self) -> usize {
        self.subtree.scan.config.batch_size.unwrap_or_else(|| self.context.session_config().batch_size())
    }

    /// The reader that DataFusion would use, with its object store and its cache of footers.
    fn reader(&self, file: &PartitionedFile) -> Result<Box<dyn AsyncFileReader + Send>> {
        let hint =
            file.metadata_size_hint.or(self.subtree.scan.source.table_parquet_options().global.metadata_size_hint);
        self.readers.create_reader(self.index, file.clone(), hint, &ExecutionPlanMetricsSet::new())
    }

    /// What DataFusion's own operators give over `scan`, after the rows that we have `given` already.
    fn hand_back(&self, scan: Result<Arc<dyn ExecutionPlan>>, given: usize) -> Batches {
        self.handed_back.add(1);
        let theirs = scan.and_then(|scan| self.subtree.over(scan));
        let rest = theirs.and_then(|theirs| GlobalLimitExec::new(theirs, given, None).execute(0, self.context.clone()));
        stream::iter([rest]).try_flatten().boxed()
    }
}
