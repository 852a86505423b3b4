//! Scalar functions, one value at a time. `None` is a bad value: an overflow, a division by zero or a failed cast.

use std::{cell::RefCell, collections::HashMap};

use regex::Regex;

use crate::model::{Function, Type, Value};

/// Applies a function that evaluates all its arguments, for a result of type `ty`.
pub fn apply(function: &Function, args: &[Value], ty: &Type) -> Option<Value> {
    use Function::*;
    let x = &args[0];
    Some(match function {
        IsNull => Value::Bool(x.is_null()),
        IsNotNull => Value::Bool(!x.is_null()),
        IsTrue => Value::Bool(x.is_true()),
        IsNotTrue => Value::Bool(!x.is_true()),
        IsFalse => Value::Bool(*x == Value::Bool(false)),
        IsDistinct => Value::Bool(*x != args[1]),
        _ if x.is_null() => Value::Null,
        NullIf if *x == args[1] => Value::Null,
        NullIf => x.clone(),
        In if args[1..].contains(x) => Value::Bool(true),
        Between if (!args[1].is_null() && *x < args[1]) || *x > args[2] => Value::Bool(false),
        _ if args.iter().any(Value::is_null) => Value::Null,
        In => Value::Bool(false),
        Between => Value::Bool(true),
        Not => Value::Bool(!x.is_true()),
        Equal => Value::Bool(*x == args[1]),
        NotEqual => Value::Bool(*x != args[1]),
        Less => Value::Bool(*x < args[1]),
        LessOrEqual => Value::Bool(*x <= args[1]),
        Greater => Value::Bool(*x > args[1]),
        GreaterOrEqual => Value::Bool(*x >= args[1]),
        Concat => Value::bytes([x.text(), args[1].text()].concat()),
        Contains => Value::Bool(x.text().contains(args[1].text())),
        Like => Value::Bool(like(x.text(), args[1].text())),
        Regexp => Value::Bool(regexp(x.text(), args[1].text())),
        Length => Value::int(x.text().chars().count()),
        CountWords => Value::int(x.text().split_whitespace().count()),
        Cardinality => Value::int(x.elements().len()),
        Cast(_) | Coerce(_) => cast(x, ty)?,
        TryCast(_) => cast(x, ty).unwrap_or(Value::Null),
        Divide if matches!(args[1], Value::Exact { units: 0, .. }) => return None,
        _ if ty.is_float() => float(float_arithmetic(function, args), ty),
        _ => exact(exact_arithmetic(function, args, ty.scale())?, ty)?,
    })
}

/// Whether the exact ones among `values` stay within 38 digits when all have as many decimals as any.
pub fn fit_one_scale(values: &[Value]) -> bool {
    let exacts = || values.iter().filter(|value| matches!(value, Value::Exact { .. }));
    let common = Type::decimal(exacts().map(Value::scale).max().unwrap_or(0));
    exacts().all(|value| cast(value, &common).is_some())
}

/// Rounding a double's result gives what single precision would: a double has over twice the digits.
fn float_arithmetic(function: &Function, args: &[Value]) -> f64 {
    let (x, y) = (args[0].double(), args[args.len() - 1].double());
    match function {
        Function::Add => x + y,
        Function::Subtract => x - y,
        Function::Multiply => x * y,
        Function::Divide => x / y,
        Function::Remainder => x % y,
        Function::Negate => -x,
        Function::Abs => x.abs(),
        Function::Floor => x.floor(),
        Function::Ceil => x.ceil(),
        Function::Sqrt => x.sqrt(),
        _ => panic!("{function:?} is not arithmetic"),
    }
}

/// The units of the result, which has this `scale`.
fn exact_arithmetic(function: &Function, args: &[Value], scale: u32) -> Option<i128> {
    let x = &args[0];
    let one = 10i128.pow(x.scale());
    match function {
        Function::Add => x.units_at(scale)?.checked_add(args[1].units_at(scale)?),
        Function::Subtract => x.units_at(scale)?.checked_sub(args[1].units_at(scale)?),
        Function::Multiply => x.units().checked_mul(args[1].units()),
        Function::Remainder => x.units_at(scale)?.checked_rem(args[1].units_at(scale)?),
        Function::Negate => Some(-x.units()),
        Function::Abs => Some(x.units().abs()),
        Function::Floor => Some(x.units().div_euclid(one)),
        Function::Ceil => Some(-(-x.units()).div_euclid(one)),
        _ => panic!("{function:?} is not exact arithmetic"),
    }
}

fn float(value: f64, ty: &Type) -> Value {
    if *ty == Type::Double { Value::Double(value) } else { Value::Float(value as f32) }
}

/// So many units of `ty`, if they fit.
pub fn exact(units: i128, ty: &Type) -> Option<Value> {
    ty.range().contains(&units).then_some(Value::Exact { units, scale: ty.scale() })
}

/// A float rounds half to even, and a decimal half away from zero.
pub fn cast(value: &Value, ty: &Type) -> Option<Value> {
    match (value, ty) {
        (Value::Null, _) => Some(Value::Null),
        (Value::Exact { .. } | Value::Bool(_), Type::Text) => Some(Value::bytes(format!("{value:?}"))),
        (_, Type::Time { digits } | Type::Timestamp { digits, .. }) => {
            Some(Value::Exact { units: value.units_at(*digits)?, scale: *digits })
        }
        (_, ty) if !ty.is_number() => Some(value.clone()),
        (Value::Bool(truth), _) => cast(&Value::int(*truth), ty),
        (Value::Bytes(_), _) => {
            let (whole, fraction) = value.text().trim().split_once('.').unwrap_or((value.text().trim(), ""));
            cast(&Value::Exact { units: [whole, fraction].concat().parse().ok()?, scale: fraction.len() as u32 }, ty)
        }
        (_, ty) if ty.is_float() => {
            let cast = float(value.double(), ty);
            (cast.double().is_finite() == value.double().is_finite()).then_some(cast)
        }
        (Value::Exact { units, scale }, _) if *scale > ty.scale() => {
            let unit = 10i128.pow(scale - ty.scale());
            exact(units.signum() * ((units.abs() + unit / 2) / unit), ty)
        }
        (Value::Exact { .. }, _) => exact(value.units_at(ty.scale())?, ty),
        _ if value.double().is_finite() => exact(value.double().round_ties_even() as i128, ty),
        _ => None,
    }
}

fn like(text: &str, pattern: &str) -> bool {
    let pattern = regex::escape(pattern).replace('%', ".*").replace('_', ".");
    regexp(text, &format!("(?s)^{pattern}$"))
}

fn regexp(text: &str, pattern: &str) -> bool {
    thread_local!(static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        compiled.entry(pattern.into()).or_insert_with(|| Regex::new(pattern).expect("a valid pattern")).is_match(text)
    })
}
