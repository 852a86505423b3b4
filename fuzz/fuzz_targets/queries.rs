//! What a caller can give: SQL text, or after a zero byte, changes to a partial state.

#![no_main]

mod common;

use std::sync::{Arc, LazyLock};

use arrow_array::{
    Array, ArrayRef, BinaryArray, Float64Array, Int64Array, ListArray, RecordBatch, RecordBatchOptions, StructArray,
    UInt8Array, cast::AsArray, new_null_array, types::Int64Type,
};
use arrow_schema::{DataType, Field, Schema};
use bytes::Bytes;
use libfuzzer_sys::{
    arbitrary::{self, Unstructured},
    fuzz_target,
};
use striate::{
    Catalog, Spread, Table,
    output::{self, Format},
};

fuzz_target!(|input: &[u8]| match input {
    [0, changes @ ..] => drop(state(&mut Unstructured::new(changes))),
    _ => {
        let sql = String::from_utf8_lossy(input);
        let format = [Format::Table, Format::Jsonl, Format::Csv, Format::Arrow][input.len() % 4];
        common::run(&SAMPLES, &sql, format).unwrap_or_else(|error| drop(error.render(&sql)));
    }
});

/// The samples by name. A path gives the sample that it mentions, so no input reaches the file system.
static SAMPLES: LazyLock<Catalog> = LazyLock::new(|| {
    let files: [(_, &[u8]); 4] = [
        ("orders", include_bytes!("../../samples/orders.parquet")),
        ("events", include_bytes!("../../samples/events.parquet")),
        ("traces", include_bytes!("../../samples/traces.parquet")),
        ("collisions", include_bytes!("../../samples/collisions.parquet")),
    ];
    let tables = files.map(|(name, file)| (name, Table::from_source(name, Bytes::from_static(file)).unwrap()));
    let catalog = tables.iter().fold(Catalog::new(common::options()), |all, (name, table)| all.table(name, table));
    catalog.opener(move |path| Ok(tables.iter().find(|(name, _)| path.contains(name)).unwrap_or(&tables[0]).1.clone()))
});

const MEASURES: [&str; 12] = [
    "COUNT(*), EVERY(n > 0)",
    "SUM(n), AVG(n)",
    "SUM(n::DECIMAL(30, 2)), MAX(n::DECIMAL(30, 2))",
    "AVG(n::DOUBLE), VAR_SAMP(n)",
    "MIN(n::TEXT), MAX(n::FLOAT), MIN(n > 3), MIN((n % 100)::TINYINT)",
    "MAX_BY(n::TEXT, n), MIN_BY(n, n::TEXT)",
    "MEDIAN(n % 9), STRING_AGG((n % 9)::TEXT, ',') FILTER (WHERE n < 9)",
    "COUNT(DISTINCT n % 9), SUM(DISTINCT n % 7)",
    "APPROX_COUNT_DISTINCT(n)",
    "APPROX_QUANTILE(n, 0.3)",
    "STRING_AGG(DISTINCT (n % 3)::TEXT, ',')",
    "APPROX_TOP(n % 9, 3)",
];

/// Each kind of state: whole, and as the first of two partitions that have been merged. The second comes with it.
static STATES: LazyLock<Vec<(Spread, RecordBatch, Option<RecordBatch>)>> = LazyLock::new(|| {
    let numbers = RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(0..5000)) as _)]).unwrap();
    let catalog = Catalog::new(common::options()).table("t", &Table::from_batches(numbers.schema(), [numbers]));
    let mut states = Vec::new();
    for measures in MEASURES {
        // A sketch needs many values, and the rest go faster with few.
        let from = format!("FROM t WHERE n < {}", if measures.contains("APPROX") { 5000 } else { 20 });
        let keyed = format!("SELECT (n < 4)::TEXT, CASE WHEN n < 2 THEN n END, {measures} {from} GROUP BY 1, 2");
        let keyed = (!measures.contains("TOP")).then_some(keyed);
        for sql in [format!("SELECT {measures} {from}")].into_iter().chain(keyed) {
            let spread = catalog.prepare(&sql).expect(&sql).query().spread().unwrap();
            let whole = spread.scan([0]).unwrap();
            let parts = spread.partition(whole.clone(), 2).unwrap();
            let [first, second] = [0, 1].map(|at| spread.merge([parts[at].clone()]).unwrap().to_arrow().unwrap());
            states.extend([(spread.clone(), whole.to_arrow().unwrap(), None), (spread, first, Some(second))]);
        }
    }
    states
});

