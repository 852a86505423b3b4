//! From syntax to typed expressions.

mod calls;
mod lookups;
mod operators;
mod paths;

use std::ops::Range;

pub use lookups::Place;

use crate::{
    Error, Expr, FieldId, Node, Result, Schema, Scope, Type, Value,
    function::UserFunction,
    syntax::{self, ExprKind, Literal},
};

/// Aliases and the functions that repeat an argument can make a tree far larger than its text.
const MAX_NODES: usize = 100_000;
const MAX_HEIGHT: usize = 256;

/// Where an expression stands, which decides what its names and aggregates mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    /// WHERE or ON: names are fields, and an aggregate needs WITHIN.
    Where,
    /// OMIT RECORD IF: names are fields, aggregates are WITHIN RECORD, and the whole has record scope.
    Omit,
    /// SELECT: a name is a field, or else an alias.
    Select,
    /// GROUP BY, HAVING or ORDER BY: an undotted name outside an aggregate is an alias first.
    AfterSelect,
}

/// The names that the expressions of one query can use.
///
/// ```
/// use striate_expr::{Binder, Clause, FieldTree, Schema, Type, syntax};
///
/// let schema = Schema::new(vec![FieldTree::leaf("qty", Type::BIGINT)]);
/// let count = Binder::new(&schema).bind(&syntax::parse_expr("count(QTY > 5)")?, Clause::Select)?;
/// assert_eq!(count.display(&schema).to_string(), "COUNTIF(qty > 5)");
/// # Ok::<(), striate_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct Binder<'a> {
    schema: &'a Schema,
    /// The fields of the record that need no table's alias.
    unqualified: Vec<FieldId>,
    tables: Vec<(String, &'a [FieldId])>,
    aliases: Vec<(String, Expr)>,
    parameters: Vec<(String, Expr)>,
    functions: Vec<&'static UserFunction>,
    /// The lists of the lookups around the expression being bound, outermost first.
    inside: Vec<FieldId>,
    subqueries: Option<&'a dyn Subqueries>,
}

/// Plans the subqueries of IN, for a [`Binder`].
pub trait Subqueries {
    /// Gives the subquery a number, and converts `value` to the type in which it will be looked for there.
    fn plan(&self, value: Expr, subquery: &syntax::Query) -> Result<(usize, Expr)>;
}

impl<'a> Binder<'a> {
    /// Knows the fields of `schema`.
    pub fn new(schema: &'a Schema) -> Self {
        let unqualified = schema.roots().to_vec();
        Self {
            schema,
            unqualified,
            tables: Vec::new(),
            aliases: Vec::new(),
            parameters: Vec::new(),
            functions: Vec::new(),
            inside: Vec::new(),
            subqueries: None,
        }
    }

    /// Lets `alias.` come before these of the schema's [roots](Schema::roots).
    pub fn add_table(&mut self, alias: &str, roots: Range<usize>) {
        self.tables.push((alias.into(), &self.schema.roots()[roots]));
    }

    /// Leaves `root` to be named through its table's alias only, as the right key of USING is.
    pub fn hide(&mut self, root: FieldId) {
        self.unqualified.retain(|&field| field != root);
    }

    /// Names an output, for the expressions that are bound after it.
    pub fn add_alias(&mut self, alias: &str, value: Expr) {
        self.aliases.push((alias.into(), value));
    }

    /// Gives `$name` its meaning: a literal, or an [`Expr::parameter`].
    pub fn add_parameter(&mut self, name: &str, value: Expr) {
        self.parameters.push((name.into(), value));
    }

