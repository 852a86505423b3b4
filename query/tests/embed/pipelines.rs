//! Stepped pipelines, the queue, and answers from a share of the tablets.

use std::{
    io,
    ops::{ControlFlow, Range},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
};

use arrow_array::{Int32Array, ListArray, RecordBatch, types::Int32Type};
use bytes::Bytes;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use striate::{
    Error, Event, Fetch, Options, Spread, Table,
    scan::{ParquetFile, Source},
};

use crate::{answer, data, message, one_thread, query, records};

fn remote(file: &Bytes) -> Table {
    Table::from_footers([("t.parquet".to_owned(), ParquetFile::open(file).unwrap())]).unwrap()
}

/// Steps a pipeline to its end, with the bytes coming late and in any order. Gives the answer, and the rounds of fetches.
fn step_through(spread: &Spread, tablets: Range<usize>, file: &Bytes) -> (Vec<Value>, Vec<Vec<Fetch>>) {
    let (mut pipeline, mut random) = (spread.pipeline(tablets).unwrap(), StdRng::seed_from_u64(0));
    let (mut pending, mut rounds, mut batches) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        match pipeline.step().unwrap() {
            Event::Fetch(fetches) => pending.extend(rounds.push_mut(fetches).clone()),
            Event::Waiting => {
                let fetch = pending.swap_remove(random.random_range(0..pending.len()));
                pipeline.supply(&fetch, file.read_range(fetch.range.clone()).unwrap()).unwrap();
            }
            Event::Working => {}
            Event::Rows(_, batch) => batches.push(Ok(batch)),
            Event::State(state) => batches.extend(spread.finish([state]).unwrap()),
            Event::Done => return (records(batches), rounds),
        }
    }
}

fn bytes_of(rounds: &[Vec<Fetch>]) -> usize {
    rounds.iter().flatten().map(|fetch| (fetch.range.end - fetch.range.start) as usize).sum()
}

#[test]
fn a_stepped_pipeline_gives_the_blocking_answer() {
    let file = data::parquet(&data::records(0, 9000), 3000, 100);
    for (sql, batch_slots) in [
        "SELECT few, SUM(x) AS s, MAX(word) AS w FROM t GROUP BY few ORDER BY few",
        "SELECT COUNT(*) AS n FROM t",
        "SELECT id, word, x FROM t WHERE id IN (5, 2999, 3000, 7777) OR id BETWEEN 4000 AND 4300",
        "SELECT id FROM t WHERE word = 'nowhere'",
        "SELECT SUM(id) AS ids FROM t WHERE word CONTAINS 'o' AND few = 1",
        "SELECT few, COUNT(z.y.x) AS pairs FROM CROSS(ZIP(t, x AS z), z, z AS y) WHERE id > 8000 GROUP BY 1 ORDER BY 1",
    ]
    .into_iter()
    .flat_map(|sql| [(sql, 64), (sql, 8192)])
    {
        let options = Options { batch_slots, ..one_thread() };
        let spread = query(sql, &remote(&file), options.clone()).spread().unwrap();
        let local = Table::from_source("t", file.clone()).unwrap();
        let (found, rounds) = step_through(&spread, 0..3, &file);
        assert_eq!(found, answer(&query(sql, &local, options)), "{sql}");

        let mut ranges: Vec<_> = rounds.concat().into_iter().map(|fetch| fetch.range).collect();
        ranges.sort_by_key(|range| range.start);
        assert!(ranges.is_sorted_by(|range, next| range.end <= next.start), "{sql} fetches twice: {ranges:?}");
    }
}

