//! Typed expressions.

use std::iter;

use crate::{Aggregate, Error, FieldId, Function, Kind, Lookup, Pick, Result, Schema, Scope, Type, Value};

/// An expression whose names are resolved and whose casts are in place. Equal trees give equal values.
///
/// Operands keep their own scopes: whoever runs the tree repeats the shallower ones down.
///
/// ```
/// use striate_expr::{Expr, FieldTree, Schema, Type};
///
/// let schema = Schema::new(vec![FieldTree::leaf("price", Type::Decimal { precision: 9, scale: 2 })]);
/// let raised = Expr::call("+", vec![Expr::path(&schema, "price")?, 1.into()])?;
/// assert_eq!(raised.ty, Type::Decimal { precision: 10, scale: 2 });
/// assert_eq!(raised.display(&schema).to_string(), "price + 1.00");
/// # Ok::<(), striate_expr::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    /// What it is.
    pub node: Node,
    /// The type of its values.
    pub ty: Type,
    /// What it has one value for.
    pub scope: Scope,
}

/// The forms of typed expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A constant.
    Literal(Value),
    /// A constant that is given at run time, by its number from 0.
    Parameter(usize),
    /// A leaf's values.
    Field(FieldId),
    /// Whether a struct or a list is there. Never NULL.
    Present(FieldId),
    /// The number of elements in a list.
    Cardinality(FieldId),
    /// An element's place in its list, from 1.
    Position(FieldId),
    /// A row of the function table.
    Call(Function, Vec<Expr>),
    /// An operation that looks at NULLs, and need not depend on every operand.
    Logic(Logic, Vec<Expr>),
    /// Many values made into one.
    Aggregate(Box<Aggregate>),
    /// A value inside one element of a list.
    Lookup(Box<Lookup>),
    /// Whether its one operand is among the values of the subquery with this number.
    In(usize, Vec<Expr>),
}

/// Three-valued logic and choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    /// Of two or more operands.
    And,
    /// Of two or more operands.
    Or,
    /// NULL stays NULL.
    Not,
    /// Never NULL.
    IsNull,
    /// Never NULL.
    IsTrue,
    /// The second operand where the first is TRUE, and elsewhere the third. Both have the result's type.
    If,
}

impl Expr {
    /// A constant.
    pub fn literal(value: impl Into<Value>, ty: Type) -> Self {
        Self { node: Node::Literal(value.into()), ty, scope: Scope::Record }
    }

    /// NULL.
    pub fn null(ty: Type) -> Self {
        Self::literal(Value::Null, ty)
    }

    /// A constant that is given at run time.
    pub fn parameter(number: usize, ty: Type) -> Self {
        Self { node: Node::Parameter(number), ty, scope: Scope::Record }
    }

    /// The values at a dotted path.
    pub fn path(schema: &Schema, path: &str) -> Result<Self> {
        Self::field(schema, schema.find(path)?)
    }

    /// The values of a leaf, or of the innermost elements of a list.
    pub fn field(schema: &Schema, field: FieldId) -> Result<Self> {
        let leaf = schema.innermost(field);
        let path = || schema.path(leaf);
        match &schema[leaf].kind {
            &Kind::Leaf(ty) => Ok(Self { node: Node::Field(leaf), ty, scope: schema[leaf].scope }),
            Kind::Unsupported(what) => Err(Error::new(format!("{} cannot be read: {what} is not supported", path()))),
            _ => {
                let names: Vec<_> = schema[leaf].children.iter().map(|&id| schema[id].name.as_str()).collect();
                Err(Error::new(format!(
                    "{} is not a single value: name one of its fields ({})",
                    path(),
                    names.join(", ")
                )))
            }
        }
    }

    /// Whether a struct or a list is there.
    pub fn present(schema: &Schema, field: FieldId) -> Self {
        Self { node: Node::Present(field), ty: Type::Bool, scope: schema[field].scope }
    }

    /// The number of elements in `list`.
    pub fn cardinality(schema: &Schema, list: FieldId) -> Self {
        Self { node: Node::Cardinality(list), ty: Type::BIGINT, scope: schema[list].scope }
    }

    /// Each element's place in `list`.
    pub fn position(list: FieldId) -> Self {
        Self { node: Node::Position(list), ty: Type::BIGINT, scope: Scope::List(list) }
    }

    /// A call whose arguments already have the types that it takes. [`Expr::call`] is the one that checks.
    pub fn typed(function: Function, args: Vec<Self>, ty: Type) -> Self {
        Self { scope: deepest(&args), node: Node::Call(function, args), ty }
    }

    /// A logical operation whose operands already have the types that it takes.
    pub fn logic(logic: Logic, args: Vec<Self>) -> Self {
        let ty = if logic == Logic::If { args[1].ty } else { Type::Bool };
        Self { scope: deepest(&args), node: Node::Logic(logic, args), ty }
    }

