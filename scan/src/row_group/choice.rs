//! Which leaves a request needs.

use std::{cmp::Reverse, collections::BTreeSet};

use striate_expr::{FieldId, Kind, Scope};

use crate::{Error, MaxLevels, ParquetFile, Request, Result, Want};

/// The leaves whose values are wanted, in the request's order, then the cheapest beneath each field that has none.
pub(super) fn choose_leaves(file: &ParquetFile, row_group: usize, request: &Request) -> Result<Vec<FieldId>> {
    let schema = file.schema();
    let (mut leaves, mut chosen, mut others) = (Vec::new(), BTreeSet::new(), Vec::new());
    for &want in &request.wants {
        match want {
            Want::Values(leaf) => leaves.extend(chosen.insert(leaf).then_some(leaf)),
            Want::Present(field) if MaxLevels::of(schema, field).definition == 0 => {}
            Want::Present(field) | Want::Nesting(field) => others.push(field),
        }
    }
    if let Scope::List(list) = request.base {
        others.push(list);
    }

    // Inner fields choose first, since their leaves also serve the fields around them.
    others.sort_unstable_by_key(|&field| Reverse(field));
    for field in others {
        if chosen.range(field..).next().is_some_and(|&leaf| schema.ancestry(leaf).any(|around| around == field)) {
            continue;
        }
        let cost =
            |&leaf: &FieldId| (MaxLevels::of(schema, leaf).repetition, file.chunk(row_group, leaf).compressed_size());
        let Some(leaf) = schema.subtree(field).filter(|&id| matches!(schema[id].kind, Kind::Leaf(_))).min_by_key(cost)
        else {
            return Err(unreadable(file, field));
        };
        chosen.insert(leaf);
        leaves.push(leaf);
    }
    Ok(leaves)
}

/// Why `field` has no leaf that can be read.
fn unreadable(file: &ParquetFile, field: FieldId) -> Error {
    let schema = file.schema();
    let refusal = |id| match &schema[id].kind {
        Kind::Unsupported(what) => Some(Error::Unsupported(what.clone()).at(format!("column {}", schema.path(id)))),
        _ => None,
    };
    schema.subtree(field).find_map(refusal).expect("a field with no children is a leaf or unsupported")
}
