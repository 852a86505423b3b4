//! Float arithmetic and rounding, as IEEE 754 has them.

use num_traits::Float;

/// `a + b`.
#[inline(always)]
pub fn add<T: Float>(a: T, b: T) -> T {
    a + b
}

/// `a - b`.
#[inline(always)]
pub fn subtract<T: Float>(a: T, b: T) -> T {
    a - b
}

/// `a * b`.
#[inline(always)]
pub fn multiply<T: Float>(a: T, b: T) -> T {
    a * b
}

/// `a / b`.
#[inline(always)]
pub fn divide<T: Float>(a: T, b: T) -> T {
    a / b
}

/// `a % b`.
#[inline(always)]
pub fn remainder<T: Float>(a: T, b: T) -> T {
    a % b
}

/// `a / b` for numbers that were exact, to which a zero divisor is an error.
#[inline(always)]
pub fn divide_nonzero(a: f64, b: f64) -> (f64, bool) {
    (a / b, b == 0.0)
}

/// `-a`.
#[inline(always)]
pub fn negate<T: Float>(a: T) -> T {
    -a
}

/// `a * a`.
#[inline(always)]
pub fn square<T: Float>(a: T) -> T {
    a * a
}

/// The absolute value.
#[inline(always)]
pub fn abs<T: Float>(a: T) -> T {
    a.abs()
}

/// The square root.
#[inline(always)]
pub fn sqrt<T: Float>(a: T) -> T {
    a.sqrt()
}

/// Rounded down.
#[inline(always)]
pub fn floor<T: Float>(a: T) -> T {
    a.floor()
}

/// Rounded up.
#[inline(always)]
pub fn ceil<T: Float>(a: T) -> T {
    a.ceil()
}

/// Rounded towards zero.
#[inline(always)]
pub fn trunc<T: Float>(a: T) -> T {
    a.trunc()
}

/// Rounded half away from zero.
#[inline(always)]
pub fn round<T: Float>(a: T) -> T {
    a.round()
}

/// From radians.
#[inline(always)]
pub fn degrees<T: Float>(a: T) -> T {
    a.to_degrees()
}

/// From degrees.
#[inline(always)]
pub fn radians<T: Float>(a: T) -> T {
    a.to_radians()
}

/// Whether it is NaN.
#[inline(always)]
pub fn is_nan(a: f64) -> bool {
    a.is_nan()
}

/// Whether it is infinite.
#[inline(always)]
pub fn is_infinite(a: f64) -> bool {
    a.is_infinite()
}

/// Whether it is neither.
#[inline(always)]
pub fn is_finite(a: f64) -> bool {
    a.is_finite()
}

/// Rounded half away from zero, to `digits` after the point.
#[inline(always)]
pub fn round_to(a: f64, digits: i64) -> f64 {
    to_digits(a, digits, f64::round)
}

/// Rounded towards zero, to `digits` after the point.
#[inline(always)]
pub fn trunc_to(a: f64, digits: i64) -> f64 {
    to_digits(a, digits, f64::trunc)
}

/// Where `digits` is a constant, the compiler takes the power out of the loop, and the rest vectorises.
#[inline(always)]
fn to_digits(a: f64, digits: i64, round: impl Fn(f64) -> f64) -> f64 {
    let unit = 10f64.powf(digits.unsigned_abs() as f64);
    let (before, after) = if digits < 0 { (1.0, unit) } else { (unit, 1.0) };
    let rounded = round(a * before / after) * after / before;
    let otherwise = if after.is_infinite() & a.is_finite() { 0.0 } else { a };
    if rounded.is_finite() { rounded } else { otherwise }
}
