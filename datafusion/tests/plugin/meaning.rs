//! Where the engines differ, DataFusion's meaning holds.

use crate::pair::{Pair, answer, config};

#[tokio::test]
async fn integers_wrap() {
    let pair = Pair::of("SELECT 9223372036854775807 - value AS x, CAST(127 AS TINYINT) AS small FROM range(3)").await;
    for (sql, first) in [
        ("SELECT sum(x) FROM t", "9223372036854775802"),
        ("SELECT x + x FROM t", "-2"),
        ("SELECT min(small + small) FROM t", "-2"),
        ("SELECT count(*) FROM t WHERE x * 2 < 0", "3"),
    ] {
        let ours = pair.same(sql).await;
        assert_eq!((ours.rows()[0][0].as_str(), ours.count("handed_back")), (first, 1), "{sql}");
    }
}

#[tokio::test]
async fn a_file_that_is_handed_back_halfway_gives_each_row_once() {
    for pushdown in [false, true] {
        let pair = Pair::new(
            config().with_batch_size(100).set_bool("datafusion.execution.parquet.pushdown_filters", pushdown),
        );
        pair.table(
            "t",
            "SELECT value AS id, [value, CASE WHEN value = 2345 THEN 9223372036854775807 END] AS x FROM range(3000)",
        )
        .await;
        for sql in [
            "SELECT id, v * 2 FROM (SELECT id, unnest(x) v FROM t WHERE id > 1200 AND id % 5 = 0)",
            "SELECT x[2] + 1 FROM t WHERE id > 1200 AND sqrt(id) > 40",
            "SELECT id, x[2] + 1 FROM t WHERE id > 1200 ORDER BY id DESC",
        ] {
            let (ours, theirs) = (pair.same(sql).await, answer(&pair.stock, sql).await.unwrap());
            assert!(ours.rows() == theirs.rows() && ours.count("handed_back") == 1, "{sql}\n{}", ours.explain());
        }
    }
}

#[tokio::test]
async fn errors_are_datafusions() {
    let pair = Pair::of("SELECT value AS x, 'NaN'::DOUBLE AS f, [1] AS l FROM range(3)").await;
    for sql in ["SELECT sum(6 / x) FROM t", "SELECT CAST(f AS INT) FROM t", "SELECT l[x + 3000000000] FROM t"] {
        let failure = async |session| answer(session, sql).await.err().expect(sql).to_string();
        assert_eq!(failure(&pair.ours).await, failure(&pair.stock).await);
    }
}

#[tokio::test]
async fn floats_have_a_total_order() {
    let odd = "(VALUES ('NaN'::DOUBLE), (-('NaN'::DOUBLE)), (0.0), (-0.0), ('-inf'::DOUBLE), (1.5), (NULL)) AS v(x)";
    let pair = Pair::of(&format!("SELECT x, CAST(x AS REAL) AS y, [x, 0.0] AS l FROM {odd}")).await;
    assert_eq!(pair.taken("SELECT count(*) FROM t WHERE x + 0 < -1e300").await.rows(), [["2"]]);
    assert_eq!(pair.taken("SELECT y, count(*) FROM t GROUP BY y").await.rows().len(), 6);
    pair.taken(
        "SELECT x = 0, y >= x, x = 'NaN'::DOUBLE, x / x > 0, array_has(l, -0.0), array_min(l), array_max(l) FROM t",
    )
    .await;
    assert_eq!(pair.taken("SELECT min(x), max(y) FROM t WHERE x = 0").await.rows(), [["-0.0", "0.0"]]);
}

#[tokio::test]
async fn a_list_is_summed_from_first_to_last() {
    let pair = Pair::of("SELECT [1e16, 1.0, -1e16, 1.0] AS x").await;
    assert_eq!(pair.taken("SELECT array_sum(x), array_avg(x) FROM t").await.rows(), [["1.0", "0.25"]]);
}

#[tokio::test]
async fn null_lists_and_empty_ones_stay_apart() {
    let pair = Pair::of("SELECT * FROM (VALUES ([1, NULL]), ([]), (NULL), ([NULL])) AS v(x)").await;
    let sql = "SELECT array_length(x), array_sum(x), array_has(x, 1), array_any_match(x, v -> v = 1),
        array_length(array_filter(x, v -> v > 0)), array_transform(x, v -> 7), array_transform(x, v -> v IS NOT NULL)[2] FROM t";
    let expected = [
        ["2", "1.0", "true", "true", "1", "[7, 7]", "false"],
        ["0", "∅", "false", "false", "0", "[]", "∅"],
        ["∅", "∅", "∅", "∅", "∅", "∅", "∅"],
        ["1", "∅", "false", "∅", "0", "[7]", "∅"],
    ];
    assert_eq!(pair.taken(sql).await.rows(), expected);
}

#[tokio::test]
async fn a_list_inside_a_lambda_on_itself_is_whole() {
    let pair = Pair::of("SELECT [1, 2, 4] AS x").await;
    assert_eq!(
        pair.same("SELECT array_transform(x, v -> array_has(x, v * 2)) FROM t").await.rows(),
        [["[true, true, false]"]]
    );
    let sql = "SELECT v, array_length(x), array_has(x, v * 2) FROM (SELECT x, unnest(x) AS v FROM t) WHERE v > 1";
    assert_eq!(pair.taken(sql).await.rows(), [["2", "3", "true"], ["4", "3", "false"]]);
}

#[tokio::test]
async fn maps_give_their_values() {
    let pair =
        Pair::of("SELECT map(['a', 'b'], [value, NULL]) AS m, ['a', 'b', 'c'][value + 1] AS k FROM range(4)").await;
    let rows = pair.taken("SELECT map_extract(m, k), m['a'] FROM t").await.rows();
    assert_eq!(rows, [["[0]", "0"], ["[∅]", "1"], ["[]", "2"], ["[]", "3"]]);
}

#[tokio::test]
async fn casts_truncate_and_patterns_cross_lines() {
    let pair = Pair::of("SELECT -2.7 AS x, 'a' || chr(10) || '%' AS s").await;
    let sql = "SELECT CAST(x AS INT), s LIKE 'a_%', s LIKE '_%_', s ~ '^a.' FROM t";
    assert_eq!(pair.taken(sql).await.rows(), [["-2", "true", "true", "false"]]);
    pair.same(r"SELECT s LIKE '%\\%', s LIKE '%\%', s ILIKE 'A%' FROM t").await;
}

#[tokio::test]
async fn names_are_exact() {
    let pair = Pair::of("SELECT 1 AS a, 2 AS `A`, 3 AS `s.x`, named_struct('x', 4, 'X', 5) AS s").await;
    assert_eq!(pair.taken("SELECT a, `A`, `s.x`, s['x'], s['X'] FROM t").await.rows(), [["1", "2", "3", "4", "5"]]);
}
