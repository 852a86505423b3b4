//! Queries print themselves as SQL.

use std::fmt::{self, Display, Formatter};

use arrow_array::temporal_conversions::{date32_to_datetime, time64ns_to_time, timestamp_ns_to_datetime};

use super::{
    Aggregate, Expr, Function, Kind, Lookup, Output, Path, Query, Reduction, Select, SortKey, Source, Step, Type, Value,
};

fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Writes a clause, if there is anything in it.
fn clause(f: &mut Formatter, keyword: &str, items: impl IntoIterator<Item = impl Display>) -> fmt::Result {
    let items = joined(items, ", ");
    if items.is_empty() { Ok(()) } else { write!(f, " {keyword} {items}") }
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Select(select) => select.fmt(f),
            Self::UnionAll(selects) => {
                f.write_str(&joined(selects.iter().map(|select| format!("({select})")), " UNION ALL "))
            }
            Self::Top(select) | Self::ApproxTop(select) => {
                let top = if matches!(self, Self::Top(_)) { "TOP" } else { "APPROX_TOP" };
                let ([Output::Aliased(key, name), count], Some(k)) = (&select.outputs[..], select.limit) else {
                    panic!("TOP stands for a key, a count and a limit")
                };
                write!(f, "{}SELECT {top}({key}, {k}) AS {name}, {count} FROM {}", with(&select.from), select.from)?;
                pruning(f, select)
            }
        }
    }
}

/// The WITH clause that names `source`, if it has a name.
fn with(source: &Source) -> String {
    match source {
        Source::File(_) | Source::Query(_, None) => String::new(),
        Source::Query(query, Some(name)) => format!("WITH {name} AS ({query}) "),
        Source::Flatten { table, .. } | Source::Zip { table, .. } | Source::Cross { table, .. } => with(table),
        Source::Join(join) => with(&join.left),
    }
}

impl Display for Select {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let distinct = if self.distinct { "DISTINCT " } else { "" };
        write!(f, "{}SELECT {distinct}{} FROM {}", with(&self.from), joined(&self.outputs, ", "), self.from)?;
        pruning(f, self)?;
        clause(f, "GROUP BY", self.group_by.iter().flatten().filter(|_| !self.distinct))?;
        clause(f, "HAVING", &self.having)?;
        clause(f, "ORDER BY", &self.order_by)?;
        clause(f, "LIMIT", self.limit)?;
        clause(f, "OFFSET", Some(self.offset).filter(|&offset| offset > 0))
    }
}

fn pruning(f: &mut Formatter, select: &Select) -> fmt::Result {
    clause(f, "WHERE", [joined(select.filter.iter().map(operand), " AND ")])?;
    clause(f, "OMIT RECORD IF", &select.omit_record_if)
}

impl Display for Output {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Bare(path) if path.is_empty() => f.write_str("*"),
            Self::Bare(path) => write!(f, "{}", path.named()),
            Self::Aliased(expr, alias) => write!(f, "{expr} AS {alias}"),
        }
    }
}

impl Display for SortKey {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let direction = if self.descending { " DESC" } else { "" };
        write!(f, "{}{direction}{}", self.expr, if self.nulls_first { " NULLS FIRST" } else { "" })
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::File(file) => write!(f, "'{}'", file.path.display()),
            Self::Query(_, Some(name)) => f.write_str(name),
            Self::Query(query, None) => write!(f, "({query})"),
            Self::Flatten { table, list, outer } => {
                write!(f, "FLATTEN({table}, {list}{})", if *outer { ", OUTER" } else { "" })
            }
            Self::Zip { table, holder, lists, prefix, name } => {
                let spell = |list: &str| holder.then(Step::Field(list.into())).to_string();
                let lists = match prefix {
                    Some(prefix) => spell(prefix) + "*",
                    None => joined(lists.iter().map(|list| spell(list)), ", "),
                };
                write!(f, "ZIP({table}, {lists} AS {name})")
            }
            Self::Cross { table, outer, inner, name } => write!(f, "CROSS({table}, {outer}, {inner} AS {name})"),
            Self::Join(join) => {
                let kind = format!("{:?}", join.kind).to_uppercase();
                let keys = join.keys.iter().map(|(left, right)| format!("{} = {}", operand(left), operand(right)));
                let on = joined(keys.chain(join.condition.iter().map(operand)), " AND ");
                write!(f, "{} {kind} JOIN {} ON {on}", join.left, join.right)
            }
        }
    }
}

/// A path as it is written where a list is wanted: with `[]` for each step into a list of lists.
impl Display for Path {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", joined(self.names(), "."), "[]".repeat(self.len() - self.named().len()))
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kind {
            Kind::Literal(value) => f.write_str(&literal(value, &self.ty)),
            Kind::Path(path) | Kind::Candidate(path) if self.ty.is_list() => path.fmt(f),
            Kind::Path(path) | Kind::Candidate(path) => path.named().fmt(f),
            Kind::Position => write!(f, "POSITION({})", self.scope.parent()),
            Kind::Call(function, args) => f.write_str(&call(function, args)),
            Kind::Aggregate(aggregate) => aggregate.fmt(f),
            Kind::Lookup(list, by, fields) => {
                let (Lookup::Index(by) | Lookup::Key(by) | Lookup::Condition(by)) = &**by;
                write!(f, "{list}[{by}]")?;
                fields.names().try_for_each(|name| write!(f, ".{name}"))
            }
            Kind::InQuery(needle, query) => write!(f, "{} IN ({query})", operand(needle)),
            Kind::Spelt(spelling, _) => f.write_str(spelling),
        }
    }
}

