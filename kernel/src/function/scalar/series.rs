//! The commonest transcendental functions, without branches or calls, so that loops over them vectorise.
//!
//! Each reduces its argument to a small range and sums a Taylor series there. Only IEEE 754's basic operations are
//! used, so every tier and platform gives the same bits.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, PI, SQRT_2};

use super::cast::{double_to_i64, small_to_double};

/// ln 2 and π/2 in parts that are short enough for a multiple of them to be exact.
const LN_2_PARTS: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
const HALF_PI_PARTS: [f64; 3] = [1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21];

/// Beyond this the parts of π/2 are too few.
const FAR_ANGLE: f64 = 1e5;

/// The coefficients `1 / n!` or `1 / n`, for each `step`th `n` from `first`.
const fn reciprocals<const N: usize>(first: usize, step: usize, of_factorials: bool) -> [f64; N] {
    let (mut coefficients, mut factorial, mut n) = ([0.0; N], 1.0, 1);
    while n < first + N * step {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            coefficients[(n - first) / step] = 1.0 / if of_factorials { factorial } else { n as f64 };
        }
        n += 1;
    }
    coefficients
}

/// The polynomial in `x`. Its even and odd terms are summed apart, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    const { assert!(N.is_multiple_of(2)) };
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * (x * x) + coefficients[2 * pair];
        odd = odd * (x * x) + coefficients[2 * pair + 1];
    }
    even + x * odd
}

/// The nearest integer, in both forms.
#[inline(always)]
fn nearest(x: f64) -> (i64, f64) {
    let whole = double_to_i64(x).0;
    (whole, small_to_double(whole).0)
}

/// `x * 2^power`. In two steps it can reach the subnormals and Infinity.
#[inline(always)]
fn scaled(x: f64, power: i64) -> f64 {
    let biased = power.wrapping_add(2 * 1023) as u64;
    x * f64::from_bits(biased >> 1 << 52) * f64::from_bits((biased - (biased >> 1)) << 52)
}

/// `e^x` as `(1 + fraction) * 2^power`.
#[inline(always)]
fn exp_parts(x: f64) -> (f64, i64) {
    let x = x.clamp(-750.0, 750.0);
    let (power, count) = nearest(x * LOG2_E);
    let (high, low) = (x - count * LN_2_PARTS[0], count * LN_2_PARTS[1]);
    let rest = high - low;
    (high + (rest * rest * polynomial(rest, const { reciprocals::<12>(2, 1, true) }) - low), power)
}

/// `e^x - 1`, for an `x` that is not large.
#[inline(always)]
fn exp_less_one((fraction, power): (f64, i64)) -> f64 {
    let unit = scaled(1.0, power);
    unit * fraction + (unit - 1.0)
}

/// `e^x`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let (fraction, power) = exp_parts(x);
    scaled(1.0 + fraction, power)
}

/// The hyperbolic cosine.
#[inline(always)]
pub fn cosh(x: f64) -> f64 {
    let (fraction, power) = exp_parts(x.abs());
    let half = scaled(1.0 + fraction, power.wrapping_sub(1));
    half + 0.25 / half
}

/// The hyperbolic sine.
#[inline(always)]
pub fn sinh(x: f64) -> f64 {
    let (fraction, power) = exp_parts(x.abs());
    let (half, grown) = (scaled(1.0 + fraction, power.wrapping_sub(1)), exp_less_one((fraction, power)));
    if x.abs() > 20.0 { half } else { 0.5 * (grown + grown / (grown + 1.0)) }.copysign(x)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let grown = exp_less_one(exp_parts(2.0 * x.abs().clamp(0.0, 20.0)));
    (grown / (grown + 2.0)).copysign(x)
}

/// The natural logarithm: that of `1 + f` is `2 atanh(f / (2 + f))`.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (normal, lift) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 54.0) } else { (x, 0.0) };
    // This offset carries into the exponent just where the mantissa passes √2.
    let exponent = normal.to_bits().wrapping_add(2f64.to_bits() - SQRT_2.to_bits()) >> 52;
    let f = f64::from_bits(normal.to_bits().wrapping_sub(exponent.wrapping_sub(1023) << 52)) - 1.0;
    let power = small_to_double(exponent as i64 - 1023).0 - lift;
    let (s, half_square) = (f / (2.0 + f), 0.5 * f * f);
    let tail = 2.0 * s * s * polynomial(s * s, const { reciprocals::<10>(3, 2, false) });
    let log = power * LN_2_PARTS[0] + (f - (half_square - (s * (half_square + tail) + power * LN_2_PARTS[1])));
    let special = if x < 0.0 {
        f64::NAN
    } else if x == 0.0 {
        f64::NEG_INFINITY
    } else {
        x
    };
    if (x > 0.0) & (x < f64::INFINITY) { log } else { special }
}

/// The sine of `x` plus so many quarter turns. It gives up on a far angle.
#[inline(always)]
fn turned_sine(x: f64, quarters: i64) -> (f64, bool) {
    let (turns, count) = nearest(x * FRAC_2_PI);
    let rest = x - count * HALF_PI_PARTS[0] - count * HALF_PI_PARTS[1] - count * HALF_PI_PARTS[2];
    let (square, quadrant) = (-rest * rest, turns.wrapping_add(quarters) as u64);
    let sine = (rest + rest * square * polynomial(square, const { reciprocals::<8>(3, 2, true) })).copysign(rest);
    let cosine = 1.0 + square * polynomial(square, const { reciprocals::<8>(2, 2, true) });
    let size = if quadrant & 1 == 0 { sine } else { cosine };
    (f64::from_bits(size.to_bits() ^ (quadrant >> 1 << 63)), x.abs() > FAR_ANGLE)
}

/// The sine of a near angle.
#[inline(always)]
pub fn sin(x: f64) -> (f64, bool) {
    turned_sine(x, 0)
}

/// The cosine of a near angle.
#[inline(always)]
pub fn cos(x: f64) -> (f64, bool) {
    turned_sine(x, 1)
}

/// The inverse tangent.
#[inline(always)]
pub fn atan(x: f64) -> f64 {
    atan2(x, 1.0)
}

/// The angle of a point, which is reflected to within an eighth of a half turn of the x axis.
#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros or two infinities have no quotient.
    let slope = if short == long { if long == 0.0 { 0.0 } else { 1.0 } } else { short / long };
    let (t, base) = if slope > SQRT_2 - 1.0 { ((slope - 1.0) / (slope + 1.0), FRAC_PI_4) } else { (slope, 0.0) };
    let angle = base + (t - t * t * t * polynomial(-t * t, const { reciprocals::<20>(3, 2, false) }));
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    if x.is_sign_negative() { PI - angle } else { angle }.copysign(y)
}
