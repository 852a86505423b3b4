//! Text, 64 bytes at a time. These read past a text's end, and mask away what they find there.

use bytemuck::pod_read_unaligned;
use memchr::memmem::Finder;
use wide::u8x16;

use super::text::{Text, starts_character};
use crate::{
    function::pattern::Pattern,
    simd::{BLOCK, Simd, first_block, low_bits, ones},
};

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

/// A text to look for, and four of its bytes to look for first. For a short one, that is all of them.
pub struct Part {
    finder: Finder<'static>,
    probes: [(u8, u8x16); 4],
}

impl Pattern for Part {
    fn compile(source: &[u8]) -> Result<Self, String> {
        let last = source.len().clamp(1, BLOCK) - 1;
        let probe = |at: usize| (at as u8, u8x16::splat(source.get(at).copied().unwrap_or(0)));
        Ok(Self { finder: Finder::compile(source)?, probes: [0, last.min(1), last.saturating_sub(1), last].map(probe) })
    }
}

#[inline(always)]
pub fn contains(_: impl Simd, text: &Text, Part { finder, probes }: &Part) -> bool {
    let (onward, part) = (text.onward(), finder.needle());
    let places = (text.size() + 1).saturating_sub(part.len());
    let (Some(bytes), ..=BLOCK, 1..) = (onward.first_chunk::<{ 256 + BLOCK }>(), places, part.len()) else {
        return search(text, finder);
    };
    let sixteen = |start: usize| {
        let probe = |(offset, byte): (u8, u8x16)| {
            let bytes: u8x16 = pod_read_unaligned(&bytes[usize::from(offset) + start..][..16]);
            bytes.simd_eq(byte)
        };
        u64::from((probe(probes[0]) & probe(probes[1]) & probe(probes[2]) & probe(probes[3])).to_bitmask()) << start
    };
    let candidates = sixteen(0) | sixteen(16) | if places > 32 { sixteen(32) | sixteen(48) } else { 0 };
    let candidates = candidates & low_bits(places);
    if part.len() <= probes.len() { candidates != 0 } else { candidates != 0 && has_at_one(onward, candidates, part) }
}

#[inline(never)]
fn has_at_one(bytes: &[u8], places: u64, part: &[u8]) -> bool {
    ones(places).any(|at| bytes[at..].iter().zip(part).all(|(byte, wanted)| byte == wanted))
}

#[inline(never)]
fn search(text: &[u8], finder: &Finder) -> bool {
    finder.find(text).is_some()
}
