//! The builder, prepared plans, and EXPLAIN ANALYZE.

use arrow_array::RecordBatchIterator;
use serde_json::json;
use striate::{
    Builder, Catalog, Result, Shape, Table,
    expr::{Aggregate, AggregateFunction, Expr, JoinKind, Pick, Scope, Type},
    kernel::Order,
};

use crate::{answer, data, message, one_thread, query, records};

fn aggregate(table: &Builder, function: AggregateFunction, path: &str, within: Option<Scope>) -> Result<Expr> {
    Ok(Aggregate { within, ..Aggregate::new(function, vec![table.field(path)?]) }.check(table.schema())?)
}

#[test]
fn the_builder_gives_what_sql_does() -> Result<()> {
    let catalog = Catalog::new(one_thread()).table("t", &data::table(0, 500, 200)).parameter("least", Type::BIGINT);
    let same = |built: Builder, sql: &str| -> Result<()> {
        let [ours, theirs] = [built.build()?, catalog.prepare(sql)?].map(|plan| plan.query().parameter("least", 30));
        let want = answer(&theirs?);
        assert!(!want.is_empty() && answer(&ours?) == want, "{sql}");
        Ok(())
    };
    let t = catalog.scan("t")?;
    let large = t.clone().filter(&[Expr::call(">=", vec![t.field("x")?, catalog.placeholder("least")?])?])?;

    let sums = [("few", t.field("few")?), ("s", aggregate(&t, AggregateFunction::Sum, "x", None)?)];
    let groups = large.clone().aggregate(&[t.field("few")?], &sums)?;
    let by_sum = [(groups.field("s")?, Order { descending: true, nulls_first: false })];
    same(
        groups.clone().sort(&by_sum, 1, Some(3))?,
        "SELECT few, SUM(x) AS s FROM t WHERE x >= $least GROUP BY few ORDER BY s DESC LIMIT 3 OFFSET 1",
    )?;

    let most = [("most", aggregate(&t, AggregateFunction::Max, "x", Some(Scope::Record))?)];
    same(large.select(&["id", "x"], &most)?, "SELECT id, x, MAX(x) WITHIN RECORD AS most FROM t WHERE x >= $least")?;

    let pairs = t.clone().zip(&["x"], "z")?.cross("z", "z", "y")?.flatten("z", true)?.select(&["id", "z"], &[])?;
    same(pairs, "SELECT id, z FROM FLATTEN(CROSS(ZIP(t, x AS z), z, z AS y), z, OUTER)")?;

    let ids = t.clone().select(&["id"], &[])?;
    let joined = ids.clone().join(JoinKind::Left, groups.clone(), &[(ids.field("id")?, groups.field("few")?)])?;
    let sql = "SELECT id, s FROM (SELECT id FROM t) LEFT JOIN (SELECT few, SUM(x) AS s FROM t WHERE x >= $least \
        GROUP BY few) ON id = few";
    same(joined.select(&["id", "s"], &[])?, sql)?;
    same(ids.clone().union_all(ids.clone())?, "SELECT id FROM t UNION ALL SELECT id FROM t")?;

    for stale in [t.field("x")?, t.field("few")?, Expr::parameter(1, Type::BIGINT)] {
        assert!(message(groups.clone().select(&[], &[("v", stale)])).contains("other fields or parameters"));
    }
    assert!(message(ids.flatten("id", false)).contains("id is not a list"));
    assert!(message(catalog.scan("u")).contains("there is no table named u"));
    Ok(())
}

#[test]
fn composed_fields_are_values_of_the_record() -> Result<()> {
    let catalog = Catalog::new(one_thread()).table("t", &Table::open("../samples/orders.parquet")?);
    let t = catalog.scan("t")?;
    let (item, tag, qty) = (t.schema().find("item")?, t.schema().find("tag")?, t.field("item.qty")?);
    let element = Box::new(Shape::Value(Expr::call("+", vec![qty.clone(), t.field("id")?])?));
    let keep = Some(Expr::call(">", vec![qty.clone(), 1.into()])?);
    let fields = [
        ("bulk", Shape::List { list: item, keep, element }),
        ("tags", Shape::Picked { list: item, pick: Pick::FromEnd(2), element: Box::new(Shape::Field(tag)) }),
    ];
    let later = t.clone().filter(&[Expr::call(">", vec![t.field("id")?, 1.into()])?])?;
    let want = json!([
        {"bulk": [], "tags": null},
        {"bulk": [], "tags": null},
        {"bulk": [7], "tags": ["gift", "express"]},
        {"bulk": [9], "tags": null},
    ]);
    assert_eq!(json!(answer(&later.compose(&fields)?.build()?.query())), want);
    assert!(message(t.compose(&[("qty", Shape::Value(qty))])).contains("one value for each record"));
    Ok(())
}

