//! Hive's partitions: a folder named `key=value` gives a column to the files beneath it.

use std::{collections::HashMap, path::Path};

use percent_encoding::percent_decode_str;
use striate_expr::{Expr, FieldId, FieldTree, Kind, Schema, Type, Value};
use striate_scan::{Error, Result, wider_type};

use super::text::type_of;

/// A folder's key, and its value unless that is NULL.
pub(super) type Key = (String, Option<String>);

/// The keys of the folders around `file`, from the outermost.
pub(super) fn keys(file: &Path) -> Vec<Key> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let pairs = file.parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    pairs.map(|(key, value)| (decoded(key), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value)))).collect()
}

/// `schema`, then a column for each key that it does not have, given the keys of each file.
pub(super) fn with_columns(schema: &Schema, keys: &[Vec<Key>]) -> Schema {
    let mut fields: Vec<_> = schema.roots().iter().map(|&root| schema.tree(root)).collect();
    for (name, _) in keys.iter().flatten() {
        if !fields.iter().any(|field| field.name == *name) {
            let values = keys.iter().flatten().filter(|(key, _)| key == name).filter_map(|(_, value)| value.as_deref());
            let ty = values.map(type_of_value).try_fold(Type::Null, wider_type).unwrap_or(Type::Text);
            fields.push(FieldTree::leaf(name, ty));
        }
    }
    Schema::new(fields)
}

/// Months and hours are padded with zeros so that their folders sort, and are numbers all the same.
fn type_of_value(value: &str) -> Type {
    match type_of(value) {
        _ if value.parse::<i64>().is_ok() => Type::BIGINT,
        Type::Date => Type::Date,
        _ => Type::Text,
    }
}

/// The values that one file's `keys` give to columns of the table.
pub(super) fn constants(schema: &Schema, keys: &[Key]) -> Result<HashMap<FieldId, Value>> {
    let mut constants = HashMap::new();
    for (name, value) in keys {
        let column = schema.roots().iter().find(|&&root| schema[root].name == *name);
        if let (Some(&column), Some(value)) = (column, value)
            && let Kind::Leaf(ty) = schema[column].kind
        {
            let literal = Expr::from(value.as_str()).coerce(ty);
            let literal = literal.map_err(|error| Error::Invalid(format!("in the folder {name}={value}, {error}")))?;
            constants.extend(literal.value().map(|value| (column, value.clone())));
        }
    }
    Ok(constants)
}
