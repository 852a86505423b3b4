//! Schemas, to Arrow's and back.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, TimeUnit as ArrowUnit};
use striate_expr::{FieldId, FieldTree, Kind, Schema, TimeUnit, Type};

use crate::{Error, Result};

const UNITS: [(TimeUnit, ArrowUnit); 4] = [
    (TimeUnit::Second, ArrowUnit::Second),
    (TimeUnit::Milli, ArrowUnit::Millisecond),
    (TimeUnit::Micro, ArrowUnit::Microsecond),
    (TimeUnit::Nano, ArrowUnit::Nanosecond),
];

/// The schema of the record batches that [`assemble`](crate::assemble) makes from batches of `schema`.
///
/// It fails if a field is [unsupported](Kind::Unsupported).
pub fn arrow_schema(schema: &Schema) -> Result<arrow_schema::Schema> {
    arrow_schema_in(schema, "UTC")
}

/// [`arrow_schema()`], with this time zone on instants. Arrow parses and prints `+00:00` with no database of zones.
pub fn arrow_schema_in(schema: &Schema, zone: &str) -> Result<arrow_schema::Schema> {
    Ok(arrow_schema::Schema::new(arrow_fields(schema, schema.roots(), zone)?))
}

fn arrow_fields(schema: &Schema, ids: &[FieldId], zone: &str) -> Result<Fields> {
    ids.iter().map(|&id| arrow_field(schema, id, zone)).collect()
}

fn arrow_field(schema: &Schema, id: FieldId, zone: &str) -> Result<FieldRef> {
    let field = &schema[id];
    let data_type = match &field.kind {
        Kind::Leaf(ty) => arrow_type(*ty, zone),
        Kind::Struct => DataType::Struct(arrow_fields(schema, &field.children, zone)?),
        Kind::List => DataType::List(arrow_field(schema, field.children[0], zone)?),
        Kind::Map => DataType::Map(arrow_field(schema, field.children[0], zone)?, false),
        Kind::Unsupported(what) => return Err(Error::Unsupported(what.clone()).at(schema.path(id))),
    };
    // Arrow allows no null entry or key in a map, though some writers declare that there may be.
    let is_entry = |id: FieldId| schema[id].parent.is_some_and(|parent| schema[parent].kind == Kind::Map);
    let is_key = field.parent.is_some_and(|parent| is_entry(parent) && schema[parent].children[0] == id);
    let nullable = (field.nullable || data_type.is_null()) && !is_entry(id) && !is_key;
    Ok(Arc::new(Field::new(&field.name, data_type, nullable)))
}

fn arrow_type(ty: Type, zone: &str) -> DataType {
    let arrow_unit = |unit: TimeUnit| UNITS[unit as usize].1;
    match ty {
        Type::Null => DataType::Null,
        Type::Bool => DataType::Boolean,
        Type::Int { bits: 8, signed: true } => DataType::Int8,
        Type::Int { bits: 16, signed: true } => DataType::Int16,
        Type::Int { bits: 32, signed: true } => DataType::Int32,
        Type::Int { signed: true, .. } => DataType::Int64,
        Type::Int { bits: 8, signed: false } => DataType::UInt8,
        Type::Int { bits: 16, signed: false } => DataType::UInt16,
        Type::Int { bits: 32, signed: false } => DataType::UInt32,
        Type::Int { signed: false, .. } => DataType::UInt64,
        Type::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
        Type::Half => DataType::Float16,
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Text => DataType::Utf8,
        Type::Binary => DataType::Binary,
        Type::FixedBinary(len) => DataType::FixedSizeBinary(len as i32),
        Type::Date => DataType::Date32,
        Type::Time(unit @ (TimeUnit::Second | TimeUnit::Milli)) => DataType::Time32(arrow_unit(unit)),
        Type::Time(unit) => DataType::Time64(arrow_unit(unit)),
        Type::Timestamp { unit, utc } => DataType::Timestamp(arrow_unit(unit), utc.then(|| zone.into())),
    }
}

/// The schema of Arrow data. Layouts that hold the same values, such as the five kinds of list, become one kind.
pub fn schema_from_arrow(schema: &arrow_schema::Schema) -> Schema {
    Schema::new(schema.fields().iter().map(|field| field_tree(field)).collect())
}

fn field_tree(field: &Field) -> FieldTree {
    let (kind, children) = shape(field.data_type());
    // The nulls of these types lie in their values, which Arrow's `nullable` does not always speak for.
    let hides_nulls =
        matches!(field.data_type(), DataType::Null | DataType::Dictionary(..) | DataType::RunEndEncoded(..));
    FieldTree { nullable: field.is_nullable() || hides_nulls, ..FieldTree::new(field.name(), kind, children) }
}

fn shape(data_type: &DataType) -> (Kind, Vec<FieldTree>) {
    use DataType::*;
    match data_type {
        Struct(fields) => (Kind::Struct, fields.iter().map(|field| field_tree(field)).collect()),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            (Kind::List, vec![field_tree(item)])
        }
        Map(entry, _) => {
            let mut entry = field_tree(entry);
            entry.children.iter_mut().zip(["key", "value"]).for_each(|(part, name)| part.name = name.into());
            (Kind::Map, vec![entry])
        }
        Dictionary(_, values) => shape(values),
        RunEndEncoded(_, values) => shape(values.data_type()),
        _ => (leaf_type(data_type).map_or_else(|| Kind::Unsupported(data_type.to_string()), Kind::Leaf), Vec::new()),
    }
}

fn leaf_type(data_type: &DataType) -> Option<Type> {
    use DataType::*;
    let unit = |arrow: &ArrowUnit| UNITS.iter().find(|(_, known)| known == arrow).map(|&(unit, _)| unit);
    Some(match data_type {
        Null => Type::Null,
        Boolean => Type::Bool,
        _ if data_type.is_integer() => {
            Type::Int { bits: 8 * data_type.primitive_width()? as u8, signed: data_type.is_signed_integer() }
        }
        Duration(_) => Type::BIGINT,
        &(Decimal32(precision, scale) | Decimal64(precision, scale) | Decimal128(precision, scale)) => {
            let scale = u8::try_from(scale).ok().filter(|&scale| scale <= precision)?;
            (1..=Type::MAX_DIGITS).contains(&precision).then_some(Type::Decimal { precision, scale })?
        }
        Float16 => Type::Half,
        Float32 => Type::Float,
        Float64 => Type::Double,
        Utf8 | LargeUtf8 | Utf8View => Type::Text,
        Binary | LargeBinary | BinaryView => Type::Binary,
        &FixedSizeBinary(len) => Type::FixedBinary(len.try_into().ok()?),
        Date32 | Date64 => Type::Date,
        Time32(arrow) | Time64(arrow) => Type::Time(unit(arrow)?),
        Timestamp(arrow, zone) => Type::Timestamp { unit: unit(arrow)?, utc: zone.is_some() },
        _ => return None,
    })
}
