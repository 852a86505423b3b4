//! Expressions, and the rules that give each its type and scope.

use super::{Path, Step, Type, Value};

/// An expression, with its type and scope.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub scope: Path,
}

/// What an expression computes.
#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Path(Path),
    /// The place of the scope's element in its list.
    Position,
    Call(Function, Vec<Expr>),
    Aggregate(Box<Aggregate>),
    /// One element of a list, then the fields of that element that lead to the value.
    Lookup(Box<Expr>, Box<Lookup>, Path),
    /// Inside `list[condition]`, a path from the element under test.
    Candidate(Path),
    /// `x IN (subquery)`.
    InQuery(Box<Expr>, Box<super::Query>),
    /// The same expression under another spelling, such as its alias or its position.
    Spelt(String, Box<Expr>),
}

/// How a lookup picks its element.
#[derive(Clone, Debug)]
pub enum Lookup {
    Index(Expr),
    Key(Expr),
    Condition(Expr),
}

/// A scalar function or operator.
#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Negate,
    Abs,
    Floor,
    Ceil,
    Sqrt,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Between,
    In,
    And,
    Or,
    Not,
    IsNull,
    IsNotNull,
    IsTrue,
    IsNotTrue,
    IsFalse,
    IsDistinct,
    Concat,
    Contains,
    Like,
    Regexp,
    Length,
    CountWords,
    Cardinality,
    /// Conditions and results in turn, then perhaps the ELSE.
    Case,
    Coalesce,
    NullIf,
    Cast(Type),
    TryCast(Type),
    /// A cast that SQL leaves unwritten.
    Coerce(Type),
}

/// A call of an aggregate function.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub reduction: Reduction,
    /// None for `COUNT(*)`, and two for MIN_BY and MAX_BY.
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub filter: Option<Expr>,
    /// Without a scope it reads a group, or under OMIT RECORD IF a record.
    pub within: Option<Path>,
}

/// An aggregate function, with its constant arguments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Count,
    CountIf,
    Sum,
    Avg,
    Min,
    Max,
    Some,
    Every,
    MinBy,
    MaxBy,
    First,
    Last,
    Nth(usize),
    VarPop,
    VarSamp,
    StddevPop,
    StddevSamp,
    StringAgg(&'static str),
    Median,
    Quantile(f64),
    ApproxCountDistinct,
    ApproxQuantile(f64),
}

impl Reduction {
    pub fn is_sketch(self) -> bool {
        matches!(self, Self::ApproxCountDistinct | Self::ApproxQuantile(_))
    }
}

impl Expr {
    pub fn literal(value: Value, ty: Type) -> Self {
        Self { kind: Kind::Literal(value), ty, scope: Path::RECORD }
    }

    /// What `path` leads to in a table of type `table`.
    pub fn path(table: &Type, path: &Path) -> Self {
        Self { kind: Kind::Path(path.clone()), ty: table.at(path).clone(), scope: path.scope() }
    }

    pub fn position(scope: Path) -> Self {
        Self { kind: Kind::Position, ty: Type::BIGINT, scope }
    }

    pub fn call(function: Function, args: impl Into<Vec<Self>>) -> Self {
        let mut args = args.into();
        let ty = function.check(&mut args);
        Self { ty, scope: deepest(&args), kind: Kind::Call(function, args) }
    }

    /// `self[by].fields`.
    pub fn lookup(self, by: Lookup, fields: Path) -> Self {
        let element = self.ty.at(&[Step::Each]);
        let (found, input) = match &by {
            Lookup::Key(key) => (&element.children()[1].ty, key),
            Lookup::Index(input) | Lookup::Condition(input) => (element, input),
        };
        let (ty, scope) = (found.at(&fields).clone(), deepest([&self, input]));
        Self { kind: Kind::Lookup(Box::new(self), Box::new(by), fields), ty, scope }
    }

    pub fn spelt(self, spelling: impl ToString) -> Self {
        Self { ty: self.ty.clone(), scope: self.scope.clone(), kind: Kind::Spelt(spelling.to_string(), Box::new(self)) }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Literal(_))
    }

    /// Whether it is written as a test, so that COUNT counts where it is true.
    pub fn is_predicate(&self) -> bool {
        match &self.kind {
            Kind::Call(Function::Case | Function::Coalesce | Function::NullIf, _) => false,
            Kind::Call(..) | Kind::InQuery(..) => self.ty == Type::Bool,
            _ => false,
        }
    }

    /// It, and all that it is computed from.
    pub fn descendants(&self) -> Vec<&Self> {
        let children: Vec<&Self> = match &self.kind {
            Kind::Literal(_) | Kind::Path(_) | Kind::Position | Kind::Candidate(_) => Vec::new(),
            Kind::Call(_, args) => args.iter().collect(),
            Kind::Aggregate(call) => call.args.iter().chain(&call.filter).collect(),
            Kind::Lookup(list, by, _) => {
                let (Lookup::Index(by) | Lookup::Key(by) | Lookup::Condition(by)) = &**by;
                vec![list, by]
            }
            Kind::InQuery(inner, _) | Kind::Spelt(_, inner) => vec![inner],
        };
        [self].into_iter().chain(children.into_iter().flat_map(Self::descendants)).collect()
    }

    /// The condition, split at its top-level ANDs.
    pub fn parts(&self) -> Vec<Self> {
        match &self.kind {
            Kind::Call(Function::And, sides) => sides.iter().flat_map(Self::parts).collect(),
            _ => vec![self.clone()],
        }
    }
}

