//! Dremel's record assembly, done a column at a time: masks become Arrow's offsets and null buffers.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, RecordBatch, RecordBatchOptions, StructArray, cast::AsArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Fields, SchemaRef};
use striate_expr::{FieldId, Kind, Lane, Type};
use striate_kernel::{Batch, Bitmap};

use super::{
    arrow_schema,
    buffers::{boolean_buffer, scalar_buffer},
    texts::Extent,
    values::leaf_array,
};
use crate::{Error, Result};

/// The records of `batch`, every column of which must be there, as Arrow arrays of its [`arrow_schema()`].
///
/// Numbers share their memory where it already has Arrow's layout. It fails on text that is not UTF-8.
pub fn assemble(batch: &Batch) -> Result<RecordBatch> {
    assemble_as(batch, Arc::new(arrow_schema(batch.schema())?))
}

/// [`assemble`], given what [`arrow_schema()`] or [`arrow_schema_in`](crate::arrow_schema_in) gave for its schema.
pub fn assemble_as(batch: &Batch, schema: SchemaRef) -> Result<RecordBatch> {
    let columns = arrays(batch, batch.schema().roots(), schema.fields(), None)?;
    Ok(RecordBatch::try_new_with_options(
        schema,
        columns,
        &RecordBatchOptions::new().with_row_count(Some(batch.len())),
    )?)
}

/// At least the bytes that the arrays of `batch` would take, which with long texts in a dictionary is far more than
/// it takes itself.
pub(crate) fn arrow_size(batch: &Batch) -> usize {
    /// Enough for any number, or an offset, and a validity bit.
    const SLOT: usize = 17;
    let size = |id: FieldId| {
        let field = &batch.schema()[id];
        let width = if let Kind::Leaf(Type::FixedBinary(width)) = field.kind { width as usize } else { 0 };
        let texts = batch[id].values.as_ref().filter(|values| values.lane() == Lane::Text && width == 0);
        let text = texts.map_or(0, |values| Extent::of(&values.packed()).total);
        (batch.occurrences(field.scope) + 1) * (SLOT + width) + text
    };
    batch.schema().ids().map(size).sum()
}

fn arrays(batch: &Batch, ids: &[FieldId], fields: &Fields, parent: Option<&Bitmap>) -> Result<Vec<ArrayRef>> {
    ids.iter().zip(fields).map(|(&id, field)| array(batch, id, field, parent)).collect()
}

/// `parent` is where the struct that holds the field is not null.
fn array(batch: &Batch, id: FieldId, field: &Field, parent: Option<&Bitmap>) -> Result<ArrayRef> {
    let (schema, column) = (batch.schema(), &batch[id]);
    let present = column.values.as_ref().map_or(column.present.as_ref(), |values| values.validity());
    // A field that cannot be null has no nulls in Arrow, even where its parent does.
    let nulls = present.filter(|present| !present.all() && (field.is_nullable() || Some(*present) != parent));
    let nulls = nulls.map(|present| NullBuffer::new(boolean_buffer(present)));
    let place = |error: Error| error.at(schema.path(id));

    let array: Result<ArrayRef, _> = match field.data_type() {
        DataType::Struct(fields) => {
            let (children, len) =
                (arrays(batch, &schema[id].children, fields, present)?, batch.occurrences(schema[id].scope));
            StructArray::try_new_with_length(fields.clone(), children, nulls, len).map(|array| Arc::new(array) as _)
        }
        DataType::List(element) | DataType::Map(element, _) => {
            let offsets = column.nesting.as_ref().expect("a list has its nesting").offsets();
            let offsets = OffsetBuffer::new(scalar_buffer(offsets.cast::<i32>()));
            let elements = array(batch, schema[id].children[0], element, None)?;
            if let DataType::Map(..) = field.data_type() {
                MapArray::try_new(element.clone(), offsets, elements.as_struct().clone(), nulls, false)
                    .map(|array| Arc::new(array) as _)
            } else {
                ListArray::try_new(element.clone(), offsets, elements, nulls).map(|array| Arc::new(array) as _)
            }
        }
        leaf => return leaf_array(column.values.as_ref().expect("a leaf has its values"), leaf, nulls).map_err(place),
    };
    array.map_err(|error| place(error.into()))
}
