//! The one schema that holds the records of several.

use striate_expr::{Expr, FieldTree, Kind, Schema, Type};

use crate::{Error, Result};

/// Every field of the named `schemas`, in order of first appearance, each in a type that holds all its values.
///
/// ```
/// use striate_kernel::{FieldTree, Schema, Type};
/// use striate_scan::merge_schemas;
///
/// let with = |ty| Schema::new(vec![FieldTree::leaf("x", ty)]);
/// assert_eq!(merge_schemas(&[("a", &with(Type::Float)), ("b", &with(Type::Double))])?, with(Type::Double));
///
/// let conflict = merge_schemas(&[("a", &with(Type::Float)), ("b", &with(Type::Text))]).unwrap_err();
/// assert_eq!(conflict.to_string(), "x is FLOAT in a but TEXT in b");
/// # Ok::<(), striate_scan::Error>(())
/// ```
pub fn merge_schemas(schemas: &[(&str, &Schema)]) -> Result<Schema> {
    let trees = |schema: &Schema| schema.roots().iter().map(|&root| schema.tree(root)).collect::<Vec<_>>();
    let mut merged = schemas.first().map_or_else(Vec::new, |(_, first)| trees(first));
    for (place, &(name, schema)) in schemas.iter().enumerate().skip(1) {
        if schema == schemas[place - 1].1 {
            continue;
        }
        if let Err(conflict) = merge_fields(&mut merged, trees(schema)) {
            let with = |&(earlier, other): &(_, &Schema)| {
                Some((earlier, merge_fields(&mut trees(other), trees(schema)).err()?))
            };
            let (earlier, Conflict { path, first, second }) =
                schemas[..place].iter().find_map(with).unwrap_or((schemas[0].0, conflict));
            return Err(Error::Invalid(format!(
                "{path} is {} in {earlier} but {} in {name}",
                describe(&first),
                describe(&second)
            )));
        }
    }
    Ok(Schema::new(merged))
}

/// The type that a field has if it is `a` in one place and `b` in another, unless they conflict.
pub fn wider_type(a: Type, b: Type) -> Option<Type> {
    let is_instant = |ty| matches!(ty, Type::Timestamp { utc: true, .. });
    match (a, b) {
        _ if a == b => Some(a),
        (Type::Null, ty) | (ty, Type::Null) => Some(ty),
        // No zone is known that would make an instant of a date, or of a clock's reading.
        _ if is_instant(a) != is_instant(b) => None,
        _ => Expr::common_type("a field", &[Expr::parameter(0, a), Expr::parameter(1, b)]).ok(),
    }
}

struct Conflict {
    path: String,
    first: Kind,
    second: Kind,
}

fn merge_fields(merged: &mut Vec<FieldTree>, mut others: Vec<FieldTree>) -> Result<(), Conflict> {
    for field in merged.iter_mut() {
        let Some(place) = others.iter().position(|other| other.name == field.name) else {
            field.nullable = true;
            continue;
        };
        merge_field(field, others.remove(place)).map_err(|conflict| {
            let dot = if conflict.path.is_empty() { "" } else { "." };
            Conflict { path: format!("{}{dot}{}", field.name, conflict.path), ..conflict }
        })?;
    }
    merged.extend(others.into_iter().map(|other| FieldTree { nullable: true, ..other }));
    Ok(())
}

fn merge_field(field: &mut FieldTree, mut other: FieldTree) -> Result<(), Conflict> {
    field.nullable |= other.nullable;
    match (&field.kind, &other.kind) {
        (_, Kind::Leaf(Type::Null)) => field.nullable = true,
        (Kind::Leaf(Type::Null), _) => {
            (field.kind, field.children, field.nullable) = (other.kind, other.children, true)
        }
        (&Kind::Leaf(a), &Kind::Leaf(b)) if let Some(ty) = wider_type(a, b) => field.kind = Kind::Leaf(ty),
        (Kind::Struct, Kind::Struct) => merge_fields(&mut field.children, other.children)?,
        (Kind::List, Kind::List) | (Kind::Map, Kind::Map) => {
            merge_field(&mut field.children[0], other.children.remove(0))?
        }
        (Kind::Unsupported(_), _) => {}
        (_, Kind::Unsupported(_)) => (field.kind, field.children) = (other.kind, Vec::new()),
        _ => return Err(Conflict { path: String::new(), first: field.kind.clone(), second: other.kind }),
    }
    Ok(())
}

fn describe(kind: &Kind) -> String {
    match kind {
        Kind::Leaf(ty) => ty.to_string(),
        Kind::Struct => "a struct".into(),
        Kind::List => "a list".into(),
        Kind::Map => "a map".into(),
        Kind::Unsupported(what) => what.clone(),
    }
}
