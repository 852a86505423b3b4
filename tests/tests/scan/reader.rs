//! The record batch reader's settings.

use std::{collections::HashMap, iter, sync::Arc};

use arrow_array::{Int64Array, ListArray, RecordBatch, RecordBatchReader, StringArray, types::Int64Type};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use parquet::{
    arrow::{PARQUET_FIELD_ID_META_KEY, arrow_reader::ParquetRecordBatchReaderBuilder},
    file::properties::WriterProperties,
};
use striate_expr::{Binder, Clause, Expr, syntax};
use striate_scan::ReaderBuilder;
use striate_tests::model::Value;

use crate::{assert_mentions, file_of, random_file, read, with_seeds};

/// Ten records in three row groups: `id` from 0, and `x` with the numbers below `id % 4`.
fn sample() -> ReaderBuilder {
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>((0..10).map(|id| Some((0..id % 4).map(Some))));
    let with_id = |field: Field, id: &str| {
        field.with_metadata(HashMap::from([(PARQUET_FIELD_ID_META_KEY.to_string(), id.to_string())]))
    };
    let element = Field::new_list_field(DataType::Int64, true);
    let schema = Schema::new(vec![
        with_id(Field::new("id", DataType::Int64, false), "70"),
        with_id(Field::new_list("x", element, true), "71"),
    ]);
    let batch =
        RecordBatch::try_new(schema.into(), vec![Arc::new(Int64Array::from_iter_values(0..10)), Arc::new(lists)])
            .unwrap();
    ReaderBuilder::new(file_of(&batch, WriterProperties::builder().set_max_row_group_row_count(Some(4)).build()))
        .unwrap()
}

fn condition(path: &str, operator: &str, value: i64) -> Expr {
    Expr::call(operator, vec![Expr::path(sample().schema(), path).unwrap(), value.into()]).unwrap()
}

fn spell(builder: ReaderBuilder) -> String {
    format!("{:?}", read(builder).unwrap())
}

#[test]
fn a_filter_keeps_whole_records_in_which_some_element_passes() {
    let builder = sample().filter(condition("x", "=", 1)).filter(condition("id", ">", 2));
    assert_eq!(spell(builder), "[{id: 3, x: [0, 1, 2]}, {id: 6, x: [0, 1]}, {id: 7, x: [0, 1, 2]}]");
    let across = Expr::call("=", ["x", "id"].map(|path| Expr::path(sample().schema(), path).unwrap()).into()).unwrap();
    let either = Expr::any(vec![across, condition("id", "=", 9)]).unwrap();
    assert_eq!(spell(sample().select_paths(["id"]).unwrap().filter(either)), "[{id: 9}]");
}

#[test]
fn a_filter_may_use_places_and_aggregates_within() {
    let ids = |sql: &str| {
        let condition = Binder::new(sample().schema()).bind(&syntax::parse_expr(sql).unwrap(), Clause::Select).unwrap();
        read(sample().select_paths(["id"]).unwrap().deleted([2]).filter(condition))
            .map(|records| format!("{records:?}"))
    };
    assert_eq!(ids("SUM(x) WITHIN RECORD = 1").unwrap(), "[{id: 6}]");
    assert_eq!(ids("POSITION(x) = 3 OR x = id - 1").unwrap(), "[{id: 1}, {id: 3}, {id: 7}]");
    assert_eq!(ids("CARDINALITY(x) = 0").unwrap(), "[{id: 0}, {id: 4}, {id: 8}]");
    assert_mentions(&ids("SUM(x) = 1").unwrap_err(), "needs WITHIN");
}

#[test]
fn a_filter_fails_only_on_a_record_that_is_visible() {
    let ratio = Expr::call("//", vec![9.into(), Expr::path(sample().schema(), "id").unwrap()]).unwrap();
    let builder =
        || sample().select_paths(["id"]).unwrap().filter(Expr::call(">", vec![ratio.clone(), 5.into()]).unwrap());
    assert_mentions(&read(builder()).unwrap_err(), "division by zero");
    assert_eq!(spell(builder().deleted([0])), "[{id: 1}]");
}

#[test]
fn fields_are_selected_by_id() {
    assert_eq!(spell(sample().select_ids([71]).unwrap().row_groups([2])), "[{x: []}, {x: [0]}]");
    assert_mentions(&sample().select_ids([5]).err().unwrap().to_string(), "no field has the id 5");
    assert_mentions(&read(sample().row_groups([3])).unwrap_err(), "there is no row group 3");
}

#[test]
fn deleted_rows_are_left_out_and_the_others_keep_their_numbers() {
    with_seeds(40, |dice| {
        let (table, file) = random_file(dice, 100);
        let chance = dice.pick(&[5, 50, 99]);
        let deleted: Vec<_> = (0..110).rev().filter(|_| dice.percent(chance)).collect();
        let numbered = table.records.iter().zip(0..).filter(|(_, row)| !deleted.contains(row));
        let expected: Vec<_> = numbered.map(|(record, row)| record.with(&"row".into(), Value::int(row))).collect();
        assert_eq!(read(ReaderBuilder::new(file).unwrap().deleted(deleted).row_numbers("row")).unwrap(), expected);
    });
}

#[test]
fn batches_are_bounded_in_rows_and_in_bytes() {
    let texts = StringArray::from_iter_values(iter::repeat_n("long".repeat(2500), 100));
    let file: Bytes =
        file_of(&RecordBatch::try_from_iter([("text", Arc::new(texts) as _)]).unwrap(), Default::default());
    let lengths =
        |builder: ReaderBuilder| builder.build().unwrap().map(|batch| batch.unwrap().num_rows()).collect::<Vec<_>>();
    let builder = || ReaderBuilder::new(file.clone()).unwrap();
    assert_eq!(lengths(builder().batch_rows(40)), [40, 40, 20]);
    assert_eq!(lengths(builder().batch_bytes(300_000)), [25; 4]);
    assert_eq!(lengths(builder().batch_bytes(1)), [1; 100]);
}

#[test]
fn the_arrow_types_are_those_of_the_parquet_crate() {
    with_seeds(60, |dice| {
        let (_, file) = random_file(dice, 1);
        let theirs = ParquetRecordBatchReaderBuilder::try_new(file.clone()).unwrap().schema().clone();
        assert_eq!(ReaderBuilder::new(file).unwrap().build().unwrap().schema(), theirs);
    });
}
