//! CASE and the functions that choose among their arguments.

use super::{coerce::unify, compare::compare, counted};
use crate::{Expr, Function, Logic, Result, Type};

impl Expr {
    /// `CASE WHEN a THEN b ... ELSE otherwise END`.
    pub fn case(branches: Vec<(Self, Self)>, otherwise: Self) -> Result<Self> {
        choose("CASE", branches, otherwise)
    }
}

fn choose(name: &str, branches: Vec<(Expr, Expr)>, otherwise: Expr) -> Result<Expr> {
    let (conditions, mut values): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    values.push(otherwise);
    let mut values = unify(name, values)?;
    let otherwise = values.pop().expect("it was pushed");
    let conditions = conditions.into_iter().map(|condition| condition.condition(name)).collect::<Result<Vec<_>>>()?;
    Ok(first_true(&conditions, &values, otherwise))
}

/// A long CASE is split in halves, so that its depth is the logarithm of its length.
fn first_true(conditions: &[Expr], values: &[Expr], otherwise: Expr) -> Expr {
    const LONGEST_CHAIN: usize = 32;
    if conditions.len() <= LONGEST_CHAIN {
        let branches = conditions.iter().zip(values);
        return branches
            .rfold(otherwise, |rest, (when, then)| Expr::logic(Logic::If, vec![when.clone(), then.clone(), rest]));
    }
    let half = conditions.len() / 2;
    let early = first_true(&conditions[..half], &values[..half], Expr::null(otherwise.ty));
    let late = first_true(&conditions[half..], &values[half..], otherwise);
    Expr::logic(Logic::If, vec![Expr::logic(Logic::Or, conditions[..half].to_vec()), early, late])
}

pub fn if_else(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [condition, then, otherwise] = counted(args);
    choose(function.name(), vec![(condition, then)], otherwise)
}

pub fn coalesce(function: Function, mut args: Vec<Expr>) -> Result<Expr> {
    let last = args.pop().expect("the table asks for an argument");
    choose(function.name(), args.into_iter().map(|arg| (arg.clone().is_null().negated(), arg)).collect(), last)
}

pub fn null_if(_: Function, args: Vec<Expr>) -> Result<Expr> {
    let value = args[0].clone();
    Ok(Expr::logic(Logic::If, vec![compare(Function::Equal, args)?, Expr::null(value.ty), value]))
}

pub fn or_null(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let ty = args[0].ty;
    Ok(Expr::typed(function, args, ty))
}

pub fn extreme(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let args = unify(function.name(), args)?;
    if matches!(args[0].ty, Type::Bool | Type::Null) {
        let ty = args[0].ty;
        let numbers = args.into_iter().map(|arg| arg.retype(Type::BIGINT)).collect();
        let result = in_pairs(function, numbers);
        return if ty == Type::Bool { result.cast(ty) } else { Ok(result) };
    }
    Ok(in_pairs(function, args))
}

/// Combines arguments of one type by an associative `function` of two, in a balanced tree.
pub(super) fn in_pairs(function: Function, mut args: Vec<Expr>) -> Expr {
    if args.len() == 1 {
        return args.remove(0);
    }
    let (ty, late) = (args[0].ty, args.split_off(args.len().div_ceil(2)));
    Expr::typed(function, vec![in_pairs(function, args), in_pairs(function, late)], ty)
}
