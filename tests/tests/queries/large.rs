//! Tables with a shape that is too large to write out in a script.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use parquet::{
    basic::Compression,
    file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder},
};
use striate::{MemoryPool, Options};
use striate_kernel::Tier;
use striate_tests::{
    model::{Field, Table, Type, Value},
    parquet::{Layout, write},
};

use crate::answer;

/// Records of an `id`, from 0, and a list `x`.
fn lists(lists: impl IntoIterator<Item = Vec<usize>>) -> Table {
    let record = |(id, x): (usize, Vec<usize>)| {
        Value::Struct(
            [("id".into(), Value::int(id)), ("x".into(), Value::List(x.into_iter().map(Value::int).collect()))].into(),
        )
    };
    let ty = Type::Struct(vec![Field::required("id", Type::BIGINT), Field::optional("x", Type::list(Type::BIGINT))]);
    Table { ty, records: lists.into_iter().enumerate().map(record).collect(), ordered: true }
}

/// Writes `table`, and gives the answer to `sql`, in which `$table` names it. Every tier must give the same.
fn ask(table: &Table, layout: Layout, sql: &str) -> Vec<Value> {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    write(file.path(), table, layout).unwrap();
    let sql = sql.replace("$table", &format!("'{}'", file.path().display()));
    let mut answers: Vec<_> =
        Tier::available().map(|tier| tier.enter(|| answer(&sql, &Options::default()).unwrap())).collect();
    answers.dedup();
    assert_eq!(answers.len(), 1, "the tiers disagree");
    answers.remove(0)
}

fn layout(settings: impl Fn(WriterPropertiesBuilder) -> WriterPropertiesBuilder) -> Layout {
    Layout { properties: settings(WriterProperties::builder()).build(), page_slots: None }
}

#[test]
fn a_record_may_be_longer_than_any_batch_or_page() {
    let table = lists([vec![4], (1..=100_000).collect(), vec![], vec![6]]);
    for page_slots in [None, Some(30_000)] {
        let sums =
            ask(&table, Layout { page_slots, ..Layout::default() }, "SELECT SUM(x) WITHIN RECORD AS s FROM $table");
        assert_eq!(format!("{sums:?}"), "[{s: 4}, {s: 5000050000}, {s: NULL}, {s: 6}]");
    }
}

/// A pool that refuses nothing, and notes the most that it has granted.
#[derive(Debug, Default)]
struct Peak {
    now: AtomicUsize,
    most: AtomicUsize,
}

impl MemoryPool for Peak {
    fn try_grow(&self, bytes: usize) -> bool {
        self.most.fetch_max(self.now.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        true
    }

    fn shrink(&self, bytes: usize) {
        self.now.fetch_sub(bytes, Relaxed);
    }
}

#[test]
fn the_pairs_of_one_long_list_are_never_all_held() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    write(file.path(), &lists([vec![2, 1], (1..=1500).collect(), vec![7]]), Layout::default()).unwrap();
    let pairs = format!("CROSS(ZIP('{}', x AS a), a, a AS b) WHERE a.x < a.b.x", file.path().display());
    let peak = Arc::new(Peak::default());
    let options = Options { memory: peak.clone(), batch_slots: 8192, ..Options::default() };
    // There are 1500 choose 2 pairs, and their differences add up to 1501 choose 3.
    for (sql, expected) in [
        (
            format!(
                "SELECT id, COUNT(*) AS n, COUNT(a.b.x) AS pairs, SUM(a.b.x - a.x) AS gaps FROM {pairs} GROUP BY 1 ORDER BY 1"
            ),
            "[{id: 0, n: 1, pairs: 1, gaps: 1}, {id: 1, n: 1, pairs: 1124250, gaps: 562499750}]",
        ),
        (format!("SELECT MAX(a.b.x - a.x) WITHIN RECORD AS gap FROM {pairs}"), "[{gap: 1}, {gap: 1499}]"),
        (
            format!("SELECT a.b.x FROM {pairs} AND a.b.x - a.x > 1497"),
            "[{a: [{b: [{x: 1499}, {x: 1500}]}, {b: [{x: 1500}]}]}]",
        ),
    ] {
        assert_eq!(format!("{:?}", answer(&sql, &options).unwrap()), expected);
    }
    // One vector of all the pairs would take 9 MB.
    assert!((1..8 << 20).contains(&peak.most.load(Relaxed)), "{peak:?}");
}

#[test]
fn columns_may_break_pages_at_different_records() {
    let table = lists((0..60).map(|id| vec![id; id % 5]));
    let tiny_pages =
        layout(|settings| settings.set_data_page_size_limit(1).set_write_batch_size(3).set_dictionary_enabled(false));
    let total = ask(&table, tiny_pages, "SELECT SUM(x) AS s FROM $table WHERE id IN (2, 3, 58)");
    assert_eq!(format!("{total:?}"), "[{s: 187}]");
}

