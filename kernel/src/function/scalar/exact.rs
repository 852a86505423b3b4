//! Integer arithmetic. Each result comes with whether it may have overflowed, by a test that vectorises.

use num_traits::{PrimInt, Signed, WrappingAdd, WrappingMul, WrappingNeg, WrappingSub};

/// An integer lane.
pub trait Exact: PrimInt + Signed + WrappingAdd + WrappingSub + WrappingMul + WrappingNeg + Default {}

impl Exact for i32 {}
impl Exact for i64 {}
impl Exact for i128 {}

/// `a + b`, which overflowed if its sign differs from that of both.
#[inline(always)]
pub fn add<T: Exact>(a: T, b: T) -> (T, bool) {
    let sum = a.wrapping_add(&b);
    (sum, (sum ^ a) & (sum ^ b) < T::zero())
}

/// `a - b`, which overflowed if both it and `b` differ from `a` in sign.
#[inline(always)]
pub fn subtract<T: Exact>(a: T, b: T) -> (T, bool) {
    let difference = a.wrapping_sub(&b);
    (difference, (a ^ difference) & (a ^ b) < T::zero())
}

/// `-a`.
#[inline(always)]
pub fn negate<T: Exact>(a: T) -> (T, bool) {
    subtract(T::zero(), a)
}

/// The absolute value.
#[inline(always)]
pub fn abs<T: Exact>(a: T) -> (T, bool) {
    let size = a.max(a.wrapping_neg());
    (size, size < T::zero())
}

/// `a * b`. SIMD multiplication has no overflow flag, so floats estimate the size, with a margin for their rounding.
#[inline(always)]
pub fn multiply_i32(a: i32, b: i32) -> (i32, bool) {
    (a.wrapping_mul(b), (a as f32 * b as f32).abs() > 2.147e9)
}

/// `a * b`, which cannot overflow.
#[inline(always)]
pub fn multiply_wide(a: i32, b: i32) -> i64 {
    i64::from(a) * i64::from(b)
}

/// `a * b`, if both fit in 32 bits, as most values of a 64-bit type do. SIMD multiplies those in one step.
#[inline(always)]
pub fn multiply_small(a: i64, b: i64) -> (i64, bool) {
    let shifted = |n: i64| n.wrapping_sub(i32::MIN.into());
    (multiply_wide(a as i32, b as i32), (shifted(a) | shifted(b)) >> 32 != 0)
}

/// `a * b`. This stays scalar: the CPU's overflow flag beats any test that AVX2 can make.
#[inline(always)]
pub fn multiply_i64(a: i64, b: i64) -> (i64, bool) {
    a.overflowing_mul(b)
}

/// `a * b`.
#[inline(always)]
pub fn multiply(a: i128, b: i128) -> (i128, bool) {
    match (i64::try_from(a), i64::try_from(b)) {
        (Ok(a), Ok(b)) => (i128::from(a) * i128::from(b), false),
        _ => a.overflowing_mul(b),
    }
}
