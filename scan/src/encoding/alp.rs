//! ALP: floats stored as integers times a power of ten, with exceptions stored whole.
//!
//! ```text
//! page     mode | integer encoding | log2 of a vector's length | count | the vectors' offsets | vectors
//! vector   exponent | factor | exceptions | base | width | packed integers | exceptions' places | exceptions
//! ```

use std::ops::Mul;

use bytemuck::pod_read_unaligned;
use striate_kernel::{BufferMut, Flat, Native};

use super::{Cursor, MAX_DECODED, delta::map_packed};

pub(super) trait Float: Native + Mul<Output = Self> {
    /// The powers of ten that the encoding allows, from the zeroth, each with its correctly rounded inverse.
    const POWERS: &[(Self, Self)];

    /// The value of the signed integer, as wide as this type, in the low bits.
    fn from_integer(bits: u64) -> Self;
}

impl Float for f32 {
    #[rustfmt::skip]
    const POWERS: &[(Self, Self)] = &[
        (1e0, 1e0), (1e1, 1e-1), (1e2, 1e-2), (1e3, 1e-3), (1e4, 1e-4), (1e5, 1e-5), (1e6, 1e-6), (1e7, 1e-7),
        (1e8, 1e-8), (1e9, 1e-9), (1e10, 1e-10),
    ];

    fn from_integer(bits: u64) -> Self {
        bits as i32 as Self
    }
}

impl Float for f64 {
    #[rustfmt::skip]
    const POWERS: &[(Self, Self)] = &[
        (1e0, 1e0), (1e1, 1e-1), (1e2, 1e-2), (1e3, 1e-3), (1e4, 1e-4), (1e5, 1e-5), (1e6, 1e-6), (1e7, 1e-7),
        (1e8, 1e-8), (1e9, 1e-9), (1e10, 1e-10), (1e11, 1e-11), (1e12, 1e-12), (1e13, 1e-13), (1e14, 1e-14),
        (1e15, 1e-15), (1e16, 1e-16), (1e17, 1e-17), (1e18, 1e-18),
    ];

    fn from_integer(bits: u64) -> Self {
        bits as i64 as Self
    }
}

/// The floats of a page, of which there are at most `most`.
pub(super) fn floats<T: Float>(page: &[u8], most: usize) -> Option<Flat> {
    let mut input = Cursor(page);
    let [0, 0, log_len @ 3..=15] = input.array()? else { return None };
    let most = most.min(MAX_DECODED / size_of::<T>());
    let count = Some(u32::from_le_bytes(input.array()?) as usize).filter(|&count| count <= most)?;
    let (body, mut values, mut scratch) = (input.0, BufferMut::<T>::default(), BufferMut::default());
    while values.len() < count {
        let offset = u32::from_le_bytes(input.array()?) as usize;
        let len = (count - values.len()).min(1 << log_len);
        vector(Cursor(body.get(offset..)?), values.append(len), &mut scratch)?;
    }
    Some(values.into())
}

fn vector<T: Float>(mut input: Cursor, out: &mut [T], scratch: &mut BufferMut<u32>) -> Option<()> {
    let [exponent, factor] = input.array()?.map(usize::from);
    let (up, down) = (T::POWERS.get(factor)?.0, T::POWERS.get(exponent)?.1);
    let exceptions = usize::from(u16::from_le_bytes(input.array()?));
    let base = input.take(size_of::<T>())?.iter().rev().fold(0, |base, &byte| base << 8 | u64::from(byte));
    let width = input.byte()?;
    let packed = input.take((out.len() * usize::from(width)).div_ceil(8))?;
    map_packed(packed, width, out, scratch, |offset| T::from_integer(base.wrapping_add(offset)) * up * down)?;
    for &place in input.take(2 * exceptions)?.as_chunks().0 {
        *out.get_mut(usize::from(u16::from_le_bytes(place)))? = pod_read_unaligned(input.take(size_of::<T>())?);
    }
    Some(())
}
