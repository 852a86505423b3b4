//! Integer division. A DOUBLE quotient of 32-bit integers is never rounded past a whole number or a half, so those
//! divide in SIMD.

use super::{cast, exact::Exact};

/// `a / b`, rounded by `round`. A zero divisor gives an infinity or NaN, on which the conversion gives up.
#[inline(always)]
fn rounded(a: i32, b: i32, round: impl Fn(f64) -> f64) -> (i32, bool) {
    cast::double_to_i32(round(f64::from(a) / f64::from(b)))
}

/// What is left of `a` after so many `b`.
#[inline(always)]
fn rest(a: i32, b: i32, (count, gave_up): (i32, bool)) -> (i32, bool) {
    (a.wrapping_sub(count.wrapping_mul(b)), gave_up)
}

/// `a / b`, rounded towards zero.
#[inline(always)]
pub fn quotient_i32(a: i32, b: i32) -> (i32, bool) {
    rounded(a, b, f64::trunc)
}

/// What that leaves.
#[inline(always)]
pub fn remainder_i32(a: i32, b: i32) -> (i32, bool) {
    rest(a, b, quotient_i32(a, b))
}

/// `a / b`, rounded down.
#[inline(always)]
pub fn down_i32(a: i32, b: i32) -> (i32, bool) {
    rounded(a, b, f64::floor)
}

/// What that leaves.
#[inline(always)]
pub fn modulo_i32(a: i32, b: i32) -> (i32, bool) {
    rest(a, b, down_i32(a, b))
}

/// `a / b`, rounded half away from zero.
#[inline(always)]
pub fn nearest_i32(a: i32, b: i32) -> (i32, bool) {
    rounded(a, b, f64::round)
}

/// `a / b`, rounded towards zero.
#[inline(always)]
pub fn quotient<T: Exact>(a: T, b: T) -> Option<T> {
    a.checked_div(&b)
}

/// What that leaves.
#[inline(always)]
pub fn remainder<T: Exact>(a: T, b: T) -> Option<T> {
    Some(a - quotient(a, b)? * b)
}

/// `a / b` for a positive `b`, rounded down.
#[inline(always)]
pub fn down<T: Exact>(a: T, b: T) -> Option<T> {
    Some(quotient(a, b)? - if remainder(a, b)? < T::zero() { T::one() } else { T::zero() })
}

/// What that leaves.
#[inline(always)]
pub fn modulo<T: Exact>(a: T, b: T) -> Option<T> {
    remainder(a, b).map(|rest| if rest < T::zero() { rest + b } else { rest })
}

/// `a / b` for a positive `b`, rounded half away from zero.
#[inline(always)]
pub fn nearest<T: Exact>(a: T, b: T) -> Option<T> {
    let rest = remainder(a, b)?.abs();
    Some(quotient(a, b)? + if rest >= b - rest { a.signum() } else { T::zero() })
}
