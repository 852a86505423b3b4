//! JOIN, with ON or USING.

use striate_expr::{
    Binder, Expr, FieldId, Result, Schema,
    syntax::{Join, JoinCondition, JoinKind, Path},
};

use super::{
    Planner,
    tables::{TableNames, Tables},
};
use crate::plan::{Joined, check_condition, side_by_side};

/// `left` and `right` are the tables of `join`.
pub fn join(planner: &Planner, join: &Join, left: Tables, right: Tables) -> Result<Tables> {
    let schemas = [&left, &right].map(|side| side.joined.schema());
    let both = side_by_side(&schemas[0], &schemas[1], false);
    let (width, shift) = (schemas[0].roots().len(), schemas[0].ids().len());
    let mut names = left.names.beside(&right.names, width)?;
    let on = match &join.condition {
        JoinCondition::On(condition) => {
            let mut binder = names.binder(&both);
            planner.declare(&mut binder);
            let parts = binder.conjuncts(condition)?;
            parts.iter().try_for_each(|part| check_condition(part, &both)).map_err(|error| error.at(condition.span))?;
            parts
        }
        JoinCondition::Using(paths) => {
            let binders = [left.names.binder(&schemas[0]), right.names.binder(&schemas[1])];
            let part =
                |path: &Path| using(path, &binders, shift, &both, &mut names).map_err(|error| error.at(path.span));
            paths.iter().map(part).collect::<Result<_>>()?
        }
    };
    if matches!(join.kind, JoinKind::Semi | JoinKind::Anti) {
        names = left.names;
    }
    Ok(Tables { joined: Joined::Join { kind: join.kind, sides: Box::new([left.joined, right.joined]), on }, names })
}

/// The condition that `path` is equal on both sides. The right side's field then needs its table's alias.
fn using(path: &Path, sides: &[Binder; 2], shift: usize, both: &Schema, names: &mut TableNames) -> Result<Expr> {
    let (left, right) = (sides[0].field(path)?, FieldId(sides[1].field(path)?.0 + shift));
    names.hidden.extend(both.roots().iter().position(|&root| root == right));
    let keys = vec![Expr::field(both, left)?, Expr::field(both, right)?];
    keys.iter().try_for_each(|key| check_condition(key, both))?;
    Expr::call("=", keys)
}
