//! Schemas and plans, as tables.

use std::sync::Arc;

use striate_expr::{FieldId, FieldTree, Kind, Schema, Type};
use striate_kernel::{Batch, Bitmap, Column, Native, Texts, Vector};
use striate_scan::MaxLevels;

use crate::{
    Result, Rows,
    run::{Figures, Line},
    source::Table,
};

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
    table_of(columns.into())
}

/// A row for each line of a plan, with what it cost if it has `been_run`.
pub(crate) fn plan(lines: &[Line], been_run: bool) -> Result<Rows> {
    fn column<T: Native>(lines: &[Line], figure: impl Fn(Figures) -> Option<T>) -> Vector {
        let figures: Vec<_> = lines.iter().map(|line| figure(line.figures?)).collect();
        let known: Bitmap = figures.iter().map(Option::is_some).collect();
        Vector::with_validity(Vec::from_iter(figures.into_iter().flatten()), known)
    }
    let mut columns = vec![("plan", Type::Text, Vector::new(lines.iter().map(|line| &line.text).collect::<Texts>()))];
    if been_run {
        let milliseconds = Type::Decimal { precision: 18, scale: 3 };
        columns.extend([
            ("milliseconds", milliseconds, column(lines, |each| Some(each.time.as_micros() as i64))),
            ("values", Type::BIGINT, column(lines, |each| Some(each.values as i64))),
            ("bytes", Type::BIGINT, column(lines, |each| Some(each.pages?.bytes as i64))),
            ("pages", Type::BIGINT, column(lines, |each| Some(each.pages?.pages as i64))),
            ("skipped_pages", Type::BIGINT, column(lines, |each| Some(each.pages?.skipped_pages as i64))),
        ]);
    }
    table_of(columns)
}

fn table_of(columns: Vec<(&str, Type, Vector)>) -> Result<Rows> {
    let len = columns[0].2.len();
    let (fields, columns) =
        columns.into_iter().map(|(name, ty, values)| (FieldTree::leaf(name, ty), Column::from(values))).unzip();
    Rows::of_batch(Batch::new(Arc::new(Schema::new(fields)), len, columns))
}
