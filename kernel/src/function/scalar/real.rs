//! Transcendental functions of a DOUBLE.

macro_rules! from_std {
    ($($name:ident)*) => {$(
        #[doc = concat!("[`f64::", stringify!($name), "`].")]
        #[inline]
        pub fn $name(x: f64) -> f64 {
            x.$name()
        }
    )*};
}

from_std!(cbrt exp ln log10 log2 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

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

/// The angle of a point.
#[inline]
pub fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}
