//! The guard on parallel lists, such as `Jet_pt` and `Jet_eta`: pruning one must not quietly leave the other whole.

use striate_expr::{Error, Expr, FieldId, Kind, Node, Result, Schema};

use super::Relation;

fn is_list_of_scalars(schema: &Schema, field: FieldId) -> bool {
    schema[field].kind == Kind::List && matches!(schema[schema[field].children[0]].kind, Kind::Leaf(_))
}

impl Relation {
    /// Marks the siblings of `list`, which is being filtered or flattened, but for those that are filtered too.
    pub(super) fn put_out_of_step(&mut self, list: FieldId, is_filtered: impl Fn(FieldId) -> bool) {
        let schema = self.schema().clone();
        if !is_list_of_scalars(&schema, list) {
            return;
        }
        let siblings = schema[list].parent.map_or(schema.roots(), |parent| &schema[parent].children);
        for &sibling in siblings.iter().filter(|&&id| id != list && is_list_of_scalars(&schema, id) && !is_filtered(id))
        {
            self.fields.columns[sibling.0].out_of_step_with = Some(schema.path(list).into());
        }
    }

    /// Fails if `field` is a marked list, or its element.
    pub(super) fn check_named(&self, field: FieldId) -> Result<()> {
        let schema = self.schema();
        let list =
            if schema.is_element(field) && !schema[field].repeats() { schema[field].parent } else { Some(field) };
        let Some(other) = list.and_then(|list| self.fields[list].out_of_step_with.as_ref()) else { return Ok(()) };
        let name = schema.path(field);
        Err(Error::new(format!(
            "{name} is left whole while the list {other} beside it is filtered or flattened, so their elements no longer \
             line up: use ZIP(table, {other}, {name} AS name) to keep them together, or SOME(...) WITHIN RECORD to test \
             whole records"
        )))
    }

    /// Fails if `expr` names a marked list. In WHERE, aggregates name none.
    pub(super) fn check_in_step(&self, expr: &Expr, aggregates_count: bool) -> Result<()> {
        match expr.node {
            Node::Field(field) | Node::Position(field) => self.check_named(field),
            Node::Aggregate(_) if !aggregates_count => Ok(()),
            _ => expr.children().try_for_each(|child| self.check_in_step(child, aggregates_count)),
        }
    }
}
