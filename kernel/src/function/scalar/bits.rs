//! Bit operations. Lanes extend the sign, so these give the same value in any lane that holds it.

use num_traits::AsPrimitive;

use super::exact::Exact;

/// `a & b`.
#[inline(always)]
pub fn and<T: Exact>(a: T, b: T) -> T {
    a & b
}

/// `a | b`.
#[inline(always)]
pub fn or<T: Exact>(a: T, b: T) -> T {
    a | b
}

/// `a ^ b`.
#[inline(always)]
pub fn xor<T: Exact>(a: T, b: T) -> T {
    a ^ b
}

/// How many of the low 64 bits are set.
#[inline(always)]
pub fn count<T: AsPrimitive<u64>>(a: T) -> i32 {
    a.as_().count_ones() as i32
}

/// `a >> b`, for a `b` that is not negative.
#[inline(always)]
pub fn shift_right<T: Exact>(a: T, b: i64) -> (T, bool) {
    (a >> b.clamp(0, 8 * size_of::<T>() as i64 - 1) as usize, b < 0)
}

/// `a << b`, for a `b` that is not negative, if no bit is lost.
#[inline(always)]
pub fn shift_left<T: Exact>(a: T, b: i64) -> (T, bool) {
    let shifted = if (0..8 * size_of::<T>() as i64).contains(&b) { a << b as usize } else { T::zero() };
    let (back, is_negative) = shift_right(shifted, b);
    (shifted, is_negative | (back != a))
}
