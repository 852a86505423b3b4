//! A hash that never changes, since sketches that were made by other processes and releases must merge.

use xxhash_rust::xxh3::xxh3_64;

use crate::{Buffer, BufferMut, Flat, View, simd::dispatch};

/// The hash of each value. Equal values have equal hashes, whichever integer lane they are in.
pub(crate) fn hashes(values: &Flat) -> Buffer<i64> {
    let hashes = match values {
        Flat::Bool(_) | Flat::F32(_) | Flat::F64(_) => return hashes(&values.keys()),
        Flat::I32(numbers) => dispatch!(|simd| BufferMut::from_values(numbers.iter().map(|&n| mix(n as u64)))),
        Flat::I64(numbers) => dispatch!(|simd| BufferMut::from_values(numbers.iter().map(|&n| mix(n as u64)))),
        Flat::I128(numbers) => BufferMut::from_values(numbers.iter().map(|&n| mix_wide(n))),
        Flat::Text(texts) => BufferMut::from_values(texts.views().iter().map(|view| match view.size() {
            ..=View::INLINE => mix_wide(view.0 as i128),
            _ => xxh3_64(view.bytes(texts.buffers())),
        })),
    };
    hashes.freeze().cast()
}

/// The output function of SplitMix64. It is one to one, so integers never collide.
#[inline(always)]
pub(crate) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// As [`mix`] for a number that fits in 64 bits, where the high half only repeats the sign.
#[inline(always)]
fn mix_wide(number: i128) -> u64 {
    let beyond = (number ^ i128::from(number as i64)) >> 64;
    mix(number as u64 ^ mix(beyond as u64) ^ mix(0))
}
