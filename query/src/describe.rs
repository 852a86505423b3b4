//! Schemas and plans, as tables.

use std::sync::Arc;

use striate_expr::{FieldId, FieldTree, Kind, Schema, Type};
use striate_kernel::{Batch, Column, Texts, Vector};
use striate_scan::MaxLevels;

use crate::{Result, Rows, source::Table};

/// A row for each leaf of what `FROM 'path'` would read: its path, type, scope and greatest levels.
pub fn describe(path: &str) -> Result<Rows> {
    let table = Table::open(path)?;
    let schema = table.schema();
    let type_name = |id: FieldId| match &schema[id].kind {
        Kind::Leaf(ty) => Some(ty.to_string()),
        Kind::Unsupported(what) => Some(format!("{what} (not supported)")),
        _ => None,
    };
    let (leaves, types): (Vec<_>, Vec<_>) = schema.ids().filter_map(|id| Some((id, type_name(id)?))).unzip();
    let texts = |text: &dyn Fn(FieldId) -> String| Vector::new(leaves.iter().map(|&id| text(id)).collect::<Texts>());
    let levels = |level: fn(MaxLevels) -> usize| {
        Vector::new(leaves.iter().map(|&id| level(MaxLevels::of(schema, id)) as i64).collect::<Vec<_>>())
    };
    let columns = [
        ("path", Type::Text, texts(&|id| schema.path(id))),
        ("type", Type::Text, Vector::new(Texts::from_iter(types))),
        ("scope", Type::Text, texts(&|id| schema.scope_name(schema[id].scope))),
        ("repetition", Type::BIGINT, levels(|levels| levels.repetition)),
        ("definition", Type::BIGINT, levels(|levels| levels.definition)),
    ];
    let (fields, columns) =
        columns.into_iter().map(|(name, ty, values)| (FieldTree::leaf(name, ty), Column::from(values))).unzip();
    Rows::of_batch(Batch::new(Arc::new(Schema::new(fields)), leaves.len(), columns))
}

/// A row for each line, in a column called `name`.
pub fn lines(name: &str, lines: Vec<String>) -> Result<Rows> {
    let schema = Arc::new(Schema::new(vec![FieldTree::leaf(name, Type::Text)]));
    Rows::of_batch(Batch::new(schema, lines.len(), vec![Vector::new(Texts::from_iter(lines)).into()]))
}
