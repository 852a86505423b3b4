//! The operators on single values that are taken. Each gives DataFusion's value, or fails the slot.
//!
//! Failing is always safe, since it hands the file back. That is how integers come to wrap.

use datafusion::{
    functions::math,
    logical_expr::{Operator, ScalarUDF},
};
use striate::expr::{Expr, Function, Node, Type};

use super::floats::{self, Zeros};

pub fn binary(operator: Operator, left: Expr, right: Expr, ty: Type) -> Option<Expr> {
    use Operator::*;
    let is_integer = matches!(ty, Type::Int { .. });
    match operator {
        And => Expr::all(vec![left, right]).ok(),
        Or => Expr::any(vec![left, right]).ok(),
        Eq => compare("=", left, right),
        NotEq => compare("=", left, right).map(Expr::negated),
        Lt | LtEq | Gt | GtEq => compare(&operator.to_string(), left, right),
        IsDistinctFrom | IsNotDistinctFrom if left.ty == right.ty => {
            let differ = floats::key(left, Zeros::Equal)?.is_distinct_from(floats::key(right, Zeros::Equal)?).ok()?;
            Some(unless(operator == IsNotDistinctFrom, differ))
        }
        Plus | Minus | Multiply => arithmetic(&operator.to_string(), vec![left, right], ty),
        Divide if is_integer => arithmetic("//", vec![left, right], ty),
        Divide | Modulo if is_integer || ty.is_float() => arithmetic(&operator.to_string(), vec![left, right], ty),
        // Both engines use the `regex` crate.
        RegexMatch | RegexNotMatch if right.value().is_some() => {
            Some(unless(operator == RegexNotMatch, Expr::call("REGEXP", vec![left, right]).ok()?))
        }
        _ => None,
    }
}

/// A call of one of DataFusion's own functions, and not of another that has been given its name.
pub fn function(function: &ScalarUDF, value: Expr) -> Option<Expr> {
    let is_listed = *function == *math::abs()
        || value.ty.is_float() && [math::floor(), math::ceil()].iter().any(|known| **known == *function);
    let ty = value.ty;
    is_listed.then(|| arithmetic(function.name(), vec![value], ty))?
}

pub fn compare(sign: &str, left: Expr, right: Expr) -> Option<Expr> {
    if left.ty != right.ty {
        return None;
    }
    // Left as it is, an equality can rule out pages.
    if sign == "=" && floats::is_plain_literal(&right) {
        return Expr::call(sign, vec![left, right]).ok();
    }
    Expr::call(sign, vec![floats::key(left, Zeros::Equal)?, floats::key(right, Zeros::Equal)?]).ok()
}

/// Our exact result, where it fits DataFusion's type without rounding.
pub fn arithmetic(name: &str, args: Vec<Expr>, ty: Type) -> Option<Expr> {
    let is_alike = |arg: &Expr| arg.ty == ty && ty.is_number() || is_decimal(arg.ty) && is_decimal(ty);
    let result = args.iter().all(is_alike).then(|| Expr::call(name, args).ok())??;
    (result.ty.scale() == ty.scale() && result.ty.is_float() == ty.is_float()).then(|| cast(result, ty))?
}

pub fn cast(value: Expr, to: Type) -> Option<Expr> {
    let from = value.ty;
    let value = match (from, to) {
        _ if from == to => return Some(value),
        (Type::Bool | Type::Int { .. }, Type::Int { .. }) => value,
        (Type::Int { .. } | Type::Float | Type::Double, Type::Float | Type::Double) => value,
        _ if from.is_exact_number() && to.is_exact_number() && from.scale() <= to.scale() => value,
        // We would round to the nearest.
        (Type::Float | Type::Double, Type::Int { .. }) => match value.node {
            Node::Call(Function::Floor | Function::Ceil, _) => value,
            _ => Expr::call("TRUNC", vec![value]).ok()?,
        },
        _ => return None,
    };
    value.cast(to).ok()
}

pub fn like(text: Expr, pattern: Expr) -> Option<Expr> {
    let has_escape = matches!(pattern.value()?, striate::expr::Value::Bytes(bytes) if bytes.contains(&b'\\'));
    (text.ty == Type::Text && !has_escape).then(|| Expr::call("LIKE", vec![text, pattern]).ok())?
}

pub fn unless(is_negated: bool, condition: Expr) -> Expr {
    if is_negated { condition.negated() } else { condition }
}

fn is_decimal(ty: Type) -> bool {
    matches!(ty, Type::Decimal { .. })
}

/// Whether neither engine can raise an error on it, so that it may be tested sooner than the query asks.
pub fn cannot_fail(condition: &Expr) -> bool {
    use Function::*;
    condition.descendants().all(|part| match part.node {
        Node::Call(function, _) => {
            matches!(function, Equal | Less | InSet | Contains | StartsWith | EndsWith | LikePieces)
        }
        Node::Literal(_) | Node::Field(_) | Node::Logic(..) => true,
        _ => false,
    })
}
