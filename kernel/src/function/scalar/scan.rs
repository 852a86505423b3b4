//! Text, 64 bytes at a time. These read past a text's end, and mask away what they find there.

use super::text::{Text, starts_character};
use crate::simd::{BLOCK, Simd, first_block, low_bits};

/// The bits for the first `len` bytes from `start` on.
#[inline(always)]
fn live(len: usize, start: usize) -> u64 {
    low_bits((len - start).min(BLOCK))
}

/// Which of a block's bytes pass.
#[inline(always)]
fn test(simd: impl Simd, passes: impl Fn(usize) -> bool) -> u64 {
    let mut bytes = [0; BLOCK];
    for (at, byte) in bytes.iter_mut().enumerate() {
        *byte = if passes(at) { u8::MAX } else { 0 };
    }
    simd.top_bits(&bytes)
}

#[inline(always)]
pub fn length(simd: impl Simd, text: &Text) -> i32 {
    let (bytes, len, mut count) = (text.onward(), text.size(), 0);
    for start in (0..len).step_by(BLOCK) {
        let mut spare = None;
        let block: &[u8; BLOCK] = first_block(&bytes[start..], &mut spare);
        count += (test(simd, |at| starts_character(block[at])) & live(len, start)).count_ones();
    }
    count as i32
}

/// A word starts at each byte that is not a space and does not follow one that is not.
#[inline(always)]
pub fn count_words(simd: impl Simd, text: &Text) -> i32 {
    let (bytes, len) = (text.onward(), text.size());
    let (mut count, mut carry, mut beyond_ascii) = (0, 0, 0);
    // Two blocks a step, since leaving this loop is what the branch predictor gets wrong.
    for start in (0..len).step_by(2 * BLOCK) {
        let mut spare = None;
        let blocks: &[u8; 2 * BLOCK] = first_block(&bytes[start..], &mut spare);
        for (block, start) in blocks.as_chunks::<BLOCK>().0.iter().zip([start, len.min(start + BLOCK)]) {
            let letters =
                !test(simd, |at| (block[at] == b' ') | (block[at].wrapping_sub(b'\t') < 5)) & live(len, start);
            count += (letters & !(letters << 1 | carry)).count_ones();
            carry = letters >> 63;
            beyond_ascii |= simd.top_bits(block) & live(len, start);
        }
    }
    if beyond_ascii == 0 { count as i32 } else { count_unicode_words(text) }
}

#[cold]
fn count_unicode_words(text: &[u8]) -> i32 {
    String::from_utf8_lossy(text).split_whitespace().count() as i32
}
