//! Reading and writing bits at any offset.

use std::hint::select_unpredictable;

use super::Bitmap;
use crate::{
    BufferMut,
    simd::{BLOCK, Simd, low_bits},
};

/// The 64 bits from `bit` on, with zeros past the end.
#[inline(always)]
pub(crate) fn bits_at(words: &[u64], bit: usize) -> u64 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    ((word(bit / BLOCK + 1) << 64 | word(bit / BLOCK)) >> (bit % BLOCK)) as u64
}

/// Appends bits without a branch, keeping the open word in a register.
pub(crate) struct BitWriter<'a> {
    words: &'a mut [u64],
    open: u64,
    len: usize,
}

impl BitWriter<'_> {
    /// Appends the `count` low bits of `bits`, whose others must be zero.
    #[inline(always)]
    pub(crate) fn push(&mut self, bits: u64, count: usize) {
        let used = self.len % BLOCK;
        // Rotating brings what does not fit round to the low end.
        let (fitting, rotated) = (bits << used, bits.rotate_left(used as u32));
        let joined = self.open | fitting;
        self.words[self.len / BLOCK] = joined;
        self.open = select_unpredictable(used + count >= BLOCK, rotated ^ fitting, joined);
        self.len += count;
    }

    /// Appends the bits of `word` that lie under `mask`.
    #[inline(always)]
    pub(crate) fn push_under(&mut self, simd: impl Simd, word: u64, mask: u64) {
        self.push(simd.extract_bits(word, mask), mask.count_ones() as usize);
    }

    /// Appends `count` copies of `bit`.
    #[inline(always)]
    pub(crate) fn fill(&mut self, bit: bool, mut count: usize) {
        let word = u64::from(bit).wrapping_neg();
        while count > BLOCK {
            self.push(word, BLOCK);
            count -= BLOCK;
        }
        self.push(word & low_bits(count), count);
    }
}

/// A bitmap that grows at its end.
///
/// ```
/// use striate_kernel::{Bitmap, BitmapMut};
///
/// let mut bits = BitmapMut::default();
/// bits.fill(true, 2);
/// bits.extend(&Bitmap::from([0, 1]));
/// assert_eq!(bits.freeze(), Bitmap::from([1, 1, 0, 1]));
/// ```
#[derive(Default)]
pub struct BitmapMut {
    words: BufferMut<u64>,
    len: usize,
}

impl BitmapMut {
    /// The number of bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Lends `write` a writer with room for `most` more bits.
    #[inline(always)]
    pub(crate) fn write<R>(&mut self, most: usize, write: impl FnOnce(&mut BitWriter) -> R) -> R {
        self.words.set_len((self.len + most) / BLOCK + 1);
        let open = self.words[self.len / BLOCK] & low_bits(self.len % BLOCK);
        let mut writer = BitWriter { words: &mut self.words, open, len: self.len };
        let result = write(&mut writer);
        writer.push(0, 0);
        self.len = writer.len;
        result
    }

    /// Appends `count` copies of `bit`.
    pub fn fill(&mut self, bit: bool, count: usize) {
        self.write(count, |writer| writer.fill(bit, count));
    }

    /// Appends a copy of `bits`.
    pub fn extend(&mut self, bits: &Bitmap) {
        self.write(bits.len(), |writer| {
            for (&word, start) in bits.words().iter().zip((0..).step_by(BLOCK)) {
                writer.push(word, BLOCK.min(bits.len() - start));
            }
        });
    }

    /// Removes and returns the bits from `start` on.
    pub fn split_off(&mut self, start: usize) -> Self {
        let (words, len) = (&*self.words, self.len - start);
        let words = BufferMut::from_values((start..self.len).step_by(BLOCK).map(|bit| bits_at(words, bit)));
        self.len = start;
        Self { words, len }
    }

    /// A copy of the bits so far.
    pub fn to_bitmap(&self) -> Bitmap {
        Bitmap::from_words(BufferMut::from_values(self.words.iter().copied()), self.len)
    }

    /// Ends the building.
    pub fn freeze(self) -> Bitmap {
        Bitmap::from_words(self.words, self.len)
    }
}
