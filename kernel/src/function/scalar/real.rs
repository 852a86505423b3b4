//! The transcendental functions that come from the platform's maths library.

use super::{Checked, series};

macro_rules! from_std {
    ($($name:ident)*) => {$(
        #[doc = concat!("[`f64::", stringify!($name), "`].")]
        #[inline]
        pub fn $name(x: f64) -> f64 {
            x.$name()
        }
    )*};
}

from_std!(cbrt log10 log2 tan asin acos asinh acosh atanh);

/// The cotangent.
#[inline]
pub fn cot(x: f64) -> f64 {
    1.0 / x.tan()
}

/// `x` to the power `y`.
#[inline]
pub fn power(x: f64, y: f64) -> f64 {
    x.powf(y)
}

/// The logarithm of `x`.
#[inline]
pub fn log(base: f64, x: f64) -> f64 {
    x.log10() / base.log10()
}

/// The sine of any angle. A near one has the value that the vectorised loop gives it.
#[inline]
pub fn sin(x: f64) -> f64 {
    series::sin(x).checked().unwrap_or_else(|| x.sin())
}

/// The cosine of any angle, likewise.
#[inline]
pub fn cos(x: f64) -> f64 {
    series::cos(x).checked().unwrap_or_else(|| x.cos())
}
