//! What follows FROM: FLATTEN, ZIP and CROSS.

use super::run::Run;
use crate::model::{Field, Name, Path, Source, Step, Table, Type, Value};

impl Run {
    pub fn source(&self, source: &Source) -> Table {
        match source {
            Source::File(file) => file.table.clone(),
            Source::Query(query, _) => self.query(query),
            Source::Flatten { table, list, outer } => flatten(self.source(table), list, *outer),
            Source::Zip { table, holder, lists, prefix, name } => {
                zip(self.source(table), holder, lists, prefix.as_deref().unwrap_or(""), name)
            }
            Source::Cross { table, outer, inner, name } => cross(self.source(table), outer, inner, name),
            Source::Join(join) => self.join(join),
        }
    }
}

fn flatten(mut table: Table, list: &Path, outer: bool) -> Table {
    let scope = list.then(Step::Each);
    // Innermost first, so that the paths of the outer lists still hold.
    for scope in scope.scopes().collect::<Vec<_>>().iter().rev() {
        *table.ty.at_mut(&scope.parent()) = table.ty.at(scope).clone();
    }
    table.records = table.records.iter().flat_map(|record| unrolled(record, &scope, outer)).collect();
    table
}

/// A copy of `value` for each element at the end of `path`, with that element in place of its list.
fn unrolled(value: &Value, path: &[Step], outer: bool) -> Vec<Value> {
    match path {
        [] => vec![value.clone()],
        [Step::Field(name), rest @ ..] if !value.is_null() => {
            unrolled(&value.field(name), rest, outer).into_iter().map(|field| value.with(name, field)).collect()
        }
        [Step::Each, rest @ ..] if !value.elements().is_empty() => {
            value.elements().iter().flat_map(|element| unrolled(element, rest, outer)).collect()
        }
        _ if outer => vec![Value::Null],
        _ => Vec::new(),
    }
}

/// The lists must be of equal lengths.
fn zip(mut table: Table, holder: &Path, lists: &[Name], prefix: &str, name: &Name) -> Table {
    let stripped = |list: &Name| Name::from(&list[prefix.len()..]);
    let element_type = |list: &Name| table.ty.at(holder).at(&[Step::Field(list.clone()), Step::Each]).clone();
    let zipped = Type::Struct(lists.iter().map(|list| Field::optional(stripped(list), element_type(list))).collect());
    let fields = table.ty.at(holder).children().iter().map(|field| (field.name.clone(), field.ty.clone()));
    let fields = replaced(fields, lists, (name.clone(), Type::list(zipped)));
    *table.ty.at_mut(holder) = Type::Struct(fields.map(|(name, ty)| Field::optional(name, ty)).collect());

    for record in &mut table.records {
        *record = rewritten(record, holder, &|holder| {
            if holder.is_null() {
                return Value::Null;
            }
            let element = |i: usize| {
                Value::Struct(
                    lists.iter().map(|list| (stripped(list), holder.field(list).elements()[i].clone())).collect(),
                )
            };
            let zipped = Value::List((0..holder.field(&lists[0]).elements().len()).map(element).collect());
            Value::Struct(replaced(holder.fields().iter().cloned(), lists, (name.clone(), zipped)).collect())
        });
    }
    table
}

/// The fields, with `new` in place of the first of `old` and without the others.
fn replaced<T: Clone>(
    fields: impl Iterator<Item = (Name, T)>,
    old: &[Name],
    new: (Name, T),
) -> impl Iterator<Item = (Name, T)> {
    fields
        .filter(|field| !old[1..].contains(&field.0))
        .map(move |field| if field.0 == old[0] { new.clone() } else { field })
}

fn cross(mut table: Table, outer: &Path, inner: &Path, name: &Name) -> Table {
    let (scope, holder) = (outer.then(Step::Each), inner.scope());
    let fields =
        [table.ty.at(&scope).children(), &[Field::optional(name.clone(), table.ty.at(inner).clone())]].concat();
    for record in &mut table.records {
        *record = rewritten(record, &holder, &|occurrence| {
            let list = occurrence.at(inner.tail());
            rewritten(occurrence, &scope[holder.len()..], &|element| {
                let copied = fields.iter().map(|field| (field.name.clone(), element.field(&field.name)));
                Value::Struct(copied.collect()).with(name, list.clone())
            })
        });
    }
    *table.ty.at_mut(outer) = Type::list(Type::Struct(fields));
    table
}

/// `value` with `change` applied to everything at the end of `path`.
fn rewritten(value: &Value, path: &[Step], change: &dyn Fn(&Value) -> Value) -> Value {
    match path {
        [] => change(value),
        _ if value.is_null() => Value::Null,
        [Step::Field(name), rest @ ..] => value.with(name, rewritten(&value.field(name), rest, change)),
        [Step::Each, rest @ ..] => {
            Value::List(value.elements().iter().map(|element| rewritten(element, rest, change)).collect())
        }
    }
}
