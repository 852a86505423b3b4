//! The parts of a cheap loop, which takes 64 slots at a time and so has neither a branch nor a scalar tail.

use std::slice::IterMut;

use super::scalar::Checked;
use crate::{Bitmap, BufferMut, Flat, Native, simd::BLOCK};

/// Numbers to be read a block at a time.
pub struct Blocks<'a, T> {
    whole: &'a [[T; BLOCK]],
    /// Padded with the last value, which cannot fail where no real one does. A lone value is thus a constant.
    /// It is on the heap so that the compiler chooses between two pointers once a block, not once a load.
    tail: Vec<T>,
}

impl<'a, T: Native> Blocks<'a, T> {
    #[inline(never)]
    pub(crate) fn new(values: &'a [T]) -> Self {
        let (whole, rest) = values.as_chunks();
        let mut tail = rest.last().map_or_else(Vec::new, |&last| vec![last; BLOCK]);
        tail[..rest.len()].copy_from_slice(rest);
        Self { whole, tail }
    }

    /// One block.
    #[inline(always)]
    pub fn get(&self, block: usize) -> &[T; BLOCK] {
        self.whole.get(block).or(self.tail.first_chunk()).expect("a block of these values")
    }
}

/// Numbers to be written a block at a time.
pub struct Numbers<T>(BufferMut<T>);

impl<T: Native> Numbers<T> {
    /// Room for `len` slots.
    #[inline(never)]
    pub fn new(len: usize) -> Self {
        Self(BufferMut::with_len(len))
    }

    /// Each block.
    #[inline(never)]
    pub fn blocks(&mut self) -> IterMut<'_, [T; BLOCK]> {
        let count = self.0.len().div_ceil(BLOCK);
        self.0.padded_mut().as_chunks_mut().0[..count].iter_mut()
    }

    /// The slots.
    #[inline(never)]
    pub fn finish(self) -> Flat {
        self.0.into()
    }
}

/// Bits to be written a block at a time.
pub struct Words {
    words: BufferMut<u64>,
    len: usize,
}

impl Words {
    /// Room for `len` slots.
    pub fn new(len: usize) -> Self {
        Self { words: BufferMut::with_len(len.div_ceil(BLOCK)), len }
    }

    /// Each block.
    pub fn blocks(&mut self) -> IterMut<'_, u64> {
        self.words.iter_mut()
    }

    /// Writes one block.
    #[inline(always)]
    pub fn set(&mut self, block: usize, word: u64) {
        self.words[block] = word;
    }

    /// The slots.
    pub fn finish(self) -> Bitmap {
        Bitmap::from_words(self.words, self.len)
    }
}

/// Computes a block of numbers, and says whether `value` gave up on any.
#[inline(always)]
pub(super) fn fill<T, C: Checked<T>>(out: &mut [T; BLOCK], value: impl Fn(usize) -> C) -> bool {
    let mut gave_up = false;
    for (slot, out) in out.iter_mut().enumerate() {
        let failed;
        (*out, failed) = value(slot).flagged();
        gave_up |= failed;
    }
    gave_up
}
