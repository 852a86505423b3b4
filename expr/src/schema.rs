//! The shape of a table: its fields, and the scopes that its lists open.

use std::{iter, ops::Index};

use crate::Type;

/// A field's place in its [`Schema`]. A parent comes before its children, and siblings are in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId(pub usize);

/// What there is one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// Each record.
    Record,
    /// Each element of this list or map.
    List(FieldId),
}

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A value.
    Leaf(Type),
    /// Its children, by name.
    Struct,
    /// Any number of its one child, the element, whose name no path spells.
    List,
    /// A list whose element is a struct of `key` and `value`.
    Map,
    /// Something that cannot be read, such as `"Variant"`. Only a query that names it fails.
    Unsupported(String),
}

/// A field with its descendants, from which a [`Schema`] is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldTree {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Whether it can be NULL where its parent is not.
    pub nullable: bool,
    /// A struct's fields, or a list's element.
    pub children: Vec<FieldTree>,
}

impl FieldTree {
    /// A nullable field.
    pub fn new(name: impl Into<String>, kind: Kind, children: Vec<Self>) -> Self {
        Self { name: name.into(), kind, nullable: true, children }
    }

    /// A nullable leaf.
    pub fn leaf(name: impl Into<String>, ty: Type) -> Self {
        Self::new(name, Kind::Leaf(ty), Vec::new())
    }
}

/// One field of a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Whether it can be NULL where its parent is not.
    pub nullable: bool,
    /// The struct or list that holds it, unless the record does.
    pub parent: Option<FieldId>,
    /// A struct's fields, or a list's element.
    pub children: Vec<FieldId>,
    /// The scope that holds it. For a list this is the scope outside the list.
    pub scope: Scope,
}

impl Field {
    /// Whether it opens a scope: it is a list or a map.
    pub fn repeats(&self) -> bool {
        matches!(self.kind, Kind::List | Kind::Map)
    }
}

/// The fields of a table.
///
/// ```
/// use striate_expr::{FieldId, FieldTree, Kind, Schema, Scope, Type};
///
/// let element = FieldTree::new("element", Kind::Struct, vec![FieldTree::leaf("amount", Type::BIGINT)]);
/// let schema = Schema::new(vec![FieldTree::new("item", Kind::List, vec![element])]);
/// assert_eq!(schema.path(FieldId(2)), "item.amount");
/// assert_eq!(schema[FieldId(2)].scope, Scope::List(FieldId(0)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    fields: Vec<Field>,
    roots: Vec<FieldId>,
}

impl Schema {
    /// Numbers the fields of a record, depth first.
    pub fn new(roots: Vec<FieldTree>) -> Self {
        let mut schema = Self::default();
        schema.roots = roots.into_iter().map(|tree| schema.add(tree, None, Scope::Record)).collect();
        schema
    }

    fn add(&mut self, tree: FieldTree, parent: Option<FieldId>, scope: Scope) -> FieldId {
        let FieldTree { name, kind, nullable, children } = tree;
        let id = FieldId(self.fields.len());
        self.fields.push(Field { name, kind, nullable, parent, children: Vec::new(), scope });
        let inner = if self[id].repeats() { Scope::List(id) } else { scope };
        self.fields[id.0].children = children.into_iter().map(|child| self.add(child, Some(id), inner)).collect();
        id
    }

    /// The fields of the record itself.
    pub fn roots(&self) -> &[FieldId] {
        &self.roots
    }

    /// Every field, parents first.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = FieldId> + DoubleEndedIterator + use<> {
        (0..self.fields.len()).map(FieldId)
    }

    /// `field` and everything beneath it, parents first.
    pub fn subtree(&self, field: FieldId) -> impl Iterator<Item = FieldId> + use<> {
        let last = iter::successors(Some(field), |&id| self[id].children.last().copied()).last().unwrap_or(field);
        (field.0..=last.0).map(FieldId)
    }

    /// `field` with its descendants, to build another schema from.
    pub fn tree(&self, field: FieldId) -> FieldTree {
        let Field { name, kind, nullable, children, .. } = self[field].clone();
        FieldTree {
            nullable,
            ..FieldTree::new(name, kind, children.into_iter().map(|child| self.tree(child)).collect())
        }
    }

    /// `field`, its parent, and so on outwards.
    pub fn ancestry(&self, field: FieldId) -> impl Iterator<Item = FieldId> {
        iter::successors(Some(field), |&id| self[id].parent)
    }

    /// Whether `field` is the element of a list.
    pub fn is_element(&self, field: FieldId) -> bool {
        self[field].parent.is_some_and(|parent| self[parent].repeats())
    }

    /// The dotted path that names `field`.
    pub fn path(&self, field: FieldId) -> String {
        let spelt = self.ancestry(field).filter(|&id| !self.is_element(id));
        let mut names: Vec<_> = spelt.map(|id| self[id].name.as_str()).collect();
        names.reverse();
        names.join(".")
    }

    /// The lists that make up `scope`, innermost first.
    pub fn lists(&self, scope: Scope) -> impl Iterator<Item = FieldId> {
        let list = |scope| if let Scope::List(list) = scope { Some(list) } else { None };
        iter::successors(list(scope), move |&inner| list(self[inner].scope))
    }

    /// Whether `outer` is `inner` or lies around it.
    pub fn encloses(&self, outer: Scope, inner: Scope) -> bool {
        outer == Scope::Record || self.lists(inner).any(|list| outer == Scope::List(list))
    }

    /// The deeper of two scopes, unless they are on independent branches.
    pub fn deeper(&self, a: Scope, b: Scope) -> Option<Scope> {
        self.encloses(a, b).then_some(b).or(self.encloses(b, a).then_some(a))
    }

    /// `scope` as WITHIN spells it: `RECORD`, or a path with `[]` for each step into a list of lists.
    pub fn scope_name(&self, scope: Scope) -> String {
        let Scope::List(list) = scope else { return "RECORD".into() };
        self.path(list) + &"[]".repeat(self.ancestry(list).take_while(|&id| self.is_element(id)).count())
    }
}

impl Index<FieldId> for Schema {
    type Output = Field;

    fn index(&self, id: FieldId) -> &Field {
        &self.fields[id.0]
    }
}
