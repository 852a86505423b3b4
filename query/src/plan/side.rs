//! The side of a join that is held in memory.

use std::{
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
    sync::Arc,
};

use striate_expr::{Error, Expr, Node, Result, Scope, Type};

use super::{Input, Relation, StepId};
use crate::KeyValueSource;

/// The records that a join or `IN (subquery)` looks keys up in.
pub struct BuildSide {
    pub relation: Relation,
    pub keys: Vec<StepId>,
    /// For each key, a type that holds the values of both sides.
    pub types: Vec<Type>,
    /// For a lookup join, who has the records, and the names of its key fields.
    pub source: Option<(Arc<dyn KeyValueSource>, Vec<String>)>,
}

impl BuildSide {
    pub fn new(mut relation: Relation, keys: &[Expr], types: Vec<Type>) -> Result<Self> {
        Ok(Self { keys: relation.lower_all(keys, Scope::Record)?, relation, types, source: None })
    }

    /// The values of a subquery with one column, as the type `ty`.
    pub fn of_values(relation: Relation, ty: Type) -> Result<Self> {
        let value = relation.only_value()?.coerce(ty)?;
        Self::new(relation, &[value], vec![ty])
    }

    /// Makes it the side of a lookup join, whose `keys` must be fields of `source`.
    pub fn fetched_from(self, source: Arc<dyn KeyValueSource>, keys: &[Expr]) -> Result<Self> {
        let schema = self.relation.schema();
        let name = |key: &Expr| match key.node {
            Node::Field(field) if schema[field].parent.is_none() => Ok(schema[field].name.clone()),
            _ => Err(Error::new(
                "a join with a key-value source must equate its key fields, as they are, with the other side",
            )),
        };
        Ok(Self { source: Some((source, keys.iter().map(name).collect::<Result<_>>()?)), ..self })
    }
}

impl Relation {
    /// Its one field, as `IN (subquery)` needs.
    pub fn only_value(&self) -> Result<Expr> {
        match *self.schema().roots() {
            [field] if self.schema()[field].children.is_empty() => Expr::field(self.schema(), field),
            _ => Err(Error::new(
                "the subquery of IN must give one plain value a record: use an alias, and FLATTEN a list",
            )),
        }
    }

    /// The caller's source, if this is one.
    pub(super) fn key_value_source(&self) -> Option<Arc<dyn KeyValueSource>> {
        if let Input::KeyValue(source) = &self.pipeline.input { Some(source.clone()) } else { None }
    }
}

/// A part of a plan that steps refer to. Two are equal if they are the same one.
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Pointer::fmt(&self.0, f)
    }
}
