//! The language's total order of numbers: NaN equals NaN and is the greatest, and the zeros are equal.

use crate::Native;

/// Whether it is NaN. For an integer the compiler knows that it is not.
#[inline(always)]
fn is_nan<T: Native>(a: T) -> bool {
    a.partial_cmp(&a).is_none()
}

/// `a = b`.
#[inline(always)]
pub fn equal<T: Native>(a: T, b: T) -> bool {
    (a == b) | (is_nan(a) & is_nan(b))
}

/// `a < b`.
#[inline(always)]
pub fn less<T: Native>(a: T, b: T) -> bool {
    !a.ge(&b) & !is_nan(a)
}

/// The greater.
#[inline(always)]
pub fn greatest<T: Native>(a: T, b: T) -> T {
    if less(a, b) { b } else { a }
}

/// The lesser.
#[inline(always)]
pub fn least<T: Native>(a: T, b: T) -> T {
    if less(b, a) { b } else { a }
}

/// -1, 0 or 1.
#[inline(always)]
pub fn sign<T: Native>(a: T) -> i32 {
    i32::from(a > T::default()) - i32::from(a < T::default())
}