/// The deepest scope among expressions that lie on one chain.
fn deepest<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Path {
    exprs.into_iter().fold(Path::RECORD, |deepest, expr| {
        assert!(deepest.encloses(&expr.scope) || expr.scope.encloses(&deepest), "{expr} is on another branch");
        if deepest.encloses(&expr.scope) { expr.scope.clone() } else { deepest }
    })
}

impl Function {
    /// The type of the result. Arguments that must have one type are coerced to it.
    fn check(&self, args: &mut [Expr]) -> Type {
        use Function::*;
        let has_float = args.iter().any(|arg| arg.ty.is_float());
        match self {
            Add | Subtract | Multiply | Divide | Remainder | Negate | Abs | Floor | Ceil if has_float => unify(args),
            Multiply if !common_type(args.iter()).is_integer() => {
                Type::decimal(args[0].ty.scale() + args[1].ty.scale())
            }
            Add | Subtract | Multiply | Remainder | Negate | Abs => common_type(args.iter()),
            Floor | Ceil if args[0].ty.is_integer() => args[0].ty.clone(),
            Floor | Ceil => Type::decimal(0),
            Divide | Sqrt => Type::Double,
            Concat => Type::Text,
            Length | CountWords | Cardinality => Type::BIGINT,
            Cast(ty) | TryCast(ty) | Coerce(ty) => ty.clone(),
            NullIf => args[0].ty.clone(),
            Coalesce => unify(args),
            Case => unify(args.chunks_mut(2).filter_map(<[Expr]>::last_mut)),
            _ => {
                if has_float {
                    unify(args);
                }
                Type::Bool
            }
        }
    }
}

/// Coerces expressions to their common type, and returns it.
fn unify<'a>(exprs: impl IntoIterator<Item = &'a mut Expr>) -> Type {
    let exprs: Vec<_> = exprs.into_iter().collect();
    if exprs.iter().all(|expr| expr.ty == exprs[0].ty && expr.ty != Type::Half) {
        return exprs[0].ty.clone();
    }
    let ty = common_type(exprs.iter().map(|expr| &**expr));
    for expr in exprs.into_iter().filter(|expr| expr.ty != ty) {
        *expr = Expr::call(Function::Coerce(ty.clone()), [expr.clone()]);
    }
    ty
}

/// The type in which numbers meet, or times of several precisions.
fn common_type<'a>(exprs: impl Iterator<Item = &'a Expr> + Clone) -> Type {
    let single = |expr: &Expr| matches!(expr.ty, Type::Half | Type::Float);
    let types = exprs.clone().map(|expr| &expr.ty);
    if exprs.clone().any(single) && exprs.clone().all(|expr| single(expr) || expr.is_literal()) {
        Type::Float
    } else if types.clone().any(Type::is_float) {
        Type::Double
    } else if types.clone().all(|ty| ty.is_integer() && *ty != Type::UBIGINT) {
        Type::BIGINT
    } else if types.clone().all(Type::is_exact) {
        Type::decimal(types.map(Type::scale).max().unwrap_or(0))
    } else {
        types.max_by_key(|ty| ty.scale()).expect("a function has arguments").clone()
    }
}

impl Aggregate {
    /// A plain aggregate of a group.
    pub fn new(reduction: Reduction, args: impl Into<Vec<Expr>>) -> Self {
        Self { reduction, args: args.into(), distinct: false, filter: None, within: None }
    }

    /// The scope whose occurrences it reads.
    pub fn reads(&self) -> Path {
        deepest(&self.args)
    }
}

impl From<Aggregate> for Expr {
    fn from(aggregate: Aggregate) -> Self {
        use Reduction::*;
        let input = || aggregate.args[0].ty.clone();
        let ty = match aggregate.reduction {
            Count | CountIf | ApproxCountDistinct => Type::BIGINT,
            Sum => match input() {
                Type::UBIGINT => Type::decimal(0),
                Type::Int { .. } => Type::BIGINT,
                Type::Decimal { scale, .. } => Type::decimal(scale),
                _ => Type::Double,
            },
            Avg | VarPop | VarSamp | StddevPop | StddevSamp | Median | Quantile(_) | ApproxQuantile(_) => Type::Double,
            Some | Every | Min | Max | MinBy | MaxBy | First | Last | Nth(_) | StringAgg(_) => input(),
        };
        Self { ty, scope: aggregate.within.clone().unwrap_or_default(), kind: Kind::Aggregate(Box::new(aggregate)) }
    }
}
