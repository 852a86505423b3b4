//! Aggregate functions, over all their inputs at once. `None` is a sum that does not fit.

use std::cmp::Reverse;

use super::scalar;
use crate::model::{Aggregate, Reduction, Type, Value};

/// Reduces the arguments of `call`, one row for each occurrence in file order, to a value of type `ty`.
pub fn reduce(call: &Aggregate, mut rows: Vec<Vec<Value>>, ty: &Type) -> Option<Value> {
    use Reduction as R;
    if call.args.is_empty() {
        return Some(Value::int(rows.len()));
    }
    // The last argument is the only one, or the one that MIN_BY and MAX_BY order by.
    rows.retain(|row| row.last().is_some_and(|value| !value.is_null()));
    if call.distinct || call.reduction == R::ApproxCountDistinct {
        rows.sort();
        rows.dedup();
    }
    let values: Vec<_> = rows.iter().map(|row| row[0].clone()).collect();
    let trues = values.iter().filter(|value| value.is_true()).count();
    let pick = |value: Option<&Value>| value.cloned().unwrap_or(Value::Null);
    Some(match call.reduction {
        R::Count if call.distinct || !call.args[0].is_predicate() => Value::int(values.len()),
        R::ApproxCountDistinct => Value::int(values.len()),
        R::Count | R::CountIf => Value::int(trues),
        R::Some => Value::Bool(trues > 0),
        R::Every => Value::Bool(trues == values.len()),
        _ if values.is_empty() => Value::Null,
        R::Min => pick(values.iter().min()),
        R::Max => pick(values.iter().max()),
        R::MinBy => pick(rows.iter().min_by_key(|row| &row[1]).map(|row| &row[0])),
        R::MaxBy => pick(rows.iter().min_by_key(|row| Reverse(&row[1])).map(|row| &row[0])),
        R::First => pick(values.first()),
        R::Last => pick(values.last()),
        R::Nth(n) => pick(values.get(n - 1)),
        R::StringAgg(separator) => Value::bytes(values.iter().map(Value::text).collect::<Vec<_>>().join(separator)),
        R::Sum if ty.is_exact() => scalar::exact(exact_sum(&values)?, ty)?,
        R::Sum => float_sum(&values, 1),
        R::Avg => float_sum(&values, values.len()),
        R::VarPop => spread(&values, values.len(), |variance| variance),
        R::VarSamp => spread(&values, values.len() - 1, |variance| variance),
        R::StddevPop => spread(&values, values.len(), f64::sqrt),
        R::StddevSamp => spread(&values, values.len() - 1, f64::sqrt),
        R::Median => quantile(values, 0.5),
        R::Quantile(q) | R::ApproxQuantile(q) => quantile(values, q),
    })
}

/// Whether `call` may give an estimate for a group of so many occurrences, where [`reduce`] gives the true answer.
pub fn may_estimate(call: &Aggregate, occurrences: usize) -> bool {
    call.reduction.is_sketch() && call.within.is_none() && occurrences > 2048
}

/// The sum may leave 128 bits on the way, as long as it comes back.
fn exact_sum(values: &[Value]) -> Option<i128> {
    let (mut sum, mut wraps) = (0i128, 0);
    for units in values.iter().map(Value::units) {
        let (next, wrapped) = sum.overflowing_add(units);
        (sum, wraps) = (next, wraps + i128::from(wrapped) * units.signum());
    }
    (wraps == 0).then_some(sum)
}

/// The sum over `divisor`. It is known exactly if no order of additions would round.
fn float_sum(values: &[Value], divisor: usize) -> Value {
    let numbers = || values.iter().map(Value::double);
    let (sum, magnitude): (f64, f64) = (numbers().sum(), numbers().map(f64::abs).sum());
    let value = sum / divisor as f64;
    let is_decimal = matches!(values[0], Value::Exact { scale: 1.., .. });
    let never_rounds = !is_decimal && magnitude < 2f64.powi(40) && numbers().all(|x| (x * 1024.0).fract() == 0.0);
    if never_rounds || !numbers().all(f64::is_finite) {
        return Value::Double(value);
    }
    Value::Roughly { value, error: magnitude * f64::EPSILON * (values.len() + 2) as f64 / divisor as f64 }
}

/// `finish` of the squared deviations over `divisor`.
fn spread(values: &[Value], divisor: usize, finish: fn(f64) -> f64) -> Value {
    if divisor == 0 {
        return Value::Null;
    }
    let numbers = || values.iter().map(Value::double);
    let mean = numbers().sum::<f64>() / values.len() as f64;
    let variance = numbers().map(|x| (x - mean).powi(2)).sum::<f64>() / divisor as f64;
    // A sound method loses digits in proportion to mean times deviation. Summing squares would lose mean times mean.
    let slack = mean.abs() * 1e-13;
    let error = variance * 1e-11 + slack * (variance.sqrt() + slack);
    Value::Roughly { value: finish(variance), error: finish(variance + error) - finish((variance - error).max(0.0)) }
}

fn quantile(mut values: Vec<Value>, q: f64) -> Value {
    values.sort();
    let rank = q * (values.len() - 1) as f64;
    let (low, high) = (values[rank.floor() as usize].double(), values[rank.ceil() as usize].double());
    if low == high {
        return Value::Double(low);
    }
    let value = low * (1.0 - rank.fract()) + high * rank.fract();
    Value::Roughly { value, error: (low.abs() + high.abs()) * 1e-12 }
}
