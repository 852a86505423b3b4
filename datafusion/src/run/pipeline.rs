//! A pipeline of ours over some row groups, stepped while DataFusion's reader fetches its bytes.

use std::{collections::VecDeque, sync::Arc};

use bytes::Bytes;
use datafusion::{
    arrow::array::RecordBatch,
    common::{internal_datafusion_err, runtime::JoinSet},
    datasource::listing::PartitionedFile,
    error::{DataFusionError, Result},
    execution::memory_pool::MemoryReservation,
};
use striate::{Event, Fetch, Partial, Pipeline, Spread};

use super::{
    Partition,
    memory::{Account, charged},
};
use crate::translate::{Residue, Translation};

pub struct Running {
    partition: Arc<Partition>,
    file: PartitionedFile,
    account: Arc<Account>,
    residue: Residue,
    /// Dropped, with all that it has reserved, as soon as there is no more to scan.
    scan: Option<(Spread, Pipeline)>,
    fetching: JoinSet<Result<Vec<(Fetch, Bytes)>>>,
    groups: VecDeque<(RecordBatch, MemoryReservation)>,
}

impl Running {
    pub fn new(
        partition: Arc<Partition>,
        file: PartitionedFile,
        account: Arc<Account>,
        translation: Translation,
        tablets: impl IntoIterator<Item = usize>,
    ) -> Option<Self> {
        let spread = translation.plan.query().spread().ok()?;
        let scan = spread.pipeline(tablets).ok().map(|pipeline| (spread, pipeline))?;
        let (fetching, groups) = (JoinSet::new(), VecDeque::new());
        Some(Self { partition, file, account, residue: translation.residue, scan: Some(scan), fetching, groups })
    }

    /// The next batch. If it fails, then either it has given no groups, or it has given the first rows in order.
    pub async fn next(&mut self) -> Result<Option<RecordBatch>> {
        let compute = self.partition.baseline.elapsed_compute().clone();
        while let Some((_, pipeline)) = &mut self.scan {
            let timer = compute.timer();
            let event = pipeline.step().map_err(external)?;
            self.account.check()?;
            match event {
                Event::Fetch(fetches) => self.fetch(fetches)?,
                Event::Rows(_, batch) => return self.residue.apply(&batch).map(Some),
                Event::State(state) => self.finish(state)?,
                Event::Done => self.scan = None,
                Event::Working => {
                    timer.done();
                    tokio::task::yield_now().await;
                }
                Event::Waiting => {
                    timer.done();
                    let task = self.fetching.join_next().await.ok_or_else(|| internal_datafusion_err!("no fetch"))?;
                    for (fetch, bytes) in task.map_err(external)?? {
                        pipeline.supply(&fetch, bytes).map_err(external)?;
                    }
                }
            }
        }
        Ok(self.groups.pop_front().map(|(batch, _)| batch))
    }

    fn fetch(&mut self, fetches: Vec<Fetch>) -> Result<()> {
        let ranges: Vec<_> = fetches.iter().map(|fetch| fetch.range.clone()).collect();
        let sizes = ranges.iter().map(|range| (range.end - range.start) as usize);
        let reservations = sizes.clone().map(|size| self.account.reserve(size)).collect::<Result<Vec<_>>>()?;
        self.partition.bytes_scanned.add(sizes.sum());
        let mut reader = self.partition.reader(&self.file)?;
        self.fetching.spawn(async move {
            let arrived = reader.get_byte_ranges(ranges).await?.into_iter().zip(reservations);
            Ok(fetches.into_iter().zip(arrived.map(|(bytes, reservation)| charged(bytes, reservation))).collect())
        });
        Ok(())
    }

    /// Every group is worked out before one is given, since the last sum may be the one that overflows.
    fn finish(&mut self, state: Partial) -> Result<()> {
        let Some((spread, _)) = self.scan.take() else { return Ok(()) };
        let batches =
            spread.finish([state]).map_err(external)?.map(|batch| self.residue.apply(&batch.map_err(external)?));
        let batches = batches.collect::<Result<Vec<_>>>()?;
        drop(spread);
        let held = |batch: RecordBatch| self.account.reserve(batch.get_array_memory_size()).map(|held| (batch, held));
        self.groups = batches.into_iter().map(held).collect::<Result<_>>()?;
        Ok(())
    }
}

fn external(error: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}
