//! Memory is charged to DataFusion's pool, and its limit holds.

use std::{num::NonZero, sync::Arc};

use datafusion::{
    execution::{
        memory_pool::{FairSpillPool, MemoryPool, TrackConsumersPool},
        runtime_env::RuntimeEnvBuilder,
    },
    prelude::SessionContext,
};
use futures::StreamExt;

use crate::pair::{Pair, config};

const MANY_GROUPS: &str = "SELECT v, count(*) FROM (SELECT unnest(x) v FROM t) GROUP BY v";

async fn with_pool(bytes: usize) -> (Pair, Arc<TrackConsumersPool<FairSpillPool>>) {
    let pool = Arc::new(TrackConsumersPool::new(FairSpillPool::new(bytes), NonZero::<usize>::MIN));
    let runtime = RuntimeEnvBuilder::new().with_memory_pool(pool.clone()).build_arc().unwrap();
    let pair = Pair { ours: SessionContext::new_with_config_rt(config(), runtime), ..Pair::new(config()) };
    striate_datafusion::install(&pair.ours);
    pair.table("t", "SELECT array_transform(range(20), k -> (value * 20 + k) * 1000003) AS x FROM range(8000)").await;
    (pair, pool)
}

#[tokio::test]
async fn what_is_reserved_is_given_back() {
    let (pair, pool) = with_pool(1 << 30).await;
    pair.taken(MANY_GROUPS).await;
    assert_eq!(pool.reserved(), 0);

    let mut batches = pair.ours.sql("SELECT unnest(x) FROM t").await.unwrap().execute_stream().await.unwrap();
    batches.next().await.unwrap().unwrap();
    assert!(pool.reserved() >= 1 << 20 && pool.report_top(1).starts_with("  StriateExec[0]"), "{}", pool.report_top(1));
    drop(batches);
    // A fetch that was on its way ends when the runtime next looks at it.
    tokio::task::yield_now().await;
    assert_eq!(pool.reserved(), 0);
}

#[tokio::test]
async fn a_refusal_hands_the_file_back() {
    let (pair, pool) = with_pool(4 << 20).await;
    assert_eq!(pair.same(MANY_GROUPS).await.count("handed_back"), 1);
    assert_eq!(pool.reserved(), 0);
    let (pair, _) = with_pool(1000).await;
    assert_eq!(pair.same("SELECT array_sum(x) FROM t").await.count("handed_back"), 1);
}
