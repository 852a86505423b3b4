//! The Arrow types whose values mean the same in both engines.

use std::sync::Arc;

use datafusion::{
    arrow::datatypes::{DataType, Field, Schema as ArrowSchema},
    scalar::ScalarValue,
};
use striate::{
    Shape,
    expr::{Expr, FieldId, Kind, Schema, Type, Value},
    scan::schema_from_arrow,
};

/// The type of single values, if it is one of those.
pub fn leaf(data_type: &DataType) -> Option<Type> {
    use DataType::*;
    let is_listed = match data_type {
        Dictionary(_, values) => values.is_string(),
        Boolean | Float32 | Float64 | Decimal128(..) | Date32 | Time32(_) | Time64(_) | Timestamp(..) => true,
        other => other.is_integer() || other.is_string() || other.is_binary(),
    };
    let alone =
        is_listed.then(|| schema_from_arrow(&ArrowSchema::new(vec![Field::new("", data_type.clone(), true)])))?;
    if let Kind::Leaf(ty) = alone[FieldId(0)].kind { Some(ty) } else { None }
}

pub fn literal(scalar: &ScalarValue) -> Option<Expr> {
    use ScalarValue::*;
    let bytes = |bytes: &[u8]| Value::Bytes(Arc::from(bytes));
    let value = match scalar {
        _ if scalar.is_null() => Value::Null,
        &Boolean(Some(value)) => value.into(),
        &Int8(Some(value)) => i32::from(value).into(),
        &Int16(Some(value)) => i32::from(value).into(),
        &UInt8(Some(value)) => i32::from(value).into(),
        &UInt16(Some(value)) => i32::from(value).into(),
        &UInt32(Some(value)) => i64::from(value).into(),
        &UInt64(Some(value)) => i128::from(value).into(),
        &(Int32(value) | Date32(value) | Time32Second(value) | Time32Millisecond(value)) => value.into(),
        &(Int64(value) | Time64Microsecond(value) | Time64Nanosecond(value)) => value.into(),
        &(TimestampSecond(value, _) | TimestampMillisecond(value, _)) => value.into(),
        &(TimestampMicrosecond(value, _) | TimestampNanosecond(value, _)) => value.into(),
        &Decimal128(value, ..) => value.into(),
        &Float32(value) => value.into(),
        &Float64(value) => value.into(),
        Binary(Some(value)) | LargeBinary(Some(value)) | BinaryView(Some(value)) => bytes(value),
        FixedSizeBinary(_, Some(value)) => bytes(value),
        text => text.try_as_str()?.into(),
    };
    Some(Expr::literal(value, leaf(&scalar.data_type())?))
}

/// A field as the file has it.
pub fn stored(schema: &Schema, field: FieldId) -> Option<Shape> {
    match schema[field].kind {
        Kind::Leaf(_) => Expr::field(schema, field).ok().map(Shape::Value),
        Kind::Unsupported(_) => None,
        _ => Some(Shape::Field(field)),
    }
}

/// The type of a list's elements.
pub fn element(data_type: &DataType) -> Option<&DataType> {
    if let DataType::List(element) | DataType::LargeList(element) = data_type {
        Some(element.data_type())
    } else {
        None
    }
}

/// How much of a shape is compared with a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Not a struct's fields, which are compared as each is named. So a file may differ in those that are not read.
    ToStructs,
    Whole,
}

/// Whether `shape` has the type that DataFusion takes it to have, which in a file of another schema it may not.
pub fn conforms(schema: &Schema, shape: &Shape, data_type: &DataType, reach: Reach) -> bool {
    let holds =
        |field, data_type| stored(schema, field).is_some_and(|shape| conforms(schema, &shape, data_type, reach));
    let field = match shape {
        Shape::Value(value) => return leaf(data_type) == Some(value.ty),
        Shape::Picked { element, .. } => return conforms(schema, element, data_type, reach),
        Shape::List { element: ours, .. } => {
            return element(data_type).is_some_and(|theirs| conforms(schema, ours, theirs, reach));
        }
        &Shape::Field(field) => &schema[field],
    };
    match (&field.kind, data_type) {
        (Kind::List, _) => element(data_type).is_some_and(|theirs| holds(field.children[0], theirs)),
        (Kind::Map, DataType::Map(entry, false)) if let DataType::Struct(theirs) = entry.data_type() => {
            let mut parts = schema[field.children[0]].children.iter().zip(theirs);
            parts.all(|(&ours, theirs)| holds(ours, theirs.data_type()))
        }
        (Kind::Struct, DataType::Struct(theirs)) => {
            let mut pairs = field.children.iter().zip(theirs);
            reach == Reach::ToStructs
                || field.children.len() == theirs.len()
                    && pairs
                        .all(|(&ours, theirs)| schema[ours].name == *theirs.name() && holds(ours, theirs.data_type()))
        }
        _ => false,
    }
}