#[test]
fn it_names_two_tablets_at_once_with_near_ranges_joined() {
    let file = data::parquet(&data::records(0, 9000), 3000, 100);
    let spread = query("SELECT SUM(id), SUM(x) FROM t", &remote(&file), one_thread()).spread().unwrap();
    let (_, rounds) = step_through(&spread, 0..3, &file);
    assert_eq!(rounds.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
    assert_eq!(rounds[0][0].file, "t.parquet");

    let spread = query("SELECT real FROM t WHERE id = 4444", &remote(&file), one_thread()).spread().unwrap();
    let (found, rounds) = step_through(&spread, 0..3, &file);
    assert!(found.len() == 1 && bytes_of(&rounds) < file.len() / 3, "row groups that are ruled out are not fetched");
}

#[test]
fn a_pipeline_reports_misuse() {
    let file = data::parquet(&data::records(0, 100), 100, 100);
    let sum = query("SELECT SUM(id) FROM t", &remote(&file), one_thread());
    assert!(matches!(sum.run().unwrap().next(), Some(Err(Error::Needs(_)))));

    let mut pipeline = sum.spread().unwrap().pipeline([0]).unwrap();
    let Ok(Event::Fetch(fetches)) = pipeline.step() else { panic!("it needs bytes") };
    assert!(message(pipeline.supply(&fetches[0], Bytes::new())).contains("0 bytes were supplied"));
    pipeline.supply(&fetches[0], vec![0xff; bytes_of(std::slice::from_ref(&fetches))].into()).unwrap();
    assert!(matches!(pipeline.step(), Ok(Event::Working)));
    assert!(message(pipeline.step()).contains("t.parquet: column id: corrupt Parquet"));
    assert!(message(pipeline.step()).contains("has failed"));

    for (sql, name) in
        [("SELECT id FROM t LIMIT 1", "LIMIT"), ("SELECT id FROM t UNION ALL SELECT id FROM t", "UNION ALL")]
    {
        let error = message(query(sql, &remote(&file), one_thread()).spread());
        assert!(error.contains(name) && error.contains("cannot be spread"), "{error}");
    }
}

#[test]
fn a_huge_row_group_is_dealt_out_in_page_ranges() {
    const LEN: i32 = (1 << 21) + 1;
    let lists =
        ListArray::from_iter_primitive::<Int32Type, _, _>((0..LEN).map(|id| (id % 8 == 0).then_some([Some(1); 2])));
    let ids = Arc::new(Int32Array::from_iter_values(0..LEN));
    let rows = RecordBatch::try_from_iter([("id", ids as _), ("x", Arc::new(lists) as _)]).unwrap();
    let file = data::parquet(&rows, LEN as usize, 20_000);
    let (table, len) = (Table::from_source("t", file.clone()).unwrap(), i64::from(LEN));

    let sums = query("SELECT SUM(id) AS ids, SUM(x) AS xs FROM t", &table, Options::default());
    assert_eq!(sums.spread().unwrap().tablets(), 2);
    assert_eq!(answer(&sums), [json!({"ids": len * (len - 1) / 2, "xs": (len / 8 + 1) * 2})]);
    let from_footer = query("SELECT COUNT(*) AS n, COUNT(id) AS ids, MAX(id) AS last FROM t", &table, one_thread());
    assert_eq!(answer(&from_footer), [json!({"n": len, "ids": len, "last": len - 1})]);

    let spread = query("SELECT id FROM t WHERE id % 1048576 = 0", &remote(&file), one_thread()).spread().unwrap();
    let (found, rounds) = step_through(&spread, 1..2, &file);
    assert_eq!(found, [json!({"id": 1 << 20}), json!({"id": 1 << 21})]);
    assert!(bytes_of(&rounds) < file.len() * 6 / 10, "a tablet fetches its own pages only");
}

#[test]
fn the_queue_counts_each_tablet_once_and_deals_stragglers_again() {
    let counting = query("SELECT COUNT(id) FROM t", &data::table(0, 400, 100), Options { share: 0.75, ..one_thread() });
    let queue = counting.spread().unwrap().queue();
    assert_eq!([(); 5].map(|()| queue.take()), [Some(0), Some(1), Some(2), Some(3), None]);
    assert_eq!([1, 1, 2].map(|tablet| queue.finish(tablet)), [true, false, true]);
    assert_eq!([(); 3].map(|()| queue.straggler()), [Some(0), Some(3), Some(0)]);
    assert!(!queue.has_enough() && queue.finish(3) && queue.has_enough());
    assert_eq!(queue.straggler(), None);
}

/// A file whose first page does not come until it is let go.
struct Stalling(Bytes, Mutex<mpsc::Receiver<()>>);

impl Source for Stalling {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.start == 4 {
            let _ = self.1.lock().unwrap().recv();
        }
        self.0.read_range(range)
    }
}

#[test]
fn a_share_of_the_tablets_answers_without_the_straggler() {
    let (release, released) = mpsc::channel();
    let table =
        Table::from_source("t", Stalling(data::parquet(&data::records(0, 1000), 100, 100), released.into())).unwrap();
    let options = |share| Options { share, threads: 2, ..one_thread() };
    let sql = "SELECT MIN(id + 0) AS first, COUNT(*) AS n FROM t";
    let rows = query(sql, &table, options(0.9)).run().unwrap();
    assert_eq!((rows.share(), records(rows)), (0.9, vec![json!({"first": 100, "n": 900})]));

    drop(release);
    let rows = query(sql, &table, options(1.0)).run().unwrap();
    assert_eq!((rows.share(), records(rows)), (1.0, vec![json!({"first": 0, "n": 1000})]));
    assert!(message(query(sql, &table, options(0.0)).run()).contains("must be above 0"));
    assert!(message(query("SELECT id FROM t", &table, options(0.5)).run()).contains("has no aggregate"));
}

#[test]
fn a_watcher_sees_progress_and_can_cancel() {
    let (_release, released) = mpsc::channel();
    let table =
        Table::from_source("t", Stalling(data::parquet(&data::records(0, 300), 100, 100), released.into())).unwrap();
    let seen = Arc::new(AtomicUsize::new(0));
    let noted = seen.clone();
    let watched =
        query("SELECT SUM(id) FROM t", &table, Options { threads: 2, ..one_thread() }).watch(move |progress| {
            noted.store(progress.tablets, Relaxed);
            if progress.done == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    assert!(matches!(watched.run().unwrap().next(), Some(Err(Error::Cancelled))));
    assert_eq!(seen.load(Relaxed), 3);
}
