//! The types of arithmetic, rounding and bit operations.

use super::{
    Param,
    coerce::{align, decimal},
    counted, text, time,
};
use crate::{Error, Expr, Function, Result, Type, Value};

fn all(param: Param, function: Function, args: Vec<Expr>) -> Result<Vec<Expr>> {
    args.into_iter().map(|arg| param.fit(function.name(), arg)).collect()
}

/// Checks that `args` are numbers. NULL takes the type of the one beside it.
fn numbers(function: Function, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let known = args.iter().map(|arg| arg.ty).find(|ty| ty.is_number()).unwrap_or(Type::BIGINT);
    let args = args.into_iter().map(|arg| if arg.ty == Type::Null { arg.coerce(known) } else { Ok(arg) });
    all(Param::Number, function, args.collect::<Result<_>>()?)
}

/// A call on aligned numbers, whose result has at most `whole` digits before the point if it is a decimal.
fn arithmetic(function: Function, args: Vec<Expr>, whole: u8, scale: u8) -> Expr {
    let ty = match args[0].ty {
        Type::Half => Type::Float,
        ty if ty.is_float() => ty,
        _ if args.iter().all(|arg| arg.ty.fits_bigint()) => Type::BIGINT,
        _ => decimal(whole, scale),
    };
    Expr::typed(function, args, ty)
}

/// A call that brings its operands to one scale, and whose result is at most `carry` digits longer than they are.
fn at_one_scale(function: Function, args: Vec<Expr>, carry: u8) -> Result<Expr> {
    let args = align(function.name(), numbers(function, args)?)?;
    let (whole, scale) = (args.iter().map(Expr::whole_digits).max().unwrap_or(0), args[0].ty.scale());
    Ok(arithmetic(function, args, whole + carry, scale))
}

pub fn add(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let any = |test: fn(Type) -> bool| args.iter().any(|arg| test(arg.ty));
    if any(|ty| ty == Type::Date) {
        time::add_days(function, args)
    } else if any(|ty| matches!(ty, Type::Timestamp { .. } | Type::Time(_))) {
        Err(Error::new("a time is moved by an INTERVAL, and two are compared by DATE_DIFF"))
    } else if function == Function::Add && any(|ty| ty == Type::Text) && !any(Type::is_number) {
        text::join(Function::Join, all(Param::Text, function, args)?)
    } else {
        at_one_scale(function, args, 1)
    }
}

pub fn multiply(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let mut args = numbers(function, args)?;
    if args.iter().any(|arg| arg.ty.is_float()) {
        args = align("*", args)?;
    }
    let (whole, scale) = (args.iter().map(Expr::whole_digits).sum(), args.iter().map(|arg| arg.ty.scale()).sum());
    if scale > Type::MAX_DIGITS {
        return Err(Error::new(format!(
            "a product with {scale} digits after the point overflows DECIMAL: CAST to DOUBLE"
        )));
    }
    Ok(arithmetic(function, args, whole, scale))
}

pub fn divide(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let args = numbers(function, args)?;
    if args.iter().any(|arg| arg.ty.is_float()) {
        return at_one_scale(Function::Divide, args, 0);
    }
    Ok(Expr::typed(Function::DivideExact, all(Param::Double, function, args)?, Type::Double))
}

pub fn quotient(function: Function, args: Vec<Expr>) -> Result<Expr> {
    if args.iter().all(|arg| Param::Bits.accepts(arg)) {
        at_one_scale(function, args, 0)
    } else {
        divide(function, args)
    }
}

pub fn remainder(function: Function, args: Vec<Expr>) -> Result<Expr> {
    at_one_scale(function, args, 0)
}

pub fn signed(function: Function, args: Vec<Expr>) -> Result<Expr> {
    at_one_scale(function, args, 0)
}

pub fn sign(function: Function, args: Vec<Expr>) -> Result<Expr> {
    Ok(Expr::typed(function, numbers(function, args)?, Type::BIGINT))
}

