//! What is taken, and what EXPLAIN says of it.

use datafusion::{
    arrow::datatypes::DataType,
    common::{NullHandling, UnnestOptions},
    logical_expr::{Volatility, create_udf},
};

use crate::{
    pair::{Pair, answer, config},
    race, tpch,
};

const ORDERS: &str = "SELECT value AS id, CAST(value % 60 AS INT) AS shop, 'c' || (value % 7) AS country,
    'site' || (value % 90) || CASE WHEN value % 3 = 0 THEN '.net' ELSE '.com' END AS domain,
    CASE WHEN value % 11 > 0 THEN array_transform(range(value % 5), k -> named_struct('amount', nullif(value * k % 97, 3),
        'price', CAST(value % 13 + k AS DOUBLE) / 4, 'qty', CAST((value + k) % 10 AS INT), 'category', 'category' || ((value + k) % 50)))
    END AS item FROM range(3000)";

#[tokio::test]
async fn the_race_is_taken_whole() {
    for (partitions, pushdown) in [(1, false), (1, true), (4, false)] {
        let settings = config().set_bool("datafusion.execution.parquet.pushdown_filters", pushdown);
        let pair = Pair::new(settings.with_target_partitions(partitions));
        let tables = [
            ORDERS,
            "SELECT named_struct('b', array_transform(range(value % 3), b -> named_struct(
                'c', array_transform(range((value + b) % 4), c -> named_struct('d', value * c % 9)),
                'p', [named_struct('q', array_transform(range(value % 5), q -> named_struct('r', q)))]))) AS a FROM range(500)",
            "SELECT array_transform(range(value % 3), n -> named_struct('Url', CASE WHEN (value + n) % 4 > 0 THEN 'http://a' ELSE 'ftp://a' END,
                'Language', array_transform(range(value % 5), l -> named_struct('Code', 'en')))) AS `Name` FROM range(500)",
            "SELECT named_struct('pt', CAST(value % 31 AS REAL)) AS `MET`, array_transform(range(value % 6), j -> named_struct(
                'pt', CAST(value * j % 77 AS REAL), 'eta', CAST(j - 2.5 AS REAL))) AS `Jet` FROM range(500)",
        ];
        for (name, query) in race::TABLES.iter().zip(tables) {
            pair.table(name, query).await;
        }
        for sql in race::QUERIES.iter().flat_map(|(_, spellings)| *spellings) {
            let ours = pair.taken(sql).await;
            assert!(ours.explain().contains("Aggregate], leaves=") && !ours.rows().is_empty(), "{}", ours.explain());
        }
    }
}

#[tokio::test]
async fn tpch_gives_the_same_answers() {
    let tables = tempfile::tempdir().unwrap();
    tpch::write(tables.path(), 0.01, 10_000);
    for (partitions, pushdown) in [(1, false), (3, true)] {
        let settings = config().with_target_partitions(partitions).with_repartition_file_min_size(100_000);
        let pair = Pair::new(settings.set_bool("datafusion.execution.parquet.pushdown_filters", pushdown));
        for name in tpch::TABLES {
            let path = tables.path().join(format!("{name}.parquet"));
            pair.declare(&format!("CREATE EXTERNAL TABLE {name} STORED AS PARQUET LOCATION '{}'", path.display()))
                .await;
        }
        for number in 1..=22 {
            let ours = pair.same(&tpch::query(number)).await;
            assert!(!ours.rows().is_empty(), "query {number} has no rows to compare");
            // Query 22 filters flat text by a function that is not taken.
            assert_eq!(ours.explain().contains("DataSourceExec"), number == 22, "{number}: {}", ours.explain());
            assert_eq!(ours.count("handed_back"), 0, "query {number}");
        }
    }
}

#[tokio::test]
async fn explain_names_the_operators_and_the_leaves() {
    let pair = Pair::of(ORDERS).await;
    let sql = "SELECT sum(i['amount']) FROM (SELECT unnest(item) i FROM t WHERE shop < 50) WHERE i['qty'] > 5";
    let line = "StriateExec: took=[DataSource, Filter, Projection, Unnest, Projection, Filter, Aggregate], \
                leaves=[shop, item.amount, item.qty], predicate=shop@1 < 50, files=1";
    for (explain, wanted) in
        [("EXPLAIN FORMAT indent", line), ("EXPLAIN ANALYZE", "handed_back=0"), ("EXPLAIN FORMAT tree", "StriateExec")]
    {
        let plan = answer(&pair.ours, &format!("{explain} {sql}")).await.unwrap().rows().concat().concat();
        assert!(plan.contains(wanted), "{plan}");
    }
}

#[tokio::test]
async fn lists_that_are_output_read_only_their_leaves() {
    let pair = Pair::of(ORDERS).await;
    let sql = "SELECT id, array_transform(array_filter(item, i -> i['qty'] > 5), i -> i['amount'] * 2), item[-1]['qty'] FROM t";
    assert!(pair.taken(sql).await.explain().contains("leaves=[id, item.amount, item.qty]"));
    pair.taken("SELECT item, item[2], array_filter(item, i -> i['amount'] IS NULL) FROM t WHERE shop = 3").await;
}

