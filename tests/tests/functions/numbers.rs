//! Twins of the functions of numbers.

use std::f64::consts::PI;

use striate_expr::Value;

use crate::{Twin, ok};

/// `units / unit`, rounded half away from zero.
fn nearest(units: i64, unit: i128) -> i128 {
    (i128::from(units).abs() + unit / 2) / unit * i128::from(units.signum())
}

fn whole(x: f64, bits: i32) -> Option<Value> {
    (-(2f64.powi(bits - 1))..2f64.powi(bits - 1))
        .contains(&x.round_ties_even())
        .then(|| (x.round_ties_even() as i64).into())
}

fn less(x: f64, y: f64) -> bool {
    if x.is_nan() || y.is_nan() { !x.is_nan() } else { x < y }
}

pub const EXACT: &[Twin] = &[
    ("a + b", |r| ok(r.a.checked_add(r.b)?)),
    ("5 - a", |r| ok(5i64.checked_sub(r.a)?)),
    ("a * b", |r| ok(r.a.checked_mul(r.b)?)),
    ("a // n", |r| ok(r.a.checked_div(r.n)?)),
    ("a % b", |r| ok(i128::from(r.a).checked_rem(r.b.into())?)),
    ("a / n", |r| (r.n != 0).then(|| (r.a as f64 / r.n as f64).into())),
    ("-a", |r| ok(r.a.checked_neg()?)),
    ("ABS(a)", |r| ok(r.a.checked_abs()?)),
    ("SIGN(d)", |r| ok(r.d.signum())),
    ("d * d + 1", |r| ok(i128::from(r.d).pow(2) + 10_000)),
    ("d < a", |r| ok(i128::from(r.d) < i128::from(r.a) * 100)),
    ("FLOOR(d)", |r| ok(r.d.div_euclid(100))),
    ("CEIL(d)", |r| ok((r.d + 99).div_euclid(100))),
    ("ROUND(d, 1)", |r| ok(nearest(r.d, 10))),
    ("TRUNC(d, -1)", |r| ok(r.d / 1000 * 10)),
    ("ROUND(a, -2)", |r| ok(i64::try_from(nearest(r.a, 100) * 100).ok()?)),
    ("-x / y * 2 - ABS(y) + 1", |r| ok(-r.x / r.y * 2.0 - r.y.abs() + 1.0)),
    ("x % y", |r| ok(r.x % r.y)),
    ("FLOOR(x) + CEIL(y)", |r| ok(r.x.floor() + r.y.ceil())),
    ("ROUND(x) + TRUNC(y)", |r| ok(r.x.round() + r.y.trunc())),
    ("ROUND(x, 2) + TRUNC(y, -1)", |r| ok((r.x * 100.0).round() / 100.0 + (r.y / 10.0).trunc() * 10.0)),
    ("SQRT(x) + POWER(y, 2)", |r| ok(r.x.sqrt() + r.y * r.y)),
    ("ISNAN(x) OR ISINF(y)", |r| ok(r.x.is_nan() || r.y.is_infinite())),
    ("ISFINITE(x)", |r| ok(r.x.is_finite())),
    ("x < y", |r| ok(less(r.x, r.y))),
    ("x >= 1", |r| ok(!less(r.x, 1.0))),
    ("x = y * 0", |r| ok(!less(r.x, r.y * 0.0) && !less(r.y * 0.0, r.x))),
    ("GREATEST(x, y)", |r| ok(if less(r.x, r.y) { r.y } else { r.x })),
    ("LEAST(n, maybe, m)", |r| ok(r.n.min(r.m).min(r.maybe.unwrap_or(i64::MAX)))),
    ("COALESCE(NULLIF(maybe, n), 0.5)", |r| ok(r.maybe.filter(|&maybe| maybe != r.n).map_or(5, |maybe| maybe * 10))),
    ("CASE n WHEN 0 THEN 0 WHEN 1 THEN NULL ELSE 7 // n END", |r| {
        ok((r.n != 1).then(|| 7i64.checked_div(r.n).unwrap_or(0)))
    }),
    ("maybe IS DISTINCT FROM n", |r| ok(r.maybe != Some(r.n))),
    ("n * m IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15.0, 15.5)", |r| ok((0..16).contains(&(r.n * r.m)))),
    ("(a & b) | XOR(~a, n)", |r| ok((r.a & r.b) | (!r.a ^ r.n))),
    ("a << n", |r| ok(r.a.checked_mul(2i64.pow(r.n.try_into().ok()?))?)),
    ("a >> (n * 10)", |r| ok(i128::from(r.a) >> u32::try_from(r.n * 10).ok()?)),
    ("BIT_COUNT(a)", |r| ok(i64::from(r.a.count_ones()))),
    ("CAST(x AS BIGINT)", |r| whole(r.x, 64)),
    ("CAST(x AS SMALLINT)", |r| whole(r.x, 16)),
    ("CAST(x::FLOAT AS INTEGER)", |r| whole((r.x as f32).into(), 32)),
    ("CAST(a AS DOUBLE) + CAST(d AS DOUBLE)", |r| ok(r.a as f64 + r.d as f64 / 100.0)),
    ("CAST(a AS FLOAT)", |r| ok(r.a as f32)),
    ("CAST(a AS UINT32)", |r| ok(i64::from(u32::try_from(r.a).ok()?))),
    ("CAST(d AS BIGINT)", |r| ok(nearest(r.d, 100))),
    ("CAST(x AS DECIMAL(9, 2))", |r| {
        ((r.x * 100.0).round().abs() < 1e9).then(|| ((r.x * 100.0).round() as i64).into())
    }),
    ("TRY_CAST(7 // n * 40 AS TINYINT)", |r| ok(i8::try_from(7i64.checked_div(r.n)? * 40).ok().map(i64::from))),
    ("TRY(a * b)", |r| ok(r.a.checked_mul(r.b))),
    ("CAST(n AS BOOLEAN)::INTEGER", |r| ok(i64::from(r.n != 0))),
    ("d::TEXT::DECIMAL(20, 3)", |r| ok(r.d * 10)),
    ("x::TEXT::DOUBLE", |r| ok(r.x)),
    ("(n < m)::TEXT::BOOLEAN", |r| ok(r.n < r.m)),
];

