//! Operators, CASE and intervals.

use super::{Binder, Clause};
use crate::{
    Expr, Result, Type,
    syntax::{self, ExprKind, Operator},
};

impl Binder<'_> {
    pub(super) fn operator(&self, operator: Operator, args: &[syntax::Expr], clause: Clause) -> Result<Expr> {
        match (operator, args) {
            (Operator::Function(sign @ ("+" | "-")), [value, interval]) if is_interval(interval) => {
                self.moved(value, interval, sign == "-", clause)
            }
            (Operator::Function("+"), [interval, value]) if is_interval(interval) => {
                self.moved(value, interval, false, clause)
            }
            (Operator::IsNull, [arg]) if let Some(present) = self.presence(arg, clause) => Ok(present.negated()),
            _ => apply(operator, self.operands(args, clause)?),
        }
    }

    /// `value + interval`, or `value - interval`.
    pub(super) fn moved(
        &self,
        value: &syntax::Expr,
        interval: &syntax::Expr,
        back: bool,
        clause: Clause,
    ) -> Result<Expr> {
        let parts = if let ExprKind::Interval(parts) = &interval.kind { parts.as_slice() } else { &[] };
        parts.iter().try_fold(self.operand(value, clause)?, |value, (count, unit)| {
            let count = self.operand(count, clause)?;
            let count = if back { Expr::call("NEGATE", vec![count])? } else { count };
            self.checked(Expr::call("DATE_ADD", vec![unit.text.as_str().into(), count, value])?)
        })
    }

    pub(super) fn case(
        &self,
        subject: Option<&syntax::Expr>,
        branches: &[(syntax::Expr, syntax::Expr)],
        otherwise: Option<&syntax::Expr>,
        clause: Clause,
    ) -> Result<Expr> {
        let subject = subject.map(|subject| self.operand(subject, clause)).transpose()?;
        let branch = |(when, then): &(syntax::Expr, syntax::Expr)| {
            let condition = match (&subject, self.operand(when, clause)?) {
                (Some(subject), value) => Expr::call("=", vec![subject.clone(), value]),
                (None, condition) => condition.condition("WHEN"),
            };
            Ok((condition.map_err(|error| error.at(when.span))?, self.operand(then, clause)?))
        };
        let branches = branches.iter().map(branch).collect::<Result<_>>()?;
        Expr::case(branches, otherwise.map_or(Ok(Expr::null(Type::Null)), |value| self.operand(value, clause))?)
    }
}

pub(super) fn is_interval(expr: &syntax::Expr) -> bool {
    matches!(expr.kind, ExprKind::Interval(_))
}

fn apply(operator: Operator, mut args: Vec<Expr>) -> Result<Expr> {
    let mut next = || args.remove(0);
    match operator {
        Operator::Function(name) | Operator::Predicate(name) => Expr::call(name, args),
        Operator::And => Expr::all(args),
        Operator::Or => Expr::any(args),
        Operator::Not => Ok(next().condition("NOT")?.negated()),
        Operator::IsNull => Ok(next().is_null()),
        Operator::IsTrue => Ok(next().condition("IS TRUE")?.is_true()),
        Operator::IsFalse => Ok(next().condition("IS FALSE")?.negated().is_true()),
        Operator::IsDistinct => next().is_distinct_from(next()),
        Operator::Between => next().between(next(), next()),
        Operator::In => next().is_in(args),
    }
}