/// An expression in parentheses, unless it is plain that it needs none.
fn operand(expr: &Expr) -> String {
    let text = expr.to_string();
    if text.starts_with('-') || (text.contains(' ') && !expr.is_literal()) { format!("({text})") } else { text }
}

fn call(function: &Function, args: &[Expr]) -> String {
    use Function::*;
    let infix = |symbol: &str| joined(args.iter().map(operand), &format!(" {symbol} "));
    let postfix = |words: &str| format!("{} {words}", operand(&args[0]));
    let named = |name: &str| format!("{name}({})", joined(args, ", "));
    match function {
        Add | Concat => infix("+"),
        Subtract => infix("-"),
        Multiply => infix("*"),
        Divide => infix("/"),
        Remainder => infix("%"),
        Equal => infix("="),
        NotEqual => infix("<>"),
        Less => infix("<"),
        LessOrEqual => infix("<="),
        Greater => infix(">"),
        GreaterOrEqual => infix(">="),
        And => infix("AND"),
        Or => infix("OR"),
        Contains => infix("CONTAINS"),
        Like => infix("LIKE"),
        Negate => format!("-{}", operand(&args[0])),
        Not => format!("NOT {}", operand(&args[0])),
        IsNull => postfix("IS NULL"),
        IsNotNull => postfix("IS NOT NULL"),
        IsTrue => postfix("IS TRUE"),
        IsNotTrue => postfix("IS NOT TRUE"),
        IsFalse => postfix("IS FALSE"),
        IsDistinct => infix("IS DISTINCT FROM"),
        Between => postfix(&format!("BETWEEN {} AND {}", operand(&args[1]), operand(&args[2]))),
        In => postfix(&format!("IN ({})", joined(&args[1..], ", "))),
        Case => {
            let arm = |arm: &[Expr]| match arm {
                [condition, result] => format!("WHEN {condition} THEN {result}"),
                _ => format!("ELSE {}", arm[0]),
            };
            format!("CASE {} END", joined(args.chunks(2).map(arm), " "))
        }
        Cast(ty) => format!("CAST({} AS {})", args[0], type_name(ty)),
        TryCast(ty) => format!("TRY_CAST({} AS {})", args[0], type_name(ty)),
        Coerce(_) => args[0].to_string(),
        Abs | Floor | Ceil | Sqrt | Regexp | Length | CountWords | Cardinality | Coalesce | NullIf => {
            named(&format!("{function:?}"))
        }
    }
}

impl Display for Aggregate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (name, constant) = match self.reduction {
            Reduction::MinBy => ("MIN_BY".into(), None),
            Reduction::MaxBy => ("MAX_BY".into(), None),
            Reduction::VarPop => ("VAR_POP".into(), None),
            Reduction::VarSamp => ("VAR_SAMP".into(), None),
            Reduction::StddevPop => ("STDDEV_POP".into(), None),
            Reduction::StddevSamp => ("STDDEV_SAMP".into(), None),
            Reduction::Nth(n) => ("NTH".into(), Some(n.to_string())),
            Reduction::Quantile(q) => ("QUANTILE".into(), Some(q.to_string())),
            Reduction::ApproxCountDistinct => ("APPROX_COUNT_DISTINCT".into(), None),
            Reduction::ApproxQuantile(q) => ("APPROX_QUANTILE".into(), Some(q.to_string())),
            Reduction::StringAgg(separator) => ("STRING_AGG".into(), Some(format!("'{separator}'"))),
            plain => (format!("{plain:?}").to_uppercase(), None),
        };
        let args = joined(self.args.iter().map(Expr::to_string).chain(constant), ", ");
        let distinct = if self.distinct { "DISTINCT " } else { "" };
        write!(f, "{name}({distinct}{})", if args.is_empty() { "*" } else { &args })?;
        clause(f, "FILTER", self.filter.iter().map(|filter| format!("(WHERE {filter})")))?;
        let spell = |scope: &Path| if scope.is_empty() { "RECORD".into() } else { scope.parent().to_string() };
        clause(f, "WITHIN", self.within.iter().map(spell))
    }
}

fn literal(value: &Value, ty: &Type) -> String {
    let nanoseconds = || value.units_at(9).and_then(|units| i64::try_from(units).ok()).expect("a time in range");
    match (value, ty) {
        (Value::Null, _) => "NULL".into(),
        (Value::Double(value), _) => format!("{value:e}"),
        (_, Type::Text) => format!("'{}'", value.text().replace('\'', "''")),
        (Value::Bytes(bytes), _) => format!("X'{}'", joined(bytes.iter().map(|byte| format!("{byte:02x}")), "")),
        (_, Type::Date) => format!("DATE '{}'", date32_to_datetime(value.units() as i32).expect("a date").date()),
        (_, Type::Time { .. }) => format!("TIME '{}'", time64ns_to_time(nanoseconds()).expect("a time of day")),
        (_, Type::Timestamp { .. }) => {
            format!("TIMESTAMP '{}'", timestamp_ns_to_datetime(nanoseconds()).expect("a time"))
        }
        _ => format!("{value:?}"),
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Int { bits, signed } => {
            let name = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT"][bits.ilog2() as usize - 3];
            format!("{}{name}", if *signed { "" } else { "U" })
        }
        Type::Decimal { precision, scale } => format!("DECIMAL({precision}, {scale})"),
        plain => format!("{plain:?}").to_uppercase(),
    }
}
