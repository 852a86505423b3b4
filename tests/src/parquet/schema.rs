//! Types, as Parquet declares them.

use std::sync::Arc;

use parquet::schema::{parser::parse_message_type, types::SchemaDescriptor};

use crate::model::{Field, ListStyle, Type};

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