pub fn power(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let mut args = all(Param::Double, function, args)?;
    let is_square = args.pop_if(|power| power.value() == Some(&2f64.into())).is_some();
    Ok(Expr::typed(if is_square { Function::Square } else { function }, args, Type::Double))
}

pub fn pi(_: Function, _: Vec<Expr>) -> Result<Expr> {
    Expr::from(std::f64::consts::PI).cast(Type::Double)
}

pub fn round(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let name = function.name();
    let mut args = args.into_iter();
    let value = Param::Number.fit(name, args.next().expect("the table asks for a value"))?;
    let digits = args.next().map(|digits| Param::Integer.fit(name, digits)).transpose()?;
    let float = if value.ty == Type::Double { Type::Double } else { Type::Float };
    match (digits, value.ty.is_float()) {
        (None, true) => Ok(Expr::typed(function, vec![value], float)),
        (Some(digits), true) => Expr::typed(function, vec![value, digits], Type::Double).cast(float),
        (None, false) => round_exact(function, value, 0),
        (Some(digits), false) => match digits.value() {
            Some(&Value::Exact(digits)) => round_exact(function, value, digits),
            _ => Err(Error::new(format!("{name} of {} needs a literal number of digits", value.ty))),
        },
    }
}

/// Divides the unwanted digits away, and puts zeros back for those that were before the point.
fn round_exact(function: Function, value: Expr, digits: i128) -> Result<Expr> {
    let dropped = i128::from(value.ty.scale()) - digits;
    if dropped <= 0 {
        return Ok(value);
    }
    if dropped > Type::MAX_DIGITS.into() {
        return Err(Error::new(format!("{} cannot drop more than 38 digits of {}", function.name(), value.ty)));
    }
    let ty = if value.ty.fits_bigint() { Type::BIGINT } else { decimal(value.whole_digits() + 1, digits.max(0) as u8) };
    let unit = 10i128.pow(dropped as u32);
    let negated = |value: Expr| Expr::call("NEGATE", vec![value]);
    let kept = match function {
        Function::Round => value.with_factor(Function::CastRounded, unit, ty),
        Function::Trunc => value.with_factor(Function::Quotient, unit, ty),
        Function::Floor => value.with_factor(Function::DivideDown, unit, ty),
        _ => negated(negated(value)?.with_factor(Function::DivideDown, unit, ty))?,
    };
    Ok(if digits < 0 { kept.with_factor(Function::Multiply, 10i128.pow(-digits as u32), ty) } else { kept })
}

pub fn bitwise(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let args = all(Param::Bits, function, args)?;
    let ty = match Expr::common_type(function.name(), &args)? {
        ty if ty.fits_bigint() => Type::BIGINT,
        Type::UBIGINT => Type::UBIGINT,
        _ => decimal(Type::MAX_DIGITS, 0),
    };
    Ok(Expr::typed(function, args, ty))
}

pub fn bit_not(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let [value] = counted(all(Param::Bits, function, args)?);
    let ones = if value.ty == Type::UBIGINT { Expr::literal(i128::from(u64::MAX), value.ty) } else { (-1).into() };
    bitwise(Function::BitXor, vec![value, ones])
}

pub fn shift(function: Function, args: Vec<Expr>) -> Result<Expr> {
    let args = Param::fit_all(function.name(), &[Param::Bits, Param::Integer], args)?;
    let ty = match args[0].ty {
        Type::Decimal { .. } => decimal(Type::MAX_DIGITS, 0),
        ty => Some(ty).filter(|&ty| ty == Type::UBIGINT).unwrap_or(Type::BIGINT),
    };
    Ok(Expr::typed(function, args, ty))
}

pub fn bit_count(function: Function, args: Vec<Expr>) -> Result<Expr> {
    Ok(Expr::typed(function, all(Param::Bits, function, args)?, Type::BIGINT))
}
