//! Typed expressions as text, for EXPLAIN and for errors.

use std::fmt::{self, Display, Formatter};

use crate::{Aggregate, Expr, Function, Logic, Lookup, Node, Pick, Schema, Type, Value, notation};

impl Expr {
    /// It as SQL, with the names of `schema`.
    pub fn display<'a>(&'a self, schema: &'a Schema) -> impl Display + 'a {
        Shown { expr: self, schema, is_operand: false }
    }
}

#[derive(Clone, Copy)]
struct Shown<'a> {
    expr: &'a Expr,
    schema: &'a Schema,
    /// Whether an operator of its own needs parentheses.
    is_operand: bool,
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (schema, ty) = (self.schema, self.expr.ty);
        let list = |&list| schema.scope_name(crate::Scope::List(list));
        match &self.expr.node {
            Node::Literal(value) => literal(f, value, ty),
            Node::Parameter(number) => write!(f, "${}", number + 1),
            Node::Field(field) => f.write_str(&schema.path(*field)),
            Node::Present(field) => write!(f, "PRESENT({})", schema.path(*field)),
            Node::Cardinality(field) => write!(f, "CARDINALITY({})", list(field)),
            Node::Position(field) => write!(f, "POSITION({})", list(field)),
            Node::Call(function, args) if function.is_cast() => write!(f, "CAST({} AS {ty})", args[0].display(schema)),
            Node::Call(Function::Less, args) => self.comparison(f, args, " < ", " > "),
            Node::Call(function, args) => match function.name() {
                sign if args.len() == 2 && !sign.starts_with(char::is_alphabetic) => {
                    self.operation(f, "", args, &format!(" {sign} "), "")
                }
                name => write!(f, "{name}({})", self.list(args)),
            },
            Node::Logic(logic, args) => self.logic(f, *logic, args),
            Node::Aggregate(aggregate) => self.aggregate(f, aggregate),
            Node::Lookup(lookup) => self.lookup(f, lookup),
            Node::In(_, args) => self.operation(f, "", args, "", " IN (subquery)"),
        }
    }
}

impl Shown<'_> {
    fn logic(self, f: &mut Formatter, logic: Logic, args: &[Expr]) -> fmt::Result {
        match (logic, &args[0].node) {
            (Logic::Not, Node::Call(Function::Less, args)) => self.comparison(f, args, " >= ", " <= "),
            (Logic::Not, Node::Call(Function::Equal, args)) => self.operation(f, "", args, " <> ", ""),
            (Logic::Not, Node::Logic(Logic::IsNull, args)) => self.operation(f, "", args, "", " IS NOT NULL"),
            (Logic::Not, _) => self.operation(f, "NOT ", args, "", ""),
            (Logic::And, _) => self.operation(f, "", args, " AND ", ""),
            (Logic::Or, _) => self.operation(f, "", args, " OR ", ""),
            (Logic::IsNull, _) => self.operation(f, "", args, "", " IS NULL"),
            (Logic::IsTrue, _) => self.operation(f, "", args, "", " IS TRUE"),
            (Logic::If, _) => write!(f, "IF({})", self.list(args)),
        }
    }

    /// Puts a constant on the right, as people do.
    fn comparison(self, f: &mut Formatter, args: &[Expr], sign: &str, mirrored: &str) -> fmt::Result {
        if args[0].is_constant() {
            self.operation(f, "", args.iter().rev(), mirrored, "")
        } else {
            self.operation(f, "", args, sign, "")
        }
    }

    fn operation<'a>(
        self,
        f: &mut Formatter,
        before: &str,
        args: impl IntoIterator<Item = &'a Expr>,
        between: &str,
        after: &str,
    ) -> fmt::Result {
        let operand = |expr| Shown { expr, schema: self.schema, is_operand: true }.to_string();
        let operands = args.into_iter().map(operand).collect::<Vec<_>>().join(between);
        if self.is_operand { write!(f, "({before}{operands}{after})") } else { write!(f, "{before}{operands}{after}") }
    }

    fn lookup(self, f: &mut Formatter, lookup: &Lookup) -> fmt::Result {
        let (schema, mut path, mut reached) = (self.schema, String::new(), String::new());
        for (list, pick) in &lookup.picks {
            let selector = match pick {
                Pick::FromEnd(place) => format!("-{place}"),
                Pick::Index(expr) | Pick::First(expr) | Pick::Last(expr) => expr.display(schema).to_string(),
            };
            path += &format!("{}[{selector}]", &schema.path(*list)[reached.len()..]);
            reached = schema.path(*list);
        }
        f.write_str(&lookup.value.display(schema).to_string().replacen(&reached, &path, 1))
    }

    fn list(self, args: &[Expr]) -> String {
        args.iter().map(|arg| arg.display(self.schema).to_string()).collect::<Vec<_>>().join(", ")
    }

    fn aggregate(self, f: &mut Formatter, aggregate: &Aggregate) -> fmt::Result {
        let Aggregate { function, args, distinct, filter, within } = aggregate;
        let args = if args.is_empty() { "*".into() } else { self.list(args) };
        write!(f, "{}({}{args})", function.name(), if *distinct { "DISTINCT " } else { "" })?;
        filter.iter().try_for_each(|filter| write!(f, " FILTER (WHERE {})", filter.display(self.schema)))?;
        within.iter().try_for_each(|&scope| write!(f, " WITHIN {}", self.schema.scope_name(scope)))
    }
}

fn literal(f: &mut Formatter, value: &Value, ty: Type) -> fmt::Result {
    match *value {
        Value::Null => f.write_str("NULL"),
        Value::Bool(value) => f.write_str(if value { "TRUE" } else { "FALSE" }),
        Value::Exact(value) if ty.is_number() => f.write_str(&notation::exact(value, ty)),
        Value::Exact(value) => write!(f, "{ty} '{}'", notation::exact(value, ty)),
        Value::F32(bits) => notation::float(f32::from_bits(bits)).fmt(f),
        Value::F64(bits) => notation::float(f64::from_bits(bits)).fmt(f),
        Value::Bytes(ref text) if ty == Type::Text => {
            write!(f, "'{}'", String::from_utf8_lossy(text).replace('\'', "''"))
        }
        Value::Bytes(ref bytes) => {
            write!(f, "X'{}'", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
        }
    }
}
