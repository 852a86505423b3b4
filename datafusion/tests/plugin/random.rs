//! Seeded random queries on random nested tables. `STRIATE_SEEDS=100..200` runs other tables than the usual ones.

use std::{collections::BTreeSet, env, iter, ops::Range, panic::AssertUnwindSafe, thread};

use futures::FutureExt;
use striate_tests::{
    model::{Type, Value},
    parquet,
    random::Dice,
};
use tokio::runtime;

use crate::{
    author::Author,
    pair::{Pair, answer, config, difference, is_all_ours},
};

const QUERIES_PER_TABLE: usize = 25;

fn seeds() -> Range<u64> {
    let given = env::var("STRIATE_SEEDS").unwrap_or("0..40".into());
    let (first, end) = given.split_once("..").expect("a range");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_queries_give_the_same_answers() {
    // Unoptimised, DataFusion's SQL planner needs more stack than a test has.
    let run = || runtime::Builder::new_current_thread().build().unwrap().block_on(compare());
    thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap().join().unwrap();
}

/// DataFusion leaves it open which of two entries with one key a map gives.
fn with_unique_keys(value: &Value, ty: &Type) -> Value {
    match value {
        Value::Struct(fields) => {
            let fields = fields.iter().zip(ty.children());
            Value::Struct(
                fields.map(|((name, value), field)| (name.clone(), with_unique_keys(value, &field.ty))).collect(),
            )
        }
        Value::List(elements) => {
            let mut keys = BTreeSet::new();
            let is_new = |entry: &&Value| !matches!(entry, Value::Struct(parts) if ty.is_map() && !keys.insert(parts[0].1.clone()));
            Value::List(
                elements.iter().filter(is_new).map(|element| with_unique_keys(element, &ty.children()[0].ty)).collect(),
            )
        }
        _ => value.clone(),
    }
}

async fn compare() {
    let (mut compared, mut all_ours, mut handed_back, mut wrong) = (0, 0, 0, Vec::new());
    for seed in seeds() {
        let dice = &mut Dice::new(seed);
        let partitions = dice.pick(&[1, 1, 3]);
        let settings = config()
            .with_target_partitions(partitions)
            .with_batch_size(dice.pick(&[7, 64, 8192]))
            .with_repartition_file_min_size(dice.pick(&[1, 1 << 30]))
            .set_bool("datafusion.execution.parquet.pushdown_filters", dice.percent(30))
            .set_bool("datafusion.execution.parquet.schema_force_view_types", dice.percent(70));
        let (pair, records) = (Pair::new(settings), dice.pick(&[5, 70, 200]));
        let mut table = dice.table(records);
        table.records.iter_mut().for_each(|record| *record = with_unique_keys(record, &table.ty));
        parquet::write(&pair.path("t.parquet"), &table, dice.layout(&table)).unwrap();
        pair.register("t").await;
        let schema = pair.stock.table_provider("t").await.unwrap().schema();

        for _ in 0..QUERIES_PER_TABLE {
            let sql = iter::repeat_with(|| Author::query(dice, &schema)).find(|sql| sql.len() < 900).unwrap();
            // Where DataFusion fails we may too, or we may not have needed the bad value.
            let Ok(Ok(theirs)) = AssertUnwindSafe(answer(&pair.stock, &sql)).catch_unwind().await else { continue };
            let is_ordered = partitions == 1 && !theirs.explain().contains("AggregateExec");
            let fault = answer(&pair.ours, &sql).await.map(|ours| {
                all_ours += usize::from(is_all_ours(&ours) && ours.count("handed_back") == 0);
                handed_back += usize::from(ours.count("handed_back") > 0);
                difference(&ours, &theirs, is_ordered).map(|difference| ours.explain() + &difference)
            });
            compared += 1;
            let fault = fault.unwrap_or_else(|error| Some(error.to_string()));
            wrong.extend(fault.map(|fault| format!("seed {seed}: {sql}\n{fault}\n")));
        }
    }
    println!("{compared} compared, of which striate did {all_ours} whole and handed {handed_back} back");
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
    assert!(compared > seeds().count() * QUERIES_PER_TABLE / 2 && all_ours > compared / 3);
}
