//! Arrow arrays, read as plain values.

use arrow_array::{Array, RecordBatch, StructArray, cast::AsArray, downcast_primitive_array, types::*};
use arrow_buffer::ToByteSlice;
use arrow_schema::{DataType, TimeUnit};

use crate::model::Value;

/// The records of `batch`, whose buffers must be valid Arrow.
pub fn records(batch: &RecordBatch) -> Vec<Value> {
    let records = StructArray::from(batch.clone());
    records.to_data().validate_full().expect("a valid array");
    values(&records)
}

fn values(array: &dyn Array) -> Vec<Value> {
    (0..array.len()).map(|i| value(array, i)).collect()
}

fn value(array: &dyn Array, i: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(i) => Value::Null,
        DataType::Null => Value::Null,
        DataType::Boolean => Value::Bool(array.as_boolean().value(i)),
        DataType::Float16 => Value::Float(array.as_primitive::<Float16Type>().value(i).to_f32()),
        DataType::Float32 => Value::Float(array.as_primitive::<Float32Type>().value(i)),
        DataType::Float64 => Value::Double(array.as_primitive::<Float64Type>().value(i)),
        DataType::Utf8 => Value::bytes(array.as_string::<i32>().value(i)),
        DataType::Utf8View => Value::bytes(array.as_string_view().value(i)),
        DataType::Binary => Value::bytes(array.as_binary::<i32>().value(i)),
        DataType::BinaryView => Value::bytes(array.as_binary_view().value(i)),
        DataType::FixedSizeBinary(_) => Value::bytes(array.as_fixed_size_binary().value(i)),
        DataType::List(_) => Value::List(values(&array.as_list::<i32>().value(i)).into()),
        DataType::Map(..) => Value::List(values(&array.as_map().value(i)).into()),
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            Value::Struct(columns.map(|(field, column)| (field.name().as_str().into(), value(column, i))).collect())
        }
        exact => {
            let units = downcast_primitive_array!(
                array => integer(array.value(i).to_byte_slice(), !exact.is_unsigned_integer()),
                other => panic!("no query gives {other}"),
            );
            Value::Exact { units, scale: scale(exact) }
        }
    }
}

fn integer(little_endian: &[u8], signed: bool) -> i128 {
    let negative = signed && little_endian.last().is_some_and(|top| *top >= 0x80);
    little_endian.iter().rfold(-i128::from(negative), |high, &byte| high << 8 | i128::from(byte))
}

fn scale(ty: &DataType) -> u32 {
    match ty {
        DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) | DataType::Decimal128(_, scale) => *scale as u32,
        DataType::Time32(unit) | DataType::Time64(unit) | DataType::Timestamp(unit, _) => match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        },
        _ => 0,
    }
}