    /// Its value, if it is a literal.
    pub fn value(&self) -> Option<&Value> {
        if let Node::Literal(value) = &self.node { Some(value) } else { None }
    }

    /// Its operands: for an aggregate, the arguments and then the filter, and for a lookup, its indices.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let (args, filter): (&[Self], _) = match &self.node {
            Node::Call(_, args) | Node::Logic(_, args) | Node::In(_, args) => (args, None),
            Node::Aggregate(aggregate) => (&aggregate.args, aggregate.filter.as_ref()),
            _ => (&[], None),
        };
        let lookup = if let Node::Lookup(lookup) = &self.node { Some(lookup) } else { None };
        args.iter().chain(filter).chain(lookup.into_iter().flat_map(|lookup| lookup.indices()))
    }

    /// It and everything beneath it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        iter::from_fn(move || pending.pop().inspect(|expr| pending.extend(expr.children().rev())))
    }

    /// Replaces each operand with one of the same type. A call or a logical operation takes their deepest scope.
    pub fn map_children<E>(mut self, mut map: impl FnMut(Self) -> Result<Self, E>) -> Result<Self, E> {
        match &mut self.node {
            Node::Lookup(lookup) => {
                for (_, pick) in &mut lookup.picks {
                    if let Pick::Index(index) = pick {
                        *index = map(index.clone())?;
                    }
                }
            }
            Node::Call(_, args) | Node::Logic(_, args) | Node::In(_, args) => {
                *args = args.drain(..).map(map).collect::<Result<_, E>>()?;
                self.scope = deepest(args);
            }
            Node::Aggregate(aggregate) => {
                aggregate.args = aggregate.args.drain(..).map(&mut map).collect::<Result<_, E>>()?;
                aggregate.filter = aggregate.filter.take().map(map).transpose()?;
            }
            _ => {}
        }
        Ok(self)
    }

    /// Replaces the outermost parts for which `replace` gives something.
    pub fn rewrite<E>(self, replace: &mut impl FnMut(&Self) -> Result<Option<Self>, E>) -> Result<Self, E> {
        replace(&self)?.map_or_else(|| self.map_children(|child| child.rewrite(replace)), Ok)
    }

    /// Whether it reads nothing from the table.
    pub fn is_constant(&self) -> bool {
        matches!(self.node, Node::Literal(_) | Node::Parameter(_) | Node::Call(..) | Node::Logic(..))
            && self.children().all(Self::is_constant)
    }

    /// The first aggregate in it that has no WITHIN, and so needs a group.
    pub fn group_aggregate(&self) -> Option<&Self> {
        self.descendants().find(|expr| matches!(&expr.node, Node::Aggregate(aggregate) if aggregate.within.is_none()))
    }

    /// The part that gives it its scope, for an error to name.
    pub fn deepest_input(&self) -> &Self {
        match &self.node {
            Node::Call(_, args) | Node::Logic(_, args) | Node::In(_, args) if self.scope != Scope::Record => {
                args.iter().find(|arg| arg.scope == self.scope).map_or(self, Self::deepest_input)
            }
            _ => self,
        }
    }

    /// Fails if any operation in it takes operands from two independent branches of `schema`.
    pub fn check_scopes(&self, schema: &Schema) -> Result<()> {
        self.descendants().try_for_each(|expr| Self::common_scope(schema, expr.children()).map(drop))
    }

    /// The deepest scope of `inputs`, unless two are on independent branches.
    pub fn common_scope<'a>(schema: &Schema, inputs: impl IntoIterator<Item = &'a Self>) -> Result<Scope> {
        let mut inputs = inputs.into_iter();
        let Some(first) = inputs.next() else { return Ok(Scope::Record) };
        let deepest = inputs.try_fold(first, |a, b| match schema.deeper(a.scope, b.scope) {
            Some(scope) => Ok(if scope == a.scope { a } else { b }),
            None => Err(Error::new(format!(
                "{} and {} repeat independently, so their values do not pair up: \
                 aggregate one of them WITHIN a scope that they share, or use ZIP, CROSS or FLATTEN",
                a.deepest_input().display(schema),
                b.deepest_input().display(schema),
            ))),
        });
        Ok(deepest?.scope)
    }
}

/// Fields are numbered parents first, so on one chain of scopes the deepest is the greatest.
fn deepest(args: &[Expr]) -> Scope {
    args.iter().map(|arg| arg.scope).max().unwrap_or(Scope::Record)
}

macro_rules! literals {
    ($($rust:ty => $ty:expr),*) => {$(
        impl From<$rust> for Expr {
            fn from(value: $rust) -> Self {
                Self::literal(value, $ty)
            }
        }
    )*};
}

literals!(bool => Type::Bool, i64 => Type::BIGINT, f32 => Type::Float, f64 => Type::Double, &str => Type::Text);
