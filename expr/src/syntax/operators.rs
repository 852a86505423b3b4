//! The grammar of operators, which bind as in PostgreSQL.

use super::{Expr, ExprKind, Literal, Operator, cursor::Parser};
use crate::{Result, Span};
use Operator::{Function, Predicate};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Any,
    Or,
    And,
    Not,
    Is,
    Comparison,
    Match,
    Bits,
    Sum,
    Product,
    Power,
    Sign,
}

/// The operators that follow an operand. A phrase that holds NOT negates its operator.
const INFIX: [(&str, Level, Operator); 44] = [
    ("OR", Level::Or, Operator::Or),
    ("AND", Level::And, Operator::And),
    ("IS NULL", Level::Is, Operator::IsNull),
    ("IS NOT NULL", Level::Is, Operator::IsNull),
    ("IS UNKNOWN", Level::Is, Operator::IsNull),
    ("IS NOT UNKNOWN", Level::Is, Operator::IsNull),
    ("IS TRUE", Level::Is, Operator::IsTrue),
    ("IS NOT TRUE", Level::Is, Operator::IsTrue),
    ("IS FALSE", Level::Is, Operator::IsFalse),
    ("IS NOT FALSE", Level::Is, Operator::IsFalse),
    ("IS DISTINCT FROM", Level::Is, Operator::IsDistinct),
    ("IS NOT DISTINCT FROM", Level::Is, Operator::IsDistinct),
    ("=", Level::Comparison, Predicate("=")),
    ("==", Level::Comparison, Predicate("=")),
    ("<>", Level::Comparison, Predicate("<>")),
    ("!=", Level::Comparison, Predicate("<>")),
    ("<", Level::Comparison, Predicate("<")),
    ("<=", Level::Comparison, Predicate("<=")),
    (">", Level::Comparison, Predicate(">")),
    (">=", Level::Comparison, Predicate(">=")),
    ("IN", Level::Match, Operator::In),
    ("NOT IN", Level::Match, Operator::In),
    ("BETWEEN", Level::Match, Operator::Between),
    ("NOT BETWEEN", Level::Match, Operator::Between),
    ("LIKE", Level::Match, Predicate("like")),
    ("NOT LIKE", Level::Match, Predicate("like")),
    ("ILIKE", Level::Match, Predicate("ilike")),
    ("NOT ILIKE", Level::Match, Predicate("ilike")),
    ("CONTAINS", Level::Match, Predicate("contains")),
    ("NOT CONTAINS", Level::Match, Predicate("contains")),
    ("REGEXP", Level::Match, Predicate("regexp")),
    ("NOT REGEXP", Level::Match, Predicate("regexp")),
    ("||", Level::Bits, Function("||")),
    ("&", Level::Bits, Function("&")),
    ("|", Level::Bits, Function("|")),
    ("<<", Level::Bits, Function("<<")),
    (">>", Level::Bits, Function(">>")),
    ("+", Level::Sum, Function("+")),
    ("-", Level::Sum, Function("-")),
    ("*", Level::Product, Function("*")),
    ("/", Level::Product, Function("/")),
    ("//", Level::Product, Function("//")),
    ("%", Level::Product, Function("%")),
    ("^", Level::Power, Function("power")),
];

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.tighter_than(Level::Any)
    }

    /// An expression that stops before a predicate, such as the IN of `POSITION(a IN b)`.
    pub fn value(&mut self) -> Result<Expr> {
        self.tighter_than(Level::Match)
    }

    fn tighter_than(&mut self, floor: Level) -> Result<Expr> {
        self.nested(|p| {
            let first = p.prefixed()?;
            p.operators_after(first, floor)
        })
    }

    fn operators_after(&mut self, mut left: Expr, floor: Level) -> Result<Expr> {
        while let Some(&(phrase, level, operator)) = INFIX.iter().find(|(at, level, _)| *level > floor && self.eat(at))
        {
            self.sink()?;
            left = self.infix(left, phrase, level, operator)?;
            if phrase.contains("NOT") {
                left = self.operation(Operator::Not, left.span, vec![left]);
            }
        }
        self.refuse(&["->", "->>"], "the language has no JSON functions")?;
        self.refuse(&["AT TIME ZONE"], "timestamps are in UTC or have no zone")?;
        Ok(left)
    }

    fn infix(&mut self, left: Expr, phrase: &str, level: Level, operator: Operator) -> Result<Expr> {
        let start = left.span;
        if operator == Operator::In && self.sees_query() {
            let kind = ExprKind::InQuery(Box::new(left), Box::new(self.enclosed(Self::query)?));
            return Ok(Expr { kind, span: self.since(start) });
        }
        let mut operands = vec![left];
        match operator {
            Operator::IsNull | Operator::IsTrue | Operator::IsFalse => {}
            Operator::In => operands.extend(self.enclosed(|p| p.list(Self::expr))?),
            _ => operands.push(self.tighter_than(level)?),
        }
        match operator {
            Operator::And | Operator::Or => {
                while self.eat(phrase) {
                    operands.push(self.tighter_than(level)?);
                }
            }
            Operator::Between => {
                self.expect("AND")?;
                operands.push(self.value()?);
            }
            Predicate("like" | "ilike") => operands.extend(self.after("ESCAPE", Self::value)?),
            _ => {}
        }
        Ok(self.operation(operator, start, operands))
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.here();
        let (operator, level) = if self.eat("NOT") {
            (Operator::Not, Level::Not)
        } else if self.eat("-") {
            (Function("negate"), Level::Sign)
        } else if self.eat("~") {
            (Function("~"), Level::Sign)
        } else {
            self.eat("+");
            let operand = self.operand()?;
            return Ok(Expr { span: self.since(start), ..operand });
        };
        let operand = self.tighter_than(level)?;
        Ok(match &operand.kind {
            // The sign belongs to a number, or the least BIGINT could not be written.
            ExprKind::Literal(Literal::Number(digits))
                if operator == Function("negate") && !digits.starts_with('-') =>
            {
                Expr { kind: ExprKind::Literal(Literal::Number(format!("-{digits}"))), span: self.since(start) }
            }
            _ => self.operation(operator, start, vec![operand]),
        })
    }

    fn operation(&self, operator: Operator, start: Span, operands: Vec<Expr>) -> Expr {
        Expr { kind: ExprKind::Operator(operator, operands), span: self.since(start) }
    }
}
