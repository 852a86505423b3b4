//! Types, values, schemas and expressions as the Rust that rebuilds them.

use striate_expr::{Aggregate, Expr, FieldId, Kind, Node, Schema, Scope, Type, Value};

use crate::source::Source;

pub fn type_literal(ty: Type) -> String {
    match ty {
        Type::BIGINT => "Type::BIGINT".into(),
        Type::Time(unit) => format!("Type::Time(TimeUnit::{unit:?})"),
        Type::Timestamp { unit, utc } => format!("Type::Timestamp {{ unit: TimeUnit::{unit:?}, utc: {utc} }}"),
        _ => format!("Type::{ty:?}"),
    }
}

/// A float with its suffix, or the constant that names it.
pub fn float_literal(value: impl std::fmt::Debug, rust_type: &str) -> String {
    match format!("{value:?}").as_str() {
        "NaN" => format!("{rust_type}::NAN"),
        "inf" => format!("{rust_type}::INFINITY"),
        "-inf" => format!("{rust_type}::NEG_INFINITY"),
        digits => format!("{digits}_{rust_type}"),
    }
}

fn value_literal(value: &Value) -> String {
    match value {
        Value::F32(bits) => float_literal(f32::from_bits(*bits), "f32"),
        Value::F64(bits) => float_literal(f64::from_bits(*bits), "f64"),
        Value::Bytes(bytes) => format!("Value::Bytes(b\"{}\"[..].into())", bytes.escape_ascii()),
        _ => format!("Value::{value:?}"),
    }
}

fn scope_literal(scope: Scope) -> String {
    format!("Scope::{scope:?}")
}

/// Writes an item of a list for `field`.
pub fn write_field(source: &mut Source, schema: &Schema, field: FieldId) {
    let striate_expr::Field { name, kind, nullable, children, .. } = &schema[field];
    let kind = match kind {
        Kind::Leaf(ty) => format!("Kind::Leaf({})", type_literal(*ty)),
        Kind::Unsupported(what) => format!("Kind::Unsupported({what:?}.into())"),
        _ => format!("Kind::{kind:?}"),
    };
    let head = format!("FieldTree {{ name: {name:?}.into(), nullable: {nullable}, kind: {kind}, children: vec![");
    if children.is_empty() {
        return source.line(head + "] },");
    }
    source.line(head);
    children.iter().for_each(|&child| write_field(source, schema, child));
    source.line("] },");
}

/// Writes an item of a list for `expr`. `parameter` gives the Rust for each of its parameters.
pub fn write_expr(source: &mut Source, expr: &Expr, parameter: &impl Fn(usize, Type) -> String) {
    let (ty, scope) = (type_literal(expr.ty), scope_literal(expr.scope));
    let mut list = |open: String, items: &[Expr], close: String| {
        source.line(open + "vec![");
        items.iter().for_each(|item| write_expr(source, item, parameter));
        source.line(format!("]{close}"));
    };
    match &expr.node {
        Node::Literal(value) => source.line(format!("Expr::literal({}, {ty}),", value_literal(value))),
        Node::Parameter(number) => source.line(parameter(*number, expr.ty) + ","),
        Node::Call(function, args) => list(format!("Expr::typed(Function::{function:?}, "), args, format!(", {ty}),")),
        Node::Logic(logic, args) => list(format!("Expr::logic(Logic::{logic:?}, "), args, "),".into()),
        Node::Aggregate(aggregate) => {
            let Aggregate { function, args, distinct, filter, within } = &**aggregate;
            source.line(format!("Expr {{ ty: {ty}, scope: {scope}, node: Node::Aggregate(Box::new(Aggregate {{"));
            source.line(format!("function: AggregateFunction::{function:?},"));
            source.line("args: vec![");
            args.iter().for_each(|arg| write_expr(source, arg, parameter));
            source.line("],");
            source.line(format!("distinct: {distinct},"));
            source.line(if filter.is_some() { "filter: Some(" } else { "filter: None," });
            if let Some(filter) = filter {
                write_expr(source, filter, parameter);
                source.line("),");
            }
            source.line(
                within.map_or("within: None,".into(), |scope| format!("within: Some({}),", scope_literal(scope))),
            );
            source.line("})) },");
        }
        node => source.line(format!("Expr {{ ty: {ty}, scope: {scope}, node: Node::{node:?} }},")),
    }
}
