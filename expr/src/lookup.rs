//! Lookups: `list[2]`, `map['k']` and `list[condition]`.

use crate::{Expr, FieldId, Node, Result, Schema, Scope};

/// A value inside one element of a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    /// Each list and its element. Every list but the first is held by the element before.
    pub picks: Vec<(FieldId, Pick)>,
    /// What is read there. It has the scope of the last list.
    pub value: Expr,
}

/// Which element of a list a [`Lookup`] takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pick {
    /// The one at this place, from 1. The index has any scope that pairs up with the list's holder.
    Index(Expr),
    /// The one at this place from the end, from 1.
    FromEnd(i64),
    /// The first for which a condition of its scope is TRUE.
    First(Expr),
    /// The last for which a condition of its scope is TRUE.
    Last(Expr),
}

impl Lookup {
    /// The indices, which are the parts that are worked out in the scope of the lookup itself.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = &Expr> {
        self.picks.iter().filter_map(|(_, pick)| if let Pick::Index(index) = pick { Some(index) } else { None })
    }

    /// Checks its scopes, and makes an expression of it. With no picks, that is just the value.
    pub fn check(self, schema: &Schema) -> Result<Expr> {
        let Some(&(first, _)) = self.picks.first() else { return Ok(self.value) };
        let holder = Expr::cardinality(schema, first);
        let scope = Expr::common_scope(schema, self.indices().chain([&holder]))?;
        Ok(Expr { ty: self.value.ty, scope, node: Node::Lookup(Box::new(self)) })
    }
}

impl Expr {
    /// Calls `visit` on every field that it mentions, as a value, a list or a scope.
    pub fn visit_fields(&mut self, visit: &mut impl FnMut(&mut FieldId)) {
        let mut visit_scope = |scope: &mut Scope| {
            if let Scope::List(list) = scope {
                visit(list);
            }
        };
        visit_scope(&mut self.scope);
        match &mut self.node {
            Node::Literal(_) | Node::Parameter(_) => {}
            Node::Field(field) | Node::Present(field) | Node::Cardinality(field) | Node::Position(field) => {
                visit(field)
            }
            Node::Call(_, args) | Node::Logic(_, args) | Node::In(_, args) => {
                args.iter_mut().for_each(|arg| arg.visit_fields(visit));
            }
            Node::Aggregate(aggregate) => {
                aggregate.within.iter_mut().for_each(visit_scope);
                aggregate.args.iter_mut().chain(&mut aggregate.filter).for_each(|arg| arg.visit_fields(visit));
            }
            Node::Lookup(lookup) => {
                for (list, pick) in &mut lookup.picks {
                    visit(list);
                    if let Pick::Index(expr) | Pick::First(expr) | Pick::Last(expr) = pick {
                        expr.visit_fields(visit);
                    }
                }
                lookup.value.visit_fields(visit);
            }
        }
    }
}
