//! Tables with a shape that is too large to write out in a script.

use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder};
use striate::Options;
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

#[test]
fn columns_may_break_pages_at_different_records() {
    let table = lists((0..60).map(|id| vec![id; id % 5]));
    let tiny_pages =
        layout(|settings| settings.set_data_page_size_limit(1).set_write_batch_size(3).set_dictionary_enabled(false));
    let total = ask(&table, tiny_pages, "SELECT SUM(x) AS s FROM $table WHERE id IN (2, 3, 58)");
    assert_eq!(format!("{total:?}"), "[{s: 187}]");
}

#[test]
fn a_chunk_may_drop_its_dictionary_midway() {
    let table = lists((0..8000).map(|id| vec![id % 2000]));
    let small_dictionary = layout(|settings| settings.set_dictionary_page_size_limit(1000).set_write_batch_size(100));
    let sql = "SELECT COUNT(*) AS keys, MIN(n) AS least, MAX(n) AS most FROM (SELECT x, COUNT(*) AS n FROM $table GROUP BY x)";
    assert_eq!(format!("{:?}", ask(&table, small_dictionary, sql)), "[{keys: 2000, least: 4, most: 4}]");
}
