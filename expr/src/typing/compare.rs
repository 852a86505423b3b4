//! Comparisons and three-valued logic. Values have a total order, so `=` and `<` serve for all.

use super::coerce::align;
use crate::{Expr, Function, Logic, Node, Result, Type, Value};

/// From this many numbers on, IN looks its value up in a set instead of comparing it with each.
const SET_OF_NUMBERS: usize = 16;

pub fn compare(function: Function, args: Vec<Expr>) -> Result<Expr> {
    use Function::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
    let mut args = align(function.name(), args)?;
    let is_equality = matches!(function, Equal | NotEqual);
    if matches!(function, Greater | LessOrEqual) || is_equality && args[0].is_constant() && !args[1].is_constant() {
        args.reverse();
    }
    let test = Expr::typed(if is_equality { Equal } else { Less }, args, Type::Bool);
    Ok(if matches!(function, NotEqual | LessOrEqual | GreaterOrEqual) { test.negated() } else { test })
}

impl Expr {
    /// The AND of `conditions`.
    pub fn all(conditions: Vec<Self>) -> Result<Self> {
        connect(Logic::And, "AND", conditions)
    }

    /// The OR of `conditions`.
    pub fn any(conditions: Vec<Self>) -> Result<Self> {
        connect(Logic::Or, "OR", conditions)
    }

    /// `NOT self`, of a [condition](Expr::condition).
    pub fn negated(self) -> Self {
        match self.node {
            Node::Logic(Logic::Not, mut operand) => operand.remove(0),
            _ => Self::logic(Logic::Not, vec![self]),
        }
    }

    /// `self IS NULL`.
    pub fn is_null(self) -> Self {
        Self::logic(Logic::IsNull, vec![self])
    }

    /// `self IS TRUE`, of a [condition](Expr::condition).
    pub fn is_true(self) -> Self {
        Self::logic(Logic::IsTrue, vec![self])
    }

    /// `self IS DISTINCT FROM other`.
    pub fn is_distinct_from(self, other: Self) -> Result<Self> {
        let both_null = Self::all(vec![self.clone().is_null(), other.clone().is_null()])?;
        Ok(Self::any(vec![compare(Function::Equal, vec![self, other])?.is_true(), both_null])?.negated())
    }

    /// `self BETWEEN low AND high`.
    pub fn between(self, low: Self, high: Self) -> Result<Self> {
        let above = compare(Function::GreaterOrEqual, vec![self.clone(), low])?;
        Self::all(vec![above, compare(Function::LessOrEqual, vec![self, high])?])
    }

    /// `self IN (list)`.
    pub fn is_in(self, list: Vec<Self>) -> Result<Self> {
        let is_listable = |item: &Self| item.value().is_some_and(|value| *value != Value::Null);
        let least = if self.ty.is_bytes() { 2 } else { SET_OF_NUMBERS };
        let (mut set, mut others): (Vec<_>, Vec<_>) = list.into_iter().partition(is_listable);
        let mut tests = Vec::new();
        if set.len() < least {
            others.splice(0..0, set);
        } else {
            set.insert(0, self.clone());
            tests.push(Self::typed(Function::InSet, align("IN", set)?, Type::Bool));
        }
        for item in others {
            tests.push(compare(Function::Equal, vec![self.clone(), item])?);
        }
        Self::any(tests)
    }
}

fn connect(logic: Logic, name: &str, conditions: Vec<Expr>) -> Result<Expr> {
    let mut operands = Vec::new();
    for condition in conditions {
        match condition.condition(name)? {
            Expr { node: Node::Logic(inner, more), .. } if inner == logic => operands.extend(more),
            operand => operands.push(operand),
        }
    }
    Ok(match operands.len() {
        0 => (logic == Logic::And).into(),
        1 => operands.remove(0),
        _ => Expr::logic(logic, operands),
    })
}
