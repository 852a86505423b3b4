//! Running a table function.

use std::sync::Arc;

use striate_expr::{Kind, Schema, Value};
use striate_kernel::{Batch, Error};

use super::{Driver, Stream, records};
use crate::{Result, TableFunction, plan::Relation};

pub fn run(
    relation: &Relation,
    function: &dyn TableFunction,
    args: &[Value],
    schema: &Arc<Schema>,
    driver: &Driver,
) -> Stream {
    let input = records(relation, &relation.fields.wants(), driver).map(|batch| sound(batch?));
    let (name, declared) = (function.name().to_owned(), schema.clone());
    Box::new(function.run(Box::new(input), args, schema).map(move |batch| as_declared(batch?, &declared, &name)))
}

/// The function may read any value, so each one is consumed.
fn sound(batch: Batch) -> Result<Batch> {
    batch.schema().ids().filter_map(|field| batch[field].values.as_ref()).try_for_each(|values| values.check())?;
    Ok(batch)
}

fn as_declared(batch: Batch, schema: &Schema, name: &str) -> Result<Batch> {
    let refuse = |what: String| Err(Error::Value(format!("{name} gave a batch {what}")).into());
    if **batch.schema() != *schema {
        return refuse("with another schema than it declared".into());
    }
    // Parents come first, so each list is known to be there before its elements are counted.
    let is_whole = |&field: &_| {
        let (column, slots) = (&batch[field], batch.occurrences(schema[field].scope));
        column.present.as_ref().is_none_or(|present| present.len() == slots)
            && match schema[field].kind {
                Kind::Leaf(ty) => column.values.as_ref().is_some_and(|values| {
                    let lane = values.lane();
                    values.len() == slots && (ty.lane().narrowest()..=ty.lane()).contains(&lane)
                }),
                Kind::List | Kind::Map => column.nesting.as_ref().is_some_and(|lists| lists.parents() == slots),
                _ => true,
            }
    };
    match schema.ids().find(|field| !is_whole(field)) {
        Some(field) => refuse(format!("in which {} is missing, or has the wrong length or lane", schema.path(field))),
        None => Ok(batch),
    }
}
