//! Text, 64 bytes at a time. These read past a text's end, and mask away what they find there.

use memchr::memmem::Finder;

use super::text::{Text, starts_character};
use crate::simd::{BLOCK, Simd, first_block, low_bits, ones};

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
    for start in (0..len).step_by(BLOCK) {
        let mut spare = None;
        let block: &[u8; BLOCK] = first_block(&bytes[start..], &mut spare);
        let letters = !test(simd, |at| (block[at] == b' ') | (block[at].wrapping_sub(b'\t') < 5)) & live(len, start);
        count += (letters & !(letters << 1 | carry)).count_ones();
        carry = letters >> 63;
        beyond_ascii |= simd.top_bits(block) & live(len, start);
    }
    if beyond_ascii == 0 { count as i32 } else { count_unicode_words(text) }
}

#[cold]
fn count_unicode_words(text: &[u8]) -> i32 {
    String::from_utf8_lossy(text).split_whitespace().count() as i32
}

/// The candidates are the places that have the part's first two and last two bytes, which for a short part is all.
#[inline(always)]
pub fn contains(simd: impl Simd, text: &Text, finder: &Finder) -> bool {
    let (bytes, part) = (text.onward(), finder.needle());
    let Some(last) = part.len().checked_sub(1) else { return true };
    let places = (text.size() + 1).saturating_sub(part.len());
    let (Some(bytes), ..=BLOCK) = (bytes.get(..BLOCK + last), places) else { return search(text, finder) };
    let probe = |at: usize| (bytes[at..].first_chunk::<BLOCK>().expect("a block follows"), part[at]);
    let [a, b, c, d] = [probe(0), probe(last.min(1)), probe(last.saturating_sub(1)), probe(last)];
    let matches = |at| (a.0[at] == a.1) & (b.0[at] == b.1) & (c.0[at] == c.1) & (d.0[at] == d.1);
    let candidates = test(simd, matches) & low_bits(places);
    if part.len() <= 4 { candidates != 0 } else { candidates != 0 && has_at_one(bytes, candidates, part) }
}

#[inline(never)]
fn has_at_one(bytes: &[u8], places: u64, part: &[u8]) -> bool {
    ones(places).any(|at| bytes[at..].iter().zip(part).all(|(byte, wanted)| byte == wanted))
}

#[inline(never)]
fn search(text: &[u8], finder: &Finder) -> bool {
    finder.find(text).is_some()
}
