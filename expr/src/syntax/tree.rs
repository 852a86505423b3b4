//! The nodes of the syntax tree.

pub use crate::JoinKind;
use crate::{Span, Type};

/// All of a SQL text.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// Whether the plan is wanted instead of the result.
    pub explain: Option<Explain>,
    /// The query.
    pub query: Query,
}

/// A request for a query's plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explain {
    /// `EXPLAIN`.
    Plan,
    /// `EXPLAIN ANALYZE`.
    Analyze,
}

/// A body, with the clauses that apply to all of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `WITH name AS (query), ...`.
    pub with: Vec<(Name, Query)>,
    /// What gives the records.
    pub body: Body,
    /// `ORDER BY`.
    pub order_by: Vec<OrderKey>,
    /// `LIMIT`.
    pub limit: Option<u64>,
    /// `OFFSET`, or zero.
    pub offset: u64,
    /// Its place.
    pub span: Span,
}

/// What gives a query its records.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// One SELECT.
    Select(Box<Select>),
    /// The records of each query in turn. There is just one in `(SELECT ... LIMIT 5) ORDER BY x`.
    UnionAll(Vec<Query>),
}

/// `SELECT` up to `HAVING`.
#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    /// `SELECT DISTINCT`.
    pub distinct: bool,
    /// What is selected.
    pub outputs: Vec<Output>,
    /// `FROM`, which a query of constants does without.
    pub from: Option<Table>,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `OMIT RECORD IF`.
    pub omit: Option<Expr>,
    /// `GROUP BY`.
    pub group_by: Vec<Expr>,
    /// `HAVING`.
    pub having: Option<Expr>,
}

/// One item of a SELECT list.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// `*`, or `path.*` for a table's alias or a struct.
    Star {
        /// What comes before `.*`.
        path: Option<Path>,
        /// Its place.
        span: Span,
    },
    /// `expr [[AS] alias]`.
    Expr {
        /// The value.
        expr: Expr,
        /// Its name, if it is given one.
        alias: Option<Name>,
    },
}

/// One key of ORDER BY.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderKey {
    /// The value, or an output's [position](Expr::integer).
    pub expr: Expr,
    /// `DESC`.
    pub descending: bool,
    /// `NULLS FIRST`.
    pub nulls_first: bool,
}

/// What FROM reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// Where its records come from.
    pub source: Source,
    /// `[AS] alias`.
    pub alias: Option<Name>,
    /// Its place, without the alias.
    pub span: Span,
}

/// Where a table's records come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// `'file'`, a folder or a glob.
    File(String),
    /// A name from WITH, or one that the host provides.
    Named(Name),
    /// `(query)`.
    Query(Box<Query>),
    /// `FLATTEN(table, list [, OUTER])`.
    Flatten {
        /// The input.
        table: Box<Table>,
        /// The list whose elements become records.
        list: Path,
        /// Whether a record with no element is kept.
        outer: bool,
    },
    /// `ZIP(table, list, ... AS name)`.
    Zip {
        /// The input.
        table: Box<Table>,
        /// The lists to put side by side.
        lists: Vec<Zipped>,
        /// The list that replaces them.
        name: Name,
    },
    /// `CROSS(table, outer, inner AS name)`.
    Cross {
        /// The input.
        table: Box<Table>,
        /// The list whose elements gain a field.
        outer: Path,
        /// The list that the field holds.
        inner: Path,
        /// The field.
        name: Name,
    },
    /// `name(table, argument, ...)`: a user-defined table function.
    Function {
        /// The function.
        name: Name,
        /// The input.
        table: Box<Table>,
        /// Constants.
        args: Vec<Expr>,
    },
    /// Two tables joined.
    Join(Box<Join>),
}

/// One list of a ZIP, or several.
#[derive(Clone, Debug, PartialEq)]
pub struct Zipped {
    /// The list.
    pub path: Path,
    /// Whether a `*` follows, which makes the path's last name a prefix.
    pub prefix: bool,
}

/// `left JOIN right ON ...`.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    /// Which records it gives.
    pub kind: JoinKind,
    /// The table before JOIN.
    pub left: Table,
    /// The table after it.
    pub right: Table,
    /// Which records match.
    pub condition: JoinCondition,
}

/// Which records of a join match.
#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    /// `ON condition`.
    On(Expr),
    /// `USING (path, ...)`.
    Using(Vec<Path>),
}

/// An identifier, without its quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// As it was written.
    pub text: String,
    /// Its place.
    pub span: Span,
}

