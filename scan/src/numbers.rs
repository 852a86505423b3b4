//! Conversions of stored numbers that Parquet and Arrow both need.

use bytemuck::Pod;
use striate_expr::{Lane, Type};
use striate_kernel::{Buffer, BufferMut, Flat, vectorize};

/// Converts each number, in a loop that is compiled for each SIMD tier.
pub(crate) fn map<A: Pod, B: Pod>(numbers: &[A], convert: impl Fn(A) -> B) -> Buffer<B> {
    vectorize(
        #[inline(always)]
        || BufferMut::from_values(numbers.iter().map(|&number| convert(number))),
    )
    .freeze()
}

/// Makes signed storage hold what `ty` says, unless a decimal has too many digits.
///
/// An integer of up to 32 bits is the low bits of an `i32`, and one of 64 is the bits of an `i64`.
pub(crate) fn fitted(stored: &Flat, ty: Type) -> Option<Flat> {
    let negative = || stored.bounds().is_some_and(|bounds| *bounds.start() < 0);
    Some(match ty {
        Type::Int { bits: bits @ ..32, signed: true } => {
            map(stored.numbers(), |n: i32| n << (32 - bits) >> (32 - bits)).into()
        }
        Type::Int { bits: bits @ ..32, signed: false } => map(stored.numbers(), |n: i32| n & ((1 << bits) - 1)).into(),
        Type::Int { bits: 32, signed: false } if negative() => {
            map(stored.numbers(), |n: i32| i64::from(n as u32)).into()
        }
        Type::Int { bits: 64, signed: false } if negative() => {
            map(stored.numbers(), |n: i64| i128::from(n as u64)).into()
        }
        Type::Decimal { .. } => {
            let (low, high) = stored.bounds().map_or((0, 0), |bounds| bounds.into_inner());
            ty.range().filter(|range| range.contains(&low) && range.contains(&high))?;
            stored.in_lane(Lane::holding(low).max(Lane::holding(high)))
        }
        _ => stored.clone(),
    })
}
