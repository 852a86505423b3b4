//! Conversions between lanes.
//!
//! Before AVX-512 no instruction converts between DOUBLE and 64-bit integers, and Rust's own float-to-integer cast
//! saturates, which keeps it scalar. But from 2^52 to 2^53 the DOUBLEs are just the integers, in the order of their
//! bits. Adding the middle of that range rounds half to even, and leaves the integer in the low bits.

use std::{fmt::Debug, io::Write, str::FromStr};

use num_traits::AsPrimitive;
use striate_expr::{Type, notation};

const MIDDLE: f64 = (3u64 << 51) as f64;
const FLOAT_MIDDLE: f32 = (3u32 << 22) as f32;

/// The nearest FLOAT.
#[inline(always)]
pub fn to_float(a: impl AsPrimitive<f32>) -> f32 {
    a.as_()
}

/// The nearest FLOAT, if a finite number stays finite.
#[inline(always)]
pub fn shorten(a: f64) -> (f32, bool) {
    (a as f32, (a as f32).is_infinite() & a.is_finite())
}

/// The nearest DOUBLE.
#[inline(always)]
pub fn to_double(a: impl AsPrimitive<f64>) -> f64 {
    a.as_()
}

/// The same DOUBLE, within 2^51 of zero.
#[inline(always)]
pub fn small_to_double(a: i64) -> (f64, bool) {
    let bits = MIDDLE.to_bits().wrapping_add_signed(a);
    (f64::from_bits(bits) - MIDDLE, (bits ^ MIDDLE.to_bits()) >> 52 != 0)
}

/// A decimal whose 1 is `one`, as a DOUBLE.
#[inline(always)]
pub fn decimal_to_double(a: impl AsPrimitive<f64>, one: f64) -> f64 {
    a.as_() / one
}

/// Rounded half to even, within 2^22 of zero.
#[inline(always)]
pub fn float_to_i32(a: f32) -> (i32, bool) {
    ((a + FLOAT_MIDDLE).to_bits().wrapping_sub(FLOAT_MIDDLE.to_bits()) as i32, !a.abs().lt(&(FLOAT_MIDDLE / 3.0)))
}

/// Rounded half to even, if that fits.
#[inline(always)]
pub fn double_to_i32(a: f64) -> (i32, bool) {
    ((a + MIDDLE).to_bits() as i32, !a.abs().le(&i32::MAX.into()))
}

/// Rounded half to even, within 2^51 of zero.
#[inline(always)]
pub fn double_to_i64(a: f64) -> (i64, bool) {
    ((a + MIDDLE).to_bits().wrapping_sub(MIDDLE.to_bits()) as i64, !a.abs().lt(&(MIDDLE / 3.0)))
}

/// Rounded half to even, if that fits.
pub fn double_to_i128(a: f64) -> Option<i128> {
    (a.abs() < i128::MAX as f64).then(|| a.round_ties_even() as i128)
}

/// As a decimal whose 1 is `one`, rounded half away from zero.
pub fn double_to_decimal(a: f64, one: f64) -> Option<i128> {
    double_to_i128((a * one).round())
}

pub(crate) fn exact_to_text(a: i128, ty: Type, out: &mut Vec<u8>) {
    notation::write_exact(a, ty, out);
}

pub(crate) fn float_to_text(a: impl Debug, out: &mut Vec<u8>) -> Option<()> {
    write!(out, "{}", notation::float(a)).ok()
}

pub(crate) fn binary_to_text(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    str::from_utf8(bytes).ok().map(|_| out.extend_from_slice(bytes))
}

pub(crate) fn parse_bool(text: &[u8]) -> Option<bool> {
    notation::parse_bool(str::from_utf8(text).ok()?)
}

pub(crate) fn parse_exact(text: &[u8], ty: Type) -> Option<i128> {
    match (ty, notation::parse_digits(text)) {
        (Type::Int { bits: 64.., .. }, Some(number)) => Some(number.into()),
        _ => notation::parse_exact(str::from_utf8(text).ok()?, ty),
    }
}

pub(crate) fn parse_float<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}