/// A name and the steps that go on from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    /// The first name.
    pub head: Name,
    /// The rest.
    pub steps: Vec<Step>,
    /// Its place.
    pub span: Span,
}

impl Path {
    /// Its name, if it has no steps.
    pub fn undotted(&self) -> Option<&Name> {
        self.steps.is_empty().then_some(&self.head)
    }
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// `.name`.
    Name(Name),
    /// `[]`: one list deeper in a list of lists.
    Deeper,
    /// `[index]`, `[key]` or `[condition]`.
    Lookup(Expr),
}

/// An expression as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Its place, with any parentheses around it.
    pub span: Span,
}

impl Expr {
    /// Its value, if it is an integer literal.
    pub fn integer(&self) -> Option<i64> {
        if let ExprKind::Literal(Literal::Number(digits)) = &self.kind { digits.parse().ok() } else { None }
    }

    /// Its path, if it is nothing more.
    pub fn path(&self) -> Option<&Path> {
        if let ExprKind::Path(path) = &self.kind { Some(path) } else { None }
    }

    /// The parts between its top-level ANDs, through parentheses.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Operator(Operator::And, parts) => parts.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The call, if it is a call of the function `name`.
    pub(crate) fn call_of(&self, name: &str) -> Option<&Call> {
        match &self.kind {
            ExprKind::Call(call) if call.name.text.eq_ignore_ascii_case(name) => Some(call),
            _ => None,
        }
    }
}

/// The forms of expression.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// A constant.
    Literal(Literal),
    /// `$name` or `$1`, without the `$`. Each `?` takes the next number, from 1.
    Parameter(String),
    /// A field or an alias.
    Path(Path),
    /// An operator and its operands. `a NOT IN b`, `a IS NOT b` and the like are under a [`Operator::Not`].
    Operator(Operator, Vec<Expr>),
    /// `value IN (query)`.
    InQuery(Box<Expr>, Box<Query>),
    /// `CASE [subject] WHEN a THEN b ... [ELSE c] END`.
    Case {
        /// What each WHEN is compared with.
        subject: Option<Box<Expr>>,
        /// Each WHEN and its THEN.
        branches: Vec<(Expr, Expr)>,
        /// ELSE.
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST(value AS type)`, `value::type`, or a literal such as `DATE '2020-01-31'`.
    Cast {
        /// What is converted.
        value: Box<Expr>,
        /// What it becomes.
        ty: Type,
        /// Whether a bad value gives NULL: `TRY_CAST`.
        or_null: bool,
    },
    /// `INTERVAL 3 DAY` or `INTERVAL '1 year 2 days'`: counts and their units.
    Interval(Vec<(Expr, Name)>),
    /// A scalar or aggregate function. `EXTRACT(YEAR FROM d)` and its kin are put in this form.
    Call(Box<Call>),
}

/// A constant as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Literal {
    /// `NULL`.
    Null,
    /// `TRUE` or `FALSE`.
    Bool(bool),
    /// Digits, perhaps with a minus sign, a point and an exponent.
    Number(String),
    /// `'text'`.
    Text(String),
    /// `X'00ff'`.
    Binary(Vec<u8>),
}

/// An operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// Any number of operands.
    And,
    /// Any number of operands.
    Or,
    /// `NOT a`.
    Not,
    /// `a IS NULL`.
    IsNull,
    /// `a IS TRUE`.
    IsTrue,
    /// `a IS FALSE`.
    IsFalse,
    /// `a IS DISTINCT FROM b`.
    IsDistinct,
    /// `a IN (b, c, ...)`.
    In,
    /// `a BETWEEN b AND c`.
    Between,
    /// A comparison or a text match, by the name of its function: `<=`, `like`, `contains`.
    Predicate(&'static str),
    /// Any other, by the name of its function: `+`, `||`, `negate`.
    Function(&'static str),
}

/// `name([DISTINCT] args) [FILTER (WHERE filter)] [WITHIN scope]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The function.
    pub name: Name,
    /// Its arguments.
    pub args: Vec<Expr>,
    /// Whether `*` stands in place of arguments.
    pub star: bool,
    /// `DISTINCT`.
    pub distinct: bool,
    /// `FILTER`.
    pub filter: Option<Expr>,
    /// `WITHIN`.
    pub within: Option<Within>,
}

/// What follows WITHIN.
#[derive(Clone, Debug, PartialEq)]
pub enum Within {
    /// `RECORD`.
    Record,
    /// A list.
    List(Path),
}
