//! From the type checker's aggregates to the kernel's.

use striate_expr::{Aggregate, AggregateFunction, Expr, Type, Value};

use crate::{Aggregator, Error, Fraction, Reduction, Result};

impl Aggregator {
    /// What computes `aggregate`, whose result is a `ty`, and the arguments to give it. The filter is left to the caller.
    pub fn of(aggregate: &Aggregate, ty: Type) -> Result<(Self, Vec<Expr>)> {
        let (reduction, args) = reduction(aggregate)?;
        Ok((Self { reduction, input: args[0].ty, output: ty, distinct: aggregate.distinct && args.len() == 1 }, args))
    }
}

/// What the kernel computes, and from which arguments.
fn reduction(aggregate: &Aggregate) -> Result<(Reduction, Vec<Expr>)> {
    use AggregateFunction as F;
    let variance = |sample, root| Reduction::Variance { sample, root };
    let fraction = |fraction| Fraction::new(fraction).expect("the checker has seen it");
    let Some(value) = aggregate.args.first() else { return Ok((Reduction::Count, vec![true.into()])) };
    let by = |reduction| Ok((reduction, vec![aggregate.args[1].clone(), value.clone()]));
    let reduction = match (aggregate.function, aggregate.args.get(1).and_then(Expr::value)) {
        (F::Count, _) => Reduction::Count,
        (F::CountIf, _) => Reduction::CountIf,
        (F::Some, _) => Reduction::Some,
        (F::Every, _) => Reduction::Every,
        (F::Sum, _) => Reduction::Sum,
        (F::Avg, _) => Reduction::Avg,
        (F::Min, _) => Reduction::Min,
        (F::Max, _) => Reduction::Max,
        (F::MinBy, _) => return by(Reduction::AtMin),
        (F::MaxBy, _) => return by(Reduction::AtMax),
        (F::First, _) => Reduction::Nth(1),
        (F::Last, _) => Reduction::Last,
        (F::Nth, Some(&Value::Exact(place))) => Reduction::Nth(u64::try_from(place).unwrap_or(u64::MAX)),
        (F::Median, _) => Reduction::Quantile(fraction(0.5)),
        (F::Quantile, Some(&Value::F64(bits))) => Reduction::Quantile(fraction(f64::from_bits(bits))),
        (F::ApproxQuantile, Some(&Value::F64(bits))) => Reduction::ApproxQuantile(fraction(f64::from_bits(bits))),
        (F::ApproxCountDistinct, _) => Reduction::ApproxDistinct,
        (F::VarPop, _) => variance(false, false),
        (F::VarSamp, _) => variance(true, false),
        (F::StddevPop, _) => variance(false, true),
        (F::StddevSamp, _) => variance(true, true),
        (F::StringAgg, Some(Value::Bytes(separator))) => Reduction::Join(separator.clone()),
        (F::User(function), _) => return Ok((Reduction::User(function), aggregate.args.clone())),
        (top @ (F::Top | F::ApproxTop), _) => {
            let name = top.name();
            return Err(Error::Value(format!("{name} gives several rows, so a SELECT has one, as a whole output")));
        }
        (function, _) => return Err(Error::Value(format!("{} is not supported here", function.name()))),
    };
    Ok((reduction, vec![value.clone()]))
}