#[tokio::test]
async fn other_functions_run_on_pruned_leaves() {
    let pair = Pair::of(ORDERS).await;
    for (sql, leaves) in [
        ("SELECT upper(i['category']) FROM (SELECT unnest(item) i FROM t)", "[item.category]"),
        (
            "SELECT id FROM t WHERE sqrt(array_length(item) + array_sum(array_transform(item, i -> i['qty']))) > 3",
            "[id, item.qty]",
        ),
        (
            "SELECT array_transform(array_transform(item, i -> i['category']), c -> concat(c, country)) FROM t",
            "[country, item.category]",
        ),
        ("SELECT item[1]['qty'] FROM t WHERE upper(country) = 'C3'", "[country, item.qty]"),
        ("SELECT median(i['price']) FROM (SELECT unnest(item) i FROM t)", "[item.price]"),
    ] {
        let ours = pair.same(sql).await;
        assert!(ours.explain().contains(&format!("leaves={leaves}")), "{}", ours.explain());
        assert_eq!(ours.count("handed_back"), 0, "{sql}");
    }
}

#[tokio::test]
async fn a_function_that_has_taken_a_name_is_not_mistaken() {
    let pair = Pair::of("SELECT -value AS x FROM range(5)").await;
    let same = std::sync::Arc::new(|args: &[_]| Ok(Clone::clone(&args[0])));
    let impostor = create_udf("abs", vec![DataType::Int64], DataType::Int64, Volatility::Immutable, same);
    [&pair.stock, &pair.ours].iter().for_each(|session| session.register_udf(impostor.clone()));
    assert_eq!(pair.same("SELECT sum(abs(x)) FROM t").await.rows(), [["-10"]]);
}

#[tokio::test]
async fn each_way_to_unnest_nulls_is_taken() {
    let pair = Pair::of(
        "SELECT * FROM (VALUES (1, [1, NULL], named_struct('a', 1)), (2, [], NULL), (3, NULL, NULL)) AS v(id, x, s)",
    )
    .await;
    for (nulls, rows) in
        [(NullHandling::Drop, 2), (NullHandling::Preserve, 3), (NullHandling::PreserveAndExpandEmpty, 4)]
    {
        let options = UnnestOptions::new().with_null_handling(nulls);
        let ours = pair.same_frame(|frame| frame.unnest_columns_with_options(&["x", "s"], options.clone())).await;
        assert!(ours.explain().contains("Unnest]") && ours.count("handed_back") == 0, "{}", ours.explain());
        assert_eq!(ours.rows().len(), rows);
    }
}

#[tokio::test]
async fn limits_hold() {
    let pair = Pair::of(ORDERS).await;
    assert_eq!(pair.taken("SELECT id FROM t WHERE array_length(item) = 2 LIMIT 7").await.rows().len(), 7);
    assert_eq!(pair.taken("SELECT unnest(item) FROM t LIMIT 5 OFFSET 3").await.rows().len(), 5);
    for sql in ["SELECT * FROM t LIMIT 3", "SELECT * FROM t ORDER BY id DESC LIMIT 3"] {
        assert!(!pair.same(sql).await.explain().contains("StriateExec"));
    }
    pair.same("SELECT count(*) FROM (SELECT unnest(item) FROM (SELECT item FROM t WHERE shop > 3 LIMIT 10))").await;
}

#[tokio::test]
async fn filters_skip_row_groups() {
    let pair = Pair::of(ORDERS).await;
    pair.table("wanted", "SELECT 2500 AS id").await;
    let whole = pair.taken("SELECT sum(id) FROM t").await.count("bytes_scanned");
    let some = pair.taken("SELECT sum(id) FROM t WHERE id >= 2100").await;
    assert_eq!(some.count("row_groups_pruned"), 2);
    assert!(some.count("bytes_scanned") < whole / 2);
    let joined = pair.taken("SELECT t.item FROM wanted JOIN t USING (id)").await;
    assert_eq!(joined.count("row_groups_pruned"), 2);
    let none = pair.taken("SELECT count(*) FROM (SELECT unnest(item) i FROM t) WHERE i['qty'] > 99").await;
    assert_eq!(none.count("bytes_scanned"), 0);
}

#[tokio::test]
async fn a_second_install_changes_nothing() {
    let pair = Pair::of(ORDERS).await;
    let (rules, id) = (pair.ours.state().physical_optimizers().len(), pair.stock.session_id());
    striate_datafusion::install(&pair.ours);
    assert_eq!(pair.ours.state().physical_optimizers().len(), rules);
    // A session keeps the tables that it already has.
    striate_datafusion::install(&pair.stock);
    assert_eq!(pair.stock.state().session_id(), id);
    assert!(answer(&pair.stock, "SELECT id FROM t").await.unwrap().explain().contains("StriateExec"));
}