pub const CLOSE: &[Twin] = &[
    ("EXP(x)", |r| ok(r.x.exp())),
    ("LN(x)", |r| ok(r.x.ln())),
    ("LOG(x)", |r| ok(r.x.log10())),
    ("LOG2(x)", |r| ok(r.x.log2())),
    ("LOG(3, x)", |r| ok(r.x.log(3.0))),
    ("CBRT(x)", |r| ok(r.x.cbrt())),
    ("x ^ n", |r| ok(r.x.powf(r.n as f64))),
    ("SIN(x)", |r| ok(r.x.sin())),
    ("SIN(n * PI())", |r| ok((r.n as f64 * PI).sin())),
    ("COS(x)", |r| ok(r.x.cos())),
    ("TAN(x)", |r| ok(r.x.tan())),
    ("COT(x)", |r| ok(r.x.cos() / r.x.sin())),
    ("ASIN(x)", |r| ok(r.x.asin())),
    ("ACOS(x)", |r| ok(r.x.acos())),
    ("ATAN(x)", |r| ok(r.x.atan())),
    ("ATAN2(y, x)", |r| ok(r.y.atan2(r.x))),
    ("SINH(x)", |r| ok(r.x.sinh())),
    ("COSH(x)", |r| ok(r.x.cosh())),
    ("TANH(x)", |r| ok(r.x.tanh())),
    ("ASINH(x)", |r| ok(r.x.asinh())),
    ("ACOSH(x)", |r| ok(r.x.acosh())),
    ("ATANH(x)", |r| ok(r.x.atanh())),
    ("DEGREES(n)", |r| ok(r.n as f64 * 180.0 / PI)),
    ("RADIANS(n)", |r| ok(r.n as f64 * PI / 180.0)),
];
