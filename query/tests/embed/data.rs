//! Seeded tables.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float64Array, Int32Array, Int64Array, ListArray, RecordBatch, StringArray,
    types::Int64Type,
};
use bytes::Bytes;
use parquet::{arrow::ArrowWriter, file::properties::WriterProperties};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use striate::Table;

/// `len` records, in which all but `id` are sometimes NULL.
///
/// `few` has 7 values and `many` about one for every two records. The sum of `huge` overflows 128 bits on its way, and
/// comes back every 16 records.
pub fn records(seed: u64, len: usize) -> RecordBatch {
    fn column<T, A: FromIterator<Option<T>>>(random: &mut StdRng, len: usize, value: impl Fn(&mut StdRng) -> T) -> A {
        (0..len).map(|_| random.random_bool(0.9).then(|| value(random))).collect()
    }
    let random = &mut StdRng::seed_from_u64(seed);
    let list =
        |random: &mut StdRng| Vec::from_iter((0..random.random_range(0..4)).map(|_| Some(random.random_range(0..50))));
    let word = |random: &mut StdRng| match random.random_range(0..40) {
        short @ ..20 => format!("w{short}"),
        long => format!("a word too long for a view, {long}"),
    };
    let huge = (0..len).map(|id| 9 * 10i128.pow(37) * if id % 16 < 8 { 1 } else { -1 });
    let columns: [(&str, ArrayRef); 8] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..len as i64))),
        ("few", Arc::new(column::<_, Int32Array>(random, len, |random| random.random_range(0..7)))),
        ("many", Arc::new(column::<_, Int64Array>(random, len, |random| random.random_range(0..len as i64 / 2) << 20))),
        ("word", Arc::new(column::<_, StringArray>(random, len, word))),
        ("flag", Arc::new(column::<_, BooleanArray>(random, len, |random| random.random_bool(0.99)))),
        ("real", Arc::new(column::<_, Float64Array>(random, len, |random| random.random_range(1.0..1e6)))),
        ("huge", Arc::new(Decimal128Array::from_iter_values(huge).with_precision_and_scale(38, 0).unwrap())),
        ("x", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(column::<_, Vec<_>>(random, len, list)))),
    ];
    RecordBatch::try_from_iter_with_nullable(columns.map(|(name, values)| (name, values, true))).unwrap()
}

/// A file with row groups of `group` records, and pages of about `page`.
pub fn parquet(records: &RecordBatch, group: usize, page: usize) -> Bytes {
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(Some(group))
        .set_data_page_row_count_limit(page)
        .set_write_batch_size(page.min(1024))
        .set_dictionary_page_size_limit(4096);
    let mut writer = ArrowWriter::try_new(Vec::new(), records.schema(), Some(properties.build())).unwrap();
    writer.write(records).unwrap();
    writer.into_inner().unwrap().into()
}

pub fn table(seed: u64, len: usize, group: usize) -> Table {
    Table::from_source("t.parquet", parquet(&records(seed, len), group, 1000)).unwrap()
}
