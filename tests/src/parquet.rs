//! Writes record trees as Parquet: the reference stripes them, and the `parquet` crate encodes the columns.

use std::{fs, path::Path, sync::Arc};

use half::f16;
use parquet::{
    column::writer::ColumnWriter,
    data_type::ByteArray,
    errors::Result,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
    schema::{parser::parse_message_type, types::SchemaDescriptor},
};

use crate::{
    model::{Field, ListStyle, Table, Type, Value},
    reference::dremel::{Slot, stripe},
};

/// The Parquet schema of a table of type `ty`.
pub fn schema(ty: &Type) -> SchemaDescriptor {
    let message = format!("message table {{ {} }}", members(ty));
    SchemaDescriptor::new(Arc::new(parse_message_type(&message).expect("a well-formed schema")))
}

fn members(ty: &Type) -> String {
    ty.children().iter().map(member).collect()
}

fn member(field: &Field) -> String {
    declaration(if field.nullable { "optional" } else { "required" }, &field.name, &field.ty)
}

fn declaration(repetition: &str, name: &str, ty: &Type) -> String {
    match ty {
        Type::Struct(_) => format!("{repetition} group {name} {{ {} }}", members(ty)),
        Type::List(element, ListStyle::Repeated) => declaration("repeated", name, &element.ty),
        Type::List(element, ListStyle::List) => {
            format!("{repetition} group {name} (LIST) {{ repeated group list {{ {} }} }}", member(element))
        }
        Type::List(entry, ListStyle::Map) => {
            format!("{repetition} group {name} (MAP) {{ {} }}", declaration("repeated", "key_value", &entry.ty))
        }
        scalar => format!("{repetition} {} {name} {};", physical(scalar), annotation(scalar)),
    }
}

fn physical(ty: &Type) -> String {
    match *ty {
        Type::Bool => "boolean".into(),
        Type::Int { bits: ..=32, .. } | Type::Date | Type::Time { digits: 3 } => "int32".into(),
        Type::Int { .. } | Type::Time { .. } | Type::Timestamp { .. } => "int64".into(),
        // A decimal may take any of four forms, so the precision spreads the tests over them.
        Type::Decimal { precision: ..=9, .. } => "int32".into(),
        Type::Decimal { precision: ..=18, .. } => "int64".into(),
        Type::Decimal { precision, .. } if precision % 2 == 0 => "fixed_len_byte_array(16)".into(),
        Type::Half => "fixed_len_byte_array(2)".into(),
        Type::FixedBinary(len) => format!("fixed_len_byte_array({len})"),
        Type::Float => "float".into(),
        Type::Double => "double".into(),
        _ => "binary".into(),
    }
}

fn annotation(ty: &Type) -> String {
    let unit = || ["MILLIS", "MICROS", "NANOS"][ty.scale() as usize / 3 - 1];
    match ty {
        Type::Int { bits, signed } => format!("(INTEGER({bits}, {signed}))"),
        Type::Decimal { precision, scale } => format!("(DECIMAL({precision}, {scale}))"),
        Type::Half => "(FLOAT16)".into(),
        Type::Text => "(STRING)".into(),
        Type::Date => "(DATE)".into(),
        Type::Time { .. } => format!("(TIME({}, false))", unit()),
        Type::Timestamp { utc, .. } => format!("(TIMESTAMP({}, {utc}))", unit()),
        _ => String::new(),
    }
}

/// Writes `table` to a new file.
pub fn write(path: &Path, table: &Table, properties: WriterProperties) -> Result<()> {
    let row_group = properties.max_row_group_row_count().unwrap_or(usize::MAX);
    let root = schema(&table.ty).root_schema_ptr();
    let mut file = SerializedFileWriter::new(fs::File::create(path)?, root, Arc::new(properties))?;
    for records in table.records.chunks(row_group) {
        let mut group = file.next_row_group()?;
        for leaf in table.ty.leaves() {
            let mut column = group.next_column()?.expect("a column for each leaf");
            write_column(column.untyped(), &stripe(&table.ty, records, &leaf))?;
            column.close()?;
        }
        group.close()?;
    }
    file.close().map(drop)
}

fn write_column(column: &mut ColumnWriter, slots: &[Slot]) -> Result<usize> {
    let definitions: Vec<_> = slots.iter().map(|slot| slot.definition as i16).collect();
    let repetitions: Vec<_> = slots.iter().map(|slot| slot.repetition as i16).collect();
    macro_rules! write {
        ($column:ident, $convert:expr) => {{
            let values: Vec<_> = slots.iter().map(|slot| &slot.value).filter(|v| !v.is_null()).map($convert).collect();
            $column.write_batch(&values, Some(&definitions), Some(&repetitions))
        }};
    }
    match column {
        ColumnWriter::BoolColumnWriter(column) => write!(column, Value::is_true),
        ColumnWriter::Int32ColumnWriter(column) => write!(column, |value| value.units() as i32),
        ColumnWriter::Int64ColumnWriter(column) => write!(column, |value| value.units() as i64),
        ColumnWriter::FloatColumnWriter(column) => write!(column, |value| value.double() as f32),
        ColumnWriter::DoubleColumnWriter(column) => write!(column, Value::double),
        ColumnWriter::ByteArrayColumnWriter(column) => write!(column, bytes),
        ColumnWriter::FixedLenByteArrayColumnWriter(column) => write!(column, |value| bytes(value).into()),
        ColumnWriter::Int96ColumnWriter(_) => unreachable!("no type is stored as INT96"),
    }
}

fn bytes(value: &Value) -> ByteArray {
    match value {
        Value::Exact { units, .. } => units.to_be_bytes().to_vec().into(),
        Value::Float(half) => f16::from_f32(*half).into(),
        _ => value.as_bytes().to_vec().into(),
    }
}
