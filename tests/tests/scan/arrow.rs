//! Arrow's layouts, sliced or not, read as the same plain values.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, Decimal128Array, DictionaryArray, FixedSizeListArray, Int8Array, Int32Array, Int64Array,
    ListArray, ListViewArray, RecordBatch, RecordBatchIterator, RunArray, StringArray, StructArray, cast::AsArray,
    types::Int64Type,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_cast::cast;
use arrow_schema::{DataType, Field, FieldRef};
use striate_kernel::{FieldId, Scope, Values};
use striate_scan::{ArrowTablet, ReaderBuilder, Request, Tablet, Want, assemble, import};
use striate_tests::{arrow::records, random::Dice};

use crate::{random_file, with_seeds};

fn batch_of(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("x", Arc::new(array) as ArrayRef)]).unwrap()
}

fn through(batch: &RecordBatch) -> String {
    format!("{:?}", records(&assemble(&import(batch).unwrap()).unwrap()))
}

/// Another layout for the same values.
fn relaid(field: &Field, dice: &mut Dice) -> FieldRef {
    use DataType::*;
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(|field| relaid(field, dice)).collect()),
        List(element) => dice.pick(&[List as fn(_) -> _, LargeList, ListView, LargeListView])(relaid(element, dice)),
        Utf8 => dice.pick(&[LargeUtf8, Utf8View, Dictionary(Int16.into(), Utf8.into())]),
        Binary => dice.pick(&[LargeBinary, BinaryView]),
        Int64 if dice.percent(50) => Dictionary(UInt32.into(), Int64.into()),
        Date32 => Date64,
        &Decimal128(precision @ ..=9, scale) => Decimal32(precision, scale),
        &Decimal128(precision @ ..=18, scale) => Decimal64(precision, scale),
        other => other.clone(),
    };
    Arc::new(field.clone().with_data_type(data_type))
}

#[test]
fn every_layout_gives_the_same_records() {
    with_seeds(100, |dice| {
        let (_, file) = random_file(dice, 100);
        let plain = ReaderBuilder::new(file).unwrap().build().unwrap().next().unwrap().unwrap();
        let fields: Vec<_> = plain.schema().fields().iter().map(|field| relaid(field, dice)).collect();
        let columns =
            plain.columns().iter().zip(&fields).map(|(array, field)| cast(array, field.data_type()).unwrap()).collect();
        let other = RecordBatch::try_new(Arc::new(arrow_schema::Schema::new(fields)), columns).unwrap();
        let start = dice.range(0..=plain.num_rows());
        let len = dice.range(0..=plain.num_rows() - start);
        assert_eq!(through(&other.slice(start, len)), format!("{:?}", records(&plain.slice(start, len))));
    });
}

#[test]
fn what_lies_under_a_null_is_not_seen() {
    let (element, values) =
        (Arc::new(Field::new_list_field(DataType::Int32, true)), Arc::new(Int32Array::from(vec![1, 2, 3, 4])));
    let nulls = || Some(NullBuffer::from(vec![false, true]));
    let halves = |nulls| ListArray::new(element.clone(), OffsetBuffer::from_lengths([2, 2]), values.clone(), nulls);
    assert_eq!(through(&batch_of(halves(nulls()))), "[{x: NULL}, {x: [3, 4]}]");
    assert_eq!(
        through(&batch_of(FixedSizeListArray::new(element.clone(), 2, values.clone(), nulls()))),
        "[{x: NULL}, {x: [3, 4]}]"
    );

    let holder = StructArray::new(
        vec![Field::new_list("a", element.clone(), false)].into(),
        vec![Arc::new(halves(None))],
        nulls(),
    );
    assert_eq!(import(&batch_of(holder)).unwrap().occurrences(Scope::List(FieldId(1))), 2);

    let decimals = Decimal128Array::new(vec![i128::MAX, 15].into(), nulls()).with_precision_and_scale(2, 1).unwrap();
    assert_eq!(through(&batch_of(decimals)), "[{x: NULL}, {x: 1.5}]");

    let overlapping = ListViewArray::new(element, vec![2, 0, 1].into(), vec![2, 3, 0].into(), values, None);
    assert_eq!(through(&batch_of(overlapping)), "[{x: [3, 4]}, {x: [1, 2, 3]}, {x: []}]");
}

#[test]
fn dictionaries_and_runs_may_hold_nulls_and_lists() {
    let texts = Arc::new(StringArray::from(vec![Some("a"), None]));
    let keys = Int8Array::new(vec![0, 99, 1].into(), Some(vec![true, false, true].into()));
    assert_eq!(through(&batch_of(DictionaryArray::new(keys, texts.clone()))), r#"[{x: "a"}, {x: NULL}, {x: NULL}]"#);
    let runs = RunArray::try_new(&Int32Array::from(vec![2, 3]), &*texts).unwrap();
    assert_eq!(through(&batch_of(runs).slice(1, 2)), r#"[{x: "a"}, {x: NULL}]"#);
    let lists = Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(7)])]));
    assert_eq!(
        through(&batch_of(DictionaryArray::new(Int8Array::from(vec![Some(0), None]), lists))),
        "[{x: [7]}, {x: NULL}]"
    );
}

#[test]
fn numbers_and_dictionaries_are_shared() {
    let batch = batch_of(Int64Array::from(vec![1, 2, 3])).slice(1, 2);
    let imported = import(&batch).unwrap()[FieldId(0)].values.clone().unwrap();
    assert_eq!(
        imported.stored().entries().numbers::<i64>().as_ptr(),
        batch["x"].as_primitive::<Int64Type>().values().as_ptr()
    );

    let batch = batch_of(DictionaryArray::new(Int8Array::from(vec![0; 4]), Arc::new(StringArray::from(vec!["a"]))));
    let mut request = Request::new(Scope::Record, vec![Want::Values(FieldId(0))]);
    request.batch_slots = 2;
    let mut tablet = ArrowTablet::new(RecordBatchIterator::new([Ok(batch.clone())], batch.schema()), &request);
    let [first, second] = [(); 2].map(|()| {
        tablet.advance().unwrap();
        let Values::Coded(coded) = tablet.values(FieldId(0)).unwrap().stored().clone() else { panic!("not coded") };
        coded
    });
    assert!(Arc::ptr_eq(first.dictionary(), second.dictionary()));
}
