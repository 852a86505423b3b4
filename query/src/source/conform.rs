//! Whether a table can stand in for the one that a plan was made for.

use striate_expr::{FieldId, Kind, Schema, Type};
use striate_scan::{Error, Result, wider_type};

/// Fails unless each of the `planned` fields is among the `given`, and can hold all its values.
pub(super) fn check(planned: (&Schema, &[FieldId]), given: (&Schema, &[FieldId])) -> Result<()> {
    let (ours, theirs) = (planned.0, given.0);
    planned.1.iter().try_for_each(|&field| {
        let refuse = |why: &str| Err(Error::Invalid(format!("the plan's field {} {why}", ours.path(field))));
        let Some(&other) = given.1.iter().find(|&&id| ours.is_element(field) || theirs[id].name == ours[field].name)
        else {
            return refuse("is not in the table");
        };
        match (&ours[field].kind, &theirs[other].kind) {
            _ if theirs[other].nullable && !ours[field].nullable => refuse("is never NULL, but the table's can be"),
            (_, Kind::Leaf(Type::Null)) => Ok(()),
            (&Kind::Leaf(ty), &Kind::Leaf(given)) if wider_type(ty, given) == Some(ty) => Ok(()),
            (Kind::Leaf(ty), Kind::Leaf(given)) => refuse(&format!("is {ty}, which cannot hold the table's {given}")),
            (kind, given) if kind == given => check((ours, &ours[field].children), (theirs, &theirs[other].children)),
            _ => refuse("is nested in another way in the table"),
        }
    })
}
