//! UNION ALL.

use std::sync::Arc;

use striate_expr::{Error, Expr, Field, FieldId, Kind, Result, Schema};

use super::{Column, Fields, Input, Relation, Stage, fields::Branch};

impl Relation {
    /// The records of each of `parts` in turn. Fields match by position, and take their names from the first.
    pub fn union(mut parts: Vec<Self>) -> Result<Self> {
        let first = parts[0].schema().clone();
        parts.iter().try_for_each(|part| check_shape(&first, first.roots(), part.schema(), part.schema().roots()))?;
        let mut roots = parts[0].fields.roots();
        let mut ids = first.ids();
        roots.iter_mut().try_for_each(|root| unify(root, &mut ids, &mut parts))?;
        let united = Fields::from_branches(roots, parts[0].fields.records);
        let mut union = Self::new(Input::Stage(Arc::new(Stage::Union(parts))), united.schema.clone());
        union.fields.copy_marks(&united);
        Ok(union)
    }
}

fn check_shape(a: &Schema, fields: &[FieldId], b: &Schema, others: &[FieldId]) -> Result<()> {
    if fields.len() != others.len() {
        let holder =
            fields.first().and_then(|&field| a[field].parent).map_or("the record".into(), |holder| a.path(holder));
        return Err(Error::new(format!(
            "UNION ALL has {} fields in {holder} on one side, and {} on another",
            fields.len(),
            others.len()
        )));
    }
    fields.iter().zip(others).try_for_each(|(&field, &other)| {
        let shape = |field: &Field| (field.repeats(), field.kind == Kind::Struct);
        if shape(&a[field]) != shape(&b[other]) {
            return Err(Error::new(format!(
                "UNION ALL cannot mix {} and {}, which are nested differently",
                a.path(field),
                b.path(other)
            )));
        }
        check_shape(a, &a[field].children, b, &b[other].children)
    })
}

/// Makes `branch` hold the values of every part, and casts each part's leaves to match. `ids` numbers it and the rest.
fn unify(branch: &mut Branch, ids: &mut impl Iterator<Item = FieldId>, parts: &mut [Relation]) -> Result<()> {
    let id = ids.next().expect("an id for each branch");
    branch.nullable = parts.iter().any(|part| part.schema()[id].nullable);
    branch.column.out_of_step_with = parts.iter().find_map(|part| part.fields[id].out_of_step_with.clone());
    if parts.iter().any(|part| part.schema()[id].kind == Kind::List) {
        branch.kind = Kind::List;
    }
    if branch.column.values.is_some() {
        let values = parts.iter().map(|part| Expr::field(part.schema(), id)).collect::<Result<Vec<_>>>()?;
        let ty = Expr::common_type(&format!("UNION ALL, in {},", parts[0].schema().path(id)), &values)?;
        branch.kind = Kind::Leaf(ty);
        for (part, value) in parts.iter_mut().zip(values) {
            let cast = part.lower(&value.clone().coerce(ty)?, value.scope)?;
            part.fields.columns[id.0] = Column::computed(&mut part.pipeline.steps, cast);
        }
    }
    branch.children.iter_mut().try_for_each(|child| unify(child, ids, parts))
}