#[test]
fn a_parameter_acts_as_its_literal() -> Result<()> {
    let table = data::table(0, 3000, 500);
    let catalog = Catalog::new(one_thread()).table("t", &table).parameter("n", Type::BIGINT).parameter("w", Type::Text);
    for sql in [
        "SELECT COUNT(*) AS n, MAX(id) AS last FROM t WHERE id >= $n",
        "SELECT id, x FROM t WHERE x > $n OR id = $n",
        "SELECT id, x, $w AS w FROM t WHERE ($n > 3 OR x = 1) AND id < 50",
        "SELECT SUM(x * $n) AS s, SUM($n) AS each, COUNT(*) FILTER (WHERE few IN (1, $n)) AS c FROM t WHERE word <> $w",
        "SELECT id, x[x > $n] AS found FROM t WHERE word LIKE $w || '%' AND id < 300",
        "SELECT few + $n AS k, COUNT(*) AS c FROM t GROUP BY 1 HAVING COUNT(*) > $n ORDER BY 1",
        "SELECT COUNT(*) AS n FROM t JOIN (SELECT id AS other FROM t WHERE id < $n) ON few = other AND id > $n",
    ] {
        let plan = catalog.prepare(sql)?;
        for (n, text) in
            [(Expr::from(2), "2"), (40.into(), "40"), (1500.into(), "1500"), (Expr::null(Type::Null), "NULL::BIGINT")]
        {
            let want = answer(&query(&sql.replace("$n", text).replace("$w", "'w1'"), &table, one_thread()));
            assert_eq!(answer(&plan.query().parameter("n", n)?.parameter("w", "w1")?), want, "{sql} with {text}");
        }
    }
    let plan = catalog.prepare("SELECT $n AS n")?;
    assert!(message(plan.query().parameter("n", 1)?.run()).contains("$w has no value"));
    assert!(message(plan.query().parameter("n", "many")).contains("'many' is not a valid INT64"));
    assert!(message(plan.query().parameter("m", 1)).contains("no parameter named m"));
    Ok(())
}

#[test]
fn one_plan_runs_on_many_tables() -> Result<()> {
    let sql = "SELECT COUNT(*) AS n, SUM(x) AS s, MAX(few) AS most FROM t";
    let needed = data::records(0, 16).project(&[7, 1])?;
    let plan = Catalog::new(one_thread()).table("t", &Table::from_batches(needed.schema(), [])).prepare(sql)?;
    assert_eq!(answer(&plan.query()), [json!({"n": 0, "s": null, "most": null})]);
    for seed in 1..4 {
        let rows = data::records(seed, 100 * seed as usize);
        let want = answer(&query(sql, &data::table(seed, rows.num_rows(), 70), one_thread()));
        let stream = Table::from_stream(RecordBatchIterator::new([Ok(rows.clone())], rows.schema()));
        for table in
            [data::table(seed, rows.num_rows(), 70), Table::from_batches(rows.schema(), [rows]), stream.clone()]
        {
            assert_eq!(answer(&plan.query().table("t", &table)?), want);
        }
        assert!(message(plan.query().table("t", &stream)?.run()?.next().unwrap()).contains("can be read only once"));
    }

    let unlike = |select: &str| {
        let rows = query(&format!("SELECT {select} FROM t"), &data::table(0, 16, 16), one_thread()).run().unwrap();
        message(plan.query().table("t", &Table::from_batches(rows.schema(), [])))
    };
    assert!(unlike("x").contains("few is not in the table"));
    assert!(unlike("x, id AS few").contains("cannot hold the table's INT64"));
    assert!(unlike("id AS x, few").contains("x is nested in another way"));
    Ok(())
}

#[test]
fn explain_analyze_counts_values_bytes_and_skipped_pages() -> Result<()> {
    let table = Table::from_source("t", data::parquet(&data::records(0, 4000), 2000, 100))?;
    let catalog = Catalog::new(one_thread()).table("t", &table).parameter("id", Type::BIGINT);
    let sql = "SELECT few, MAX(real) FROM t WHERE id BETWEEN $id AND $id + 149 GROUP BY few";
    let from_sql = catalog.prepare(&format!("EXPLAIN ANALYZE {sql}"))?.query().parameter("id", 2100)?.run()?;
    for lines in [from_sql, catalog.prepare(sql)?.query().parameter("id", 2100)?.analyze()?].map(records) {
        let line = |text: &str| lines.iter().find(|line| line["plan"].as_str().unwrap().contains(text)).unwrap();
        let read = line("read values of real");
        assert_eq!([&read["values"], &read["pages"], &read["skipped_pages"]], [200, 2, 18], "{lines:#?}");
        assert!(read["bytes"].as_u64() > Some(1000) && read["milliseconds"].is_number());
        assert_eq!([&line("aggregate by")["values"], &line("in all")["values"]], [150, 8]);
    }
    Ok(())
}