#[test]
fn the_keys_of_a_join_skip_row_groups_by_range_and_by_dictionary() {
    // Row group 0 has the odd numbers below 1,000, group 1 the even ones, and group 2 lies above them all.
    let key = |id: usize| [id % 500 * 2 + 1, id % 500 * 2, id][id / 1000];
    let in_thousands = layout(|settings| settings.set_max_row_group_row_count(Some(1000)));
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    write(file.path(), &lists((0..3000).map(|id| vec![key(id)])), in_thousands).unwrap();
    let table = format!("FLATTEN('{}', x)", file.path().display());
    let evens = format!("(SELECT id * 2 AS even FROM '{}' WHERE id < 400)", file.path().display());

    for rest in [format!("SEMI JOIN {evens} ON x = even"), format!("WHERE x IN {evens}")] {
        let sql = format!("SELECT COUNT(*) AS n FROM {table} {rest}");
        assert_eq!(format!("{:?}", answer(&sql, &Options::default()).unwrap()), "[{n: 800}]");
        let lines = answer(&format!("EXPLAIN ANALYZE {sql}"), &Options::default()).unwrap();
        let read = lines.iter().find(|line| line.field("plan").text().contains("read values of x")).unwrap();
        assert_eq!(read.field("values"), Value::int(1000), "{sql}");
    }
}

#[test]
fn the_last_of_sorted_records_are_found_without_reading_the_rest() {
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    let in_hundreds = layout(|settings| settings.set_max_row_group_row_count(Some(100)));
    write(file.path(), &lists((0..2000).map(|id| vec![id % 7])), in_hundreds).unwrap();
    for (rest, ids) in [
        ("ORDER BY id DESC LIMIT 2", [1999, 1998]),
        ("ORDER BY id DESC LIMIT 2 OFFSET 20", [1979, 1978]),
        ("WHERE x = 3 ORDER BY id DESC LIMIT 2", [1998, 1991]),
    ] {
        let sql = format!("SELECT id FROM '{}' {rest}", file.path().display());
        let found = answer(&sql, &Options::default()).unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|record| record.field("id"))), ids.map(Value::int), "{sql}");
        let lines = answer(&format!("EXPLAIN ANALYZE {sql}"), &Options::default()).unwrap();
        let read = lines.iter().find(|line| line.field("plan").text().contains("read values of id")).unwrap();
        assert_eq!(read.field("values"), Value::int(200), "{sql}");
    }
}

#[test]
fn a_dictionary_may_be_empty_under_any_codec() {
    for codec in [Compression::LZ4, Compression::LZ4_RAW, Compression::SNAPPY, Compression::ZSTD(Default::default())] {
        let bare = layout(|settings| settings.set_compression(codec).set_statistics_enabled(EnabledStatistics::None));
        let count = ask(&lists([vec![], vec![]]), bare, "SELECT COUNT(*) AS n FROM $table WHERE x > 5");
        assert_eq!(format!("{count:?}"), "[{n: 0}]");
    }
}

#[test]
fn distinct_values_may_outgrow_the_caches() {
    // Each of 200,000 values comes twice, in no order. A small step keeps them dense, and a large one does not.
    let table = lists((0..4000).map(|id| (0..100).map(|place| (id * 100 + place) * 7919 % 200_000).collect()));
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    write(file.path(), &table, layout(|settings| settings.set_max_row_group_row_count(Some(1500)))).unwrap();
    for (step, threads) in [(1u64, 1), (1_000_003, 1), (1_000_003, 2)] {
        let from = format!("FROM '{}'", file.path().display());
        let groups = format!("SELECT x * {step} AS k, COUNT(*) AS n {from} GROUP BY 1");
        for sql in [
            format!("SELECT COUNT(DISTINCT x * {step}) AS n, SUM(DISTINCT x * {step}) AS total {from}"),
            format!("SELECT COUNTIF(n = 2) AS n, SUM(k) AS total FROM ({groups})"),
        ] {
            let answer = answer(&sql, &Options { threads, ..Options::default() }).unwrap();
            assert_eq!(format!("{answer:?}"), format!("[{{n: 200000, total: {}}}]", 199_999 * 100_000 * step), "{sql}");
        }
    }
}

#[test]
fn keys_that_seldom_repeat_are_still_grouped() {
    // The first 450,000 keys all differ, and the other 50,000 repeat the first of them.
    let table = lists((0..5000).map(|id| (0..100).map(|place| (id * 100 + place) % 450_000).collect()));
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    write(file.path(), &table, Layout::default()).unwrap();
    for key in ["NULLIF(x, 7) * 1000003", "CAST(NULLIF(x, 7) AS TEXT)"] {
        let groups = format!(
            "SELECT {key} AS k, COUNT(*) AS n, SUM(x) AS s, AVG(x) AS a, MAX(id) AS last FROM '{}' GROUP BY 1",
            file.path().display()
        );
        let sql = format!(
            "SELECT COUNT(*) AS groups, COUNT(k) AS keys, COUNTIF(n = 2 AND last >= 4500) AS twice, COUNTIF(s = a * n) AS sound FROM ({groups})"
        );
        let counts = answer(&sql, &Options::default()).unwrap();
        assert_eq!(format!("{counts:?}"), "[{groups: 450000, keys: 449999, twice: 50000, sound: 450000}]");
    }
}

#[test]
fn a_chunk_may_drop_its_dictionary_midway() {
    let table = lists((0..8000).map(|id| vec![id % 2000]));
    let small_dictionary = layout(|settings| settings.set_dictionary_page_size_limit(1000).set_write_batch_size(100));
    let sql = "SELECT COUNT(*) AS keys, MIN(n) AS least, MAX(n) AS most FROM (SELECT x, COUNT(*) AS n FROM $table GROUP BY x)";
    assert_eq!(format!("{:?}", ask(&table, small_dictionary, sql)), "[{keys: 2000, least: 4, most: 4}]");
}