    /// Lets queries call `functions`, which hide built-in ones of the same names.
    pub fn add_functions(&mut self, functions: &[&'static UserFunction]) {
        self.functions.extend(functions);
    }

    /// Allows `IN (subquery)`.
    pub fn add_subqueries(&mut self, subqueries: &'a dyn Subqueries) {
        self.subqueries = Some(subqueries);
    }

    /// Types an expression.
    pub fn bind(&self, expr: &syntax::Expr, clause: Clause) -> Result<Expr> {
        let bound = self.operand(expr, clause)?;
        if clause == Clause::Omit && bound.scope != Scope::Record {
            let input = bound.deepest_input().display(self.schema);
            let message = format!("OMIT RECORD IF needs one value a record, but {input} repeats: use SOME or EVERY");
            return Err(Error::new(message).at(expr.span));
        }
        Ok(bound)
    }

    /// Types the parts of WHERE or ON: those between its top-level ANDs, each of which keeps its own scope.
    pub fn conjuncts(&self, condition: &syntax::Expr) -> Result<Vec<Expr>> {
        let part = |part: &syntax::Expr| {
            self.bind(part, Clause::Where)?.condition("WHERE").map_err(|error| error.at(part.span))
        };
        condition.conjuncts().into_iter().map(part).collect()
    }

    fn operand(&self, expr: &syntax::Expr, clause: Clause) -> Result<Expr> {
        let bound = match &expr.kind {
            ExprKind::Literal(literal) => bind_literal(literal),
            ExprKind::Parameter(name) => self.parameter(name),
            ExprKind::Path(path) => self.path_value(path, clause),
            ExprKind::Operator(operator, args) => self.operator(*operator, args, clause),
            ExprKind::Case { subject, branches, otherwise } => {
                self.case(subject.as_deref(), branches, otherwise.as_deref(), clause)
            }
            ExprKind::Cast { value, ty, or_null } => self.cast(value, *ty, *or_null, clause),
            ExprKind::Call(call) => self.call(call, clause),
            ExprKind::Interval(_) => Err(Error::new("an INTERVAL can only be added to or taken from a date or a time")),
            ExprKind::InQuery(value, subquery) => self.is_in(value, subquery, clause),
        };
        bound.and_then(|bound| self.checked(bound)).map_err(|error| error.at(expr.span))
    }

    fn operands(&self, args: &[syntax::Expr], clause: Clause) -> Result<Vec<Expr>> {
        args.iter().map(|arg| self.operand(arg, clause)).collect()
    }

    fn checked(&self, bound: Expr) -> Result<Expr> {
        fn height(expr: &Expr) -> usize {
            1 + expr.children().map(height).max().unwrap_or(0)
        }
        if bound.descendants().nth(MAX_NODES).is_some() || height(&bound) > MAX_HEIGHT {
            return Err(Error::new("the expression is too large once its aliases are written out: use a subquery"));
        }
        bound.check_scopes(self.schema)?;
        Ok(bound)
    }

    fn parameter(&self, name: &str) -> Result<Expr> {
        let found = self.parameters.iter().find(|(known, _)| known == name);
        found.map(|(_, value)| value.clone()).ok_or_else(|| Error::new(format!("the parameter ${name} has no value")))
    }

    fn is_in(&self, value: &syntax::Expr, subquery: &syntax::Query, clause: Clause) -> Result<Expr> {
        let subqueries = self.subqueries.ok_or_else(|| Error::new("IN (subquery) is not supported here"))?;
        let (number, value) = subqueries.plan(self.operand(value, clause)?, subquery)?;
        Ok(Expr { scope: value.scope, node: Node::In(number, vec![value]), ty: Type::Bool })
    }

    fn cast(&self, value: &syntax::Expr, ty: Type, or_null: bool, clause: Clause) -> Result<Expr> {
        let value = self.operand(value, clause)?;
        if or_null { value.try_cast(ty) } else { value.cast(ty) }
    }
}

fn bind_literal(literal: &Literal) -> Result<Expr> {
    Ok(match literal {
        Literal::Null => Expr::null(Type::Null),
        Literal::Bool(value) => (*value).into(),
        Literal::Number(digits) => Expr::number(digits)?,
        Literal::Text(text) => text.as_str().into(),
        Literal::Binary(bytes) => Expr::literal(Value::Bytes(bytes.as_slice().into()), Type::Binary),
    })
}