/// A checksum guards the bytes of a state, so the changes are made to its Arrow form, which has none.
fn state(changes: &mut Unstructured) -> Result<(), Box<dyn std::error::Error>> {
    let (spread, sound, other) = changes.choose(&STATES)?;
    let mut metadata = sound.schema().metadata().clone();
    if changes.ratio(1, 4)? {
        metadata.insert(
            changes.choose(&["striate.runs", "striate.partition"])?.to_string(),
            changes.arbitrary::<String>()?,
        );
    }
    let mut rows: ArrayRef = Arc::new(StructArray::from(sound.clone()));
    // Two changes can double the number of fields, and building those would take all the time.
    for _ in 0..changes.int_in_range(0..=12)? {
        rows = changed(&rows, changes)?;
    }
    let (fields, columns, _) = rows.as_struct_opt().ok_or("not a batch")?.clone().into_parts();
    let (schema, count) = (Schema::new(fields).with_metadata(metadata), Some(rows.len()));
    let batch =
        RecordBatch::try_new_with_options(schema.into(), columns, &RecordBatchOptions::new().with_row_count(count))?;

    let state = spread.state_from_arrow(&batch)?;
    let merged = spread.merge([state.clone()])?;
    spread.state_from_bytes(merged.to_bytes()?)?;
    drop(spread.partition(state.clone(), 3));
    let other = other.as_ref().map(|other| spread.state_from_arrow(other)).transpose()?;
    Ok(output::write(spread.finish([state].into_iter().chain(other))?, Format::Jsonl, std::io::sink())?)
}

/// `array` with one change, to it or to some array within it. Its length stays.
fn changed(array: &ArrayRef, changes: &mut Unstructured) -> arbitrary::Result<ArrayRef> {
    let field = |array: &ArrayRef| Arc::new(Field::new("x", array.data_type().clone(), true));
    let (len, choice) = (array.len(), changes.int_in_range(0..=15)?);
    let cast = |from: &dyn Array, to| arrow_cast::cast(from, to).unwrap_or_else(|_| array.clone());
    Ok(match (choice, array.data_type()) {
        (0, ty) => new_null_array(ty, len),
        (1, DataType::Struct(_)) | (4.., DataType::Struct(_)) => {
            let (_, mut columns, nulls) = array.as_struct().clone().into_parts();
            let (place, other) = (changes.choose_index(columns.len())?, changes.choose_index(columns.len())?);
            match choice {
                1 => drop(columns.remove(place)),
                4 => columns.push(columns[place].clone()),
                5 => columns.swap(place, other),
                _ => columns[place] = changed(&columns[place], changes)?,
            }
            Arc::new(
                StructArray::try_new_with_length(columns.iter().map(field).collect(), columns, nulls, len).unwrap(),
            )
        }
        (2, _) => {
            use DataType::*;
            let types = [Boolean, Int32, Int64, UInt64, Float32, Float64, Binary, Utf8, Decimal128(38, 0), Null];
            let ty = changes.choose(&types)?.clone();
            arrow_cast::cast(&UInt8Array::from(vec![1; len]), &ty).unwrap_or_else(|_| new_null_array(&ty, len))
        }
        (3, _) => Arc::new(StructArray::from(vec![(field(array), array.clone())])),
        (_, DataType::List(_)) => {
            let (_, offsets, elements, nulls) = array.as_list::<i32>().clone().into_parts();
            let elements = changed(&elements, changes)?;
            Arc::new(ListArray::new(field(&elements), offsets, elements, nulls))
        }
        (_, DataType::Binary) => {
            let mut texts: Vec<_> = array.as_binary::<i32>().iter().map(|text| text.map(<[u8]>::to_vec)).collect();
            let place = changes.choose_index(len).map(|back| len - 1 - back)?;
            match (&mut texts[place], choice % 2) {
                (Some(text), 0) => {
                    let start = changes.choose_index(text.len())?;
                    text[start..].iter_mut().zip(changes.arbitrary::<[u8; 8]>()?).for_each(|(old, new)| *old = new);
                }
                (text, _) => *text = changes.arbitrary()?,
            }
            Arc::new(BinaryArray::from_iter(texts))
        }
        (_, ty @ (DataType::Float32 | DataType::Float64)) => {
            cast(&Float64Array::from(vec![changes.arbitrary::<f64>()?; len]), ty)
        }
        (_, ty) => {
            let Ok(numbers) = arrow_cast::cast(array, &DataType::Int64) else { return Ok(array.clone()) };
            let mut numbers: Vec<_> = numbers.as_primitive::<Int64Type>().iter().collect();
            let number = changes.arbitrary()?;
            numbers[changes.choose_index(len)?] =
                *changes.choose(&[None, Some(i64::MIN), Some(i64::MAX), Some(number)])?;
            cast(&Int64Array::from(numbers), ty)
        }
    })
}
