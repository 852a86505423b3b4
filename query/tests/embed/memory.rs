//! The memory limit, spilling, and merging many groups on many threads.

use std::{
    fs, io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use arrow_array::RecordBatch;
use serde_json::json;
use striate::{Error, MemoryLimit, Options, Spill, Spilled, Table, TemporaryFiles};

use crate::{answer, assert_close, data, message, one_thread, query, records};

/// Temporary files, with a count of the rows that they have been given.
#[derive(Debug)]
struct Counting(TemporaryFiles, AtomicUsize);

impl Spill for Counting {
    fn keep(&self, states: RecordBatch) -> io::Result<Spilled> {
        self.1.fetch_add(states.num_rows(), Relaxed);
        self.0.keep(states)
    }
}

#[derive(Debug)]
struct FullDisk;

impl Spill for FullDisk {
    fn keep(&self, _: RecordBatch) -> io::Result<Spilled> {
        Err(io::ErrorKind::StorageFull.into())
    }
}

fn limited(megabytes: usize) -> Options {
    Options { memory: MemoryLimit::new(megabytes << 20), ..one_thread() }
}

/// Each ties a group's results to its key, so that a state in the wrong group shows.
const MANY_GROUPS: [&str; 4] = [
    "SELECT COUNT(*) AS n, SUM(c * (many % 1009)) AS a, SUM(s * (many % 1013)) AS b, SUM(at * (many % 11)) AS c, \
     SUM(LENGTH(j) * (many % 7) + IF(j < 'w1', 1, 0)) AS d, SUM(r * (many % 5)) AS float_e FROM (SELECT many, COUNT(*) AS c, \
     SUM(x) AS s, MIN_BY(id, flag) AS at, STRING_AGG(word) AS j, SUM(real) AS r FROM t GROUP BY many)",
    "SELECT COUNT(*) AS n, SUM(LENGTH(word) * (many % 1009)) AS a FROM (SELECT DISTINCT many, word FROM t)",
    "SELECT COUNT(DISTINCT id) AS ids, SUM(DISTINCT many) AS total, COUNT(x) AS xs, MAX(word) AS last FROM t",
    "SELECT few, COUNT(DISTINCT id) AS ids, COUNT(DISTINCT word) AS words, MIN_BY(id, flag) AS at FROM t GROUP BY few ORDER BY few",
];

#[test]
fn groups_past_the_limit_are_spilled_and_give_the_same_answer() {
    let (table, folder) = (data::table(0, 60_000, 21_000), tempfile::tempdir().unwrap());
    for (sql, threads) in MANY_GROUPS.into_iter().zip([1, 3, 1, 3]) {
        let (memory, spill) =
            (MemoryLimit::new(2 << 20), Arc::new(Counting(TemporaryFiles::new(folder.path()), 0.into())));
        let tight =
            query(sql, &table, Options { memory: memory.clone(), spill: spill.clone(), threads, ..one_thread() });
        let want = answer(&query(sql, &table, one_thread()));
        assert_close(&answer(&tight), &want, sql);
        assert!(spill.1.swap(0, Relaxed) > 10_000, "{sql} did not spill");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        if threads == 1 {
            assert_eq!(memory.reserved(), 0);
            let spread = tight.spread().unwrap();
            let parts =
                [[0].as_slice(), &[1, 2]].map(|tablets| spread.partition(spread.scan(tablets.to_vec()).unwrap(), 2));
            let shipped = parts.into_iter().flat_map(Result::unwrap).map(|part| part.to_arrow().unwrap());
            let finished = spread.finish(shipped.map(|batch| spread.state_from_arrow(&batch).unwrap()));
            assert_close(&records(finished.unwrap()), &want, sql);
            assert!(spill.1.load(Relaxed) > 10_000, "the pipelines of {sql} did not spill");
        }
    }
}

/// The numbers below `len`, in a column called `id`.
fn numbers(len: i64) -> Table {
    let ids = Arc::new(arrow_array::Int64Array::from_iter_values(0..len));
    let batch = RecordBatch::try_from_iter([("id", ids as _)]).unwrap();
    Table::from_batches(batch.schema(), [batch])
}

#[test]
fn a_partition_that_does_not_fit_is_partitioned_again() {
    const LEN: i64 = 1_200_000;
    let spill = Arc::new(Counting(TemporaryFiles::default(), 0.into()));
    let sql = "SELECT COUNT(*) AS n, SUM(id) AS total FROM (SELECT DISTINCT id FROM t)";
    let got = answer(&query(sql, &numbers(LEN), Options { spill: spill.clone(), ..limited(1) }));
    assert_eq!(got, [json!({"n": LEN, "total": LEN * (LEN - 1) / 2})]);
    assert!(spill.1.load(Relaxed) as i64 > LEN * 3 / 2);
}

#[test]
fn a_few_groups_with_long_keys_are_spilled_too() {
    let spill = Arc::new(Counting(TemporaryFiles::default(), 0.into()));
    let sql = format!("SELECT COUNT(*) AS n FROM (SELECT DISTINCT id::TEXT || '{}' AS k FROM t)", "x".repeat(10_000));
    let options = Options { spill: spill.clone(), batch_slots: 100, ..limited(16) };
    assert_eq!(answer(&query(&sql, &numbers(3000), options)), [json!({"n": 3000})]);
    assert!(spill.1.load(Relaxed) > 2000);
}

#[test]
fn many_groups_merge_on_many_threads_to_the_last_bit() {
    let table = numbers(800_000);
    let sql = "SELECT k, SUM(1e0 / (id + 1)) AS s, COUNT(DISTINCT id % 2) AS kinds, MIN_BY(id, 0) AS first FROM \
        (SELECT id, id % 150001 AS k FROM t) GROUP BY k HAVING k % 1000 = 0 ORDER BY k";
    let [one, three] = [1, 3].map(|threads| answer(&query(sql, &table, Options { threads, ..one_thread() })));
    assert_eq!((one.len(), &one[1]["kinds"], &one[1]["first"]), (151, &json!(2), &json!(1000)));
    assert_eq!(one, three);
}

#[test]
fn what_cannot_spill_fails_by_name() {
    let table = numbers(600_000);
    for (sql, name) in [
        ("SELECT id FROM t ORDER BY -id", "ORDER BY"),
        ("SELECT COUNT(*) FROM t JOIN t AS u USING (id)", "the build side of a join"),
        ("SELECT COUNT(*) FROM t WHERE id IN (SELECT id FROM t)", "the build side of a join or of IN"),
        ("SELECT MEDIAN(id) FROM t", "MEDIAN"),
        ("SELECT MEDIAN(id) FROM t GROUP BY id = 0", "MEDIAN"),
    ] {
        let error = message(query(sql, &table, limited(8)).run().unwrap().collect::<Result<Vec<_>, _>>());
        assert!(error.starts_with(name) && error.contains("does not fit in the memory limit"), "{sql}: {error}");
    }
    let top = answer(&query("SELECT id FROM t ORDER BY -id LIMIT 1", &table, limited(8)));
    assert_eq!(top, [json!({"id": 599_999})]);
}

#[test]
fn a_spill_that_fails_says_why() {
    let run = |spill: Arc<dyn Spill>| {
        let all = query("SELECT DISTINCT id FROM t", &numbers(100_000), Options { spill, ..limited(1) });
        all.run().unwrap().collect::<Result<Vec<_>, _>>()
    };
    assert!(matches!(run(Arc::new(FullDisk)), Err(Error::Spill(cause)) if cause.kind() == io::ErrorKind::StorageFull));
    let folder = tempfile::tempdir().unwrap().path().join("missing");
    let error = message(run(Arc::new(TemporaryFiles::new(&folder))));
    assert!(error.contains("cannot be spilled") && error.contains(folder.to_str().unwrap()), "{error}");
}

#[test]
fn the_pool_knows_what_a_query_holds_until_it_ends() {
    let memory = MemoryLimit::new(1 << 30);
    let all = query("SELECT DISTINCT id FROM t", &numbers(500_000), Options { memory: memory.clone(), ..one_thread() });
    let mut rows = all.run().unwrap();
    rows.next().unwrap().unwrap();
    assert!(memory.reserved() >= 500_000 * 4);
    drop(rows);
    assert_eq!(memory.reserved(), 0);
}
