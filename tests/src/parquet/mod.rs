//! Writes record trees as Parquet: the reference stripes them, and the `parquet` crate encodes the columns.

pub mod hybrid;
mod schema;
mod straddling;

use std::{fs, path::Path, sync::Arc};

use half::f16;
use parquet::{
    column::writer::ColumnWriter,
    data_type::ByteArray,
    errors::Result,
    file::{properties::WriterProperties, writer::SerializedFileWriter},
};

pub use schema::schema;

use crate::{
    model::{Table, Value},
    reference::dremel::{Slot, stripe},
};

/// How a table is laid out in a file.
#[derive(Default)]
pub struct Layout {
    pub properties: WriterProperties,
    /// If set, each page of a repeated leaf has this many slots, whether or not a record ends there.
    pub page_slots: Option<usize>,
}

/// Writes `table` to a new file.
pub fn write(path: &Path, table: &Table, layout: Layout) -> Result<()> {
    let row_group = layout.properties.max_row_group_row_count().unwrap_or(usize::MAX);
    let schema = schema(&table.ty);
    let mut file =
        SerializedFileWriter::new(fs::File::create(path)?, schema.root_schema_ptr(), Arc::new(layout.properties))?;
    for records in table.records.chunks(row_group) {
        let mut group = file.next_row_group()?;
        for (leaf, descriptor) in table.ty.leaves().iter().zip(schema.columns()) {
            let slots = stripe(&table.ty, records, leaf);
            if let Some(page_slots) = layout.page_slots.filter(|_| leaf.depth() > 0) {
                let (bytes, chunk) = straddling::chunk(descriptor, &slots, page_slots)?;
                group.append_column(&bytes, chunk)?;
            } else {
                let mut column = group.next_column()?.expect("a column for each leaf");
                write_column(column.untyped(), &slots)?;
                column.close()?;
            }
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
