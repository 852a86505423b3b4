//! Runs an aggregate on a file in an object store. tokio has all the threads and does all the I/O.
//!
//!     cargo run -p striate-example-object-store -- samples orders.parquet "SELECT country, SUM(item.qty) FROM t GROUP BY 1"
//!
//! The store here is a local folder. S3, GCS or Azure differ only in the line that makes it.

use std::{env, io, sync::Arc};

use object_store::{ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path};
use striate::{
    Catalog, Event, Options, Partial, Rows, Spread, Table,
    output::{self, Format},
    scan::{ParquetFile, Stop},
};
use tokio::task::{self, JoinSet};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Store = Arc<dyn ObjectStore>;

#[tokio::main]
async fn main() -> Result<()> {
    let [folder, file, sql] =
        Vec::from_iter(env::args().skip(1)).try_into().map_err(|_| "give a folder, a file and SQL")?;
    let store = Arc::new(LocalFileSystem::new_with_prefix(folder)?);
    Ok(output::write(query(store, &file, &sql).await?, Format::Table, io::stdout())?)
}

/// Gives each task a stretch of the tablets, and merges their states.
async fn query(store: Store, file: &str, sql: &str) -> Result<Rows> {
    let table = Table::from_footers([(file.to_owned(), footer(&store, &Path::parse(file)?).await?)])?;
    let options = Options::default();
    let tasks = options.threads;
    let spread = Catalog::new(options).table("t", &table).prepare(sql)?.query().spread()?;

    let start = |task: usize| spread.tablets() * task / tasks;
    let scans: JoinSet<_> =
        (0..tasks).map(|task| scan(store.clone(), spread.clone(), start(task)..start(task + 1))).collect();
    Ok(spread.finish(scans.join_all().await.into_iter().collect::<Result<Vec<_>>>()?)?)
}

async fn footer(store: &Store, path: &Path) -> Result<ParquetFile> {
    let len = store.head(path).await?.size;
    // Most footers lie within this guess, and so take one request.
    let mut tail = len.saturating_sub(64 << 10)..len;
    loop {
        match ParquetFile::from_tail(len, store.get_range(path, tail).await?) {
            Ok(footer) => return Ok(footer),
            Err(Stop::Needs(longer)) => tail = longer,
            Err(Stop::Failed(error)) => return Err(error.into()),
        }
    }
}

/// Steps one pipeline while its fetches run. Dropping the future cancels them all.
async fn scan(store: Store, spread: Spread, tablets: std::ops::Range<usize>) -> Result<Partial> {
    let (mut pipeline, mut fetching) = (spread.pipeline(tablets)?, JoinSet::new());
    loop {
        match pipeline.step()? {
            Event::Fetch(fetches) => {
                for fetch in fetches {
                    let (store, path) = (store.clone(), Path::parse(&fetch.file)?);
                    fetching.spawn(async move { (store.get_range(&path, fetch.range.clone()).await, fetch) });
                }
            }
            Event::Waiting => {
                let (bytes, fetch) = fetching.join_next().await.ok_or("nothing is being fetched")??;
                pipeline.supply(&fetch, bytes?)?;
            }
            Event::Working => task::yield_now().await,
            Event::State(state) => return Ok(state),
            Event::Rows(..) | Event::Done => return Err("this example takes a query with an aggregate".into()),
        }
    }
}

#[tokio::test]
async fn it_sums_the_sample_orders() -> Result<()> {
    let store = Arc::new(LocalFileSystem::new_with_prefix(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples"))?);
    let sql = "SELECT country, SUM(item.qty) AS units FROM t GROUP BY 1 ORDER BY 1";
    let mut text = Vec::new();
    output::write(query(store, "orders.parquet", sql).await?, Format::Csv, &mut text)?;
    assert_eq!(String::from_utf8(text)?, "country,units\nDE,3\nJP,5\nUS,6\n");
    Ok(())
}
